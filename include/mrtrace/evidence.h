/* What the shim finds out about a call that failed or was slow, while it can still be seen. */
#ifndef MRTRACE_EVIDENCE_H
#define MRTRACE_EVIDENCE_H

// clang-format off
#define MRT_FIELDS_evidence(FIELD) \
	FIELD(U8, cause) /* what the cause rule made of the rest; 0 for a call that succeeded */
// clang-format on

#endif
