/* CUDA's dma-buf export, which tells what a descriptor stands for, and the lookup that finds it. */
#include <string.h>

#include "shim/cuda.h"
#include "verbs.h"

int cuMemGetHandleForAddressRange(void *handle, uint64_t start, size_t size, int type,
				  unsigned long long flags);
int cuGetProcAddress(const char *symbol, void **function, int version, uint64_t flags);
int cuGetProcAddress_v2(const char *symbol, void **function, int version, uint64_t flags,
			int *status);

enum { FIRST_WITH_PROC_ADDRESS_V2 = 12000 };

struct export_arguments {
	void *handle;
	int type;
};

static void perform_export(struct mrt_request *request)
{
	__typeof__(cuMemGetHandleForAddressRange) *real = request->real;
	const struct export_arguments *given = request->extra;
	struct mrt_call *call = &request->call;
	struct mrt_export range = { call->begin.addr, call->begin.length, call->arguments.flags };

	mrt_request_returned_code(
		request, real(given->handle, range.start, range.size, given->type, range.flags));
	if (request->code || given->type != MRT_CUDA_HANDLE_DMABUF)
		return;

	MRT_AS_GUEST;
	int fd = *(int *)given->handle;

	call->end.handle = (uint64_t)fd;
	mrt_export_note(fd, range);
}

MRT_EXPORT int cuMemGetHandleForAddressRange(void *handle, uint64_t start, size_t size, int type,
					     unsigned long long flags)
{
	MRT_REQUEST(CUDA_EXPORT, perform_export);
	struct export_arguments given = { handle, type };

	request.extra = &given;
	request.call.arguments.flags = flags;
	mrt_request_range(&request, start, size, 0);
	mrt_pipeline(&request);
	return request.code;
}

/* The driver takes a function's name without its _v2, and the CUDA version that the caller knows.
 */
static int substitute(int result, const char *symbol, void **function, int version)
{
	if (result != MRT_CUDA_SUCCESS || !symbol || !function || !*function)
		return result;
	if (version >= FIRST_WITH_PROC_ADDRESS_V2 && !strcmp(symbol, "cuGetProcAddress"))
		symbol = "cuGetProcAddress_v2";

	int call = mrt_call_by_symbol(symbol, NULL);

	if (call >= 0)
		*function = mrt_binding_thunk((enum mrt_call_id)call,
					      mrt_wrapper_of((enum mrt_call_id)call), *function);
	return result;
}

MRT_EXPORT int cuGetProcAddress(const char *symbol, void **function, int version, uint64_t flags)
{
	__typeof__(cuGetProcAddress) *real = MRT_REAL(CUDA_GET_PROC_ADDRESS);

	return real ? substitute(real(symbol, function, version, flags), symbol, function, version)
		    : MRT_CUDA_ERROR_NOT_SUPPORTED;
}

MRT_EXPORT int cuGetProcAddress_v2(const char *symbol, void **function, int version, uint64_t flags,
				   int *status)
{
	__typeof__(cuGetProcAddress_v2) *real = MRT_REAL(CUDA_GET_PROC_ADDRESS_V2);

	return real ? substitute(real(symbol, function, version, flags, status), symbol, function,
				 version)
		    : MRT_CUDA_ERROR_NOT_SUPPORTED;
}
