/* Runs each part of the survey in a child, so that a driver that hangs or crashes is an answer. */
#include "doctor/survey.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_US = 5000 };

void trial_begin(struct survey *survey, struct trial *trial, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(survey->step, sizeof(survey->step), format, arguments);
	va_end(arguments);
	trial->state = TRIAL_STARTED;
	g_atomic_int_inc(&survey->steps_begun);
	errno = 0;
}

bool trial_end(struct trial *trial, int error)
{
	*trial = (struct trial){ error ? TRIAL_REFUSED : TRIAL_WORKED, error };
	return !error;
}

/* False if one step took too long. */
static bool await_child(struct survey *survey, pid_t child, int seconds, int *status)
{
	gint64 deadline = 0;
	int steps = -1;

	while (waitpid(child, status, WNOHANG) == 0) {
		if (steps != g_atomic_int_get(&survey->steps_begun)) {
			steps = g_atomic_int_get(&survey->steps_begun);
			deadline = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
		} else if (g_get_monotonic_time() > deadline) {
			/* Stuck in the kernel, it may never die, so it is not waited for. */
			kill(child, SIGKILL);
			return false;
		}
		g_usleep(POLL_US);
	}
	return true;
}

static void run_part(struct survey *survey, enum survey_part part, int seconds)
{
	char *accident = survey->accidents[part];
	size_t size = sizeof(survey->accidents[part]);
	pid_t child = fork();
	int status = 0;

	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		/* A library's chatter must not end up in the JSON, nor a stuck child hold a pipe.
		 */
		dup2(STDERR_FILENO, STDOUT_FILENO);
		(part == SURVEY_NICS ? survey_nics : survey_gpus)(survey);
		_exit(0);
	}
	if (child < 0)
		snprintf(accident, size, "no process could be started: %s", strerror(errno));
	else if (!await_child(survey, child, seconds, &status))
		snprintf(accident, size, "%s did not return in %d s", survey->step, seconds);
	else if (status)
		snprintf(accident, size, "%s crashed (%s)", survey->step,
			 WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited");
}

struct survey *survey_take(int seconds)
{
	struct survey *survey = mmap(NULL, sizeof(*survey), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (survey == MAP_FAILED)
		return NULL;
	signal(SIGCHLD, SIG_DFL);
	run_part(survey, SURVEY_NICS, seconds);
	run_part(survey, SURVEY_GPUS, seconds);
	return survey;
}

void survey_free(struct survey *survey)
{
	munmap(survey, sizeof(*survey));
}
