#include "fork.h"

#include <stdatomic.h>

#include "ledger.h"
#include "libraries.h"
#include "pipeline.h"

/* The library asks the kernel each time, and the kernel does not change. */
static atomic_bool is_copied_on_fork;

enum mrt_fork_status mrt_fork_status(void)
{
	if (is_copied_on_fork)
		return MRT_FORK_UNNEEDED;
	mrt_lock();

	int (*ask)(void) = mrt_libraries_find("ibv_is_fork_initialized", NULL).first;

	mrt_unlock();

	enum mrt_fork_status status = ask ? (enum mrt_fork_status)ask() : MRT_FORK_UNKNOWN;

	is_copied_on_fork = status == MRT_FORK_UNNEEDED;
	return status;
}

static void count_pinned(const struct mrt_call *region, void *count)
{
	*(uint64_t *)count += region->end.path == MRT_PATH_PINNED;
}

void mrt_fork_note(void)
{
	MRT_REQUEST(FORK, NULL);
	MRT_AS_GUEST;

	if (is_copied_on_fork || !mrt_lock_is_usable())
		return;
	mrt_lock();
	mrt_ledger_each(count_pinned, &request.call.begin.length);
	mrt_unlock();
	if (!request.call.begin.length)
		return;
	request.call.arguments.flags = mrt_fork_status();
	if (request.call.arguments.flags < MRT_FORK_UNNEEDED)
		mrt_pipeline_note(&request);
}
