/* What the actions of a policy have in common. All is called without the lock, unless it says so.
 */
#ifndef SHIM_POLICY_ACTIONS_ACTION_H
#define SHIM_POLICY_ACTIONS_ACTION_H

#include "mrtrace/guest.h"
#include "shim/policy/rewrite.h"

#define MRT_ACTION_BIT(id) (1U << MRT_ACTION_##id)

/* Makes a changed call. Returns what there is to say of how it went, or NONE. */
typedef enum mrt_reason mrt_performer(struct mrt_request *copy);

/* A file in this directory defines mrt_action_ID with the steps that its action needs. */
struct mrt_action_steps {
	uint8_t marks; /* for the calls that it is applied to */
	/* Comes before anything else, also if the call is not made. */
	void (*first)(const struct mrt_rule *rule);
	/* Gives the request a result in the library's place. */
	void (*answer)(struct mrt_request *request, const struct mrt_rule *rule);
	/* Edits a copy of the request, or leaves it and says why. Dry runs call it too. */
	enum mrt_reason (*change)(struct mrt_request *copy, const struct mrt_plan *plan);
	/* For a change that needs more than `copy->perform`. No two of these fit one call. */
	mrt_performer *perform;
	/* Performs the request as the other rules have it, and acts on the result. */
	void (*oversee)(struct mrt_request *request, struct mrt_plan *plan,
			struct mrt_rewrite_event *rewrite);
};

#define MRT_DECLARE_ACTION(id, ...) extern const struct mrt_action_steps mrt_action_##id;
MRT_ACTIONS(MRT_DECLARE_ACTION)

extern const struct mrt_action_steps *const mrt_action_steps[MRT_ACTION_COUNT];

/* attempt.c */

/* Gives the result to each rule that has one of these actions and is not declined. */
void mrt_settle(struct mrt_plan *plan, uint32_t changes, const struct mrt_rewrite_event *result);

/* Performs the request with the plan's changes, and with fewer for as long as that fails. */
void mrt_perform_with_changes(struct mrt_request *request, struct mrt_plan *plan);

/*
 * Performs `copy`, a variant of the request, with those of the plan's changes that have no
 * performer of their own. Sets all of `rewrite` but its rule and action. Only if the variant works
 * does the request get its result.
 */
bool mrt_try_variant(struct mrt_request *request, struct mrt_request *copy, mrt_performer *perform,
		     struct mrt_plan *plan, struct mrt_rewrite_event *rewrite);

/* Whether ibv_reg_mr_iova2 or ibv_reg_dmabuf_mr can express all that the request asks for. */
bool mrt_is_simple_registration(const struct mrt_request *request);

/* disguise.c */

/* Makes the region that `made` has returned look like the one that was asked for. */
void mrt_disguise_region(const struct mrt_request *asked, const struct mrt_request *made,
			 const struct mrt_rewrite_event *rewrite);
/* Whether the request releases or changes a region whose disguise matters. Needs the lock. */
bool mrt_is_disguised(const struct mrt_request *request);
void mrt_perform_disguised(struct mrt_request *request, struct mrt_plan *plan);

/* odp.c */

struct mrt_nic;
/* Warns if the device's latest use would have ruled out what has been made on demand. */
void mrt_odp_reconsider(const struct mrt_nic *nic);

/* dmabuf.c */

/* Registers the GPU memory at the copy's address through a descriptor made for the purpose. */
enum mrt_reason mrt_perform_exported(struct mrt_request *copy, uint64_t export_flags);

#endif
