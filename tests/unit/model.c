/*
 * Properties of the reader and the model. A random job is written with the builder and kept track
 * of with plain counters; however its trace is laid out, dropped or read, the model must agree.
 */
#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "harness/unit.h"
#include "model/load.h"
#include "model/measure.h"
#include "mrtrace/actions.h"
#include "mrtrace/encoding.h"
#include "traces/builder.h"

enum { ROUNDS = 40, PROCESSES = 4, THREADS = 3, STACKS = 5, HANDLES = 24, STEPS = 1200 };

static struct random rng;

struct region {
	uint64_t length;
	bool is_live;
	bool is_probe;
	bool is_taken; /* by a call in flight */
};

struct actor {
	struct builder *builder;
	struct mrt_call calls[THREADS];
	bool is_calling[THREADS];
	struct region regions[HANDLES];
	struct job_totals totals;
};

struct world {
	char *directory;
	struct actor actors[PROCESSES];
	unsigned int count;
	uint64_t time;
	uint64_t rewrites;
	int64_t live_bytes;
	uint64_t peak_bytes;
};

static struct world *world_new(size_t segment_size)
{
	static const size_t packet_sizes[] = { 0, 512, 4096, 20000 };
	struct world *world = g_new0(struct world, 1);

	world->directory = g_dir_make_tmp("mrtrace-model-XXXXXX", NULL);
	world->count = 1 + random_below(&rng, PROCESSES);
	world->time = 1000000;
	for (uint32_t i = 0; i < world->count; i++) {
		struct builder_options options = {
			.process = { .id = i + 1, .pid = 100, .rank = (int32_t)i, .started = 1 },
			.properties = { [MRT_PROPERTY_HOST] = "elsewhere",
					[MRT_PROPERTY_RUN] = "run",
					[MRT_PROPERTY_RULE] = "odp" },
			.segment_size = segment_size,
			.packet_size = RANDOM_PICK(&rng, packet_sizes),
		};
		struct builder *builder = builder_new(world->directory, &options);

		builder_device(builder, "mlx5_0");
		builder_device(builder, "mlx5_1");
		builder_module(builder, "/nowhere/app", "ab");
		for (uint64_t s = 1; s <= STACKS; s++)
			builder_stack(builder, (uint64_t[]){ MRT_FRAME(1, s) }, 1);
		world->actors[i].builder = builder;
	}
	return world;
}

static void world_free(struct world *world)
{
	for (unsigned int i = 0; i < world->count; i++)
		builder_free(world->actors[i].builder);
	assert_true(builder_remove_tree(world->directory));
	g_free(world->directory);
	g_free(world);
}

static void begin_call(struct world *world, struct actor *actor, unsigned int thread)
{
	static const struct mrt_rewrite_event rewrite = { .action = MRT_ACTION_ODP };
	unsigned int slot = random_below(&rng, HANDLES);
	struct region *region = &actor->regions[slot];
	struct mrt_call *call = &actor->calls[thread];

	if (region->is_taken)
		return;
	*call = (struct mrt_call){
		.began = world->time,
		.thread = 100 + thread,
		.begin = { .call = MRT_CALL_IBV_REG_MR,
			   .memory = MRT_MEMORY_HOST,
			   .device = 1 + slot % 2,
			   .stack = random_below(&rng, STACKS + 1),
			   .length = random_below(&rng, 1 << 20) },
		.arguments = { .target = slot + 1, .fd = -1 },
		.end = { .path = MRT_PATH_PINNED, .handle = slot + 1 },
	};
	if (!region->is_live && random_one_in(&rng, 10)) {
		call->begin.marks = MRT_MARK_PROBE;
	} else if (!region->is_live) {
		call->rewrites = &rewrite;
		call->rewrite_count = random_one_in(&rng, 3);
	} else if (!region->is_probe && random_one_in(&rng, 4)) {
		call->begin.call = MRT_CALL_IBV_REREG_MR;
		call->has_arguments = true;
	} else {
		call->begin.call = MRT_CALL_IBV_DEREG_MR;
	}
	region->is_taken = actor->is_calling[thread] = true;
	builder_begin(actor->builder, call);
}

static void resize(struct world *world, struct actor *actor, struct region *region, uint64_t length)
{
	int64_t growth = region->is_probe ? 0 : (int64_t)length - (int64_t)region->length;

	region->length = length;
	actor->totals.live_bytes += growth;
	actor->totals.peak_bytes =
		MAX(actor->totals.peak_bytes, (uint64_t)actor->totals.live_bytes);
	world->live_bytes += growth;
	world->peak_bytes = MAX(world->peak_bytes, (uint64_t)world->live_bytes);
}

