/* A process's job and rank, from its launcher's variables. */
#include "mrtrace/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mrtrace/text.h"

struct launcher {
	const char *name;
	const char *sign; /* a variable that only this launcher's ranks have */
	const char *rank;
	const char *ranks[2];
};

/* Innermost first: torchrun and mpirun often start inside a Slurm step and inherit its rank. */
static const struct launcher launchers[] = {
	{ "torchrun", "TORCHELASTIC_RUN_ID", "RANK", { "WORLD_SIZE" } },
	{ "Open MPI", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", { "OMPI_COMM_WORLD_SIZE" } },
	{ "PMIx", "PMIX_RANK", "PMIX_RANK", { "PMI_SIZE", "SLURM_STEP_NUM_TASKS" } },
	{ "MPICH", "PMI_RANK", "PMI_RANK", { "PMI_SIZE" } },
	{ "torch.distributed", "WORLD_SIZE", "RANK", { "WORLD_SIZE" } },
	/* A batch script has SLURM_PROCID too, but is no step. */
	{ "Slurm", "SLURM_STEP_ID", "SLURM_PROCID", { "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS" } },
};

/*
 * Variables that name the job, with the one that narrows it. MPI's come first: under mpirun in an
 * allocation only the ranks on other hosts are in a Slurm step. torchrun's default id is "none".
 */
static const char *const job_variables[][2] = {
	{ "PMIX_NAMESPACE" },	   { "OMPI_MCA_ess_base_jobid" },
	{ "PMI_KVSNAME" },	   { "SLURM_JOB_ID", "SLURM_STEP_ID" },
	{ "TORCHELASTIC_RUN_ID" }, { "PMI_JOBID" },
};

static const char *variable(const char *name)
{
	const char *value = name ? secure_getenv(name) : NULL;

	return value && *value ? value : NULL;
}

/* The variable as a number from 0, or -1. */
static int32_t number(const char *name)
{
	const char *value = variable(name);
	char *end;

	if (!value)
		return -1;

	long parsed = strtol(value, &end, 10);

	return end == value || *end || parsed < 0 || parsed > INT32_MAX ? -1 : (int32_t)parsed;
}

static void read_rank(struct mrt_launch *launch)
{
	for (const struct launcher *l = launchers; l < launchers + MRT_COUNT_OF(launchers); l++) {
		if (!variable(l->sign) || number(l->rank) < 0)
			continue;

		int32_t ranks = number(variable(l->ranks[0]) ? l->ranks[0] : l->ranks[1]);

		launch->launcher = l->name;
		launch->rank = number(l->rank);
		launch->ranks = ranks > launch->rank ? (uint32_t)ranks : 0;
		return;
	}
}

static void read_job(struct mrt_launch *launch)
{
	/* MPICH's ranks have no job id, and their Slurm step differs by host like mpirun's. */
	bool has_own_step = !variable("MPI_LOCALRANKID");

	for (size_t i = 0; i < MRT_COUNT_OF(job_variables); i++) {
		const char *job = variable(job_variables[i][0]);
		const char *step = has_own_step ? variable(job_variables[i][1]) : NULL;

		if (job && strcmp(job, "none") != 0) {
			snprintf(launch->job, sizeof(launch->job), "%s%s%s", job, step ? "." : "",
				 step ? step : "");
			return;
		}
	}
}

void mrt_launch_read(struct mrt_launch *launch)
{
	const char *run = variable("MRTRACE_RUN_ID");

	*launch = (struct mrt_launch){ .rank = MRT_NO_RANK };
	read_rank(launch);
	read_job(launch);
	snprintf(launch->run, sizeof(launch->run), "%s", run ? run : launch->job);
	mrt_make_file_name(launch->run);
}

void mrt_default_directory(const char *run, char *name, size_t size)
{
	snprintf(name, size, "mrtrace-%s", *run ? run : "local");
}

void mrt_make_file_name(char *text)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";

	for (text += strspn(text, plain); *text; text += strspn(text, plain))
		*text = '_';
}
