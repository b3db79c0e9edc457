#include "model/measure.h"

#include "mrtrace/text.h"

enum { MIB = 1 << 20, MS = 1000000 };

#define FIELD(name) #name, offsetof(struct job_totals, name)

const struct measure measures[MEASURE_COUNT] = {
	[MEASURE_REGISTRATIONS] = { FIELD(registrations), "registrations", MEASURE_IN_NUMBER, 4 },
	[MEASURE_FAILURES] = { FIELD(failures), "failures", MEASURE_IN_NUMBER, 0 },
	[MEASURE_DEREGISTRATIONS] = { FIELD(deregistrations), "deregistrations", MEASURE_IN_NUMBER,
				      4 },
	[MEASURE_BYTES] = { FIELD(bytes), "bytes registered", MEASURE_IN_BYTES, MIB },
	[MEASURE_PEAK_BYTES] = { FIELD(peak_bytes), "bytes at the peak", MEASURE_IN_BYTES, MIB },
	[MEASURE_LIVE] = { FIELD(live), "regions not released", MEASURE_IN_NUMBER, 4 },
	[MEASURE_LIVE_BYTES] = { FIELD(live_bytes), "bytes not released", MEASURE_IN_BYTES, MIB },
	[MEASURE_REGISTER_NS] = { FIELD(register_ns), "time registering", MEASURE_IN_NS,
				  50UL * MS },
	[MEASURE_RELEASE_NS] = { FIELD(release_ns), "time deregistering", MEASURE_IN_NS,
				 50UL * MS },
};

uint64_t measure_of(enum measure_id id, const struct job_totals *totals)
{
	int64_t value;

	/* Only a damaged trace makes the signed ones negative. */
	memcpy(&value, (const char *)totals + measures[id].offset, sizeof(value));
	return value < 0 && (id == MEASURE_LIVE || id == MEASURE_LIVE_BYTES) ? 0 : (uint64_t)value;
}

struct text_word measure_text(enum measure_id id, uint64_t value)
{
	struct text_word word = text_count(value);

	if (measures[id].unit == MEASURE_IN_BYTES)
		g_strlcpy(word.text, mrt_size_word(value).text, sizeof(word.text));
	else if (measures[id].unit == MEASURE_IN_NS)
		g_strlcpy(word.text, mrt_duration_word(value).text, sizeof(word.text));
	return word;
}

bool measure_differs(enum measure_id id, double a, double b, double factor)
{
	double low = MIN(a, b);
	double high = MAX(a, b);

	return high - low > (double)measures[id].noise && high >= low * factor;
}

uint32_t usages_paths(const GPtrArray *usages, bool gpu)
{
	uint32_t paths = 0;

	for (guint i = 0; i < usages->len; i++) {
		const struct job_usage *usage = usages->pdata[i];

		if (usage->gpu == gpu && usage->totals.registrations &&
		    usage->path != MRT_PATH_NONE)
			paths |= 1U << usage->path;
	}
	return paths;
}

char *usage_title(const struct job_usage *usage)
{
	bool needs_kind = usage->gpu && usage->path != MRT_PATH_GDRCOPY;

	return g_strconcat(needs_kind ? "GPU " : "", mrt_path_titles[usage->path], NULL);
}

char *paths_text(uint32_t paths)
{
	GString *text = g_string_new(NULL);

	for (; paths; paths &= paths - 1) {
		if (text->len)
			g_string_append(text, paths & (paths - 1) ? ", " : " and ");
		g_string_append(text, mrt_path_titles[__builtin_ctz(paths)]);
	}
	return g_string_free(text, FALSE);
}
