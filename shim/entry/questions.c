/* The calls by which a program asks what is supported. They matter only under a policy. */
#include "questions.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "mrtrace/cuda_abi.h"
#include "mrtrace/host.h"
#include "shim/policy/device_caps.h"
#include "shim/policy/rewrite.h"
#include "verbs.h"

void *gdr_open(void);
int mlx5dv_get_data_direct_sysfs_path(struct ibv_context *context, char *path, size_t size);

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

static bool is_peermem_file(const char *path)
{
	for (const char *const *file = mrt_peermem_files; *file; file++)
		if (!strcmp(path, *file))
			return true;
	return false;
}

static void perform_access(struct mrt_request *request)
{
	__typeof__(access) *real = request->real;

	mrt_request_returned_code(request,
				  real(request->extra, (int)request->call.arguments.flags));
}

/* Every process calls this, also from signal handlers. The kernel looks at the pointer first. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
MRT_EXPORT int access(const char *path, int mode)
{
	static void *cache;
	__typeof__(access) *real = mrt_next_in_libc(&cache, "access");
	int error = errno;
	int result = real(path, mode);

	if ((result && errno != ENOENT && errno != EACCES) || !is_peermem_file(path) ||
	    !mrt_rewrite_has_rules())
		return result;

	MRT_REQUEST(ACCESS, perform_access);

	request.real = real;
	request.extra = (void *)path;
	request.call.arguments.flags = (uint32_t)mode;
	errno = error;
	mrt_pipeline(&request);
	return request.code;
}

static void perform_data_direct_path(struct mrt_request *request)
{
	__typeof__(mlx5dv_get_data_direct_sysfs_path) *real = request->real;

	mrt_request_returned_code(
		request, real(request->context, request->extra, request->call.arguments.flags));
}

MRT_EXPORT int mlx5dv_get_data_direct_sysfs_path(struct ibv_context *context, char *path,
						 size_t size)
{
	MRT_REQUEST(MLX5DV_DATA_DIRECT_PATH, perform_data_direct_path);

	request.context = context;
	request.extra = path;
	request.call.arguments.flags = size;
	mrt_pipeline(&request);
	return request.code;
}

static void perform_dmabuf_attribute(struct mrt_request *request)
{
	__typeof__(mrt_cuda_device_attribute) *real = request->real;

	mrt_request_returned_code(request, real(request->extra, MRT_CUDA_DEVICE_DMABUF,
						(int)request->call.arguments.flags));
}

int mrt_cuda_device_attribute(int *value, int attribute, int device)
{
	__typeof__(mrt_cuda_device_attribute) *real = MRT_REAL(CUDA_DEVICE_ATTRIBUTE);

	if (!real)
		return MRT_CUDA_ERROR_NOT_SUPPORTED;
	if (attribute != MRT_CUDA_DEVICE_DMABUF || !mrt_rewrite_has_rules())
		return real(value, attribute, device);

	MRT_REQUEST(CUDA_DEVICE_ATTRIBUTE, perform_dmabuf_attribute);

	request.real = real;
	request.extra = value;
	request.call.arguments.flags = (uint32_t)device;
	mrt_pipeline(&request);
	return request.code;
}

static void perform_found(struct mrt_request *request)
{
	mrt_request_returned(request, request->real);
}

/* MSCCL++ makes no probe, and is linked to the driver: this lookup is its only question to us. */
bool mrt_is_dmabuf_hidden_from(const void *caller)
{
	Dl_info object;

	if (!mrt_rewrite_has_rules() || !dladdr(caller, &object) ||
	    !strstr(basename(object.dli_fname), "mscclpp"))
		return false;

	MRT_REQUEST(DMABUF_LOOKUP, perform_found);

	request.real = perform_found;
	return !mrt_pipeline(&request);
}

static void perform_query_device_ex(struct mrt_request *request)
{
	int (*real)(struct ibv_context *, const void *, void *, size_t) = request->real;

	mrt_request_returned_code(request, real(request->context, request->owner, request->extra,
						request->call.arguments.flags));
}

static int query_device_ex(struct ibv_context *context, void *input, void *attr, size_t size)
{
	MRT_REQUEST(IBV_QUERY_DEVICE_EX, perform_query_device_ex);

	request.context = context;
	request.owner = input;
	request.extra = attr;
	request.call.arguments.flags = size;
	mrt_pipeline(&request);
	return request.code;
}

static void perform_exp_query_device(struct mrt_request *request)
{
	int (*real)(struct ibv_context *, void *) = request->real;

	mrt_request_returned_code(request, real(request->context, request->extra));
}

static int exp_query_device(struct ibv_context *context, void *attr)
{
	MRT_REQUEST(IBV_EXP_QUERY_DEVICE, perform_exp_query_device);

	request.context = context;
	request.extra = attr;
	mrt_pipeline(&request);
	return request.code;
}

void mrt_patch_question_verbs(struct ibv_context *context)
{
	if (!mrt_rewrite_has_rules())
		return;
	if (mrt_context_is_exp(context))
		mrt_binding_patch(mrt_exp_slot(context, MRT_EXP_QUERY_DEVICE_SLOT),
				  MRT_CALL_IBV_EXP_QUERY_DEVICE, exp_query_device);
	else
		mrt_binding_patch(MRT_VERBS_SLOT(context, query_device_ex),
				  MRT_CALL_IBV_QUERY_DEVICE_EX, query_device_ex);
}
