/* stack_caller CASE: registers memory from a place where taking a stack could go wrong. */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "mrtrace/text.h"
#include "shapes.h"
#include "standins/verbs_abi.h"

static struct ibv_pd *pd;
static char buffer[4096];

static inline __attribute__((always_inline)) void inlined_registration(void)
{
	struct ibv_mr *mr = ibv_reg_mr(pd, buffer, sizeof(buffer), IBV_ACCESS_LOCAL_WRITE);

	if (!mr || ibv_dereg_mr(mr))
		err(1, "registration");
}

__attribute__((noinline)) void register_buffer(void);

void register_buffer(void)
{
	inlined_registration();
	KEEP(buffer);
}

static void last_step(const struct step *step)
{
	register_buffer();
	KEEP(step);
}

static void in_thread(void *(*function)(void *), size_t stack_size)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	if (pthread_attr_setstacksize(&attributes, stack_size) ||
	    pthread_create(&thread, &attributes, function, NULL) || pthread_join(thread, NULL))
		errx(1, "no thread");
}

/* The second call of each is a remembered one. */
static void *through_every_shape(void *unused)
{
	for (volatile size_t i = 0; i < 2 * SHAPE_COUNT; i++) {
		struct step path[] = { { optimised_shapes[i / 2], 2 + i * 100 },
				       { framed_shapes[i / 2], 2 },
				       { unoptimised_shapes[i / 2], 2 },
				       { last_step, 0 } };

		path[0].function(path);
	}
	return unused;
}

static void shapes(void)
{
	through_every_shape(NULL);
	in_thread(through_every_shape, 4 << 20);
}

static void in_handler(int unused)
{
	(void)unused;
	register_buffer();
	KEEP(buffer);
}

static void signalled(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = in_handler }, NULL);
	raise(SIGUSR1);
}

static void *just_register(void *unused)
{
	register_buffer();
	return unused;
}

static void small_stack(void)
{
	in_thread(just_register, (size_t)PTHREAD_STACK_MIN);
}

static void *register_while_cancelled(void *unused)
{
	pthread_cancel(pthread_self());
	register_buffer();
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	puts("returned");
	return unused;
}

static void cancelled(void)
{
	in_thread(register_while_cancelled, 4 << 20);
}

/* Closes every descriptor, gives the numbers to pipes that hold a byte, and checks them later. */
static void descriptors(void)
{
	int pipes[16][2], queued;

	register_buffer();
	for (int fd = 3; fd < 1024; fd++)
		close(fd);
	for (size_t i = 0; i < MRT_COUNT_OF(pipes); i++)
		if (pipe2(pipes[i], O_NONBLOCK) || write(pipes[i][1], "x", 1) != 1)
			err(1, "pipe");
	shapes();
	for (size_t i = 0; i < MRT_COUNT_OF(pipes); i++) {
		char byte;

		if (ioctl(pipes[i][1], FIONREAD, &queued) || queued != 1 ||
		    read(pipes[i][0], &byte, 1) != 1 || byte != 'x')
			errx(1, "descriptor %d was used", pipes[i][0]);
	}
}

static void without_tables(void)
{
	struct step missing[] = { { without_unwind_table, 0 }, { last_step, 0 } };
	struct step wrong[] = { { with_wrong_unwind_table, 0 }, { last_step, 0 } };

	missing[0].function(missing);
	wrong[0].function(wrong);
}

/* Loads ./plugin.so, and leaves the directory before the first call through it. */
static void relative(void)
{
	void *library = dlopen("./plugin.so", RTLD_NOW);
	struct step path[] = { { library ? (shape *)dlsym(library, "in_plugin") : NULL, 0 },
			       { last_step, 0 } };

	if (!path[0].function || chdir("/"))
		errx(1, "no plug-in");
	path[0].function(path);
}

/* In objects.cc, where there is a C++ compiler. */
__attribute__((weak)) void objects(void);

int main(int argc, char **argv)
{
	const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "shapes", shapes },		{ "signalled", signalled },
		{ "small-stack", small_stack }, { "cancelled", cancelled },
		{ "descriptors", descriptors }, { "without-tables", without_tables },
		{ "relative", relative },	{ "objects", objects },
	};
	struct ibv_device **devices = ibv_get_device_list(NULL);

	pd = ibv_alloc_pd(ibv_open_device(devices[0]));
	for (size_t i = 0; argc == 2 && i < MRT_COUNT_OF(cases); i++) {
		if (!strcmp(argv[1], cases[i].name) && cases[i].run) {
			cases[i].run();
			return 0;
		}
	}
	errx(2, "usage: stack_caller CASE");
}
