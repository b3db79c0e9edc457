/* The facts of this process. */
#ifndef SHIM_PROCESS_PROCESS_H
#define SHIM_PROCESS_PROCESS_H

#include "mrtrace/events.h"
#include "mrtrace/settings.h"

struct mrt_property_note {
	struct mrt_property_event event;
	struct mrt_property_note *next;
};

struct mrt_process {
	struct mrt_settings settings;
	struct mrt_launch launch;
	struct mrt_process_event event;
	char host[72];
	char directory[MRT_MAX_TEXT];	      /* where traces go */
	bool is_directory_chosen;	      /* by the user, not by default */
	struct mrt_property_note *properties; /* in the order noted */
};

/* Filled in before any call is traced. Later only `event.traits` and `properties` change. */
extern struct mrt_process mrt_process;

/* Keeps what the program may change before its first call. Every process runs this: it is cheap. */
void mrt_process_start(void);

/* The rest need the lock. */

/* Finds out the rest, when the process first uses RDMA. */
void mrt_process_describe(void);
/* Gives a forked child its own identity. */
void mrt_process_forked(void);
/* Adds a property to the trace. The text is copied. */
void mrt_process_note(enum mrt_property key, const char *text);

#endif
