/* The calls that bring a device context into use. The shim only looks on, and patches its slots. */
#include "shim/closing.h"
#include "shim/describe.h"
#include "shim/lifecycle.h"
#include "shim/policy/nic.h"
#include "verbs.h"

struct ibv_context *mlx5dv_open_device(struct ibv_device *device, void *attr);

static struct ibv_context *adopt(struct ibv_context *context)
{
	MRT_AS_GUEST;

	if (!context)
		return NULL;
	mrt_catch_up();
	mrt_patch_memory_verbs(context);
	mrt_patch_queue_verbs(context);
	mrt_patch_question_verbs(context);
	return context;
}

static struct ibv_context *adopt_new(struct ibv_context *context)
{
	mrt_nic_count_context(adopt(context), 1);
	return context;
}

MRT_EXPORT struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	__typeof__(ibv_open_device) *real = MRT_REAL(IBV_OPEN_DEVICE);

	return real ? adopt_new(real(device)) : NULL;
}

MRT_EXPORT struct ibv_context *mlx5dv_open_device(struct ibv_device *device, void *attr)
{
	__typeof__(mlx5dv_open_device) *real = MRT_REAL(MLX5DV_OPEN_DEVICE);

	return real ? adopt_new(real(device, attr)) : NULL;
}

MRT_EXPORT int ibv_close_device(struct ibv_context *context)
{
	__typeof__(ibv_close_device) *real = MRT_REAL(IBV_CLOSE_DEVICE);

	mrt_nic_count_context(context, -1);
	mrt_closing_note(context);
	return real ? real(context) : -1;
}

/* A context may also have been imported, or opened where the shim did not see it. */
MRT_EXPORT struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	__typeof__(ibv_alloc_pd) *real = MRT_REAL(IBV_ALLOC_PD);
	struct ibv_pd *pd = real ? real(adopt(context)) : NULL;

	if (pd && mrt_lock_is_usable()) {
		mrt_lock();
		mrt_describe_new_pd(pd);
		mrt_unlock();
	}
	return pd;
}
