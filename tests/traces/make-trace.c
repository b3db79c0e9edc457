/*
 * make-trace DIR [NAME=VALUE]...: writes the trace of a made-up job, faster and larger than a real
 * one could be run. `settings` has the names.
 */
#include <errno.h>
#include <glib.h>

#include "harness/random.h"
#include "mrtrace/cause.h"
#include "mrtrace/encoding.h"
#include "mrtrace/text.h"
#include "traces/builder.h"

enum { RANKS_PER_HOST = 8, SHARED_FRAMES = 64, FUNCTION_SIZE = 0x100, SMALL = 1 << 16 };

static uint64_t ranks = 1, calls = 1000, stacks = 8, depth = 20, live = 10, segment;
static uint64_t numbered, gpu, overlap, start, failing = UINT64_MAX, missing = UINT64_MAX;
static uint64_t killed = UINT64_MAX;
static const char *run = "made-up", *command = "./train --epochs 3", *function = "exchange";
static const char *host = "node", *program = "/opt/job/train";

static const struct setting {
	const char *name;
	uint64_t *number;
	const char **text;
} settings[] = {
	{ "ranks", &ranks },
	{ "calls", &calls },	   /* of each rank */
	{ "stacks", &stacks },	   /* that register */
	{ "depth", &depth },	   /* of each */
	{ "live", &live },	   /* regions that each rank keeps to the end */
	{ "segment", &segment },   /* bytes after which a new one starts */
	{ "gpu", &gpu },	   /* 1: every other stack registers GPU memory as dma-buf */
	{ "overlap", &overlap },   /* 1: all ranges overlap */
	{ "numbered", &numbered }, /* 1: each stack's function has a name of its own */
	{ "start", &start },	   /* seconds later than usual */
	{ "failing", &failing },   /* the rank whose last registration hits the memlock limit */
	{ "missing", &missing },   /* the rank that leaves no trace */
	{ "killed", &killed },	   /* the rank that ends inside a call */
	{ "run", NULL, &run },
	{ "command", NULL, &command },
	{ "function", NULL, &function }, /* the program's innermost */
	{ "host", NULL, &host },	 /* gets a number */
	{ "program", NULL, &program },
};

struct rank {
	struct builder *builder;
	struct random random;
	uint32_t pid;
	uint64_t time;
	uint64_t regions;
};

static void add_stacks(struct builder *builder)
{
	uint16_t library = builder_module(builder, "/opt/job/libnccl.so.2", "11aa");
	uint16_t own = builder_module(builder, program, "22bb");
	uint64_t frames[MRT_MAX_FRAMES];

	builder_symbol(builder, MRT_FRAME(library, FUNCTION_SIZE), "ncclCommRegister");
	builder_symbol(builder, MRT_FRAME(own, FUNCTION_SIZE), "main");
	for (uint64_t i = 0; i <= stacks; i++) {
		frames[0] = MRT_FRAME(library, FUNCTION_SIZE);
		frames[1] = MRT_FRAME(own, FUNCTION_SIZE * (SHARED_FRAMES + 2 + i));
		for (uint64_t f = 2; f < depth; f++)
			frames[f] = MRT_FRAME(own, FUNCTION_SIZE * (1 + (f - 2) % SHARED_FRAMES));

		g_autofree char *name =
			g_strdup_printf(numbered ? "%s%u" : "%s", function, (unsigned int)i);

		builder_symbol(builder, frames[1], i < stacks ? g_intern_string(name) : "release");
		builder_stack(builder, frames, depth);
	}
}

static struct mrt_call registration(struct rank *rank, uint64_t length)
{
	uint64_t number = ++rank->regions;
	bool is_gpu = gpu && number % stacks % 2;

	return (struct mrt_call){
		.thread = rank->pid,
		.begin = { .call = is_gpu ? MRT_CALL_IBV_REG_DMABUF_MR : MRT_CALL_IBV_REG_MR,
			   .memory = is_gpu ? MRT_MEMORY_CUDA : MRT_MEMORY_HOST,
			   .device = 1,
			   .stack = 1 + number % stacks,
			   .access = MRT_ACCESS_LOCAL_WRITE | MRT_ACCESS_REMOTE_READ,
			   .addr = 0x7f0000000000 + number * (overlap ? 8 : 4 * SMALL),
			   .length = length },
		.end = { .path = is_gpu ? MRT_PATH_DMABUF : MRT_PATH_PINNED,
			 .handle = 0x560000000000 + number * 64,
			 .lkey = number << 8,
			 .rkey = number << 8 },
	};
}

