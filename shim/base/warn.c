#include "warn.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lock.h"
#include "shim/process/process.h"

enum { LINE_SIZE = 1024 };

static struct stat first_stderr; /* zeroed if it was closed */

void mrt_warn_start(void)
{
	fstat(STDERR_FILENO, &first_stderr);
}

static bool stderr_is_for_messages(void)
{
	struct stat now;

	return fstat(STDERR_FILENO, &now) == 0 && first_stderr.st_mode &&
	       now.st_dev == first_stderr.st_dev && now.st_ino == first_stderr.st_ino;
}

/* A pipe without a reader, or a file at its size limit, would kill the job. */
static void write_without_signals(const char *line, size_t length)
{
	sigset_t fatal;
	sigset_t before;
	sigset_t pending;

	sigemptyset(&fatal);
	sigaddset(&fatal, SIGPIPE);
	sigaddset(&fatal, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &fatal, &before);
	sigpending(&pending);
	if (write(STDERR_FILENO, line, length) < 0 && (errno == EPIPE || errno == EFBIG)) {
		int raised = errno == EPIPE ? SIGPIPE : SIGXFSZ;

		sigemptyset(&fatal);
		sigaddset(&fatal, raised);
		if (!sigismember(&pending, raised))
			sigtimedwait(&fatal, NULL, &(struct timespec){ 0 });
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void mrt_warn(const char *format, ...)
{
	MRT_AS_GUEST;
	char line[LINE_SIZE] = "mrtrace: ";
	va_list arguments;

	if (mrt_process.launch.launcher)
		snprintf(line, sizeof(line), "mrtrace: rank %d: ", mrt_process.launch.rank);
	va_start(arguments, format);
	vsnprintf(line + strlen(line), sizeof(line) - strlen(line), format, arguments);
	va_end(arguments);

	size_t length = strlen(line);

	for (size_t i = 0; i < length; i++)
		if ((unsigned char)line[i] < ' ' || line[i] == '\x7f')
			line[i] = '?';
	line[length] = '\n';
	if (!mrt_process.settings.quiet && stderr_is_for_messages())
		write_without_signals(line, length + 1);
}
