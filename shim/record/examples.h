/*
 * The calls that the ledger keeps as evidence: at most two for each tally. Needs the lock.
 * enum mrt_recall says which they are.
 */
#ifndef SHIM_RECORD_EXAMPLES_H
#define SHIM_RECORD_EXAMPLES_H

#include "ledger.h"

/* Private: the slow halves of mrt_examples_see. */
void mrt_examples_keep(struct mrt_tally *tally, const struct mrt_call *call,
		       const struct mrt_call *companion);
void mrt_examples_follow(const struct mrt_call *success);

/* Takes each call that has been written and counted. `region` is its target, or NULL. */
static inline void mrt_examples_see(struct mrt_tally *tally, const struct mrt_call *call,
				    const struct mrt_call *region)
{
	if (region && mrt_call_is_stale_release(call, region)) {
		if (!tally->companion)
			mrt_examples_keep(tally, call, region);
	} else if (!tally->example &&
		   (call->end.error || call->evidence || mrt_call_is_misplaced(call))) {
		mrt_examples_keep(tally, call, NULL);
	}
	if (mrt_ledger.waiting_count && !call->end.error &&
	    mrt_is_attempt(call->begin.call, call->begin.marks))
		mrt_examples_follow(call);
}

/* Writes the tally's example, which it has, and any companion. */
void mrt_examples_record(const struct mrt_tally *tally);

#endif
