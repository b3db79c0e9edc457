/*
 * Properties of the launches under one run id. Random launches are written with the builder, on
 * hosts whose clocks differ, and each process's id says which launch it really belongs to.
 */
#include "harness/unit.h"
#include "model/load.h"
#include "traces/builder.h"

#define SECOND UINT64_C(1000000000)

enum { ROUNDS = 60, MOST_LAUNCHES = 4, MOST_RANKS = 5, HOSTS = 3, ID_BITS = 16, MIB = 1 << 20 };

static const char *const hosts[HOSTS] = { "elsewhere0", "elsewhere1", "elsewhere2" };
static const char *const jobs[MOST_LAUNCHES] = { "4.3", "4.2", "4.1", "4.0" };
static struct random rng;

struct world {
	char *directory;
	uint64_t skews[HOSTS];
	uint32_t pids;
	unsigned int processes[MOST_LAUNCHES];
};

/* Times are true ones, to which its host's skew is added. */
struct life {
	struct mrt_process_event info;
	unsigned int launch;
	unsigned int host;
	const char *job;
	const char *command;
	uint64_t last_call;
	uint64_t exit; /* or 0 */
};

static struct world world_new(uint64_t widest_skew)
{
	struct world world = { g_dir_make_tmp("mrtrace-launches-XXXXXX", NULL), .pids = 1000 };

	for (int host = 0; host < HOSTS; host++)
		world.skews[host] = 1000 * SECOND + random_below(&rng, widest_skew);
	return world;
}

static void world_clear(struct world *world)
{
	assert_true(builder_remove_tree(world->directory));
	g_free(world->directory);
}

static void live(struct world *world, struct life life)
{
	uint64_t skew = world->skews[life.host];
	struct builder_options options = {
		.process = life.info,
		.properties = { [MRT_PROPERTY_HOST] = hosts[life.host],
				[MRT_PROPERTY_COMMAND] = life.command,
				[MRT_PROPERTY_JOB] = life.job,
				[MRT_PROPERTY_RUN] = "run" },
	};
	struct mrt_call call = { .began = life.last_call + skew,
				 .ended = life.last_call + skew,
				 .thread = life.info.pid,
				 .begin = { .call = MRT_CALL_IBV_REG_MR, .length = MIB },
				 .end = { .path = MRT_PATH_PINNED, .handle = 1 } };

	options.process.id = (uint64_t)life.launch << ID_BITS | ++world->processes[life.launch];
	options.process.started += skew;
	options.process.start_ticks = life.info.pid;

	struct builder *builder = builder_new(world->directory, &options);

	builder_begin(builder, &call);
	builder_end(builder, &call);
	if (life.exit)
		builder_exit(builder, life.exit + skew);
	builder_free(builder);
}

/* It starts within a second of `time`, calls after two, and is gone after ten. */
static struct life rank_at(struct world *world, uint64_t time, uint32_t rank, uint32_t ranks)
{
	return (struct life){ .info = { .pid = ++world->pids,
					.parent = 10 + time / SECOND,
					.rank = (int32_t)rank,
					.ranks = ranks,
					.started = time + random_below(&rng, SECOND) },
			      .host = rank % HOSTS,
			      .command = "train",
			      .last_call = time + 2 * SECOND,
			      .exit = random_one_in(&rng, 2) ? time + 9 * SECOND : 0 };
}

/* After its last call, a rank may fork, run a helper with or without a shell, or exec. */
static void live_with_kin(struct world *world, struct life rank)
{
	enum { FORK, HELPER, HELPER_OF_SHELL, EXEC, WAYS };
	uint64_t way = random_below(&rng, WAYS + 1);
	struct life kin = rank;

	kin.info.started = rank.last_call + SECOND;
	kin.last_call = kin.info.started + SECOND;
	kin.command = way == FORK ? rank.command : "other";
	kin.info.traits = way == FORK ? MRT_TRAIT_FORKED : 0;
	if (way == EXEC) {
		rank.exit = 0;
	} else {
		kin.info.parent = way == HELPER_OF_SHELL ? ++world->pids : rank.info.pid;
		kin.info.pid = ++world->pids;
		kin.exit = random_one_in(&rng, 2) ? kin.last_call : 0;
	}
	live(world, rank);
	if (way != WAYS)
		live(world, kin);
}

static struct job *open_job(const struct world *world)
{
	struct job *job = job_open(
		&(struct job_input){ .directories = (char *[]){ world->directory, NULL } }, NULL);

	assert_non_null(job);
	return job;
}

static void assert_is_launch(const struct job *job, const struct world *world, unsigned int launch)
{
	assert_int_equal(job->processes->len, world->processes[launch]);
	for (guint i = 0; i < job->processes->len; i++)
		assert_int_equal(((struct job_process *)job->processes->pdata[i])->info.id >>
					 ID_BITS,
				 launch);
}

static void assert_launches(const struct world *world, unsigned int count)
{
	struct job *job = open_job(world);
	guint cursor = 0;

	assert_int_equal(job->other_runs->len, count - 1);
	assert_int_equal(job->launch, count > 1 ? count : 0);
	assert_is_launch(job, world, --count);
	for (struct job *other; (other = job_open_other_launch(job, &cursor)); job_free(other)) {
		assert_int_equal(other->launch, count);
		job_read(other);
		assert_is_launch(other, world, --count);
		assert_int_equal(other->totals.registrations, world->processes[count]);
	}
	assert_int_equal(count, 0);
	job_free(job);
}

