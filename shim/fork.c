#include "fork.h"

#include "mrtrace/inlining.h"
#include "pipeline.h"
#include "shim/binding/libraries.h"
#include "shim/record/ledger.h"

atomic_bool mrt_fork_is_settled;
static _Atomic enum mrt_fork_status known_status = MRT_FORK_UNKNOWN;

enum mrt_fork_status mrt_fork_status(void)
{
	/* The library asks the kernel each time, and the kernel does not change. */
	if (known_status == MRT_FORK_UNNEEDED)
		return MRT_FORK_UNNEEDED;
	mrt_lock();

	int (*ask)(void) = mrt_libraries_find("ibv_is_fork_initialized", NULL).first;

	mrt_unlock();
	known_status = ask ? (enum mrt_fork_status)ask() : MRT_FORK_UNKNOWN;
	return known_status;
}

MRT_SELDOM void mrt_fork_settle(void)
{
	MRT_AS_GUEST;

	mrt_fork_status();
	mrt_fork_is_settled = true;
}

static void count_pinned(const struct mrt_call *region, void *count)
{
	*(uint64_t *)count += region->end.path == MRT_PATH_PINNED;
}

void mrt_fork_note(void)
{
	MRT_REQUEST(FORK, NULL);
	MRT_AS_GUEST;

	request.call.arguments.flags = known_status;
	if (request.call.arguments.flags >= MRT_FORK_UNNEEDED || !mrt_lock_is_usable())
		return;
	mrt_lock();
	mrt_ledger_each(count_pinned, &request.call.begin.length);
	mrt_unlock();
	if (request.call.begin.length)
		mrt_pipeline_note(&request);
}
