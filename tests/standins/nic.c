#include "nic.h"

#include <inttypes.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "cuda_abi.h"
#include "mrtrace/guest.h"

enum { POPULATE_READ = 22, REQUIRED_ACCESS = 0x3ff, DMABUF_ACCESS = 0xf };

static _Atomic uint64_t live_regions, pinned_bytes, bar1_bytes;
static _Atomic uint32_t last_handle;

__attribute__((constructor)) static void check_options(void)
{
	options_check(
		NIC,
		"devices peermem odp odp-rc odp-ud no-implicit no-dmabuf no-atomics "
		"data-direct fork-unsafe memlock max_mr max_mr_size bar1 errno delay hang signal max_entries "
		"unchecked");
}

struct ibv_odp_caps nic_odp_caps(void)
{
	struct ibv_odp_caps caps = { 0 };

	if (!option(NIC, "odp"))
		return caps;
	caps.general_caps = IBV_ODP_SUPPORT;
	if (!option(NIC, "no-implicit"))
		caps.general_caps |= IBV_ODP_SUPPORT_IMPLICIT;
	caps.per_transport_caps.rc_odp_caps = option_number(NIC, "odp-rc", 0x3f);
	caps.per_transport_caps.ud_odp_caps = option_number(NIC, "odp-ud", 0x23);
	return caps;
}

/* The bytes of all the pages that a range touches. */
static uint64_t span(uint64_t addr, uint64_t length, uint64_t page)
{
	return (addr % page + length + page - 1) / page * page;
}

int nic_check_memlock(uint64_t bytes)
{
	struct rlimit limit;

	if (!option(NIC, "memlock") || getrlimit(RLIMIT_MEMLOCK, &limit))
		return 0;
	if (!limit.rlim_cur)
		return EPERM;
	return pinned_bytes + bytes > limit.rlim_cur ? ENOMEM : 0;
}

/* The kernel touches a word, and leaves it as it was, without raising a signal. */
static bool can_touch(uint64_t page, bool write)
{
	uint32_t own = 0;

	if (write)
		return syscall(SYS_futex, &own, FUTEX_WAKE_OP_PRIVATE, 0, 0, page,
			       FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_LT, 0)) >= 0;
	return syscall(SYS_futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &own, 0) >= 0 ||
	       errno != EFAULT;
}

/* Write access is tried on the first and last page only, so that large ranges cost no memory. */
static bool can_pin(uint64_t addr, uint64_t size, bool write)
{
	uint64_t page = getpagesize(), start = addr - addr % page;

	if (option(NIC, "unchecked"))
		return true;
	if (syscall(SYS_msync, start, size, MS_ASYNC))
		return false;
	if (!madvise(NULL, 0, POPULATE_READ) && madvise((void *)start, size, POPULATE_READ))
		return false;
	return can_touch(start, write) && can_touch(start + size - page, write);
}

static int check_access(unsigned int access)
{
	if (access & ~(REQUIRED_ACCESS | IBV_ACCESS_OPTIONAL_RANGE))
		return EINVAL;
	if (access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC) &&
	    !(access & IBV_ACCESS_LOCAL_WRITE))
		return EINVAL;
	if (access & IBV_ACCESS_ON_DEMAND && !option(NIC, "odp"))
		return EOPNOTSUPP;
	return access & IBV_ACCESS_REMOTE_ATOMIC && option(NIC, "no-atomics") ? EOPNOTSUPP : 0;
}

static int take_bar1(struct nic_region *region, uint64_t addr, int refusal)
{
	region->bar1 = span(addr, region->request.length, 64 << 10);
	return bar1_bytes + region->bar1 > option_number(NIC, "bar1", UINT64_MAX) ? refusal : 0;
}

static int admit_pointer(struct nic_region *region)
{
	const struct nic_request *request = &region->request;
	uint64_t size = span(request->addr, request->length, getpagesize());
	struct gpu_pointer gpu = option(NIC, "unchecked") ? (struct gpu_pointer){ 0 }
							  : gpu_pointer_of(request->addr);
	int error;

	if (request->access & IBV_ACCESS_ON_DEMAND) {
		region->path = "odp";
		if (request->length == SIZE_MAX && !request->addr)
			return option(NIC, "no-implicit") ? EOPNOTSUPP : 0;
		return request->length ? 0 : EINVAL;
	}
	if (!size || request->addr + request->length < request->addr)
		return EINVAL;
	if (gpu.type == CUDA_TYPE_DEVICE) {
		region->path = "peermem";
		if (!option(NIC, "peermem") || !gpu_can_pin(request->addr, request->length))
			return EFAULT;
		return take_bar1(region, request->addr, EFAULT);
	}
	region->path = "host-pinned";
	region->pinned = size;
	if ((error = nic_check_memlock(size)))
		return error;
	/* The driver maps its host memory in ways that only a real pin can judge. */
	if (gpu.type == CUDA_TYPE_HOST)
		return 0;
	return can_pin(request->addr, size, request->access & IBV_ACCESS_LOCAL_WRITE) ? 0 : EFAULT;
}

