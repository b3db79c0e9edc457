/* The limits of the process and of the device, and what the call's descriptor or handle is. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "evidence.h"
#include "mrtrace/host.h"
#include "shim/base/lock.h"
#include "shim/fork.h"
#include "shim/policy/device_caps.h"
#include "shim/record/ledger.h"
#include "shim/verbs_abi.h"

enum { MOST_FILES_COUNTED = 1 << 16 };

void mrt_examine_memlock(const struct mrt_request *request, struct mrt_evidence_event *evidence)
{
	struct rlimit limit;
	uint64_t kibibytes;

	(void)request;
	if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 ||
	    !mrt_read_labelled(MRT_OWN_PROC "/status", "VmPin:", 10, &kibibytes))
		return;
	evidence->memlock_soft = limit.rlim_cur;
	evidence->memlock_hard = limit.rlim_max;
	evidence->pinned = kibibytes << 10;
	evidence->seen |= MRT_SEEN_MEMLOCK;
}

/* 1, 0, or -1 if /proc does not say. This needs no descriptor of its own. */
static int is_dmabuf(int fd)
{
	char link[40];
	char target[32] = "";

	snprintf(link, sizeof(link), MRT_OWN_PROC "/fd/%d", fd);
	if (readlink(link, target, sizeof(target) - 1) < 0)
		return -1;
	return strstr(target, "dmabuf") != NULL;
}

void mrt_examine_files(const struct mrt_request *request, struct mrt_evidence_event *evidence)
{
	struct rlimit limit;
	int lowest_free = open("/", O_PATH | O_CLOEXEC);

	(void)request;
	if (lowest_free >= 0)
		close(lowest_free);
	else if (errno != EMFILE)
		return;
	if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
		return;
	evidence->files_soft = limit.rlim_cur;
	evidence->files_hard = limit.rlim_max;
	evidence->open_files = lowest_free < 0 ? (uint32_t)limit.rlim_cur : (uint32_t)lowest_free;
	if (evidence->open_files <= MOST_FILES_COUNTED)
		for (uint32_t fd = 0; fd < evidence->open_files; fd++)
			evidence->open_dmabufs += is_dmabuf((int)fd) > 0;
	evidence->seen |= MRT_SEEN_FILES;
}

static bool count_line(char *line, void *count) // NOLINT(readability-non-const-parameter)
{
	(void)line;
	++*(uint32_t *)count;
	return true;
}

void mrt_examine_map_count(const struct mrt_request *request, struct mrt_evidence_event *evidence)
{
	uint64_t most;

	(void)request;
	if (!mrt_read_labelled("/proc/sys/vm/max_map_count", "", 10, &most) ||
	    !mrt_read_lines(MRT_OWN_PROC "/maps", count_line, &evidence->mappings))
		return;
	evidence->max_mappings = (uint32_t)most;
	evidence->seen |= MRT_SEEN_MAP_COUNT;
}

struct census {
	uint8_t device;
	uint64_t regions;
};

static void count_region(const struct mrt_call *region, void *context)
{
	struct census *census = context;

	census->regions += region->begin.device == census->device;
}

void mrt_examine_device(const struct mrt_request *request, struct mrt_evidence_event *evidence)
{
	struct census census = { .device = request->call.begin.device };
	struct mrt_device_caps caps;

	if (!mrt_device_caps(request->pd ? request->pd->context : request->context, &caps))
		return;
	mrt_lock();
	mrt_ledger_each(count_region, &census);
	mrt_unlock();
	evidence->max_mr_size = caps.max_mr_size;
	evidence->max_mr = caps.max_mr;
	evidence->live_regions = census.regions;
	evidence->facts |=
		(caps.has_odp ? 0 : MRT_FACT_NO_ODP) | (caps.has_atomics ? 0 : MRT_FACT_NO_ATOMICS);
	evidence->seen |= MRT_SEEN_DEVICE;
}

void mrt_examine_fork(const struct mrt_request *request, struct mrt_evidence_event *evidence)
{
	enum mrt_fork_status status = mrt_call_kind(&request->call) == MRT_KIND_FORK
					      ? (enum mrt_fork_status)request->call.arguments.flags
					      : mrt_fork_status();

	/* Before rdma-core 35, a call of ibv_fork_init leaves no sign. */
	if (status == MRT_FORK_UNKNOWN && !getenv("RDMAV_FORK_SAFE") && !getenv("IBV_FORK_SAFE"))
		return;
	if (status == MRT_FORK_UNKNOWN || status == MRT_FORK_ENABLED)
		evidence->facts |= MRT_FACT_FORK_PROTECTION;
	if (getenv("RDMAV_HUGEPAGES_SAFE"))
		evidence->facts |= MRT_FACT_HUGEPAGES_SAFE;
	evidence->seen |= MRT_SEEN_FORK;
}

static void examine_descriptor(int fd, struct mrt_evidence_event *evidence)
{
	struct stat file;
	int kind = is_dmabuf(fd);

	if (fstat(fd, &file) != 0)
		evidence->facts |= MRT_FACT_CLOSED_FD;
	else if (kind > 0)
		evidence->object_size = (uint64_t)file.st_size;
	else if (kind == 0)
		evidence->facts |= MRT_FACT_NOT_DMABUF;
	else
		return;
	evidence->seen |= MRT_SEEN_OBJECT;
}

static void examine_pin(uint64_t handle, struct mrt_evidence_event *evidence)
{
	mrt_lock();

	const struct mrt_entry *pin = mrt_ledger_region(handle);

	if (pin) {
		evidence->object_size = pin->call.begin.length;
		evidence->seen |= MRT_SEEN_OBJECT;
	}
	mrt_unlock();
}

void mrt_examine_object(const struct mrt_request *request, struct mrt_evidence_event *evidence)
{
	const struct mrt_call *call = &request->call;

	if (call->begin.marks & MRT_MARK_DMABUF)
		examine_descriptor(call->arguments.fd, evidence);
	else if (mrt_call_kind(call) == MRT_KIND_MAP)
		examine_pin(call->arguments.target, evidence);
}
