#include "model/outliers.h"

#include <stdlib.h>

#include "mrtrace/text.h"

enum { FEWEST_PROCESSES = 3, FACTOR = 2 };

static uint64_t gpu_paths(const struct job_process *process)
{
	return usages_paths(process->usages, true);
}

static uint64_t host_paths(const struct job_process *process)
{
	return usages_paths(process->usages, false);
}

static uint64_t state(const struct job_process *process)
{
	return process->state;
}

static uint64_t lockable(const struct job_process *process)
{
	return process->info.traits & MRT_TRAIT_IPC_LOCK ? UINT64_MAX : process->info.memlock_soft;
}

static uint64_t has_peermem(const struct job_process *process)
{
	return process->info.traits & MRT_TRAIT_PEERMEM;
}

static char *describe_paths(uint64_t paths, const char *memory)
{
	g_autofree char *names = paths_text((uint32_t)paths);

	return paths ? g_strdup_printf("%s memory as %s", memory, names)
		     : g_strdup_printf("no %s memory", memory);
}

static char *describe_gpu_paths(uint64_t paths)
{
	return describe_paths(paths, "GPU");
}

static char *describe_host_paths(uint64_t paths)
{
	return describe_paths(paths, "host");
}

static char *describe_state(uint64_t value)
{
	return g_strdup(job_state_titles[value]);
}

static char *describe_lockable(uint64_t bytes)
{
	return g_strdup_printf("memlock %s", mrt_size_word(bytes).text);
}

static char *describe_peermem(uint64_t loaded)
{
	return g_strdup(loaded ? "a peer-memory module" : "no peer-memory module");
}

/* What processes either share or do not. */
static const struct aspect {
	uint64_t (*of)(const struct job_process *process);
	char *(*describe)(uint64_t value);
} aspects[] = {
	{ gpu_paths, describe_gpu_paths }, { host_paths, describe_host_paths },
	{ lockable, describe_lockable },   { has_peermem, describe_peermem },
	{ state, describe_state },
};

static const enum measure_id compared[] = { MEASURE_PEAK_BYTES, MEASURE_REGISTRATIONS,
					    MEASURE_REGISTER_NS };

/* A process and its value of whatever is being compared. */
struct sample {
	uint64_t value;
	struct job_process *process;
};

static int by_value(const void *a, const void *b)
{
	const struct sample *x = a;
	const struct sample *y = b;

	return (x->value > y->value) - (x->value < y->value);
}

static struct outlier *add(GPtrArray *outliers, const struct sample *samples, size_t count)
{
	struct outlier *outlier = g_new0(struct outlier, 1);

	outlier->processes = g_ptr_array_sized_new((guint)count);
	for (size_t i = 0; i < count; i++)
		g_ptr_array_add(outlier->processes, samples[i].process);
	g_ptr_array_add(outliers, outlier);
	return outlier;
}

/* `samples` is sorted, so a value that more than half have is the middle one. */
static void add_minorities(GPtrArray *outliers, const struct aspect *aspect,
			   const struct sample *samples, size_t count)
{
	uint64_t usual = samples[count / 2].value;
	size_t agreeing = 0;

	for (size_t i = 0; i < count; i++)
		agreeing += samples[i].value == usual;
	for (size_t from = 0, to = 0; agreeing > count / 2 && from < count; from = to) {
		while (to < count && samples[to].value == samples[from].value)
			to++;
		if (samples[from].value == usual)
			continue;

		g_autofree char *own = aspect->describe(samples[from].value);
		g_autofree char *others = aspect->describe(usual);

		add(outliers, samples + from, to - from)->text =
			g_strdup_printf("%s; most others: %s", own, others);
	}
}

/* Adds the samples at the low or high end that are far from the median, if they are a minority. */
static void add_extremes(GPtrArray *outliers, enum measure_id id, const struct sample *samples,
			 size_t count, bool below)
{
	uint64_t median = samples[count / 2].value;
	uint64_t extreme = samples[below ? 0 : count - 1].value;
	size_t far = 0;

	while (measure_differs(id, (double)samples[below ? far : count - 1 - far].value,
			       (double)median, FACTOR))
		far++;
	if (!far || far > count / 3)
		return;

	const struct sample *first = below ? samples : samples + count - far;
	const char *bound = first->value == first[far - 1].value ? ""
			    : below				 ? "down to "
								 : "up to ";
	struct outlier *outlier = add(outliers, first, far);

	outlier->text =
		g_strdup_printf("%s: %s%s; the median is %s", measures[id].title, bound,
				measure_text(id, extreme).text, measure_text(id, median).text);
}

static void compare_peers(GPtrArray *outliers, struct sample *samples, size_t count)
{
	for (size_t a = 0; a < G_N_ELEMENTS(aspects); a++) {
		for (size_t i = 0; i < count; i++)
			samples[i].value = aspects[a].of(samples[i].process);
		qsort(samples, count, sizeof(*samples), by_value);
		add_minorities(outliers, &aspects[a], samples, count);
	}
	for (size_t m = 0; m < G_N_ELEMENTS(compared); m++) {
		for (size_t i = 0; i < count; i++)
			samples[i].value = measure_of(compared[m], &samples[i].process->totals);
		qsort(samples, count, sizeof(*samples), by_value);
		add_extremes(outliers, compared[m], samples, count, false);
		add_extremes(outliers, compared[m], samples, count, true);
	}
}

static void outlier_free(void *data)
{
	struct outlier *outlier = data;

	g_ptr_array_unref(outlier->processes);
	g_free(outlier->text);
	g_free(outlier);
}

GPtrArray *job_outliers(const struct job *job)
{
	GPtrArray *outliers = g_ptr_array_new_with_free_func(outlier_free);
	struct sample *samples = g_new(struct sample, job->processes->len);
	size_t count = 0;

	/* A launcher or a helper without a rank is not one of the ranks' peers. */
	for (guint i = 0; i < job->processes->len; i++) {
		struct job_process *process = job->processes->pdata[i];
		/* Nor is a rank's forked child, which follows it. A rank itself may be forked. */
		bool is_child = process->info.traits & MRT_TRAIT_FORKED && count &&
				samples[count - 1].process->info.rank == process->info.rank;

		if (!job->traced_ranks || (process->info.rank != MRT_NO_RANK && !is_child))
			samples[count++].process = process;
	}
	if (count >= FEWEST_PROCESSES)
		compare_peers(outliers, samples, count);
	g_free(samples);
	return outliers;
}
