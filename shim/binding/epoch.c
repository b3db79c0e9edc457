/*
 * Tells whether libraries have come or gone, without the loader's lock. dl_iterate_phdr takes that
 * lock, and taken on every call it would sooner or later hang a job: in a profiler's signal handler
 * that takes it too, or in a child that was forked while another thread held it.
 *
 * glibc keeps the two counts that it reports in _rtld_global. Their places are not promised, so
 * they are found by their values and checked anew after every change. If that fails, it is asked.
 */
#include "exports.h"
#include "libraries.h"
#include "mrtrace/inlining.h"

enum { LOADED_COUNT_WORD = 1, MOST_WATCHED = 6 };

static struct {
	const volatile uint64_t *word;
	uint64_t value;
} watched[MOST_WATCHED];
static size_t watched_count;
static uint64_t epoch;

struct census {
	uint64_t loads;
	uint32_t loaded;
	size_t watched;
	uint32_t watched_loaded;
};

/* Any other word that happens to hold the count of loads costs no more than a needless census. */
static void watch(struct census *census, const uint64_t *words, size_t count)
{
	census->watched_loaded = (uint32_t)words[LOADED_COUNT_WORD];
	for (size_t i = LOADED_COUNT_WORD; i < count; i++) {
		if (i != LOADED_COUNT_WORD && words[i] != census->loads)
			continue;
		if (census->watched < MOST_WATCHED) {
			watched[census->watched].word = &words[i];
			watched[census->watched].value = words[i];
		}
		census->watched++;
	}
}

static int count_object(struct dl_phdr_info *object, size_t size, void *context)
{
	struct census *census = context;
	struct mrt_exports exports;
	const ElfW(Sym) *state = mrt_exports_open_object(&exports, object)
					 ? mrt_exports_symbol(&exports, "_rtld_global", STT_OBJECT)
					 : NULL;

	(void)size;
	census->loads = object->dlpi_adds;
	census->loaded++;
	if (state && !census->watched)
		watch(census, (const uint64_t *)(exports.base + state->st_value),
		      state->st_size / sizeof(uint64_t));
	return 0;
}

static MRT_SELDOM uint64_t take_census(void)
{
	struct census census = { 0 };

	mrt_libraries_each(count_object, &census);

	bool is_found = census.watched > 1 && census.watched <= MOST_WATCHED &&
			census.watched_loaded == census.loaded;

	watched_count = is_found ? census.watched : 0;
	epoch = census.loads + (census.loads - census.loaded);
	return epoch;
}

uint64_t mrt_libraries_epoch(void)
{
	for (size_t i = 0; i < watched_count; i++)
		if (*watched[i].word != watched[i].value)
			return take_census();
	return watched_count ? epoch : take_census();
}
