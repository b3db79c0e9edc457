/* GDRCopy's pins and mappings. gdr_close needs no wrapper: it unpins through gdr_unpin_buffer. */
#include "verbs.h"

int gdr_pin_buffer(void *gdr, unsigned long addr, size_t size, uint64_t p2p_token,
		   uint32_t va_space, struct mrt_gdr_handle *handle);
int gdr_pin_buffer_v2(void *gdr, unsigned long addr, size_t size, uint32_t flags,
		      struct mrt_gdr_handle *handle);
int gdr_unpin_buffer(void *gdr, struct mrt_gdr_handle handle);
int gdr_map(void *gdr, struct mrt_gdr_handle handle, void **va, size_t size);
int gdr_map_v2(void *gdr, struct mrt_gdr_handle handle, void **va, size_t size, int flags);
int gdr_unmap(void *gdr, struct mrt_gdr_handle handle, void *va, size_t size);

struct pin_arguments {
	uint64_t p2p_token;
	uint32_t va_space;
	struct mrt_gdr_handle *handle;
};

static void perform_pin(struct mrt_request *request)
{
	__typeof__(gdr_pin_buffer) *first = request->real;
	__typeof__(gdr_pin_buffer_v2) *second = request->real;
	const struct pin_arguments *given = request->extra;
	struct mrt_call *call = &request->call;
	int code = call->begin.call == MRT_CALL_GDR_PIN_BUFFER
			   ? first(request->owner, call->begin.addr, call->begin.length,
				   given->p2p_token, given->va_space, given->handle)
			   : second(request->owner, call->begin.addr, call->begin.length,
				    (uint32_t)call->arguments.flags, given->handle);

	mrt_request_returned_code(request, code);
	call->end.handle = code ? 0 : given->handle->value;
}

static int pin(struct mrt_request *request, void *gdr, unsigned long addr, size_t size,
	       struct pin_arguments *given)
{
	request->owner = gdr;
	request->extra = given;
	mrt_request_range(request, addr, size, 0);
	mrt_pipeline(request);
	return request->code;
}

MRT_EXPORT int gdr_pin_buffer(void *gdr, unsigned long addr, size_t size, uint64_t p2p_token,
			      uint32_t va_space, struct mrt_gdr_handle *handle)
{
	MRT_REQUEST(GDR_PIN_BUFFER, perform_pin);

	return pin(&request, gdr, addr, size,
		   &(struct pin_arguments){ p2p_token, va_space, handle });
}

MRT_EXPORT int gdr_pin_buffer_v2(void *gdr, unsigned long addr, size_t size, uint32_t flags,
				 struct mrt_gdr_handle *handle)
{
	MRT_REQUEST(GDR_PIN_BUFFER_V2, perform_pin);

	request.call.arguments.flags = flags;
	return pin(&request, gdr, addr, size, &(struct pin_arguments){ .handle = handle });
}

static struct mrt_gdr_handle pin_of(const struct mrt_request *request)
{
	return (struct mrt_gdr_handle){ request->call.arguments.target };
}

static int use_pin(struct mrt_request *request, void *gdr, struct mrt_gdr_handle handle, void *va,
		   size_t size)
{
	request->owner = gdr;
	request->extra = va;
	request->call.arguments.target = handle.value;
	request->call.begin.length = size;
	request->call.end.path = MRT_PATH_GDRCOPY;
	mrt_pipeline(request);
	return request->code;
}

static void perform_unpin(struct mrt_request *request)
{
	__typeof__(gdr_unpin_buffer) *real = request->real;

	mrt_request_returned_code(request, real(request->owner, pin_of(request)));
}

MRT_EXPORT int gdr_unpin_buffer(void *gdr, struct mrt_gdr_handle handle)
{
	MRT_REQUEST(GDR_UNPIN_BUFFER, perform_unpin);

	return use_pin(&request, gdr, handle, NULL, 0);
}

static void perform_map(struct mrt_request *request)
{
	__typeof__(gdr_map) *first = request->real;
	__typeof__(gdr_map_v2) *second = request->real;
	struct mrt_call *call = &request->call;
	void **va = request->extra;
	int code = call->begin.call == MRT_CALL_GDR_MAP
			   ? first(request->owner, pin_of(request), va, call->begin.length)
			   : second(request->owner, pin_of(request), va, call->begin.length,
				    (int)call->arguments.flags);

	mrt_request_returned_code(request, code);
	call->end.handle = code ? 0 : (uintptr_t)*va;
}

MRT_EXPORT int gdr_map(void *gdr, struct mrt_gdr_handle handle, void **va, size_t size)
{
	MRT_REQUEST(GDR_MAP, perform_map);

	return use_pin(&request, gdr, handle, va, size);
}

MRT_EXPORT int gdr_map_v2(void *gdr, struct mrt_gdr_handle handle, void **va, size_t size,
			  int flags)
{
	MRT_REQUEST(GDR_MAP_V2, perform_map);

	request.call.arguments.flags = (uint32_t)flags;
	return use_pin(&request, gdr, handle, va, size);
}

static void perform_unmap(struct mrt_request *request)
{
	__typeof__(gdr_unmap) *real = request->real;

	mrt_request_returned_code(request, real(request->owner, pin_of(request), request->extra,
						request->call.begin.length));
	request->call.end.handle = (uintptr_t)request->extra;
}

MRT_EXPORT int gdr_unmap(void *gdr, struct mrt_gdr_handle handle, void *va, size_t size)
{
	MRT_REQUEST(GDR_UNMAP, perform_unmap);

	return use_pin(&request, gdr, handle, va, size);
}
