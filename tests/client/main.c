/* Reads the steps, runs blocks, and prints one line a step. Exits 1 if any step failed. */
#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client.h"

/* The steps between a block's first word and its `end`. */
struct block {
	struct state *state;
	char **first, **end;
};

static _Atomic bool failed;
static bool quiet;

static void *run_steps(void *argument);

void die(const char *what, const char *why)
{
	fprintf(stderr, "client: %s: %s\n", what, why);
	exit(126);
}

static uint64_t parse_number(const char *text)
{
	uint64_t number;
	char *end;

	if (mrt_parse_size(text, &number))
		return number;
	number = strtoull(text, &end, 0);
	if (*end || end == text)
		die(text, "not a number");
	return number;
}

uint64_t step_number(const struct step *step, const char *key, uint64_t otherwise)
{
	char text[40];

	for (const char *at = strchr(step->text, ':'); at; at = strchr(at + 1, ':'))
		if (!strncmp(at + 1, key, strlen(key)) &&
		    sscanf(at + 1 + strlen(key), "=%39[^:]", text) == 1)
			return parse_number(text);
	return otherwise;
}

struct range step_range(const struct state *state, const struct step *step)
{
	uint64_t offset = step_number(step, "offset", 0);

	return (struct range){ (char *)step_number(step, "addr", (uintptr_t)state->buffer + offset),
			       step_number(step, "length", state->size - offset) };
}

void hold(struct held **list, void *object)
{
	struct held *held = malloc(sizeof(*held));

	*held = (struct held){ *list, object };
	*list = held;
}

void *latest(const struct held *list)
{
	if (!list)
		die("a step", "there is no region to act on");
	return list->object;
}

void *take_latest(struct held **list)
{
	struct held *held = *list;
	void *object = latest(held);

	*list = held->next;
	free(held);
	return object;
}

static void repeat(struct block *block, const struct step *step)
{
	for (uint64_t left = parse_number(step->value); left; left--)
		run_steps(block);
}

/* One thread carries on from the caller's state; each of several has a copy with no regions. */
static void in_threads(struct block *block, const struct step *step)
{
	size_t count = *step->value ? parse_number(step->value) : 1;
	struct worker {
		pthread_t thread;
		struct state state;
		struct block block;
	} *workers = calloc(count, sizeof(*workers));

	for (struct worker *worker = workers; worker < workers + count; worker++) {
		worker->state = *block->state;
		worker->state.regions = worker->state.umems = worker->state.pins = NULL;
		worker->block = *block;
		if (count > 1)
			worker->block.state = &worker->state;
		if ((errno = pthread_create(&worker->thread, NULL, run_steps, &worker->block)))
			die(step->text, strerror(errno));
	}
	for (size_t i = 0; i < count; i++)
		pthread_join(workers[i].thread, NULL);
	free(workers);
}

static void in_child(struct block *block, const struct step *step)
{
	pid_t child = fork();
	int status;

	if (!child) {
		run_steps(block);
		exit(failed);
	}
	if (waitpid(child, &status, 0) < 0 || status)
		failed = true;
}

static void via_library(struct block *block, const struct step *step)
{
	void *library = dlopen(step->value, RTLD_NOW);
	void (*via)(void *(*function)(void *), void *argument);

	if (!library || !(via = dlsym(library, "via")))
		die(step->text, dlerror());
	via(run_steps, block);
}

static const struct block_kind {
	const char *name;
	void (*run)(struct block *block, const struct step *step);
} block_kinds[] = {
	{ "repeat", repeat },
	{ "thread", in_threads },
	{ "fork", in_child },
	{ "via", via_library },
};

static int sleep_for(struct state *state, struct step *step)
{
	uint64_t ns;

	if (!mrt_parse_duration(step->value, &ns))
		die(step->text, "not a duration");
	return usleep(ns / 1000) ? errno : 0;
}

static int hang(struct state *state, struct step *step)
{
	puts("hanging");
	for (;;)
		pause();
	return 0;
}

static int kill_self(struct state *state, struct step *step)
{
	return raise(SIGKILL);
}

static int await_file(struct state *state, struct step *step)
{
	while (access(strchr(step->text, '=') + 1, F_OK) != 0)
		usleep(10000);
	return 0;
}

static int set_variable(struct state *state, struct step *step)
{
	return putenv(strchr(step->text, '=') + 1) ? errno : 0;
}

static int be_quiet(struct state *state, struct step *step)
{
	quiet = true;
	return 0;
}

/* Counts the entries of /proc/self/fd or /proc/self/task. */
static int count_entries(struct state *state, struct step *step)
{
	DIR *directory = opendir(strcmp(step->name, "fds") ? "/proc/self/task" : "/proc/self/fd");
	int count = 0;

	if (!directory)
		return errno;
	for (struct dirent *entry; (entry = readdir(directory));)
		count += entry->d_name[0] != '.';
	step_say(step, "%d", count);
	return closedir(directory);
}

static const struct action process_actions[] = {
	{ "sleep", sleep_for },
	{ "hang", hang },
	{ "kill", kill_self },
	{ "await", await_file },
	{ "setenv", set_variable },
	{ "quiet", be_quiet },
	{ "fds", count_entries },
	{ "threads", count_entries },
	{ 0 },
};

static void run_action(struct state *state, struct step *step)
{
	static const struct action *const tables[] = { verbs_actions,	memory_actions,
						       device_actions,	gdr_actions,
						       binding_actions, lookup_actions,
						       process_actions };

	for (size_t i = 0; i < MRT_COUNT_OF(tables); i++) {
		for (const struct action *action = tables[i]; action->name; action++) {
			int error;

			if (strcmp(action->name, step->name) != 0)
				continue;
			if ((error = action->run(state, step))) {
				failed = true;
				printf("%s %s\n", step->name,
				       mrt_error_word(error < 0 ? MRT_CALL_CUDA_EXPORT
								: MRT_CALL_IBV_REG_MR,
						      abs(error))
					       .text);
			} else if (!quiet) {
				printf("%s ok%s%s\n", step->name, *step->result ? " " : "",
				       step->result);
			}
			return;
		}
	}
	die(step->text, "no such step");
}

static const struct block_kind *parse_step(const char *text, struct step *step)
{
	*step = (struct step){ .text = text };
	sscanf(text, "%47[^=:]=%255[^:]", step->name, step->value);
	for (size_t i = 0; i < MRT_COUNT_OF(block_kinds); i++)
		if (!strcmp(step->name, block_kinds[i].name))
			return &block_kinds[i];
	return NULL;
}

/* A block without `end` runs to the last step. */
static char **end_of_block(char **word, char **limit)
{
	struct step step;

	for (int depth = 1; word < limit; word++) {
		depth += parse_step(*word, &step) ? 1 : -!strcmp(*word, "end");
		if (!depth)
			break;
	}
	return word;
}

static void *run_steps(void *argument)
{
	const struct block *block = argument;

	for (char **word = block->first; word < block->end; word++) {
		struct step step;
		const struct block_kind *kind = parse_step(*word, &step);

		if (kind) {
			struct block inner = { block->state, word + 1,
					       end_of_block(word + 1, block->end) };

			kind->run(&inner, &step);
			word = inner.end;
		} else {
			run_action(block->state, &step);
		}
	}
	return NULL;
}

int main(int argc, char **argv)
{
	struct state state = { .fd = -1 };

	setlinebuf(stdout);
	run_steps(&(struct block){ &state, argv + 1, argv + argc });
	return failed;
}
