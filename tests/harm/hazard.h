/* `hazard STEP[=NUMBER]...` does what is known to trip preloaded libraries. */
#ifndef HARM_HAZARD_H
#define HARM_HAZARD_H

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>

#include "verbs.h"

struct hazard {
	const char *name;
	void (*run)(size_t number);
};

/* Each ends with an empty row. */
extern const struct hazard thread_hazards[], process_hazards[], descriptor_hazards[],
	hook_hazards[];

#define REQUIRE(condition) \
	do { \
		if (!(condition)) \
			err(126, "%s:%d: %s", __func__, __LINE__, #condition); \
	} while (0)

#endif
