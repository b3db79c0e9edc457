#include "lifecycle.h"

#include "fork.h"
#include "mrtrace/inlining.h"
#include "shim/base/warn.h"
#include "shim/binding/binding.h"
#include "shim/binding/libraries.h"
#include "shim/policy/rewrite.h"
#include "shim/process/survey.h"
#include "shim/record/checkpoint.h"
#include "shim/record/ledger.h"
#include "shim/record/output.h"

static uint64_t noticed_epoch;
static uint64_t listed_epoch;
static uint64_t surveyed_epoch;
static bool is_tracing;

/* The parent's memory is left alone: most children exec at once, and freeing would copy it. */
static void in_child(void)
{
	MRT_AS_GUEST;

	mrt_process_forked();
	if (!is_tracing)
		return;
	mrt_ledger_forked();
	mrt_output_start();
	mrt_rewrite_forked();
}

/* Another library's constructor may call us before ours has run. */
__attribute__((constructor)) static void start(void)
{
	static bool is_started;
	MRT_AS_GUEST;

	if (!mrt_lock_is_usable())
		return;
	mrt_lock();
	if (!is_started) {
		is_started = true;
		mrt_process_start();
		mrt_warn_start();
		mrt_lock_guard_forks(in_child);
		pthread_atfork(mrt_fork_note, NULL, NULL);
	}
	mrt_unlock();
}

const char *asan_default_options(void) __asm__("__asan_default_options");

/*
 * AddressSanitizer ends a program in which another library comes before its own, to guard its
 * malloc. The shim has none. ASAN_OPTIONS, and a program's own such function, take precedence.
 */
MRT_EXPORT __attribute__((no_sanitize("address", "thread"))) const char *asan_default_options(void)
{
	return "verify_asan_link_order=0";
}

__attribute__((destructor)) static void stop(void)
{
	MRT_AS_GUEST;

	if (!mrt_lock_is_usable())
		return;
	mrt_lock();
	mrt_checkpoint_exit();
	mrt_unlock();
}

void mrt_notice_libraries(void)
{
	uint64_t epoch = mrt_libraries_epoch();

	if (epoch != noticed_epoch)
		mrt_binding_forget();
	noticed_epoch = epoch;
}

bool mrt_is_up_to_date(void)
{
	mrt_notice_libraries();
	if (listed_epoch != noticed_epoch)
		mrt_stack_libraries_changed();
	listed_epoch = noticed_epoch;
	return surveyed_epoch == noticed_epoch;
}

MRT_SELDOM void mrt_catch_up(void)
{
	MRT_AS_GUEST;

	if (!mrt_lock_is_usable())
		return;
	start();
	mrt_lock();
	if (!is_tracing) {
		is_tracing = true;
		mrt_lock_notice_raw_forks();
		mrt_process_describe();
		mrt_rewrite_load();
		mrt_output_start();
	}

	bool is_done = mrt_is_up_to_date();
	uint64_t epoch = noticed_epoch;

	mrt_unlock();
	if (is_done)
		return;
	mrt_output_load_provider();
	mrt_survey_libraries();
	mrt_lock();
	surveyed_epoch = epoch;
	mrt_unlock();
}