/* Real ones are called "/dmabuf:...", those of the CUDA stand-in "/memfd:dmabuf". */
static int dmabuf_size(int fd, uint64_t *size)
{
	char link[32], target[64] = "";
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return EBADF;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (readlink(link, target, sizeof(target) - 1) < 0 || !strstr(target, "dmabuf"))
		return EINVAL;
	*size = lseek(fd, 0, SEEK_END);
	return 0;
}

static int admit_dmabuf(struct nic_region *region, uint64_t *size)
{
	const struct nic_request *request = &region->request;
	int error;

	region->path = request->data_direct ? "data-direct" : "dmabuf";
	if (option(NIC, "no-dmabuf") || (request->data_direct && !option(NIC, "data-direct")))
		return EOPNOTSUPP;
	if (request->access & ~(DMABUF_ACCESS | IBV_ACCESS_RELAXED_ORDERING))
		return EINVAL;
	if ((error = dmabuf_size(request->fd, size)))
		return error;
	if (!request->length || request->addr > *size || request->length > *size - request->addr)
		return EINVAL;
	return take_bar1(region, request->addr, ENOMEM);
}

static int admit(struct nic_region *region, uint64_t *fd_size)
{
	const struct nic_request *request = &region->request;
	int error;

	if (request->type == REGION_EMPTY || request->type == REGION_IMPORTED)
		return 0;
	if ((request->addr ^ request->iova) % getpagesize())
		return EINVAL;
	if ((error = check_access(request->access)))
		return error;
	error = request->type == REGION_DMABUF ? admit_dmabuf(region, fd_size)
					       : admit_pointer(region);
	if (error)
		return error;
	if (request->length > option_number(NIC, "max_mr_size", UINT64_MAX))
		return EINVAL;
	if (live_regions >= option_number(NIC, "max_mr", UINT64_MAX))
		return ENOMEM;
	return mrt_errno_by_name(option_text(NIC, "errno").text);
}

static void take_time(const char *operation)
{
	uint64_t ns;

	if (!strcmp(option_text(NIC, "signal").text, operation))
		raise(SIGUSR1);
	/* The stand-in's only cancellation point. */
	while (!strcmp(option_text(NIC, "hang").text, operation))
		pause();
	if (mrt_parse_duration(option_text(NIC, "delay").text, &ns) && !strcmp(operation, "reg")) {
		MRT_AS_GUEST;

		nanosleep(&(struct timespec){ (long)(ns / 1000000000), (long)(ns % 1000000000) },
			  NULL);
	}
}

static void log_request(const struct nic_region *region, int error, uint64_t fd_size)
{
	const struct nic_request *request = &region->request;
	uint64_t offset = 0, addr = request->addr;

	/* The CUDA stand-in keeps the exported address at the start of the file. */
	if (request->type == REGION_DMABUF) {
		offset = request->addr;
		if (syscall(SYS_pread64, request->fd, &addr, sizeof(addr), 0) == sizeof(addr))
			addr += offset;
		else
			addr = 0;
	}
	standin_log(request->call, error,
		    "\"device\":\"%s\",\"path\":\"%s\",\"addr\":\"0x%" PRIx64
		    "\",\"iova\":\"0x%" PRIx64 "\",\"offset\":%" PRIu64 ",\"length\":%" PRIu64
		    ",\"fd_size\":%" PRIu64 ",\"access\":%u,\"lkey\":%u,\"rkey\":%u",
		    request->context->device->name, region->path, addr, request->iova, offset,
		    request->length, fd_size, request->access, region->mr.lkey, region->mr.rkey);
}

struct ibv_mr *nic_register(struct nic_request request)
{
	struct nic_region region = { .request = request, .path = "none" }, *kept;
	int saved = errno, error;
	uint64_t fd_size = 0;

	if (request.pd)
		region.request.context = request.pd->context;
	take_time("reg");
	error = admit(&region, &fd_size);
	if (!error) {
		uint32_t handle = ++last_handle;

		region.mr =
			(struct ibv_mr){ region.request.context, request.pd, (void *)request.addr,
					 request.length,	 handle,     handle << 8,
					 handle << 8 | 1 };
	}
	log_request(&region, error, fd_size);
	if (error)
		return fail_with(error);

	kept = malloc(sizeof(*kept));
	*kept = region;
	live_regions++;
	pinned_bytes += region.pinned;
	bar1_bytes += region.bar1;
	errno = saved;
	return &kept->mr;
}

int nic_release(const char *call, struct ibv_mr *mr)
{
	struct nic_region *region = (struct nic_region *)mr;

	take_time("dereg");
	if (call)
		standin_log(call, 0, "\"lkey\":%u", mr->lkey);
	live_regions--;
	pinned_bytes -= region->pinned;
	bar1_bytes -= region->bar1;
	free(region);
	return 0;
}
