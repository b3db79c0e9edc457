/*
 * stack_property CASE: sends calls down seeded random paths. At the end of each, the captured stack
 * must equal a fresh unwind, glibc's backtrace and, where it is installed, libunwind's.
 */
#include <dlfcn.h>
#include <err.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "harness/random.h"
#include "mrtrace/text.h"
#include "shapes.h"
#include "shim/base/heap.h"
#include "shim/stack/memo.h"

enum { MAX_STEPS = 400, STACK_SIZE = 16 << 20, GUARD = 64 << 10 };

typedef int backtracer(void **frames, int size);

static struct random seeded;
static backtracer *peers[2];
static struct step path[MAX_STEPS];
static struct mrt_stack *captured;
static size_t remembered;

static uintptr_t address_of(uint64_t frame)
{
	const struct mrt_module *module = mrt_module_by_id(MRT_FRAME_MODULE(frame));

	return (module ? module->event.base : 0) + MRT_FRAME_OFFSET(frame);
}

static void compare_with_peer(size_t peer, const struct mrt_walk *walk)
{
	static void *frames[2 * MRT_MAX_FRAMES];
	size_t count = (size_t)peers[peer](frames, MRT_COUNT_OF(frames)), first = 0;

	while (first < count && (uintptr_t)frames[first] != address_of(walk->frames[0]))
		first++;
	if (walk->depth != (count - first < MRT_MAX_FRAMES ? count - first : MRT_MAX_FRAMES))
		errx(1, "%zu frames, but unwinder %zu finds %zu", walk->depth, peer, count - first);
	/* An instruction that a signal interrupted has one added. */
	for (size_t i = 0; i < walk->depth; i++)
		if (address_of(walk->frames[i]) - (uintptr_t)frames[first + i] > 1)
			errx(1, "frame %zu differs from that of unwinder %zu", i, peer);
}

static void check(const struct step *step)
{
	static struct mrt_walk fresh;
	struct mrt_caller caller = MRT_CALLER();

	(void)step;
	remembered += mrt_memo_find(&caller) != NULL;
	captured = mrt_stack_capture(&caller);
	mrt_walk_stack(&caller, &fresh);
	if (captured->event.frames.count != fresh.depth ||
	    memcmp(captured->event.frames.items, fresh.frames, fresh.depth * sizeof(uint64_t)))
		errx(1, "the captured stack differs from a fresh unwind");
	if (mrt_stack_by_id(captured->event.id) != captured)
		errx(1, "the stack's id names another");
	for (size_t i = 0; i < MRT_COUNT_OF(peers) && peers[i]; i++)
		compare_with_peer(i, &fresh);
}

static void *map_stack(void)
{
	char *memory = mmap(NULL, STACK_SIZE + GUARD, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED || mprotect(memory + STACK_SIZE, GUARD, PROT_NONE))
		err(1, "mmap");
	return memory;
}

static void unmap_stack(void *stack)
{
	munmap(stack, STACK_SIZE + GUARD);
}

static const struct step *volatile resumed;

static void resume(int unused)
{
	const struct step *step = resumed;

	(void)unused;
	NEXT(step);
}

static void in_signal_handler(const struct step *step)
{
	struct sigaction action = { .sa_handler = resume, .sa_flags = SA_NODEFER };

	action.sa_flags |= step->size & 1 ? SA_ONSTACK : 0;
	sigaction(SIGUSR1, &action, NULL);
	resumed = step;
	raise(SIGUSR1);
}

static void *start_thread(void *step)
{
	NEXT((const struct step *)step);
	return NULL;
}

/* glibc hands the stack of a thread that has ended to the next. */
static void in_thread(const struct step *step)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE - (step->size & 1) * GUARD);
	if (pthread_create(&thread, &attributes, start_thread, (void *)step))
		errx(1, "no thread");
	pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
}

static void in_coroutine(const struct step *step)
{
	ucontext_t here, there;
	void *stack = map_stack();

	getcontext(&there);
	there.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_SIZE - step->size * 16 };
	there.uc_link = &here;
	makecontext(&there, (void (*)(void))resume, 1, 0);
	resumed = step;
	swapcontext(&here, &there);
	unmap_stack(stack);
}

static void on_bare_stack(const struct step *step)
{
	char *stack = map_stack();

	run_on_bare_stack(step + 1, stack + STACK_SIZE - (step->size & 1) * 4096);
	unmap_stack(stack);
}

/* Fills the path with the first `kinds` shapes and, now and then, one of `extras`. */
static void choose_path(size_t length, size_t kinds, shape *const *extras, size_t extra_count)
{
	static shape *const *const builds[] = { optimised_shapes, framed_shapes,
						unoptimised_shapes };

	for (size_t i = 0; i < length; i++) {
		path[i].function =
			extra_count && !random_below(&seeded, 4)
				? extras[random_below(&seeded, extra_count)]
				: RANDOM_PICK(&seeded, builds)[random_below(&seeded, kinds)];
		path[i].size = random_below(&seeded, 2000);
	}
	path[length].function = check;
}

/* Changes the sizes of frames, but not which calls are made. */
static void resize_frames(size_t length)
{
	for (size_t i = 0; i < length; i++)
		path[i].size = random_below(&seeded, 500) * 4 + path[i].size % 4;
}

__attribute__((noinline)) static void follow_path(void)
{
	path[0].function(path);
	KEEP(path);
}

