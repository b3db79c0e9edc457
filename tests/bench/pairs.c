/*
 * bench_pairs [NAME=NUMBER]...: registers and deregisters, and prints the nanoseconds that a thread
 * took for one pair. All call paths are equally deep and end in the same function, which is the
 * hardest case for a tracer that tells stacks apart.
 */
#include <dlfcn.h>
#include <err.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "bench.h"
#include "harness/random.h"
#include "mrtrace/text.h"

#undef ibv_reg_mr

enum { BUFFER_SIZE = 64 << 20, REGION_SIZE = 1 << 20, OTHER_FRAMES = 4, MAX_THREADS = 64 };

static size_t pairs = 100000, warm_up = 2000, threads = 1, paths = 1, frames = 25;
static size_t shuffled, live, gpu;

static const struct {
	const char *name;
	size_t *value;
} settings[] = {
	{ "pairs=", &pairs },
	{ "warm=", &warm_up },
	{ "threads=", &threads },
	{ "paths=", &paths },
	{ "frames=", &frames },
	{ "shuffled=", &shuffled }, /* take the paths in random order, not in turn */
	{ "live=", &live },	    /* overlapping regions that stay registered meanwhile */
	{ "gpu=", &gpu },
};

static struct ibv_pd *pd;
static char *buffer;
static pthread_barrier_t warmed;

typedef void hop(size_t path, uint64_t forks);
static hop *const hops[4];

static void *region_start(size_t index)
{
	return buffer + index * 64 % (BUFFER_SIZE - REGION_SIZE);
}

__attribute__((noinline)) static void make_pair(void)
{
	ibv_dereg_mr(ibv_reg_mr(pd, buffer, REGION_SIZE, IBV_ACCESS_LOCAL_WRITE));
	STAY();
}

/* `forks` has a bit for each frame below its highest; at those that are set, the path chooses. */
#define HOP(name, number) \
	static void name(size_t path, uint64_t forks) \
	{ \
		if (forks == 1) \
			make_pair(); \
		else \
			hops[forks & 1 ? path & 3 : 0](forks & 1 ? path >> 2 : path, forks >> 1); \
		__asm__ volatile("" : : "r"(number)); \
	}
HOP(north, 0)
HOP(east, 1)
HOP(south, 2)
HOP(west, 3)
static hop *const hops[4] = { north, east, south, west };

static uint64_t spread_forks(void)
{
	size_t levels = frames - OTHER_FRAMES - 1, needed = 0;
	uint64_t forks = UINT64_C(1) << levels % 64;

	while ((size_t)1 << 2 * needed < paths)
		needed++;
	if (levels > 63 || needed > levels)
		errx(2, "%zu paths do not fit %zu frames", paths, frames);
	for (size_t i = 0; i < needed; i++)
		forks |= UINT64_C(1) << i * levels / needed;
	return forks;
}

static void *work(void *elapsed)
{
	struct random random = { (uintptr_t)elapsed % 4096 };
	uint64_t forks = spread_forks();
	double start = 0;

	for (size_t i = 0, path = 0; i < warm_up + pairs; i++) {
		if (i == warm_up) {
			pthread_barrier_wait(&warmed);
			start = now_ns();
		}
		path = path + 1 == paths ? 0 : path + 1;
		hops[0](shuffled && paths && i >= warm_up ? random_below(&random, paths) : path,
			forks);
	}
	*(double *)elapsed = now_ns() - start;
	return NULL;
}

static char *allocate_on_gpu(void)
{
	void *cuda = dlopen("libcuda.so.1", RTLD_NOW), *context;
	char *memory;

#define CUDA(name, ...) ((int (*)())dlsym(cuda, name))(__VA_ARGS__)
	if (!cuda || CUDA("cuInit", 0) || CUDA("cuDevicePrimaryCtxRetain", &context, 0) ||
	    CUDA("cuCtxSetCurrent", context) || CUDA("cuMemAlloc_v2", &memory, (size_t)BUFFER_SIZE))
		errx(1, "no GPU memory");
	return memory;
}

static void read_setting(const char *argument)
{
	for (size_t i = 0; i < MRT_COUNT_OF(settings); i++) {
		size_t length = strlen(settings[i].name);

		if (!strncmp(argument, settings[i].name, length)) {
			*settings[i].value = strtoul(argument + length, NULL, 0);
			return;
		}
	}
	errx(2, "unknown setting %s", argument);
}

int main(int argc, char **argv)
{
	static struct ibv_device device = { .name = "null0" };
	static struct ibv_context context = { .device = &device };
	pthread_t workers[MAX_THREADS];
	double elapsed[MAX_THREADS], sum = 0;

	for (int i = 1; i < argc; i++)
		read_setting(argv[i]);
	if (!paths || !threads || threads > MAX_THREADS)
		errx(2, "at least one path, and 1 to %d threads", MAX_THREADS);
	buffer = gpu ? allocate_on_gpu() : malloc(BUFFER_SIZE);
	pd = ibv_alloc_pd(&context);
	for (size_t i = 0; i < live; i++)
		ibv_reg_mr(pd, region_start(i), REGION_SIZE, IBV_ACCESS_LOCAL_WRITE);
	pthread_barrier_init(&warmed, NULL, (unsigned int)threads);
	for (size_t i = 0; i < threads; i++)
		pthread_create(&workers[i], NULL, work, &elapsed[i]);
	for (size_t i = 0; i < threads; i++) {
		pthread_join(workers[i], NULL);
		sum += elapsed[i];
	}
	printf("%.1f\n", sum / (double)(threads * pairs));
	return 0;
}
