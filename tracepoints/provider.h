/* What the shim asks of libmrtrace-lttng.so. */
#ifndef TRACEPOINTS_PROVIDER_H
#define TRACEPOINTS_PROVIDER_H

#include "mrtrace/events.h"

#define MRT_PROVIDER_FILE "libmrtrace-lttng.so"
#define MRT_PROVIDER_SYMBOL "mrtrace_provider"

struct mrt_provider {
	const char *version; /* the two are built together; this stays the first member */
	/* 0 while no session records; changes when one starts or stops. */
	uintptr_t (*sessions)(void);
	void (*emit)(enum mrt_event_id id, uint64_t process, struct mrt_header header,
		     const void *fields);
};

#endif
