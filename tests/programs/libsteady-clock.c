/*
 * A clock that the machine's load cannot move. It starts at the real time, and then advances by a
 * microsecond at each reading and by the length of each sleep, which returns at once.
 */
#undef _FORTIFY_SOURCE /* it would define open */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { MICROSECOND = 1000, SECOND = 1000 * 1000 * 1000 };

static _Atomic int64_t elapsed, origins[CLOCK_MONOTONIC + 1];

static int64_t nanoseconds(const struct timespec *time)
{
	return time->tv_sec * SECOND + time->tv_nsec;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
	if (syscall(SYS_clock_gettime, clock_id, tp))
		return -1;
	if (clock_id != CLOCK_REALTIME && clock_id != CLOCK_MONOTONIC)
		return 0;
	if (!origins[clock_id])
		origins[clock_id] = nanoseconds(tp) - elapsed;

	int64_t now = origins[clock_id] + atomic_fetch_add(&elapsed, MICROSECOND);

	*tp = (struct timespec){ now / SECOND, now % SECOND };
	return 0;
}

int nanosleep(const struct timespec *requested_time, struct timespec *remaining)
{
	elapsed += nanoseconds(requested_time);
	return 0;
}

int usleep(useconds_t useconds)
{
	elapsed += (int64_t)useconds * MICROSECOND;
	return 0;
}

/* Unless it learns that the kernel trusts the cycle counter, the shim always asks the clock. */
int open(const char *file, int oflag, ...)
{
	va_list arguments;

	if (strstr(file, "/current_clocksource")) {
		errno = ENOENT;
		return -1;
	}
	va_start(arguments, oflag);

	mode_t mode = oflag & O_CREAT ? va_arg(arguments, mode_t) : 0;

	va_end(arguments);
	return (int)syscall(SYS_openat, AT_FDCWD, file, oflag, mode);
}
