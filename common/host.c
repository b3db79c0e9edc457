#include "mrtrace/host.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "mrtrace/text.h"

enum { LINE_SIZE = 512, STAT_START_TIME_FIELD = 22 };

const char *const mrt_peermem_files[] = {
	"/sys/module/nvidia_peermem/version",
	"/sys/module/nv_peer_mem/version",
	"/sys/kernel/mm/memory_peers/nv_mem/version",
	"/sys/kernel/mm/memory_peers/nv_mem_nc/version",
	"/sys/kernel/mm/memory_peers/nvidia-peermem/version",
	NULL,
};

size_t mrt_read_file(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);

	if (fd >= 0)
		close(fd);
	length = length < 0 ? 0 : length;
	text[length] = 0;
	return (size_t)length;
}

bool mrt_read_lines(const char *path, bool (*visit)(char *line, void *context), void *context)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char block[1024];
	char line[LINE_SIZE];
	size_t length = 0;
	bool wanted = true;
	ssize_t count = 0;

	if (fd < 0)
		return false;
	while (wanted && (count = read(fd, block, sizeof(block))) > 0) {
		for (ssize_t i = 0; wanted && i < count; i++) {
			if (block[i] == '\n') {
				line[length] = 0;
				length = 0;
				wanted = visit(line, context);
			} else if (length < LINE_SIZE - 1) {
				line[length++] = block[i];
			}
		}
	}
	close(fd);
	return count >= 0;
}

struct labelled {
	const char *label;
	int base;
	uint64_t value;
	bool found;
};

static bool visit_labelled(char *line, void *context)
{
	struct labelled *wanted = context;

	wanted->found = !strncmp(line, wanted->label, strlen(wanted->label));
	if (wanted->found)
		wanted->value = strtoull(line + strlen(wanted->label), NULL, wanted->base);
	return !wanted->found;
}

bool mrt_read_labelled(const char *path, const char *label, int base, uint64_t *value)
{
	struct labelled wanted = { .label = label, .base = base };

	mrt_read_lines(path, visit_labelled, &wanted);
	if (wanted.found)
		*value = wanted.value;
	return wanted.found;
}

uint64_t mrt_start_ticks(const char *stat_path)
{
	char text[LINE_SIZE];

	mrt_read_file(stat_path, text, sizeof(text));

	/* The second field, the name, may hold spaces and parentheses. */
	const char *field = strrchr(text, ')');

	if (field && field[1] && field[2] == 'Z')
		return 0;
	for (int number = 2; field && number < STAT_START_TIME_FIELD; number++)
		field = strchr(field + 1, ' ');
	return field ? strtoull(field, NULL, 10) : 0;
}

/* Not access(): a policy may answer that. */
static bool exists(const char *path)
{
	return faccessat(AT_FDCWD, path, F_OK, 0) == 0;
}

/* Only the initial namespace maps every user id to itself. */
static bool in_user_namespace(void)
{
	char map[LINE_SIZE];

	return exists("/proc/self/uid_map") &&
	       (mrt_read_file("/proc/self/uid_map", map, sizeof(map)) ? !strstr(map, "4294967295")
								      : geteuid() == 65534);
}

static bool has_ipc_lock(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return syscall(SYS_capget, &header, sets) == 0 &&
	       sets[0].effective & CAP_TO_MASK(CAP_IPC_LOCK);
}

uint32_t mrt_host_traits(void)
{
	static const struct {
		uint32_t traits;
		const char *file;
		const char *variable;
	} signs[] = {
		{ MRT_TRAIT_GDRDRV, "/dev/gdrdrv", NULL },
		{ MRT_TRAIT_SLURM, NULL, "SLURM_JOB_ID" },
		{ MRT_TRAIT_CONTAINER, "/.dockerenv", NULL },
		{ MRT_TRAIT_CONTAINER, "/run/.containerenv", NULL },
		{ MRT_TRAIT_CONTAINER | MRT_TRAIT_KUBERNETES, NULL, "KUBERNETES_SERVICE_HOST" },
	};
	uint32_t traits = 0;

	for (size_t i = 0; i < MRT_COUNT_OF(signs); i++)
		if (signs[i].file ? exists(signs[i].file) : getenv(signs[i].variable) != NULL)
			traits |= signs[i].traits;
	for (const char *const *file = mrt_peermem_files; *file; file++)
		if (exists(*file))
			traits |= MRT_TRAIT_PEERMEM;
	if (in_user_namespace())
		traits |= MRT_TRAIT_USER_NAMESPACE;
	else if (has_ipc_lock())
		traits |= MRT_TRAIT_IPC_LOCK;
	return traits;
}