static void end_call(struct world *world, struct actor *actor, unsigned int thread)
{
	struct mrt_call *call = &actor->calls[thread];
	struct region *region = &actor->regions[call->arguments.target - 1];
	enum mrt_kind kind = mrt_call_kind(call);
	struct job_totals *totals = &actor->totals;

	call->ended = world->time;
	call->end.error = random_one_in(&rng, 8) ? ENOMEM : 0;
	builder_end(actor->builder, call);
	region->is_taken = actor->is_calling[thread] = false;
	if (kind == MRT_KIND_REGISTER)
		region->is_probe = call->begin.marks & MRT_MARK_PROBE;

	unsigned int counts = !region->is_probe;

	world->rewrites += call->rewrite_count;
	totals->calls++;
	totals->probes += region->is_probe && kind == MRT_KIND_REGISTER;
	totals->failures += call->end.error ? counts : 0;
	if (call->end.error)
		return;
	region->is_live = kind != MRT_KIND_RELEASE;
	resize(world, actor, region, region->is_live ? call->begin.length : 0);
	totals->registrations += kind == MRT_KIND_REGISTER ? counts : 0;
	totals->deregistrations += kind == MRT_KIND_RELEASE ? counts : 0;
	totals->live = (int64_t)(totals->registrations - totals->deregistrations);
}

static void world_run(struct world *world, uint64_t steps)
{
	while (steps--) {
		struct actor *actor = &world->actors[random_below(&rng, world->count)];
		unsigned int thread = random_below(&rng, THREADS);

		world->time += 1 + random_below(&rng, 1000);
		(actor->is_calling[thread] ? end_call : begin_call)(world, actor, thread);
	}
	for (unsigned int i = 0; i < world->count; i++)
		builder_flush(world->actors[i].builder);
}

static struct job *open_job(const struct world *world)
{
	struct job_input input = { .directories = (char *[]){ world->directory, NULL } };

	return job_open(&input, NULL);
}

static struct job *read_job(const struct world *world)
{
	struct job *job = open_job(world);

	assert_non_null(job);
	job_read(job);
	return job;
}

static void assert_process_agrees(const struct job_process *process, const struct actor *actor)
{
	unsigned int in_flight = 0;

	assert_int_equal(process->totals.calls, actor->totals.calls);
	assert_int_equal(process->totals.registrations, actor->totals.registrations);
	assert_int_equal(process->totals.deregistrations, actor->totals.deregistrations);
	assert_int_equal(process->totals.failures, actor->totals.failures);
	assert_int_equal(process->totals.probes, actor->totals.probes);
	assert_int_equal(process->totals.live, actor->totals.live);
	assert_int_equal(process->totals.live_bytes, actor->totals.live_bytes);
	assert_int_equal(process->totals.peak_bytes, actor->totals.peak_bytes);
	assert_int_equal(process->regions.length, actor->totals.live);
	for (const GList *link = process->regions.head; link; link = link->next) {
		const struct mrt_call *region = &((const struct job_call *)link->data)->call;

		assert_int_equal(region->begin.length,
				 actor->regions[region->end.handle - 1].length);
	}
	for (unsigned int thread = 0; thread < THREADS; thread++)
		in_flight += actor->is_calling[thread];
	assert_int_equal(process->in_flight->len, in_flight);
}

static void assert_agrees(const struct job *job, const struct world *world)
{
	assert_int_equal(job->processes->len, world->count);
	for (unsigned int i = 0; i < world->count; i++)
		assert_process_agrees(job->processes->pdata[i], &world->actors[i]);
	assert_int_equal(job->totals.live_bytes, world->live_bytes);
	assert_int_equal(job->level.value, world->live_bytes);
	assert_int_equal(((struct job_rule *)job->rules->pdata[0])->matches, world->rewrites);
	if (job_peak_is_exact(job))
		assert_int_equal(job->totals.peak_bytes, world->peak_bytes);
	assert_in_range(job->totals.peak_bytes, 0, world->peak_bytes);
	for (guint i = 0; i < job->failures->len; i++)
		assert_non_null(((struct job_failure *)job->failures->pdata[i])->example);
}

static char *segment_of(const struct actor *actor, uint64_t number)
{
	return g_strdup_printf("%s/" MRT_SEGMENT_PREFIX "%06u", builder_directory(actor->builder),
			       (unsigned int)number);
}

/* The number of the newest segment. */
static uint64_t last_segment(const struct actor *actor)
{
	for (uint64_t number = STEPS;; number--) {
		g_autofree char *path = segment_of(actor, number);

		if (g_file_test(path, G_FILE_TEST_EXISTS))
			return number;
	}
}

static void drop_oldest(const struct world *world)
{
	for (unsigned int i = 0; i < world->count; i++) {
		for (uint64_t kept = random_below(&rng, last_segment(&world->actors[i]) + 1);
		     kept--;) {
			g_autofree char *path = segment_of(&world->actors[i], kept);

			g_remove(path);
		}
	}
}

