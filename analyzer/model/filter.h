/* Which calls a user has asked for. All conditions must hold; within one list, any item may. */
#ifndef ANALYZER_MODEL_FILTER_H
#define ANALYZER_MODEL_FILTER_H

#include "model/job.h"

/* As typed. Each may be NULL. */
struct filter_words {
	gboolean failed;
	char **ranks;
	char **calls;
	char **devices;
	char *address;
	char *key;
};

struct filter {
	bool failed;
	bool has_address;
	bool has_key;
	uint64_t address;
	uint32_t key;
	uint64_t calls; /* a bit for each enum mrt_call_id */
	GArray *ranks;	/* struct mrt_range; empty for any */
	char **devices; /* patterns; empty for any */
};

/* Needs filter_clear whether or not it fails. */
bool filter_init(struct filter *filter, const struct filter_words *words, GError **error);
void filter_clear(struct filter *filter);
/* `region` is the one that the call acts on, or NULL: its range and keys count too. */
bool filter_passes(const struct filter *filter, const struct job_call *call,
		   const struct job_call *region);
/* Says on stderr if the job has none of the ranks, or none of the devices, and which it has. */
void filter_warn_of_absence(const struct filter *filter, const struct job *job);

#endif
