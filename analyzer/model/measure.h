/* The figures of struct job_totals as a table, for code that treats them all alike. */
#ifndef ANALYZER_MODEL_MEASURE_H
#define ANALYZER_MODEL_MEASURE_H

#include "model/job.h"
#include "util/text.h"

enum measure_id {
	MEASURE_REGISTRATIONS,
	MEASURE_FAILURES,
	MEASURE_DEREGISTRATIONS,
	MEASURE_BYTES,
	MEASURE_PEAK_BYTES,
	MEASURE_LIVE,
	MEASURE_LIVE_BYTES,
	MEASURE_REGISTER_NS,
	MEASURE_RELEASE_NS,
	MEASURE_COUNT
};

enum measure_unit { MEASURE_IN_NUMBER, MEASURE_IN_BYTES, MEASURE_IN_NS };

struct measure {
	const char *name; /* as in the JSON report */
	size_t offset;
	const char *title;
	enum measure_unit unit;
	uint64_t noise; /* a difference of up to this much in one process means nothing */
};

extern const struct measure measures[MEASURE_COUNT];

uint64_t measure_of(enum measure_id id, const struct job_totals *totals);
/* "1,024", "64 MiB" or "16 us" */
struct text_word measure_text(enum measure_id id, uint64_t value);
/* Whether two values of one process each are `factor` apart, and further than the noise. */
bool measure_differs(enum measure_id id, double a, double b, double factor);

/* A bit `1 << enum mrt_path` for each path by which GPU, or other, memory was registered. */
uint32_t usages_paths(const GPtrArray *usages, bool gpu);
/* "GPU dma-buf" or "host pinned", for g_free. */
char *usage_title(const struct job_usage *usage);
/* "dma-buf and GDRCopy", for g_free. */
char *paths_text(uint32_t paths);

#endif
