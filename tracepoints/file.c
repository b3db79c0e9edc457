#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "directory.h"
#include "metadata.h"
#include "mrtrace/guest.h"
#include "mrtrace/inlining.h"

enum {
	SMALLEST_PACKET = 16 << 10,
	STOPPED_ROOM = 32,	/* kept free in each packet, to say why it is the last */
	KEPT_DESCRIPTOR = 1000, /* far from those that the program gets, yet not in a large table */
	SPARE_DESCRIPTORS = 24, /* of a lower limit */
	OWN_POSITION = 0x6d727472 /* no file of the program's stands just here */
};

_Static_assert(MRT_MAX_EVENT + sizeof(struct mrt_packet) + STOPPED_ROOM <= SMALLEST_PACKET,
	       "any event fits a new packet");

struct mrt_window mrt_window;

static struct writer {
	struct mrt_file_options options;
	enum { IDLE, WAITING, WRITING } state;
	bool has_directory;
	bool has_metadata;
	bool may_map;
	int kept_fd; /* or 0 */
	uint32_t oldest_segment;
	uint32_t next_segment;
	size_t packet_size;
	uint64_t segment_size;
	uint64_t total_size;
} file;

static union {
	struct mrt_packet packet;
	char text[SMALLEST_PACKET];
} buffer;

static const struct mrt_packet empty_packet = { MRT_PACKET_MAGIC, MRT_FORMAT_VERSION,
						8 * sizeof(struct mrt_packet), 0 };

struct segment_name {
	char text[sizeof(MRT_SEGMENT_PREFIX) + 10];
};

static struct segment_name segment_name(uint32_t number)
{
	struct segment_name name;

	snprintf(name.text, sizeof(name.text), MRT_SEGMENT_PREFIX "%06u", number);
	return name;
}

static uint64_t soft_limit(__rlimit_resource_t resource)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	getrlimit(resource, &limit);
	return limit.rlim_cur;
}

static void open_window(struct mrt_packet *packet, size_t size)
{
	mrt_window = (struct mrt_window){ packet, (uint8_t *)(packet + 1),
					  size - sizeof(*packet) - STOPPED_ROOM,
					  packet != &buffer.packet };
}

/* Raw system calls, since UCX hooks mmap and munmap. */
static void close_window(void)
{
	if (mrt_window.is_mapped)
		syscall(SYS_munmap, mrt_window.packet, file.packet_size);
	mrt_window = (struct mrt_window){ 0 };
}

/* The program may have closed the descriptor and opened a file of its own under that number. */
static bool has_descriptor(void)
{
	if (file.kept_fd && lseek(file.kept_fd, 0, SEEK_CUR) != OWN_POSITION)
		file.kept_fd = 0;
	return file.kept_fd;
}

/* Under a limit so low that the program might miss one descriptor, none is kept. */
static void keep_descriptor(int fd)
{
	uint64_t limit = soft_limit(RLIMIT_NOFILE);
	int lowest = limit > KEPT_DESCRIPTOR + SPARE_DESCRIPTORS ? KEPT_DESCRIPTOR
								 : (int)limit - SPARE_DESCRIPTORS;

	if (lowest > KEPT_DESCRIPTOR / 2 && lseek(fd, OWN_POSITION, SEEK_SET) == OWN_POSITION)
		file.kept_fd = fcntl(fd, F_DUPFD_CLOEXEC, lowest);
	if (file.kept_fd < 0)
		file.kept_fd = 0;
}

static void close_segment(void)
{
	close_window();
	if (has_descriptor())
		close(file.kept_fd);
	file.kept_fd = 0;
}

/* Descriptors may come free again. Nothing else is worth a failing system call in every call. */
static bool stop(int error)
{
	if (mrt_window.is_mapped) {
		struct mrt_stopped_event stopped = { (uint16_t)error };

		mrt_encode_stopped(mrt_window.at, (struct mrt_header){ *file.options.time, 0 },
				   &stopped);
		mrt_window.at += mrt_encoded_size_stopped(&stopped);
		mrt_file_commit();
	}
	close_segment();
	file.state = error == EMFILE || error == ENFILE ? WAITING : IDLE;
	file.options.complain(error);
	return false;
}

/* Adds all of the parts to the file's end, or none. Returns 0 or -errno. */
static int append(int fd, const struct iovec *parts, int count, size_t size)
{
	while (file.total_size + size > file.options.max_size &&
	       file.oldest_segment + 1 < file.next_segment) {
		int64_t freed = mrt_directory_remove(segment_name(file.oldest_segment++).text);

		file.total_size -= freed > 0 ? (uint64_t)freed : 0;
	}
	/* Past the limit, which the program may lower at any time, the kernel sends SIGXFSZ. */
	if (file.segment_size + size > soft_limit(RLIMIT_FSIZE))
		return -EFBIG;

	ssize_t written = TEMP_FAILURE_RETRY(pwritev(fd, parts, count, (off_t)file.segment_size));

	if (written != (ssize_t)size) {
		int error = written < 0 ? errno : ENOSPC;

		return written > 0 && ftruncate(fd, (off_t)file.segment_size) ? -errno : -error;
	}
	file.segment_size += size;
	file.total_size += size;
	return 0;
}

