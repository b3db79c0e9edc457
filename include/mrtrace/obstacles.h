/*
 * What stands in an upgrade's way, as far as the call itself shows. The actions ask before they
 * try, and the causes before they advise one.
 */
#ifndef MRTRACE_OBSTACLES_H
#define MRTRACE_OBSTACLES_H

#include "mrtrace/actions.h"
#include "mrtrace/call.h"

enum mrt_reason mrt_dmabuf_obstacle(const struct mrt_call *call, uint64_t page_size);
enum mrt_reason mrt_odp_obstacle(const struct mrt_call *call);

/* Whether a rule with this action has had its turn with the call, and could not help. */
bool mrt_action_was_no_help(const struct mrt_call *call, enum mrt_action action);

#endif
