/* Runs a command so that whoever started the tool cannot tell that the tool stands between. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands/command.h"
#include "launch/launch.h"

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNALLED = 128 };

static G_NORETURN void give_up(const char *program)
{
	int error = errno;

	command_refuse("cannot run %s: %s", program, strerror(error));
	_exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

void child_exec(char **command)
{
	execvp(command[0], command);
	give_up(command[0]);
}

/*
 * A terminal signals the whole process group, and mpirun takes a second interrupt as an order to
 * skip its clean-up. Only a hang-up goes to the session's leader alone.
 */
static bool child_has_it_too(const siginfo_t *signal)
{
	bool from_terminal = signal->si_signo == SIGINT || signal->si_signo == SIGQUIT ||
			     signal->si_signo == SIGWINCH ||
			     (signal->si_signo == SIGHUP && getsid(0) != getpid());

	return signal->si_code == SI_KERNEL && from_terminal;
}

/* From the first child on, signals are only ever relayed. */
static struct {
	bool taken;
	sigset_t relayed;
	sigset_t inherited_mask;
	sighandler_t inherited_on_child;
} signals;

static void take_signals(void)
{
	signals.taken = true;
	/* Inherited as ignored, SIGCHLD would take the exit status away. */
	signals.inherited_on_child = signal(SIGCHLD, SIG_DFL);
	/* The tool stops along with the job, or the shell would wait for it. */
	sigfillset(&signals.relayed);
	sigdelset(&signals.relayed, SIGTSTP);
	sigdelset(&signals.relayed, SIGTTIN);
	sigdelset(&signals.relayed, SIGTTOU);
	sigprocmask(SIG_BLOCK, &signals.relayed, &signals.inherited_mask);
}

pid_t child_start(void)
{
	pid_t tool = getpid();

	if (!signals.taken)
		take_signals();

	pid_t child = fork();

	if (child == 0) {
		/* SIGKILL cannot be caught, so the kernel has to pass it on. */
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (getppid() != tool)
			raise(SIGKILL);
		signal(SIGCHLD, signals.inherited_on_child);
		sigprocmask(SIG_SETMASK, &signals.inherited_mask, NULL);
	}
	return child;
}

int child_wait(pid_t child)
{
	siginfo_t signal;
	int status;

	while (waitpid(child, &status, WNOHANG) != child) {
		if (sigwaitinfo(&signals.relayed, &signal) < 0 || signal.si_signo == SIGCHLD)
			continue;
		/* What the job sends to its own process group must not come back to it. */
		if (!child_has_it_too(&signal) && signal.si_pid != child)
			kill(child, signal.si_signo);
	}
	/* What was meant for this child must not reach the next. */
	while (sigtimedwait(&signals.relayed, NULL, &(struct timespec){ 0 }) > 0)
		continue;
	return status;
}

int child_run(char **command)
{
	pid_t child = child_start();

	if (child < 0)
		give_up(command[0]);
	if (child == 0)
		child_exec(command);
	return child_wait(child);
}

bool child_could_not_start(int status)
{
	return WIFEXITED(status) && (WEXITSTATUS(status) == STATUS_CANNOT_RUN ||
				     WEXITSTATUS(status) == STATUS_NOT_FOUND);
}

void child_imitate(int status)
{
	sigset_t fatal;

	if (!WIFSIGNALED(status))
		exit(WEXITSTATUS(status));

	/* The tool's core dump would take the place of the job's. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(WTERMSIG(status), SIG_DFL);
	sigemptyset(&fatal);
	sigaddset(&fatal, WTERMSIG(status));
	sigprocmask(SIG_UNBLOCK, &fatal, NULL);
	raise(WTERMSIG(status));
	/* A container's first process cannot kill itself. */
	_exit(STATUS_SIGNALLED + WTERMSIG(status));
}