static void make_call(struct rank *rank, struct mrt_call *call)
{
	call->began = rank->time += random_below(&rank->random, 4000000);
	builder_begin(rank->builder, call);
	call->ended = rank->time += 16000 + random_below(&rank->random, 20000);
	builder_end(rank->builder, call);
}

static void make_calls(struct rank *rank)
{
	for (uint64_t made = 0; made < calls; made++) {
		struct mrt_call call = registration(rank, overlap ? 1 << 30 : SMALL << made % 3);
		struct mrt_call release = {
			.thread = rank->pid,
			.begin = { .call = MRT_CALL_IBV_DEREG_MR, .stack = 1 + stacks },
			.arguments.target = call.end.handle,
		};

		make_call(rank, &call);
		if (made >= live && ++made < calls)
			make_call(rank, &release);
	}
}

static void fail_call(struct rank *rank)
{
	static const struct mrt_evidence_event evidence = {
		.cause = MRT_CAUSE_MEMLOCK_LIMIT,
		.seen = MRT_SEEN_MEMLOCK,
		.page_size = 4096,
		.memlock_soft = 8 << 20,
		.memlock_hard = UINT64_MAX,
		.pinned = 6 << 20,
	};
	struct mrt_call call = registration(rank, 64 << 20);

	call.begin.call = MRT_CALL_IBV_REG_MR;
	call.begin.memory = MRT_MEMORY_HOST;
	call.end = (struct mrt_end_event){ .error = ENOMEM, .path = MRT_PATH_PINNED };
	call.evidence = &evidence;
	make_call(rank, &call);
}

static void write_rank(const char *directory, uint32_t number)
{
	g_autofree char *name = g_strdup_printf("%s%u", host, number / RANKS_PER_HOST);
	struct rank rank = { .random = { number + (start << 32) + g_str_hash(run) },
			     .pid = 4000 + number,
			     .time = (1800000000 + start) * 1000000000 + number };
	struct builder_options options = {
		.process = { .id = random_next(&rank.random),
			     .pid = rank.pid,
			     .rank = (int32_t)number,
			     .ranks = ranks,
			     .started = rank.time,
			     .memlock_soft = number == failing ? 8 << 20 : UINT64_MAX,
			     .memlock_hard = UINT64_MAX,
			     .files_soft = 1024,
			     .files_hard = 1024,
			     .page_size = 4096 },
		.properties = { [MRT_PROPERTY_HOST] = name,
				[MRT_PROPERTY_COMMAND] = command,
				[MRT_PROPERTY_RUN] = run },
		.segment_size = segment,
		.packet_size = calls > SMALL ? MRT_MAX_PACKET : SMALL / 4,
	};

	rank.builder = builder_new(directory, &options);
	builder_device(rank.builder, "mlx5_0");
	add_stacks(rank.builder);
	make_calls(&rank);
	if (number == failing)
		fail_call(&rank);

	struct mrt_call last = registration(&rank, SMALL);

	last.began = rank.time;
	if (number == killed)
		builder_begin(rank.builder, &last);
	else
		builder_exit(rank.builder, rank.time);
	builder_free(rank.builder);
}

static bool apply(const char *word)
{
	size_t length = strcspn(word, "=");

	for (const struct setting *at = settings; at < settings + G_N_ELEMENTS(settings); at++) {
		if (!word[length] || strlen(at->name) != length ||
		    strncmp(word, at->name, length) != 0)
			continue;
		if (at->text)
			*at->text = word + length + 1;
		return at->text || mrt_parse_size(word + length + 1, at->number);
	}
	return false;
}

int main(int argc, char **argv)
{
	bool ok = argc > 1;

	for (int i = 2; ok && i < argc; i++)
		ok = apply(argv[i]);
	if (!ok || !stacks || depth < 2 || depth > MRT_MAX_FRAMES) {
		fputs("usage: make-trace DIR [NAME=VALUE]...; its source lists the names\n",
		      stderr);
		return 2;
	}
	for (uint32_t rank = 0; rank < ranks; rank++)
		if (rank != missing)
			write_rank(argv[1], rank);
	return 0;
}
