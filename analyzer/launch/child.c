/* Runs a command so that whoever started the tool cannot tell that the tool stands between. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands/command.h"
#include "launch/launch.h"
#include "launch/launchers.h"

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNALLED = 128 };
enum { LONGEST_PAUSE_MS = 250 };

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
	sigfillset(&signals.relayed);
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

static bool is_stop(int number)
{
	return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

/* A terminal signals the whole process group. Only a hang-up goes to the session's leader alone. */
static bool terminal_signalled_group(const siginfo_t *signal)
{
	int number = signal->si_signo;

	return signal->si_code == SI_KERNEL &&
	       (number == SIGINT || number == SIGQUIT || number == SIGWINCH || is_stop(number) ||
		(number == SIGHUP && getsid(0) != getpid()));
}

/*
 * timeout and others make themselves the leader of a process group. Started by a shell they already
 * are; under the tool it takes them out of the job that the shell and the terminal know.
 */
static bool has_own_group(pid_t child)
{
	return getpgid(child) == child;
}

static bool has_own_session(pid_t child)
{
	return getsid(child) == child;
}

static void relay(const siginfo_t *signal, pid_t child)
{
	bool from_terminal = terminal_signalled_group(signal);
	bool controls_job = is_stop(signal->si_signo) || signal->si_signo == SIGCONT;

	/* What the job sends to its own process group must not come back to it. */
	if (signal->si_pid == child)
		return;
	if (from_terminal && signal->si_signo == SIGHUP && has_own_session(child))
		return;
	if ((from_terminal || controls_job) && has_own_group(child))
		kill(-child, signal->si_signo);
	/* It has the terminal's already, and at a second interrupt mpirun skips its clean-up. */
	else if (!from_terminal)
		kill(child, signal->si_signo);
}

static bool is_pipe(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

/* The terminal if the tool is a shell's whole job, or -1. The rest of a pipeline may need it. */
static int open_own_terminal(void)
{
	if (getpgrp() != getpid() || is_pipe(STDOUT_FILENO) || is_pipe(STDERR_FILENO))
		return -1;
	return open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static bool pass_terminal(int terminal, pid_t from, pid_t to)
{
	return terminal >= 0 && tcgetpgrp(terminal) == from && tcsetpgrp(terminal, to) == 0;
}

/* Returns once the tool has been continued, or at once if nobody is left who could do that. */
static void stop(int number)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, number);
	raise(number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	sigprocmask(SIG_BLOCK, &only, NULL);
}

struct watch {
	pid_t child;
	int terminal;
	int child_stopped_by; /* a signal, or 0 */
	int asked_to_stop_by; /* the tool, likewise */
};

/*
 * The tool stops when the child has, or the shell would wait for it. But it does not follow a stop
 * that was meant for the child alone, as the SIGCONT will be too.
 */
static void follow_job_control(struct watch *watch)
{
	pid_t child = watch->child;
	int stopped_by = watch->child_stopped_by;
	bool lacks_only_terminal = !stopped_by || stopped_by == SIGTTIN || stopped_by == SIGTTOU;

	if (stopped_by && pass_terminal(watch->terminal, child, getpgrp()) && stopped_by == SIGTSTP)
		watch->asked_to_stop_by = SIGTSTP;
	/* The kernel does not stop a session's leader, and the terminal must not hang on it. */
	if (watch->asked_to_stop_by && (stopped_by || has_own_session(child))) {
		stop(watch->asked_to_stop_by);
		watch->asked_to_stop_by = 0;
		/* If the kernel would not stop the tool, it would not have stopped the job. */
		if (has_own_group(child))
			kill(getpid(), SIGCONT);
	} else if (lacks_only_terminal && has_own_group(child) &&
		   pass_terminal(watch->terminal, getpgrp(), child)) {
		/* Some of them may have tried to use it by now. */
		kill(-child, SIGCONT);
	}
}

/* Waits for a signal. Nothing tells of a new process group, so at a terminal it looks now and then.
 */
static bool next_signal(const struct watch *watch, long pause_ms, siginfo_t *signal)
{
	struct timespec pause = { .tv_nsec = pause_ms * 1000 * 1000 };

	return sigtimedwait(&signals.relayed, signal,
			    watch->terminal >= 0 || !pause_ms ? &pause : NULL) > 0;
}

int child_wait(pid_t child)
{
	struct watch watch = { child, .terminal = open_own_terminal() };
	siginfo_t signal;
	int status;

	for (long pause_ms = 1;; pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS)) {
		if (waitpid(child, &status, WNOHANG | WUNTRACED | WCONTINUED) == child) {
			if (WIFEXITED(status) || WIFSIGNALED(status))
				break;
			watch.child_stopped_by = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
		}
		/* Signals come first: to stop would discard a SIGCONT among them. */
		if (!next_signal(&watch, 0, &signal)) {
			follow_job_control(&watch);
			if (!next_signal(&watch, pause_ms, &signal))
				continue;
		}
		if (is_stop(signal.si_signo) || signal.si_signo == SIGCONT)
			watch.asked_to_stop_by = is_stop(signal.si_signo) ? signal.si_signo : 0;
		if (signal.si_signo == SIGCONT && has_own_group(child))
			pass_terminal(watch.terminal, getpgrp(), child);
		if (signal.si_signo != SIGCHLD)
			relay(&signal, child);
	}
	pass_terminal(watch.terminal, child, getpgrp());
	if (watch.terminal >= 0)
		close(watch.terminal);
	/* What was meant for this child must not reach the next. */
	while (next_signal(&watch, 0, &signal))
		continue;
	return status;
}

/* Takes the place that a shell would have given it, before anything can look at the terminal. */
static void lead_job(int terminal)
{
	pid_t tool = getpgrp();
	sighandler_t on_output = signal(SIGTTOU, SIG_IGN);

	setpgid(0, 0);
	pass_terminal(terminal, tool, getpid());
	signal(SIGTTOU, on_output);
}

int child_run(char **command)
{
	int terminal = launcher_starts_group(command) ? open_own_terminal() : -1;
	pid_t child = child_start();

	if (child < 0)
		give_up(command[0]);
	if (child == 0 && terminal >= 0)
		lead_job(terminal);
	if (child == 0)
		child_exec(command);
	if (terminal >= 0)
		close(terminal);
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
