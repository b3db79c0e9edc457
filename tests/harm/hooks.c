/* Calls from the callbacks of others: UCX's memory hooks, and the loader with its lock held. */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hazard.h"

/* From ucm/api/ucm.h. */
enum { UCM_EVENT_VM_MAPPED = 1 << 16, UCM_EVENT_VM_UNMAPPED = 1 << 17 };
typedef void ucm_callback(int event, void *details, void *argument);

/* glibc declares that munmap never calls back. */
static struct ibv_mr *volatile cached;
static volatile size_t events;

/* As in UCX's registration cache, unmapping releases a region. */
static void on_event(int event, void *details, void *argument)
{
	struct ibv_mr *region = cached;

	events++;
	if (event == UCM_EVENT_VM_UNMAPPED && region) {
		cached = NULL;
		release(region);
	}
}

static void install_hooks(size_t unused)
{
	void *library = dlopen("libucs.so.0", RTLD_NOW);
	signed char (*set_handler)(int events, int priority, ucm_callback *callback,
				   void *argument);

	if (!library)
		errx(77, "%s", dlerror());
	set_handler = dlsym(library, "ucm_set_event_handler");
	REQUIRE(set_handler(UCM_EVENT_VM_MAPPED | UCM_EVENT_VM_UNMAPPED, 0, on_event, NULL) == 0);
}

static void release_by_unmapping(size_t length)
{
	void *pages = mmap(NULL, length, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	cached = acquire(length);
	munmap(pages, length);
	REQUIRE(!cached);
}

static void print_events(size_t unused)
{
	printf("%zu memory events\n", events);
}

/* Its constructor and its destructor register memory. */
static void reload_plugin(size_t times)
{
	while (times--) {
		void *plugin = dlopen("libhazard-early.so", RTLD_NOW);

		REQUIRE(plugin && dlclose(plugin) == 0);
	}
}

static int stop_at_once(struct dl_phdr_info *object, size_t size, void *unused)
{
	return 1;
}

static void take_sample(int signal)
{
	dl_iterate_phdr(stop_at_once, NULL);
}

/* As a sampling profiler that unwinds with libunwind does. */
static void profile(size_t microseconds)
{
	struct timeval period = { .tv_usec = (long)microseconds };
	struct sigaction action = { .sa_handler = take_sample, .sa_flags = SA_RESTART };

	REQUIRE(sigaction(SIGALRM, &action, NULL) == 0);
	REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL) == 0);
}

static void *call_once(void *unused)
{
	acquire_and_release(2);
	return NULL;
}

static int wait_for_others(struct dl_phdr_info *object, size_t size, void *unused)
{
	pthread_t thread;
	int status;
	pid_t child = fork();

	if (!child)
		_exit(call_once(NULL) != NULL);
	REQUIRE(waitpid(child, &status, 0) == child && !status);
	REQUIRE(pthread_create(&thread, NULL, call_once, NULL) == 0);
	REQUIRE(pthread_join(thread, NULL) == 0);
	return 1;
}

/* A child, and then another thread, register while this one holds the loader's lock. */
static void hold_loader(size_t unused)
{
	dl_iterate_phdr(wait_for_others, NULL);
}

const struct hazard hook_hazards[] = {
	{ "profile", profile },
	{ "hold-loader", hold_loader },
	{ "ucx-hooks", install_hooks },
	{ "unmap", release_by_unmapping },
	{ "events", print_events },
	{ "reload-plugin", reload_plugin },
	{ 0 },
};