/* Short paths come again often, in any order, and share their inner frames. */
static void explore(size_t paths, shape *const *extras, size_t extra_count)
{
	for (size_t i = 0; i < paths; i++) {
		size_t length = 1 + random_below(&seeded, i % 4 ? 3 : 12);

		choose_path(length, SHAPE_COUNT, extras, extra_count);
		for (size_t again = random_below(&seeded, 4); again--;) {
			follow_path();
			resize_frames(length);
		}
	}
	if (remembered < paths / 10)
		errx(1, "only %zu stacks were remembered", remembered);
}

static void frames(void)
{
	shape *const extras[] = { based_on_spare_register };

	explore(10000, NULL, 0);
	explore(1000, extras, 1);
}

static void signals(void)
{
	shape *const extras[] = { in_signal_handler };

	sigaltstack(&(stack_t){ .ss_sp = map_stack(), .ss_size = STACK_SIZE }, NULL);
	explore(2000, extras, 1);
}

static void threads(void)
{
	shape *const extras[] = { in_thread };

	explore(500, extras, 1);
}

/* The other unwinders guess, or crash, where a stack does not end properly. */
static void coroutines(void)
{
	shape *const extras[] = { in_coroutine };

	peers[1] = NULL;
	explore(500, extras, 1);
}

static void broken_tables(void)
{
	shape *const extras[] = { without_unwind_table, with_wrong_unwind_table, on_bare_stack };

	peers[0] = NULL;
	explore(2000, extras, MRT_COUNT_OF(extras));
	for (size_t i = 0; i < MRT_COUNT_OF(extras); i++) {
		path[0] = (struct step){ extras[i], 0 };
		path[1] = (struct step){ optimised_shapes[SHAPE_SMALL], 0 };
		path[2].function = check;
		follow_path();
		if (captured->event.frames.count != 2)
			errx(1, "%d frames from a stack that has 2", captured->event.frames.count);
	}
}

static void deep(void)
{
	for (size_t i = 0; i < 300; i++) {
		choose_path(MRT_MAX_FRAMES - 20 + random_below(&seeded, 40), i % 2 ? 2 : 1, NULL,
			    0);
		for (volatile int again = 0; again < 2; again++)
			follow_path();
	}
	if (remembered < 300)
		errx(1, "only %zu stacks were remembered", remembered);
}

/* A stack is unwound and stored once, whatever its frames' sizes and its thread. */
static void bounded(void)
{
	enum { LENGTH = 20, REPEATS = 100 };

	peers[0] = NULL;
	for (size_t i = 0; i < 50; i++) {
		uintptr_t heap_end = 0;

		choose_path(LENGTH, SHAPE_REALIGNED, NULL, 0);
		if (i % 5 == 0)
			path[0].function = in_thread;
		remembered = 0;
		for (volatile size_t again = 0; again <= REPEATS; again++) {
			follow_path();
			resize_frames(LENGTH);
			heap_end = again ? heap_end : mrt_far_address(0);
		}
		if (remembered != REPEATS || mrt_far_address(0) != heap_end)
			errx(1, "remembered %zu times of %d", remembered, REPEATS);
	}
}

static void reloads(void)
{
	static const char *const names[] = { "libstack_narrow.so", "libstack_wide.so" };
	shape *previous = NULL;
	size_t in_place = 0;

	peers[1] = NULL; /* libunwind itself goes on using what it knew of the old library */
	for (size_t i = 0; i < 100; i++) {
		const char *name = RANDOM_PICK(&seeded, names);
		void *library = dlopen(name, RTLD_NOW);
		shape *const extras[] = { library ? (shape *)dlsym(library, "in_plugin") : NULL };

		if (!extras[0])
			errx(1, "%s", dlerror());
		in_place += extras[0] == previous;
		previous = extras[0];
		mrt_stack_libraries_changed();
		for (volatile int again = 0; again < 2; again++) {
			path[0].function = extras[0];
			path[1].function = check;
			follow_path();

			uint64_t frame = *(const uint64_t *)captured->event.frames.items;
			const char *symbol = mrt_symbol_of(frame)->event.name;

			if (!strstr(mrt_module_by_id(MRT_FRAME_MODULE(frame))->event.path, name) ||
			    !symbol || strcmp(symbol, "in_plugin"))
				errx(1, "a frame of %s is named wrongly", name);
		}
		explore(50, extras, 1);
		dlclose(library);
	}
	printf("%zu loaded in the place of the last\n", in_place);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "frames", frames },	{ "signals", signals },
		{ "threads", threads }, { "coroutines", coroutines },
		{ "deep", deep },	{ "broken-tables", broken_tables },
		{ "bounded", bounded }, { "reloads", reloads },
	};
	void *libunwind = NULL;

#ifndef __SANITIZE_THREAD__ /* its thread-local memory, which it allocates late, upsets TSan */
	libunwind = dlopen("libunwind.so.8", RTLD_NOW);
#endif
	peers[0] = backtrace;
	peers[1] = libunwind ? (backtracer *)dlsym(libunwind, "unw_backtrace") : NULL;
	backtrace(&libunwind, 1); /* loads its unwinder */
	mrt_stack_libraries_changed();
	seeded = random_start();
	for (size_t i = 0; argc == 2 && i < MRT_COUNT_OF(cases); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			return 0;
		}
	}
	errx(2, "usage: stack_property CASE");
}
