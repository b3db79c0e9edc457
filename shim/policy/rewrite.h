/* The pipeline's use of the policy. */
#ifndef SHIM_POLICY_REWRITE_H
#define SHIM_POLICY_REWRITE_H

#include "mrtrace/policy.h"
#include "shim/request.h"

/* The libraries on a call's stack that some changes would harm. */
enum mrt_client {
	MRT_CLIENT_UCX = 1 << 0,
	MRT_CLIENT_NCCL = 1 << 1,
	MRT_CLIENT_NVSHMEM = 1 << 2,
	MRT_CLIENT_LINKED_IN = 1 << 3, /* one of those, as it seems, inside another module */
	MRT_CLIENT_RELAXES = 1 << 4,   /* the caller has asked for relaxed ordering before */
	MRT_CLIENT_UNKNOWN = 1 << 5,   /* there is no stack */
};

/* What the rules make of one call. It lives on the calling thread's stack. */
struct mrt_plan {
	uint32_t actions; /* a bit for each enum mrt_action that no other rule is in the way of */
	uint32_t changes; /* those of them that edit the call, and fit it */
	uint32_t clients; /* enum mrt_client */
	int caller_errno;
	bool is_disguised;
	uint8_t count;
	struct mrt_rewrite_event rewrites[MRT_MAX_RULES + 1];
};

/* Whether this process has, or may come to have, a rule. Safe at any time. */
bool mrt_rewrite_has_rules(void);

/* Reads the policy and notes its rules as properties. Called once, with the lock held. */
void mrt_rewrite_load(void);

/* Starts the counts of a forked child afresh. */
void mrt_rewrite_forked(void);

/*
 * Matches the rules and marks the request; false if none matches. Called with the lock held,
 * before the call's start is recorded. `stack` and `device` may be NULL.
 */
bool mrt_rewrite_plan(struct mrt_plan *plan, struct mrt_request *request,
		      const struct mrt_stack *stack, const char *device);

/*
 * Performs the request as planned, without the lock. Leaves the request as the program asked for
 * it, with the result, `call.end.path`, `call.rewrites` and errno set.
 */
void mrt_rewrite_perform(struct mrt_plan *plan, struct mrt_request *request);

#endif
