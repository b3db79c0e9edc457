#include "closing.h"

#include "mrtrace/inlining.h"
#include "shim/base/lock.h"
#include "shim/record/record.h"

bool mrt_closing_is_pending;

/* Stands for a closed context, whose own address may come again. */
static const char closed;

void mrt_closing_note(const void *context)
{
	if (!context || !mrt_lock_is_usable())
		return;
	mrt_lock();
	for (size_t i = 0; i < mrt_ledger.regions.capacity; i++) {
		struct mrt_entry *region = mrt_ledger.regions.slots[i].value;

		if (region && region->context == context) {
			region->context = &closed;
			mrt_closing_is_pending = true;
		}
	}
	mrt_unlock();
}

static bool record_release(struct mrt_entry *region, uint32_t thread)
{
	struct mrt_call call = { .thread = thread,
				 .begin.call = MRT_CALL_IBV_CLOSE_DEVICE,
				 .arguments = { .target = region->call.end.handle, .fd = -1 } };

	mrt_call_inherit(&call, &region->call);

	struct mrt_entry *entry = mrt_record_begin(&call, NULL, region);

	mrt_record_end(entry, &call, NULL);
	return entry;
}

MRT_SELDOM void mrt_closing_record(uint32_t thread)
{
	mrt_closing_is_pending = false;
	for (size_t i = 0; i < mrt_ledger.regions.capacity;) {
		struct mrt_entry *region = mrt_ledger.regions.slots[i].value;

		/* A release may move another region into the slot. */
		if (!region || region->context != &closed || !record_release(region, thread))
			i++;
	}
}
