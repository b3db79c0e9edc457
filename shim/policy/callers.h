/* What the modules on a call's stack mean to the policy. Needs the lock. */
#ifndef SHIM_POLICY_CALLERS_H
#define SHIM_POLICY_CALLERS_H

#include "mrtrace/policy.h"
#include "shim/stack/stack.h"

struct mrt_callers {
	uint64_t rules;	  /* those whose lib= holds, or that have none */
	uint32_t clients; /* enum mrt_client */
};

/* `stack` may be NULL in both. */
struct mrt_callers mrt_callers_of(const struct mrt_policy *policy, const struct mrt_stack *stack);

/* Remembers what the module that made the call has shown itself to be. */
void mrt_callers_note(const struct mrt_policy *policy, const struct mrt_stack *stack,
		      uint32_t clients);

#endif
