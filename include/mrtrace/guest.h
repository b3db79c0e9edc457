/* What code that runs inside the program's call must leave as it found it. */
#ifndef MRTRACE_GUEST_H
#define MRTRACE_GUEST_H

#include <errno.h>
#include <pthread.h>

struct mrt_guest {
	int error;
	int cancellation;
};

static inline struct mrt_guest mrt_guest_enter(void)
{
	struct mrt_guest guest = { .error = errno };

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guest.cancellation);
	return guest;
}

static inline void mrt_guest_leave(const struct mrt_guest *guest)
{
	pthread_setcancelstate(guest->cancellation, NULL);
	errno = guest->error;
}

/* Until the end of the block the thread cannot be cancelled, and then errno is put back. */
#define MRT_AS_GUEST \
	__attribute__((cleanup(mrt_guest_leave), unused)) const struct mrt_guest guest_state = \
		mrt_guest_enter()

#endif
