/* Properties of the cause rule, over random calls and evidence. */
#include <errno.h>
#include <string.h>

#include "harness/unit.h"
#include "mrtrace/cause.h"
#include "mrtrace/policy.h"
#include "mrtrace/text.h"

enum { ROUNDS = 100000 };

struct sample {
	struct mrt_call call;
	struct mrt_evidence_event evidence;
};

/* What a cause cannot be named without. */
static const uint32_t required_groups[MRT_CAUSE_COUNT] = {
	[MRT_CAUSE_MEMLOCK_LIMIT] = MRT_SEEN_MEMLOCK,
	[MRT_CAUSE_NO_PEERMEM] = MRT_SEEN_GPU,
	[MRT_CAUSE_NOT_RDMA_CAPABLE] = MRT_SEEN_GPU,
	[MRT_CAUSE_NO_GPUDIRECT] = MRT_SEEN_GPU,
	[MRT_CAUSE_NIC_LIMIT] = MRT_SEEN_DEVICE,
	[MRT_CAUSE_BAR1_EXHAUSTED] = MRT_SEEN_BAR1,
	[MRT_CAUSE_READ_ONLY_MAPPING] = MRT_SEEN_RANGE,
	[MRT_CAUSE_FILE_BACKED_MAPPING] = MRT_SEEN_RANGE,
	[MRT_CAUSE_NO_HUGE_PAGES] = MRT_SEEN_RANGE,
	[MRT_CAUSE_MAP_COUNT_LIMIT] = MRT_SEEN_MAP_COUNT,
	[MRT_CAUSE_FD_LIMIT] = MRT_SEEN_FILES,
	[MRT_CAUSE_FORK_HAZARD] = MRT_SEEN_FORK | MRT_SEEN_PAGES,
};

static uint64_t any_number(struct random *random)
{
	static const uint64_t edges[] = { 0, 1, 4096, 64 << 10, 2 << 20, UINT64_MAX };

	return random_one_in(random, 2) ? RANDOM_PICK(random, edges) : random_magnitude(random);
}

static uint32_t some_bits(struct random *random, uint64_t odds)
{
	uint32_t bits = 0;

	for (int bit = 0; bit < 32; bit++)
		bits |= (uint32_t)random_one_in(random, odds) << bit;
	return bits;
}

static void draw(struct random *random, struct sample *sample)
{
	static const uint16_t errors[] = { ENOMEM, ENOMEM,     EFAULT, EFAULT, EINVAL,
					   EINVAL, EPERM,      EBADF,  EBUSY,  EAGAIN,
					   EMFILE, EOPNOTSUPP, 201,    801 };
	struct mrt_call *call = &sample->call;

	*sample = (struct sample){ 0 };
#define DRAW(type, name) sample->evidence.name = (MRT_TYPE_##type)any_number(random);
	MRT_FIELDS_evidence(DRAW);
	sample->evidence.seen = ~some_bits(random, 4);
	sample->evidence.facts = some_bits(random, 6);
	sample->evidence.traits = some_bits(random, 3);
	if (!random_one_in(random, 8))
		sample->evidence.page_size = 4096;

	call->evidence = &sample->evidence;
	call->begin.call = random_one_in(random, 3) ? MRT_CALL_IBV_REG_MR
						    : (uint8_t)random_below(random, MRT_CALL_COUNT);
	call->begin.memory = (uint8_t)random_below(random, MRT_MEMORY_COUNT);
	call->begin.marks = (uint8_t)some_bits(random, 8);
	call->begin.access = random_one_in(random, 2) ? 7 : some_bits(random, 12);
	call->begin.addr = any_number(random);
	call->begin.length = any_number(random);
	call->has_arguments = random_one_in(random, 2);
	call->arguments.iova = any_number(random);
	call->arguments.offset = any_number(random);
	call->arguments.flags = any_number(random);
	call->has_gpu = mrt_memory_is_gpu(call->begin.memory);
	call->gpu.rdma_capable = random_one_in(random, 2);
	call->end.path = (uint8_t)random_below(random, MRT_PATH_COUNT);
	call->end.error = random_one_in(random, 20) ? 0 : RANDOM_PICK(random, errors);
}