/* A store to a mapping on NFS, FUSE or a copy-on-write file system can raise SIGBUS. */
static bool is_safe_to_map(int fd)
{
	struct statfs system;

	if (fstatfs(fd, &system) != 0)
		return false;
	/* It hides its store. ext4 and xfs refuse this range; btrfs and ZFS, the operation. */
	if (system.f_type == OVERLAYFS_SUPER_MAGIC)
		return fallocate(fd, FALLOC_FL_COLLAPSE_RANGE, 0, 1) != 0 && errno == EINVAL;
	return system.f_type == TMPFS_MAGIC || system.f_type == EXT4_SUPER_MAGIC ||
	       system.f_type == XFS_SUPER_MAGIC;
}

/* Packets double, so that a small trace stays small and a large one is seldom mapped anew. */
static size_t next_packet_size(void)
{
	size_t size = 2 * file.packet_size;
	size_t page = (size_t)getpagesize();

	if (size > MRT_MAX_PACKET || size > file.options.max_size / 16)
		size = file.packet_size;
	if (size < SMALLEST_PACKET)
		size = SMALLEST_PACKET;
	return size < page ? page : size;
}

/* Writing the zeros makes the file system find the blocks now, when it can still say no. */
static int map_packet(int fd)
{
	size_t size = next_packet_size();
	struct mrt_packet header = empty_packet;
	struct iovec parts[1 + MRT_MAX_PACKET / SMALLEST_PACKET] = { { &header, sizeof(header) } };
	int count = 1;

	header.packet_bits = 8 * (uint32_t)size;
	memset(&buffer, 0, sizeof(buffer));
	for (size_t filled = 0; filled < size; filled += sizeof(buffer))
		parts[count++] = (struct iovec){ &buffer, sizeof(buffer) };
	parts[1].iov_len -= sizeof(header);

	int error = append(fd, parts, count, size);

	if (error)
		return error;
	close_window();

	void *packet = (void *)syscall(SYS_mmap, file.options.address, size, PROT_READ | PROT_WRITE,
				       MAP_SHARED, fd, file.segment_size - size);

	file.packet_size = size;
	file.may_map = packet != MAP_FAILED;
	if (file.may_map)
		open_window(packet, size);
	return 0;
}

/* Takes a descriptor or -errno, and closes it. */
static bool begin_packet(int fd)
{
	int error = fd < 0 ? fd : file.may_map ? map_packet(fd) : 0;

	if (!error && !file.may_map) {
		open_window(&buffer.packet, sizeof(buffer));
		keep_descriptor(fd);
	}
	if (fd >= 0)
		close(fd);
	return !error || stop(-error);
}

MRT_SELDOM bool mrt_file_next_packet(void)
{
	MRT_AS_GUEST;

	mrt_file_commit();
	return mrt_window.is_mapped ? begin_packet(mrt_directory_reopen())
				    : mrt_window.packet != NULL;
}

MRT_APART void mrt_file_write_packet(void)
{
	MRT_AS_GUEST;
	uint32_t bits = mrt_window_bits();

	if (bits == empty_packet.content_bits)
		return;

	int fd = has_descriptor() ? file.kept_fd : mrt_directory_reopen();

	buffer.packet = empty_packet;
	buffer.packet.content_bits = buffer.packet.packet_bits = bits;

	int error = fd < 0 ? fd : append(fd, &(struct iovec){ &buffer, bits / 8 }, 1, bits / 8);

	if (fd >= 0 && !file.kept_fd) {
		keep_descriptor(fd);
		close(fd);
	}
	if (error)
		stop(-error);
	else
		open_window(&buffer.packet, sizeof(buffer));
}

static int write_metadata(void)
{
	int fd = mrt_directory_create(MRT_METADATA_FILE);

	if (fd < 0)
		return fd;

	size_t size = mrt_metadata(buffer.text, sizeof(buffer));
	int error = append(fd, &(struct iovec){ &buffer, size }, 1, size);

	file.may_map = is_safe_to_map(fd);
	close(fd);
	return error;
}

static int create_segment(void)
{
	const struct mrt_file_options *options = &file.options;
	int error = 0;

	if (!file.has_directory)
		error = mrt_directory_make(options->parent, options->is_parent_chosen,
					   options->name);
	file.has_directory = !error;
	if (!error && !file.has_metadata)
		error = write_metadata();
	file.has_metadata = !error;
	file.segment_size = 0;

	int fd = error ? error : mrt_directory_create(segment_name(file.next_segment).text);

	file.next_segment += fd >= 0;
	return fd;
}

bool mrt_file_begin_segment(void)
{
	MRT_AS_GUEST;

	mrt_file_commit();
	if (file.state == IDLE)
		return false;

	int fd = create_segment();

	if (fd >= 0)
		close_segment();
	file.state = WRITING;
	return begin_packet(fd);
}

bool mrt_file_is_waiting(void)
{
	return file.state == WAITING;
}

void mrt_file_check(void)
{
	int error = file.state == WRITING ? mrt_directory_check() : 0;

	if (error == -ENOENT)
		file.options.complain(ENOENT);
}

void mrt_file_start(const struct mrt_file_options *options)
{
	MRT_AS_GUEST;

	close_segment();
	file = (struct writer){ .options = *options, .state = WAITING };
}
