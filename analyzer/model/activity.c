#include "model/activity.h"

struct activity *activity_new(void)
{
	struct activity *activity = g_new0(struct activity, 1);

	activity->processes = g_ptr_array_new();
	activity->in_flight = g_ptr_array_new();
	activity->by_index = g_ptr_array_new_with_free_func(g_free);
	return activity;
}

/* `per_second` is 1 over the time since the last update, or 0 if there was none. */
static void update_rates(struct rates *rates, const struct job_totals *totals, double per_second)
{
	const struct job_totals *last = &rates->last;

	rates->registrations = (double)(totals->registrations - last->registrations) * per_second;
	rates->deregistrations =
		(double)(totals->deregistrations - last->deregistrations) * per_second;
	rates->failures = (double)(totals->failures - last->failures) * per_second;
	rates->bytes = (double)(totals->bytes - last->bytes) * per_second;
	rates->last = *totals;
}

/* Those that have exited hold nothing, and come last. */
static int64_t held_by(const struct job_process *process)
{
	return process->state == JOB_EXITED ? -1 : process->level.value;
}

static int busiest_first(const void *a, const void *b)
{
	const struct process_rates *x = *(struct process_rates *const *)a;
	const struct process_rates *y = *(struct process_rates *const *)b;
	double calls_x = x->rates.registrations + x->rates.failures;
	double calls_y = y->rates.registrations + y->rates.failures;
	int64_t bytes_x = held_by(x->process);
	int64_t bytes_y = held_by(y->process);

	if (calls_x != calls_y)
		return calls_x > calls_y ? -1 : 1;
	return (bytes_x < bytes_y) - (bytes_x > bytes_y);
}

static int oldest_first(const void *a, const void *b)
{
	uint64_t x = (*(struct job_call *const *)a)->call.began;
	uint64_t y = (*(struct job_call *const *)b)->call.began;

	return (x > y) - (x < y);
}

void activity_update(struct activity *activity, const struct job *job)
{
	int64_t now_us = g_get_monotonic_time();
	double per_second = 0;

	activity->now = (uint64_t)g_get_real_time() * 1000;
	activity->has_rates = activity->updated_us != 0;
	if (activity->has_rates)
		per_second = G_USEC_PER_SEC / (double)MAX(now_us - activity->updated_us, 1);
	activity->updated_us = now_us;
	update_rates(&activity->rates, &job->totals, per_second);

	g_ptr_array_set_size(activity->processes, 0);
	g_ptr_array_set_size(activity->in_flight, 0);
	for (guint i = 0; i < job->processes->len; i++) {
		const struct job_process *process = job->processes->pdata[i];

		while (activity->by_index->len <= process->index)
			g_ptr_array_add(activity->by_index, g_new0(struct process_rates, 1));

		struct process_rates *own = activity->by_index->pdata[process->index];

		own->process = process;
		update_rates(&own->rates, &process->totals, per_second);
		g_ptr_array_add(activity->processes, own);
		g_ptr_array_extend(activity->in_flight, process->in_flight, NULL, NULL);
	}
	g_ptr_array_sort(activity->processes, busiest_first);
	g_ptr_array_sort(activity->in_flight, oldest_first);
}

void activity_free(struct activity *activity)
{
	g_ptr_array_unref(activity->processes);
	g_ptr_array_unref(activity->in_flight);
	g_ptr_array_unref(activity->by_index);
	g_free(activity);
}
