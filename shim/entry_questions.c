/* The calls by which a program asks what is supported. */
#include "pipeline.h"

void *gdr_open(void);

static void perform_gdr_open(struct mrt_request *request)
{
	__typeof__(gdr_open) *real = request->real;

	mrt_request_returned(request, real());
}

MRT_EXPORT void *gdr_open(void)
{
	MRT_REQUEST(GDR_OPEN, perform_gdr_open);

	return mrt_pipeline(&request);
}
