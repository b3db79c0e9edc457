#include "process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "environment.h"
#include "mrtrace/host.h"
#include "shim/base/heap.h"
#include "shim/base/warn.h"
#include "shim/record/clock.h"

struct mrt_process mrt_process;

/* Too large for a small thread's stack; the lock guards it. */
static char scratch[MRT_MAX_TEXT];

void mrt_process_start(void)
{
	const char *chosen = secure_getenv("MRTRACE_DIR");
	char *directory = mrt_process.directory;

	mrt_settings_read(&mrt_process.settings);
	mrt_process.event.started = mrt_clock_wall();
	mrt_process.is_directory_chosen = chosen && *chosen;
	/* A daemon's chdir must not move the trace. */
	if (!chosen || *chosen != '/') {
		if (!getcwd(directory, sizeof(mrt_process.directory) - 1))
			memcpy(directory, ".", 2);
		strncat(directory, "/", 2);
	}
	if (chosen)
		strncat(directory, chosen, sizeof(mrt_process.directory) - 1 - strlen(directory));
}

void mrt_process_note(enum mrt_property key, const char *text)
{
	static struct mrt_property_note **last = &mrt_process.properties;
	size_t length = text ? strnlen(text, MRT_MAX_TEXT - 1) : 0;
	struct mrt_property_note *note = length ? mrt_alloc(sizeof(*note) + length + 1) : NULL;

	if (!note)
		return;
	note->event = (struct mrt_property_event){ (uint8_t)key, memcpy(note + 1, text, length) };
	*last = note;
	last = &note->next;
}

static void read_limit(__rlimit_resource_t resource, uint64_t *soft, uint64_t *hard)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	getrlimit(resource, &limit);
	*soft = limit.rlim_cur;
	*hard = limit.rlim_max;
}

static void identify(void)
{
	struct mrt_process_event *event = &mrt_process.event;

	event->pid = (uint32_t)getpid();
	event->parent = (uint32_t)getppid();
	event->start_ticks = mrt_start_ticks("/proc/self/stat");
	if (getrandom(&event->id, sizeof(event->id), GRND_NONBLOCK) != sizeof(event->id))
		event->id = mrt_clock_wall() ^ (uint64_t)event->pid << 40;
	read_limit(RLIMIT_MEMLOCK, &event->memlock_soft, &event->memlock_hard);
	read_limit(RLIMIT_NOFILE, &event->files_soft, &event->files_hard);
}

static void note_host(void)
{
	struct utsname system = { 0 };

	uname(&system);
	snprintf(mrt_process.host, sizeof(mrt_process.host), "%s", system.nodename);
	mrt_process_note(MRT_PROPERTY_HOST, system.nodename);
	mrt_process_note(MRT_PROPERTY_KERNEL, system.release);
	mrt_read_file("/proc/sys/kernel/random/boot_id", scratch, sizeof(scratch));
	scratch[strcspn(scratch, "\n")] = 0;
	mrt_process_note(MRT_PROPERTY_BOOT_ID, scratch);
}

static void note_command(void)
{
	size_t length = mrt_read_file(MRT_OWN_PROC "/cmdline", scratch, sizeof(scratch));

	mrt_hide_secret_arguments(scratch, length);
	while (length && !scratch[length - 1])
		length--;
	for (size_t i = 0; i < length; i++)
		if (!scratch[i])
			scratch[i] = ' ';
	mrt_process_note(MRT_PROPERTY_COMMAND, scratch);
}

void mrt_process_describe(void)
{
	const struct mrt_launch *launch = &mrt_process.launch;
	size_t length = strlen(mrt_process.directory);

	mrt_settings_check_names(&mrt_process.settings);
	mrt_launch_read(&mrt_process.launch);
	if (!mrt_process.is_directory_chosen)
		mrt_default_directory(launch->run, mrt_process.directory + length,
				      sizeof(mrt_process.directory) - length);
	identify();
	mrt_process.event.rank = launch->rank;
	mrt_process.event.ranks = launch->ranks;
	mrt_process.event.page_size = (uint32_t)getpagesize();
	mrt_process.event.traits |=
		mrt_host_traits() | (mrt_process.settings.dry_run ? MRT_TRAIT_DRY_RUN : 0);

	note_host();
	note_command();
	mrt_process_note(MRT_PROPERTY_LAUNCHER, launch->launcher);
	mrt_process_note(MRT_PROPERTY_JOB, launch->job);
	mrt_process_note(MRT_PROPERTY_RUN, launch->run);
	mrt_process_note(MRT_PROPERTY_VERSION, MRT_VERSION);
	for (char **entry = environ; entry && *entry; entry++)
		if (mrt_is_recorded_variable(*entry))
			mrt_process_note(MRT_PROPERTY_SETTING, *entry);
	if (mrt_process.settings.problem)
		mrt_warn("%s", mrt_process.settings.problem);
}

void mrt_process_forked(void)
{
	mrt_process.event.started = mrt_clock_wall();
	mrt_process.event.traits |= MRT_TRAIT_FORKED;
	if (!mrt_process.event.pid)
		return;

	uint32_t parent = mrt_process.event.pid; /* a daemon's may be gone already */

	identify();
	mrt_process.event.parent = parent;
	mrt_process.event.traits &= ~(uint32_t)MRT_TRAIT_CUDA_ACTIVE;
}
