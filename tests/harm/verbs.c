#include "verbs.h"

#include <err.h>
#include <errno.h>
#include <pthread.h>

#include "standins/verbs_abi.h"

static char buffer[1 << 20];
static struct ibv_pd *domain;

static void open_device(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);

	if (!devices || !devices[0] || !(domain = ibv_alloc_pd(ibv_open_device(devices[0]))))
		errx(126, "there is no RDMA device");
	ibv_free_device_list(devices);
}

static struct ibv_mr *try_to_register(void *addr, size_t length)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, open_device);
	errno = EDOM;
	return ibv_reg_mr(domain, addr, length, IBV_ACCESS_LOCAL_WRITE);
}

struct ibv_mr *acquire(size_t length)
{
	struct ibv_mr *region = try_to_register(buffer, length);

	if (!region || errno != EDOM)
		err(126, "ibv_reg_mr of %zu bytes", length);
	return region;
}

void release(struct ibv_mr *region)
{
	errno = EDOM;
	if (ibv_dereg_mr(region) || errno != EDOM)
		err(126, "ibv_dereg_mr");
}

void acquire_and_release(size_t length)
{
	release(acquire(length));
}

__attribute__((noinline)) void acquire_and_release_below(size_t length, size_t depth)
{
	if (depth)
		acquire_and_release_below(length, depth - 1);
	else
		acquire_and_release(length);
	__asm__ volatile(""); /* no tail call */
}

void be_refused_at(const void *addr, size_t length)
{
	if (try_to_register((void *)addr, length) || errno != EFAULT)
		err(126, "ibv_reg_mr of a bad range");
}

void be_refused(size_t length)
{
	be_refused_at(NULL, length);
}
