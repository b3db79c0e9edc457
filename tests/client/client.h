/* A program that does what its arguments say. docs/testing.md lists the steps. */
#ifndef CLIENT_H
#define CLIENT_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "mrtrace/text.h"
#include "standins/cuda_abi.h"
#include "standins/gdrapi_abi.h"
#include "standins/verbs_abi.h"

/* What the steps so far have left for the next ones. */
struct state {
	struct ibv_pd *pd;
	unsigned int device;

	const struct memory_kind *kind; /* of the latest buffer */
	char *buffer;
	size_t size;
	char *earlier_buffer; /* the one before it, for `swap` */
	size_t earlier_size;
	int fd;		/* the latest dma-buf */
	char *exported; /* the address that it starts at */

	struct held *regions, *umems, *pins; /* the latest first */
	struct gdr *gdr;
	void *mapping;
	size_t mapped;
};

struct held {
	struct held *next;
	void *object;
};

/* One argument: NAME[=VALUE][:KEY=NUMBER]... */
struct step {
	const char *text;
	char name[48];
	char value[256];
	char result[400]; /* printed after "NAME ok" */
};

/* Returns 0, an errno value, or a negated CUresult. */
struct action {
	const char *name;
	int (*run)(struct state *state, struct step *step);
};

/* Each ends with an empty row. */
extern const struct action binding_actions[], lookup_actions[], memory_actions[], device_actions[],
	verbs_actions[], gdr_actions[];

_Noreturn void die(const char *what, const char *why);
uint64_t step_number(const struct step *step, const char *key, uint64_t otherwise);
#define step_say(step, ...) snprintf((step)->result, sizeof((step)->result), __VA_ARGS__)

/* The range that a step's addr=, offset= and length= name; by default, the latest buffer. */
struct range {
	char *addr;
	size_t length;
};
struct range step_range(const struct state *state, const struct step *step);

/* The protection domain in use; the first call opens the device. */
struct ibv_pd *device_pd(struct state *state);

void hold(struct held **list, void *object);
void *latest(const struct held *list);
void *take_latest(struct held **list);

/* A function, found in the way that bind= chose; the process ends if there is none. */
void *binding_find(const char *name);
/* The same, or NULL. */
void *binding_try(const char *name);
#define CALL_AS(function, symbol) ((typeof(&function))binding_find(symbol))
#define CALL(function) CALL_AS(function, #function)

/* The address that the loader gave to an import. */
void *imported_function(const char *name);

#endif