static size_t some_segment_size(void)
{
	return 600 + random_below(&rng, 6000);
}

struct sightings {
	uint64_t count;
	uint64_t last_end;
};

static void see_in_order(void *context, const struct job_call *call, const struct job_call *region)
{
	struct sightings *sightings = context;

	assert_true(call->call.ended > sightings->last_end);
	assert_int_equal(region != NULL, mrt_call_kind(&call->call) != MRT_KIND_REGISTER);
	sightings->last_end = call->call.ended;
	sightings->count++;
}

static void totals_equal_a_plain_count(void **state)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct world *world = world_new(round % 2 ? some_segment_size() : 0);

		world_run(world, round < 4 ? 20 * STEPS : STEPS);

		struct job *job = read_job(world);

		assert_true(job_peak_is_exact(job));
		assert_int_equal(job->dropped_calls, 0);
		assert_agrees(job, world);
		job_free(job);
		world_free(world);
	}
}

static void any_checkpoint_gives_the_same_totals(void **state)
{
	uint64_t dropped = 0;

	for (int round = 0; round < ROUNDS; round++) {
		struct world *world = world_new(some_segment_size());

		world_run(world, STEPS);
		drop_oldest(world);

		struct job *job = read_job(world);

		assert_int_equal(job->problem_count, 0);
		assert_agrees(job, world);
		dropped += job->dropped_calls;
		job_free(job);
		world_free(world);
	}
	assert_true(dropped > 0);
}

static void following_sees_each_call_once_and_in_order(void **state)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct world *world = world_new(some_segment_size());
		struct sightings sightings = { 0 };

		world_run(world, 1);

		struct job *job = open_job(world);

		job_observe(job, (struct job_observer){ .call = see_in_order,
							.context = &sightings,
							.needs_order = true });
		for (int look = 0; look < 12; look++) {
			world_run(world, random_below(&rng, STEPS / 6));
			job_read(job);
			assert_agrees(job, world);
			assert_int_equal(sightings.count, job->totals.calls);
		}
		job_free(job);
		world_free(world);
	}
}

static void a_follower_that_falls_behind_catches_up(void **state)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct world *world = world_new(some_segment_size());

		world_run(world, 1);

		struct job *job = read_job(world);

		for (int look = 0; look < 4; look++) {
			world_run(world, STEPS / 4);
			drop_oldest(world);
			job_read(job);
			assert_int_equal(job->problem_count, 0);
			assert_agrees(job, world);
		}
		job_free(job);
		world_free(world);
	}
}

static void cut_short(const char *path)
{
	GStatBuf status;

	assert_int_equal(g_stat(path, &status), 0);
	assert_int_equal(truncate(path, (off_t)random_below(&rng, status.st_size)), 0);
}

static void the_next_checkpoint_makes_up_for_a_cut_segment(void **state)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct world *world = world_new(1000);

		world_run(world, STEPS);

		const struct actor *actor = &world->actors[0];
		g_autofree char *path = segment_of(actor, random_below(&rng, last_segment(actor)));

		cut_short(path);

		struct job *job = read_job(world);

		assert_agrees(job, world);
		job_free(job);
		world_free(world);
	}
}

static void a_shorter_file_never_shows_more(void **state)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct world *world = world_new(0);

		world_run(world, STEPS);

		g_autofree char *path = segment_of(&world->actors[0], 0);
		uint64_t calls = world->actors[0].totals.calls;

		for (int cut = 0; cut < 2; cut++) {
			cut_short(path);

			struct job *job = open_job(world);

			if (!job)
				break;
			job_read(job);

			const struct job_process *first = job->processes->pdata[0];

			if (first->info.rank == 0) {
				assert_in_range(first->totals.calls, 0, calls);
				assert_int_equal(first->regions.length, first->totals.live);
				calls = first->totals.calls;
			}
			job_free(job);
		}
		world_free(world);
	}
}

/*
 * Zeroes one block, as a crash of the host may. False if it held too little to tell: without a
 * checksum, zeros in the last bytes of a file's last event look like its own.
 */
static bool zero_a_block(const char *path)
{
	size_t block = (size_t)512 << random_below(&rng, 5);
	g_autofree char *bytes = NULL;
	size_t size;

	assert_true(g_file_get_contents(path, &bytes, &size, NULL));

	size_t from = random_below(&rng, size) / block * block;
	size_t to = MIN(from + block, size);
	size_t used = to;

	while (used > from && !bytes[used - 1])
		used--;
	if (used - from <= MRT_EVENT_HEADER_SIZE + sizeof(struct mrt_tally_event))
		return false;
	memset(bytes + from, 0, to - from);
	assert_true(g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE,
					     0600, NULL));
	return true;
}

