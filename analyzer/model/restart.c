#include "model/restart.h"

#include "model/assembly.h"

bool restart_replaces(const struct job_process *later, const struct job_process *earlier)
{
	return later->info.rank != MRT_NO_RANK && later->info.rank == earlier->info.rank &&
	       earlier->state != JOB_RUNNING && later->info.started > earlier->last_time &&
	       !(later->info.traits & MRT_TRAIT_FORKED) &&
	       later->info.parent != earlier->info.pid &&
	       later->info.start_ticks != earlier->info.start_ticks;
}

void restart_link(const struct job *job)
{
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();
	const struct job_process *next = NULL;

	g_ptr_array_extend(sorted, job->processes, NULL, NULL);
	g_ptr_array_sort(sorted, summary_compare_processes);
	for (guint i = sorted->len; i--;) {
		const struct job_process *process = sorted->pdata[i];

		process->assembly->next_start =
			next && next->info.rank == process->info.rank ? next : NULL;
		if (process->info.rank != MRT_NO_RANK && !(process->info.traits & MRT_TRAIT_FORKED))
			next = process;
	}
}

const struct job_process *restart_of(const struct job_process *process)
{
	const struct job_process *later = process->assembly->next_start;

	while (later && !restart_replaces(later, process))
		later = later->assembly->next_start;
	return later;
}