/* The clocks differ by far more than a launch lasts. */
static void launches_are_told_apart_whatever_the_clocks(void **state)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct world world = world_new(500 * SECOND);
		unsigned int count = 1 + random_below(&rng, MOST_LAUNCHES);
		uint32_t ranks = 1 + random_below(&rng, MOST_RANKS);
		bool has_job_ids = random_one_in(&rng, 2);

		for (unsigned int launch = 0; launch < count; launch++) {
			if (has_job_ids)
				ranks = 1 + random_below(&rng, MOST_RANKS);
			for (uint32_t rank = 0; rank < ranks; rank++) {
				struct life life =
					rank_at(&world, 12 * SECOND * launch, rank, ranks);

				life.launch = launch;
				life.job = has_job_ids ? jobs[launch] : NULL;
				live_with_kin(&world, life);
			}
		}
		assert_launches(&world, count);
		world_clear(&world);
	}
}

/* As in a requeue: one job id, other hosts, and ranks that died before they registered. */
static void ranks_may_move_or_leave_no_trace(void **state)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct world world = world_new(SECOND);
		unsigned int count = 1 + random_below(&rng, MOST_LAUNCHES);

		for (unsigned int launch = 0; launch < count; launch++) {
			uint64_t shift = random_below(&rng, HOSTS);

			for (uint32_t rank = 0; rank < MOST_RANKS; rank++) {
				struct life life =
					rank_at(&world, 15 * SECOND * launch, rank, MOST_RANKS);

				life.launch = launch;
				life.job = jobs[0];
				life.host = (rank + shift) % HOSTS;
				if (rank == 2 || !random_one_in(&rng, 3))
					live_with_kin(&world, life);
			}
		}
		assert_launches(&world, count);
		world_clear(&world);
	}
}

static void a_rank_that_starts_again_alone_is_no_launch(void **state)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct world world = world_new(1);
		uint32_t ranks = 2 + random_below(&rng, MOST_RANKS);
		uint32_t victim = random_below(&rng, ranks);

		for (uint32_t rank = 0; rank < ranks; rank++) {
			struct life life = rank_at(&world, 0, rank, ranks);

			life.exit = rank == victim ? 0 : 60 * SECOND;
			live(&world, life);
		}
		live(&world, rank_at(&world, 20 * SECOND, victim, ranks));
		assert_launches(&world, 1);

		struct job *job = open_job(&world);

		job_read(job);
		assert_int_equal(job->totals.peak_bytes, (uint64_t)ranks * MIB);
		job_free(job);
		world_clear(&world);
	}
}

static void regions_leave_the_peak_at_an_exec(void **state)
{
	struct world world = world_new(1);
	struct life life = rank_at(&world, 0, 0, 1);

	life.exit = 0;
	for (int image = 0; image < 3; image++) {
		live(&world, life);
		life.info.started += 5 * SECOND;
		life.last_call += 5 * SECOND;
	}

	struct job *job = open_job(&world);

	job_read(job);
	assert_int_equal(job->totals.registrations, 3);
	assert_int_equal(job->totals.peak_bytes, MIB);
	assert_true(job_peak_is_exact(job));
	job_free(job);
	world_clear(&world);
}

static void overlapping_jobs_are_one_run(void **state)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct world world = world_new(500 * SECOND);
		uint32_t ranks = 1 + random_below(&rng, MOST_RANKS);

		for (uint32_t i = 0; i < 2 * ranks; i++) {
			struct life life =
				rank_at(&world, i / ranks * SECOND / 2, i % ranks, ranks);

			life.job = jobs[i / ranks];
			live(&world, life);
		}
		assert_launches(&world, 1);
		world_clear(&world);
	}
}

static void ranks_that_run_programs_in_turn_are_one_launch(void **state)
{
	static const char *const commands[] = { "check", "train", "check" };

	for (int round = 0; round < ROUNDS; round++) {
		struct world world = world_new(SECOND);
		uint32_t ranks = 2 + random_below(&rng, MOST_RANKS);

		for (uint32_t i = 0; i < G_N_ELEMENTS(commands) * ranks; i++) {
			struct life life =
				rank_at(&world, 15 * SECOND * (i / ranks), i % ranks, ranks);

			life.info.parent = 10 + i % ranks;
			life.command = commands[i / ranks];
			life.exit = life.last_call;
			live(&world, life);
		}
		assert_launches(&world, 1);
		world_clear(&world);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(launches_are_told_apart_whatever_the_clocks),
		cmocka_unit_test(ranks_may_move_or_leave_no_trace),
		cmocka_unit_test(a_rank_that_starts_again_alone_is_no_launch),
		cmocka_unit_test(regions_leave_the_peak_at_an_exec),
		cmocka_unit_test(overlapping_jobs_are_one_run),
		cmocka_unit_test(ranks_that_run_programs_in_turn_are_one_launch),
	};

	rng = random_start();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
