#include "directory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_FILE_NAME = 32, OPEN_FLAGS = O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY };

static char path[PATH_MAX]; /* the directory, followed at times by a file's name */
static size_t directory_length;
static struct stat directory;
static struct stat latest;
static char latest_name[LONGEST_FILE_NAME];

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static int make_step(bool may_be_link)
{
	struct stat found;

	if (lstat(path, &found) != 0) {
		if (mkdir(path, 0777) != 0 && errno != EEXIST)
			return -errno;
		if (lstat(path, &found) != 0)
			return -errno;
	}
	return S_ISLNK(found.st_mode) && !may_be_link ? -ELOOP : 0;
}

/* Another user's link counts as planted where anyone could have put it. */
static bool is_planted(char *name)
{
	struct stat link;
	struct stat holder = { 0 };

	if (lstat(path, &link) != 0 || !S_ISLNK(link.st_mode) || !link.st_uid ||
	    link.st_uid == geteuid())
		return false;

	char first = *name;

	*name = 0;
	stat(path, &holder);
	*name = first;
	return holder.st_mode & S_IWOTH;
}

static int make_parents(bool is_chosen)
{
	const char *last = strrchr(path, '/');
	int error = 0;

	for (char *name = path + 1, *end; !error && (end = strchr(name, '/')); name = end + 1) {
		*end = 0;
		error = make_step((is_chosen || end != last) && !is_planted(name));
		*end = '/';
	}
	return error;
}

int mrt_directory_make(const char *parent, bool is_chosen, const char *name)
{
	directory_length = (size_t)snprintf(path, sizeof(path), "%s/%s", parent, name);
	if (directory_length + 1 + LONGEST_FILE_NAME > sizeof(path))
		return -ENAMETOOLONG;

	int error = make_parents(is_chosen);

	if (error)
		return error;
	return mkdir(path, 0700) == 0 && lstat(path, &directory) == 0 ? 0 : -errno;
}

int mrt_directory_check(void)
{
	struct stat now;

	path[directory_length] = 0;
	if (lstat(path, &now) != 0)
		return -errno;
	return is_same_file(&now, &directory) && S_ISDIR(now.st_mode) ? 0 : -ENOENT;
}

static int set_path(const char *name)
{
	int error = mrt_directory_check();

	snprintf(path + directory_length, sizeof(path) - directory_length, "/%s", name);
	return error;
}

int mrt_directory_create(const char *name)
{
	int error = set_path(name);

	if (error)
		return error;

	int fd = open(path, OPEN_FLAGS | O_CREAT | O_EXCL, 0600);

	if (fd < 0)
		return -errno;
	fstat(fd, &latest);
	snprintf(latest_name, sizeof(latest_name), "%s", name);
	return fd;
}

int mrt_directory_reopen(void)
{
	struct stat now;
	int error = set_path(latest_name);

	if (error)
		return error;

	int fd = open(path, OPEN_FLAGS);

	if (fd < 0)
		return -errno;
	if (fstat(fd, &now) == 0 && is_same_file(&now, &latest))
		return fd;
	close(fd);
	return -ENOENT;
}

int64_t mrt_directory_remove(const char *name)
{
	struct stat file;
	int error = set_path(name);

	if (error)
		return error;
	return lstat(path, &file) == 0 && unlink(path) == 0 ? file.st_size : -errno;
}
