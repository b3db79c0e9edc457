#include "witness.h"

#include <errno.h>
#include <stdlib.h>

static struct progress own_progress;
static struct ibv_device device = { .name = "witness0" };
static struct ibv_context context = { .device = &device };

struct progress *witness_progress = &own_progress;
struct ibv_pd witness_pd = { .context = &context };

/* Long enough for some of the kills to fall inside the library. */
static void work(void)
{
	witness_progress->entered++;
	for (volatile int i = 0; i < 100; i++)
		continue;
	witness_progress->left++;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
	struct ibv_mr *mr = length % 2 ? NULL : malloc(sizeof(*mr));

	work();
	if (mr)
		*mr = (struct ibv_mr){ .pd = pd, .addr = addr, .length = length, .lkey = length };
	else
		errno = ENOMEM;
	return mr;
}

int ibv_rereg_mr(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
		 int access)
{
	work();
	mr->length = length;
	return 0;
}

int ibv_dereg_mr(struct ibv_mr *mr)
{
	work();
	free(mr);
	return 0;
}
