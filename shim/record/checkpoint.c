/*
 * A checkpoint takes about a quarter of MRTRACE_MAX_SIZE at most, and so does the detail after it.
 * Two segments always fit, so the last whole one stays until the next can stand in for it.
 */
#include "checkpoint.h"

#include "examples.h"
#include "mrtrace/inlining.h"
#include "mrtrace/tally.h"
#include "output.h"
#include "record.h"
#include "shim/base/heap.h"

/* LTTng enables a session's tracepoints a moment before the session takes events. */
enum { SESSION_SETTLES_NS = 100 * 1000 * 1000 };

static uint64_t segment_end;
static uintptr_t known_sessions;
static uint64_t settled_at; /* of a session that has just started; else 0 */

static uint64_t quarter(void)
{
	return mrt_process.settings.max_size / 4;
}

static uintptr_t sessions(void)
{
	return mrt_output.provider ? mrt_output.provider->sessions() : 0;
}

static bool has_new_session(void)
{
	uintptr_t now = sessions();

	if (!now)
		known_sessions = 0;
	return now != known_sessions || (settled_at && mrt_clock_now() > settled_at);
}

bool mrt_checkpoint_is_due(void)
{
	return mrt_output.written >= segment_end || !mrt_ledger.calls || mrt_file_is_waiting() ||
	       has_new_session();
}

static void write_tally(const struct mrt_tally_event *tally)
{
	mrt_record_site(tally->stack, tally->device);
	mrt_emit_tally(0, tally);
}

/* The tallies with an example, or those without. Past `limit` they lose their stacks. */
static void write_tallies(bool with_example, uint64_t limit)
{
	struct mrt_tally *folded = NULL;

	for (const struct mrt_tally *tally = mrt_ledger.tallies; tally; tally = tally->older) {
		if (!tally->example == with_example)
			continue;

		struct mrt_tally_event empty = tally->event;

		empty.stack = 0;
		empty.count = empty.bytes = empty.total_ns = empty.longest_ns = 0;
		empty.live = empty.live_bytes = 0;

		struct mrt_tally *sum =
			mrt_output.written < limit ? NULL : mrt_tally_in(&folded, &empty);

		if (sum)
			mrt_tally_merge(&sum->event, &tally->event);
		else
			write_tally(&tally->event);
	}
	for (struct mrt_tally *next; folded; folded = next) {
		next = folded->next;
		write_tally(&folded->event);
		mrt_free(folded, sizeof(*folded));
	}
}

static void write_examples(uint64_t limit)
{
	for (const struct mrt_tally *tally = mrt_ledger.tallies; tally; tally = tally->older)
		if (tally->example && mrt_output.written < limit)
			mrt_examples_record(tally);
}

static void write_ledger(void)
{
	uint64_t start = mrt_output.written;

	write_tallies(true, start + quarter() / 4);
	write_tallies(false, start + quarter() / 2);
	for (const struct mrt_rule_tally *rule = mrt_ledger.rule_tallies; rule; rule = rule->next)
		mrt_emit_rule_tally(0, &rule->event);
	if (mrt_ledger.first_use)
		mrt_emit_recall(0, &(struct mrt_recall_event){ .role = MRT_RECALL_FIRST_USE,
							       .ended = mrt_ledger.first_use });
	write_examples(start + quarter() / 4 * 3);
	for (size_t i = 0;
	     i < mrt_ledger.regions.capacity && mrt_output.written < start + quarter(); i++)
		mrt_record_region(mrt_ledger.regions.slots[i].value);
	for (const struct mrt_entry *entry = mrt_ledger.in_flight; entry; entry = entry->next) {
		mrt_record_region(entry->region);
		if (!entry->is_abandoned)
			mrt_record_recall(MRT_RECALL_IN_FLIGHT, &entry->call);
	}
}

MRT_SELDOM void mrt_checkpoint(void)
{
	bool is_for_file_alone =
		mrt_ledger.calls && mrt_output.written < segment_end && !has_new_session();

	mrt_output_advance(mrt_clock_now());
	if (!mrt_file_begin_segment() && is_for_file_alone)
		return;

	uintptr_t now = sessions();

	if (now != known_sessions && mrt_ledger.calls)
		settled_at = mrt_output.time + SESSION_SETTLES_NS;
	else if (mrt_output.time > settled_at)
		settled_at = 0;
	known_sessions = now;

	mrt_generation++;
	mrt_emit_checkpoint(0, &(struct mrt_checkpoint_event){ MRT_FORMAT_VERSION, mrt_ledger.calls,
							       mrt_ledger.peak_bytes });
	mrt_record_process();
	if (mrt_window.packet || now)
		write_ledger();
	mrt_file_commit();
	segment_end = mrt_output.written + quarter();
}

void mrt_checkpoint_exit(void)
{
	if (!mrt_ledger.calls)
		return;
	if (mrt_file_is_waiting() || has_new_session() || settled_at)
		mrt_checkpoint();
	mrt_record_process();
	mrt_output_advance(mrt_clock_now());
	mrt_emit_exit(0, &(struct mrt_exit_event){ mrt_ledger.calls });
	mrt_file_commit();
	mrt_file_check();
}
