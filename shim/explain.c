/* No evidence is gathered yet. */
#include "explain.h"

void mrt_explain_gather(const struct mrt_request *request, struct mrt_explanation *explanation)
{
	(void)request;
	*explanation = (struct mrt_explanation){ 0 };
}

void mrt_explain_print(const struct mrt_request *request)
{
	(void)request;
}
