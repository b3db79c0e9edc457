#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hazard.h"

enum { FIRST = STDERR_FILENO + 1, ALWAYS_REUSED = 16, LIMIT = 4096 };

static const char content[] = "the program's own\n";
static bool is_ours[LIMIT];

static bool is_open(int fd)
{
	return fcntl(fd, F_GETFD) >= 0;
}

static void print_open_files(size_t unused)
{
	for (int fd = 0; fd < LIMIT; fd++)
		if (is_open(fd))
			printf("%d is open\n", fd);
}

static void print_next_descriptor(size_t unused)
{
	int fd = dup(STDOUT_FILENO);

	printf("the next descriptor is %d\n", fd);
	close(fd);
}

/* Gives the number to a file of the program's, positioned at its start. */
static void claim(size_t number)
{
	char name[32];
	int fd;

	snprintf(name, sizeof(name), "own-%zu", number);
	close((int)number);
	fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
	REQUIRE(pwrite(fd, content, sizeof(content), 0) == sizeof(content));
	if (fd != (int)number)
		REQUIRE(dup2(fd, (int)number) >= 0 && close(fd) == 0);
	is_ours[number] = true;
}

static void reuse_every_descriptor(size_t unused)
{
	for (int fd = FIRST; fd < LIMIT; fd++)
		if (fd < ALWAYS_REUSED || is_open(fd))
			claim(fd);
}

static void close_every_descriptor(size_t unused)
{
	closefrom(FIRST);
	memset(is_ours, 0, sizeof(is_ours));
}

static void check_own_files(size_t unused)
{
	for (int fd = 0; fd < LIMIT; fd++) {
		char found[2 * sizeof(content)];

		if (is_ours[fd] && (lseek(fd, 0, SEEK_CUR) != 0 ||
				    pread(fd, found, sizeof(found), 0) != sizeof(content) ||
				    strcmp(found, content) != 0))
			printf("descriptor %d was read, written or closed\n", fd);
	}
}

static void limit_file_size(size_t bytes)
{
	REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ bytes, bytes }) == 0);
}

static void use_up_descriptors(size_t unused)
{
	while (dup(STDOUT_FILENO) >= 0)
		continue;
}

/* From here on the system call fails, if its fourth argument has one of the bits or none is named.
 */
static void refuse(int call, unsigned int bits, int error)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[3])),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, bits, 0, bits != 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(code) / sizeof(*code), code };

	REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0);
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

static void refuse_mmap(size_t unused)
{
	refuse(SYS_mmap, MAP_SHARED, ENODEV);
}

static void refuse_fallocate(size_t unused)
{
	refuse(SYS_fallocate, 0, EOPNOTSUPP);
}

const struct hazard descriptor_hazards[] = {
	{ "open-files", print_open_files },
	{ "next-descriptor", print_next_descriptor },
	{ "claim", claim },
	{ "reuse-all", reuse_every_descriptor },
	{ "close-all", close_every_descriptor },
	{ "check-files", check_own_files },
	{ "limit-files", limit_file_size },
	{ "use-up-descriptors", use_up_descriptors },
	{ "no-mmap", refuse_mmap },
	{ "no-fallocate", refuse_fallocate },
	{ 0 },
};
