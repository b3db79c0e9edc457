/* A libibverbs that does nothing, so that a tracer's cost is all there is to measure. */
#include <infiniband/verbs.h>
#include <stdlib.h>

#undef ibv_reg_mr

union region {
	struct ibv_mr mr;
	union region *next_free;
};

static __thread __attribute__((tls_model("initial-exec"))) union region *free_regions;

const char *ibv_get_device_name(struct ibv_device *device)
{
	return device->name;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	static struct ibv_pd pd;

	pd.context = context;
	return &pd;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
	union region *region = free_regions;

	(void)access;
	if (region)
		free_regions = region->next_free;
	else
		region = aligned_alloc(64, 64);
	region->mr = (struct ibv_mr){ pd->context, pd, addr, length, 1, 2, 3 };
	return &region->mr;
}

int ibv_dereg_mr(struct ibv_mr *mr)
{
	union region *region = (union region *)mr;

	region->next_free = free_regions;
	free_regions = region;
	return 0;
}
