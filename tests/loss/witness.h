/* A quick verbs library that counts how far each call has come. Odd lengths fail with ENOMEM. */
#ifndef LOSS_WITNESS_H
#define LOSS_WITNESS_H

#include <infiniband/verbs.h>
#include <stdatomic.h>

#undef ibv_reg_mr

struct progress {
	atomic_ulong attempted; /* by the program */
	atomic_ulong entered;	/* the library */
	atomic_ulong left;
	atomic_ulong returned; /* to the program */
};

extern struct progress *witness_progress;
extern struct ibv_pd witness_pd;

#endif
