/* No policy is read yet. */
#include "rewrite.h"

void mrt_rewrite_load(void)
{
}

void mrt_rewrite_forked(void)
{
}

bool mrt_rewrite_plan(struct mrt_plan *plan, struct mrt_request *request,
		      const struct mrt_stack *stack, const char *device)
{
	(void)plan, (void)request, (void)stack, (void)device;
	return false;
}

void mrt_rewrite_perform(struct mrt_plan *plan, struct mrt_request *request)
{
	(void)plan;
	request->perform(request);
}
