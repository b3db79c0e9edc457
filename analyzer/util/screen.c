#include "util/screen.h"

#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include <glib.h>

/* The alternate screen, without a cursor and without wrapping long lines; and back. */
#define TAKE_OVER "\033[?1049h\033[?25l\033[?7l"
#define HAND_BACK "\033[?7h\033[?25h\033[?1049l"

enum { SIGNALS, KEYS };

static struct pollfd sources[2];
static struct termios usual_modes;
static sigset_t usual_mask;

void screen_enter(void)
{
	static const int caught[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH };
	bool has_keys = tcgetattr(STDIN_FILENO, &usual_modes) == 0;
	struct termios modes = usual_modes;
	sigset_t mask;

	modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	if (has_keys)
		tcsetattr(STDIN_FILENO, TCSANOW, &modes);
	sigemptyset(&mask);
	for (size_t i = 0; i < G_N_ELEMENTS(caught); i++)
		sigaddset(&mask, caught[i]);
	sigprocmask(SIG_BLOCK, &mask, &usual_mask);
	sources[SIGNALS] = (struct pollfd){ signalfd(-1, &mask, SFD_CLOEXEC), POLLIN, 0 };
	sources[KEYS] = (struct pollfd){ has_keys ? STDIN_FILENO : -1, POLLIN, 0 };
	fputs(TAKE_OVER, stdout);
}

void screen_leave(void)
{
	fputs(HAND_BACK, stdout);
	fflush(stdout);
	if (sources[KEYS].fd >= 0)
		tcsetattr(STDIN_FILENO, TCSANOW, &usual_modes);
	close(sources[SIGNALS].fd);
	sigprocmask(SIG_SETMASK, &usual_mask, NULL);
}

unsigned int screen_clear(void)
{
	struct winsize size = { 0 };

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	fputs("\033[H\033[J", stdout);
	return (size.ws_row ?: 24) - 1U;
}

static enum screen_event take_signal(void)
{
	struct signalfd_siginfo received;

	if (read(sources[SIGNALS].fd, &received, sizeof(received)) != sizeof(received))
		return SCREEN_QUIT;
	if (received.ssi_signo == SIGTSTP) {
		screen_leave();
		raise(SIGTSTP);
		screen_enter();
		return SCREEN_RESIZED;
	}
	return received.ssi_signo == SIGWINCH ? SCREEN_RESIZED : SCREEN_QUIT;
}

enum screen_event screen_wait(int64_t until_us)
{
	fflush(stdout);
	for (;;) {
		int64_t left_ms = (until_us - g_get_monotonic_time()) / 1000;
		char key;

		if (poll(sources, G_N_ELEMENTS(sources), (int)CLAMP(left_ms, 0, G_MAXINT)) <= 0)
			return SCREEN_TIME_UP;
		if (sources[SIGNALS].revents)
			return take_signal();
		if (read(STDIN_FILENO, &key, 1) != 1 || g_ascii_tolower(key) == 'q')
			return SCREEN_QUIT;
	}
}
