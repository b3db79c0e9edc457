/*
 * loss-kills N: N children register until a timer kills them at a random moment: as they create
 * their trace, write to it, grow it or begin a segment. Prints how far each one had come.
 */
#include <err.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "harness/random.h"
#include "witness.h"

enum { LONGEST_LIFE_SHIFT = 22 };

static _Noreturn void register_until_killed(long nanoseconds)
{
	static char buffer[2];
	struct sigevent kill = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	timer_t timer;

	if (timer_create(CLOCK_MONOTONIC, &kill, &timer) ||
	    timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = nanoseconds }, NULL))
		err(1, "timer");
	for (struct ibv_mr *region = NULL;; witness_progress->returned++) {
		witness_progress->attempted++;
		if (region) {
			ibv_dereg_mr(region);
			region = NULL;
		} else {
			region = ibv_reg_mr(&witness_pd, buffer, sizeof(buffer), 0);
		}
	}
}

int main(int argc, char **argv)
{
	struct random random = random_start();

	witness_progress = mmap(NULL, sizeof(*witness_progress), PROT_READ | PROT_WRITE,
				MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	for (long left = strtol(argv[1], NULL, 10); left; left--) {
		long life = 1 + (long)random_below(&random, 1 << LONGEST_LIFE_SHIFT);
		struct progress *seen = witness_progress;
		int status;

		*seen = (struct progress){ 0 };

		pid_t child = fork();

		if (!child)
			register_until_killed(life);
		if (waitpid(child, &status, 0) != child || !WIFSIGNALED(status) ||
		    WTERMSIG(status) != SIGKILL)
			errx(1, "a child ended with status 0x%x", status);
		printf("{\"pid\":%d,\"attempted\":%lu,\"entered\":%lu,\"left\":%lu,\"returned\":%lu}\n",
		       child, seen->attempted, seen->entered, seen->left, seen->returned);
	}
	return 0;
}
