/* The names of actions, outcomes and reasons. */
#include "mrtrace/actions.h"

#define ACTION_INFO(id, name, class, opposite, text) \
	{ name, text, MRT_CLASS_##class, MRT_ACTION_##opposite },
const struct mrt_action_info mrt_actions[MRT_ACTION_COUNT] = { MRT_ACTIONS(ACTION_INFO) };

#define OUTCOME_NAME(id, name) name,
const char *const mrt_outcome_names[MRT_OUTCOME_COUNT] = { MRT_OUTCOMES(OUTCOME_NAME) };

#define REASON_INFO(id, name, routine, text) { name, text, routine },
const struct mrt_reason_info mrt_reasons[MRT_REASON_COUNT] = { MRT_REASONS(REASON_INFO) };
