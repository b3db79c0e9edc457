/* Which processes stand out: never in a job of ordinary spread, always one that is planted. */
#include "model/outliers.h"
#include "harness/unit.h"

enum { ROUNDS = 300, MIB = 1 << 20, SECOND = 1000000000 };

static struct random rng;

static void free_fake(void *process)
{
	g_ptr_array_unref(((struct job_process *)process)->usages);
	g_free(process);
}

static uint64_t about(uint64_t usual)
{
	return usual + random_below(&rng, usual / 2);
}

static struct job ordinary_job(unsigned int ranks)
{
	struct job job = { .processes = g_ptr_array_new_with_free_func(free_fake),
			   .traced_ranks = ranks };

	for (unsigned int i = 0; i < ranks; i++) {
		struct job_process *process = g_new0(struct job_process, 1);

		process->info.rank = (int32_t)i;
		process->usages = g_ptr_array_new();
		process->totals = (struct job_totals){ .peak_bytes = about(100 * MIB),
						       .registrations = about(100),
						       .register_ns = about(SECOND) };
		g_ptr_array_add(job.processes, process);
	}
	return job;
}

static void plant(struct job_process *process)
{
	switch (random_below(&rng, 5)) {
	case 0:
		process->totals.peak_bytes /= 4;
		break;
	case 1:
		process->totals.registrations *= 4;
		break;
	case 2:
		process->totals.register_ns *= 4;
		break;
	case 3:
		process->info.memlock_soft = MIB;
		break;
	default:
		process->state = JOB_CUT_OFF;
	}
}

static void only_the_planted_rank_stands_out(void **state)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct job job = ordinary_job(3 + (unsigned int)random_below(&rng, 100));
		g_autoptr(GPtrArray) processes = job.processes;
		struct job_process *odd = processes->pdata[random_below(&rng, processes->len)];
		g_autoptr(GPtrArray) before = job_outliers(&job);

		plant(odd);

		g_autoptr(GPtrArray) after = job_outliers(&job);

		assert_int_equal(before->len, 0);
		assert_int_equal(after->len, 1);

		const struct outlier *outlier = after->pdata[0];

		assert_int_equal(outlier->processes->len, 1);
		assert_ptr_equal(outlier->processes->pdata[0], odd);
	}
}

static void a_launcher_is_no_peer_of_the_ranks(void **state)
{
	struct job job = ordinary_job(9);
	g_autoptr(GPtrArray) processes = job.processes;
	struct job_process *launcher = processes->pdata[8];

	launcher->info.rank = MRT_NO_RANK;
	plant(launcher);

	g_autoptr(GPtrArray) outliers = job_outliers(&job);

	assert_int_equal(outliers->len, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_planted_rank_stands_out),
		cmocka_unit_test(a_launcher_is_no_peer_of_the_ranks),
	};

	rng = random_start();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