static void assert_no_greater(const struct job_totals *part, const struct job_totals *whole)
{
	assert_in_range(part->calls, 0, whole->calls);
	assert_in_range(part->probes, 0, whole->probes);
	assert_in_range(part->longest_ns, 0, whole->longest_ns);
	for (enum measure_id id = 0; id < MEASURE_COUNT; id++)
		assert_in_range(measure_of(id, part), 0, measure_of(id, whole));
}

/* The calls of a whole trace, by the time of their end, which no two share. */
static void remember_call(void *calls, const struct job_call *call, const struct job_call *region)
{
	g_hash_table_insert(calls, GSIZE_TO_POINTER(call->call.ended),
			    g_memdup2(&call->call, sizeof(call->call)));
}

static void recognise_call(void *calls, const struct job_call *call, const struct job_call *region)
{
	const struct mrt_call *real =
		g_hash_table_lookup(calls, GSIZE_TO_POINTER(call->call.ended));

	assert_non_null(real);
	assert_int_equal(call->call.began, real->began);
	assert_int_equal(call->call.end.error, real->end.error);
	assert_int_equal(call->call.end.handle, real->end.handle);
	if (region || mrt_call_kind(real) != MRT_KIND_RELEASE)
		assert_int_equal(call->call.begin.length, real->begin.length);
}

static void assert_part_is_true(const struct job *part, const struct job *whole)
{
	assert_true(part->problem_count > 0);
	assert_false(job_peak_is_exact(part));
	assert_no_greater(&part->totals, &whole->totals);
	assert_in_range(part->in_flight, 0, whole->in_flight);
	assert_in_range(part->last_time, 0, whole->last_time);
	for (guint i = 0; i < part->rules->len; i++)
		assert_in_range(((struct job_rule *)part->rules->pdata[i])->matches, 0,
				((struct job_rule *)whole->rules->pdata[0])->matches);
	for (guint i = 0; i < part->processes->len; i++) {
		const struct job_process *own = part->processes->pdata[i];
		const struct job_process *real = whole->processes->pdata[own->info.rank];

		assert_no_greater(&own->totals, &real->totals);
		assert_int_equal(own->level.value, own->totals.live_bytes);
		assert_int_equal(own->regions.length, own->totals.live);
	}
}

static void zeroed_blocks_are_reported_and_invent_nothing(void **state)
{
	for (int round = 0; round < 2 * ROUNDS; round++) {
		g_autoptr(GHashTable) calls = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		struct world *world = world_new(round % 3 ? 4 * some_segment_size() : 0);

		world_run(world, STEPS);
		if (round % 3 == 1)
			drop_oldest(world);

		struct job *whole = open_job(world);

		job_observe(whole,
			    (struct job_observer){ .call = remember_call, .context = calls });
		job_read(whole);
		for (int hole = 0; hole < 4; hole++) {
			const struct actor *actor =
				&world->actors[random_below(&rng, world->count)];
			uint64_t last = last_segment(actor);
			g_autofree char *path =
				segment_of(actor, last - random_below(&rng, MIN(last, 1) + 1));
			struct job *part =
				g_file_test(path, G_FILE_TEST_EXISTS) && zero_a_block(path)
					? open_job(world)
					: NULL;

			if (!part)
				continue;
			job_observe(part, (struct job_observer){ .call = recognise_call,
								 .context = calls,
								 .needs_order = hole % 2 });
			job_read(part);
			assert_part_is_true(part, whole);
			job_free(part);
		}
		job_free(whole);
		world_free(world);
	}
}

static void a_series_bounds_its_level(void **state)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct level level = { .capacity = LEVEL_COARSE };
		uint64_t times[100];
		uint64_t values[G_N_ELEMENTS(times)];
		uint64_t peak = 0;

		for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
			times[i] = (i ? times[i - 1] : 0) + (random_magnitude(&rng) >> 20);
			values[i] = random_below(&rng, 1000);
			peak = MAX(peak, values[i]);
			level_add(&level, times[i], (int64_t)values[i] - level.value);
		}
		for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
			assert_in_range(level_highest(&level, times[i], times[i]), values[i], peak);
		assert_int_equal(level_highest(&level, 0, UINT64_MAX), peak);
		level_clear(&level);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(totals_equal_a_plain_count),
		cmocka_unit_test(any_checkpoint_gives_the_same_totals),
		cmocka_unit_test(following_sees_each_call_once_and_in_order),
		cmocka_unit_test(a_follower_that_falls_behind_catches_up),
		cmocka_unit_test(the_next_checkpoint_makes_up_for_a_cut_segment),
		cmocka_unit_test(a_shorter_file_never_shows_more),
		cmocka_unit_test(zeroed_blocks_are_reported_and_invent_nothing),
		cmocka_unit_test(a_series_bounds_its_level),
	};

	rng = random_start();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