static void for_samples(void (*check)(struct sample *sample, const struct mrt_diagnosis *diagnosis))
{
	struct random random = random_start();

	for (int round = 0; round < ROUNDS; round++) {
		struct mrt_diagnosis diagnosis;
		struct sample sample;

		draw(&random, &sample);
		mrt_cause_diagnose(&sample.call, &diagnosis);
		check(&sample, &diagnosis);
	}
}

#define PROPERTY(name) \
	static void check_##name(struct sample *sample, const struct mrt_diagnosis *diagnosis); \
	static void name(void **state) \
	{ \
		(void)state; \
		for_samples(check_##name); \
	} \
	static void check_##name(struct sample *sample, const struct mrt_diagnosis *diagnosis)

PROPERTY(only_failures_have_causes_and_each_has_whole_words)
{
	bool failed = sample->call.end.error && !(sample->call.begin.marks & MRT_MARK_PROBE);

	assert_int_equal(diagnosis->cause != MRT_CAUSE_NONE, failed);
	if (!failed)
		return;
	assert_in_range(strlen(diagnosis->what), 1, sizeof(diagnosis->what) - 2);
	assert_in_range(strlen(diagnosis->why), 1, MRT_MAX_SENTENCE - 2);
	assert_in_range(strlen(diagnosis->fix), 1, MRT_MAX_SENTENCE - 2);
	assert_null(strstr(diagnosis->fix, "(null)"));
	assert_false(diagnosis->ruled_out >> diagnosis->cause & 1);
	assert_int_equal(diagnosis->cause == MRT_CAUSE_INJECTED_FAILURE,
			 !!(sample->call.begin.marks & MRT_MARK_INJECTED));
}

PROPERTY(what_was_not_seen_is_neither_blamed_nor_ruled_out)
{
	for (enum mrt_cause cause = 0; cause < MRT_CAUSE_COUNT; cause++)
		if (cause == diagnosis->cause || diagnosis->ruled_out >> cause & 1)
			assert_int_equal(required_groups[cause] & ~sample->evidence.seen, 0);
}

PROPERTY(the_wanted_evidence_is_enough)
{
	sample->evidence.seen &= mrt_evidence_wanted(&sample->call);
	assert_int_equal(mrt_cause_pick(&sample->call), diagnosis->cause);
}

PROPERTY(a_memlock_fix_is_one_that_works)
{
	const struct mrt_evidence_event *e = &sample->evidence;
	const struct mrt_call *call = &sample->call;

	if (diagnosis->cause != MRT_CAUSE_MEMLOCK_LIMIT)
		return;
	assert_false(e->traits & MRT_TRAIT_IPC_LOCK);
	assert_int_not_equal(e->memlock_soft, UINT64_MAX);
	if (strstr(diagnosis->fix, "ulimit -l unlimited"))
		assert_int_equal(e->memlock_hard, UINT64_MAX);
	else if (strstr(diagnosis->fix, "ulimit -l") && mrt_call_kind(call) != MRT_KIND_QUEUE)
		assert_true(e->pinned <= e->memlock_hard &&
			    call->begin.length <= e->memlock_hard - e->pinned);
}

PROPERTY(a_suggested_policy_parses)
{
	static struct mrt_policy policy;
	struct mrt_policy_error error;

	(void)sample;
	if (diagnosis->policy)
		assert_true(mrt_policy_parse(&policy, diagnosis->policy, strlen(diagnosis->policy),
					     &error));
}

/* The kernel's own sum, in pages, decides. */
static void memlock_is_blamed_exactly_when_the_kernel_would_refuse(void **state)
{
	struct random random = random_start();

	(void)state;
	for (int round = 0; round < ROUNDS; round++) {
		uint64_t page = random_one_in(&random, 2) ? 4096 : 65536;
		struct mrt_evidence_event evidence = {
			.seen = MRT_SEEN_MEMLOCK,
			.page_size = (uint32_t)page,
			.memlock_soft = 1 + random_below(&random, 8 * page),
			.pinned = random_below(&random, 4) * page,
		};
		struct mrt_call call = {
			.begin = { .call = MRT_CALL_IBV_REG_MR,
				   .addr = page + random_below(&random, page),
				   .length = 1 + random_below(&random, 4 * page) },
			.end.error = ENOMEM,
			.evidence = &evidence,
		};
		uint64_t pages = (call.begin.addr + call.begin.length - 1) / page;

		assert_int_equal(mrt_cause_pick(&call),
				 evidence.pinned / page + pages > evidence.memlock_soft / page
					 ? MRT_CAUSE_MEMLOCK_LIMIT
					 : MRT_CAUSE_UNKNOWN_FAILURE);
	}
}

static void a_low_hard_limit_is_raised_where_the_job_was_launched(void **state)
{
	(void)state;
	assert_non_null(strstr(mrt_memlock_fix(0, 1, 2), "limits.conf"));
	assert_non_null(strstr(mrt_memlock_fix(MRT_TRAIT_CONTAINER, 1, 2), "--ulimit memlock=-1"));
	assert_non_null(
		strstr(mrt_memlock_fix(MRT_TRAIT_CONTAINER | MRT_TRAIT_SLURM, 1, 2), "slurmd"));
}

/* No other test has these: they need persistent memory, and a client with memory windows. */
static void dax_and_busy_regions_are_told_from_their_look_alikes(void **state)
{
	struct mrt_evidence_event evidence = { .seen = MRT_SEEN_RANGE, .facts = MRT_FACT_DAX_FILE };
	struct mrt_call call = {
		.begin = { .call = MRT_CALL_IBV_REG_MR, .addr = 4096, .length = 1 },
		.end.error = EOPNOTSUPP,
		.evidence = &evidence
	};

	(void)state;
	assert_int_equal(mrt_cause_pick(&call), MRT_CAUSE_FILE_BACKED_MAPPING);
	evidence.facts = 0;
	assert_int_equal(mrt_cause_pick(&call), MRT_CAUSE_UNKNOWN_FAILURE);
	call.end.error = EBUSY;
	assert_int_equal(mrt_cause_pick(&call), MRT_CAUSE_UNKNOWN_FAILURE);
	call.begin.call = MRT_CALL_IBV_DEREG_MR;
	assert_int_equal(mrt_cause_pick(&call), MRT_CAUSE_REGION_IN_USE);
}

/* Otherwise the properties above could hold for want of cases. */
static void the_samples_reach_every_cause_that_needs_evidence(void **state)
{
	struct random random = random_start();
	uint64_t reached = 0;
	struct sample sample;

	(void)state;
	for (int round = 0; round < ROUNDS; round++) {
		draw(&random, &sample);
		reached |= UINT64_C(1) << mrt_cause_pick(&sample.call);
	}
	for (enum mrt_cause cause = 0; cause < MRT_CAUSE_COUNT; cause++)
		if (required_groups[cause] && !(reached >> cause & 1))
			fail_msg("no sample had the cause %s", mrt_causes[cause].name);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_failures_have_causes_and_each_has_whole_words),
		cmocka_unit_test(what_was_not_seen_is_neither_blamed_nor_ruled_out),
		cmocka_unit_test(the_wanted_evidence_is_enough),
		cmocka_unit_test(a_memlock_fix_is_one_that_works),
		cmocka_unit_test(a_suggested_policy_parses),
		cmocka_unit_test(memlock_is_blamed_exactly_when_the_kernel_would_refuse),
		cmocka_unit_test(a_low_hard_limit_is_raised_where_the_job_was_launched),
		cmocka_unit_test(dax_and_busy_regions_are_told_from_their_look_alikes),
		cmocka_unit_test(the_samples_reach_every_cause_that_needs_evidence),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
