/* What the model keeps of its input between reads. Private to the model. */
#ifndef ANALYZER_MODEL_LOADER_H
#define ANALYZER_MODEL_LOADER_H

#include "model/load.h"

struct loader {
	char **directories; /* none means ./mrtrace-* */
	char *wanted_run;
	char *wanted_host;
	bool follow;
	bool awaits_new_run;
	bool has_read;
	bool needs_order;
	GHashTable *known_paths;
	GHashTable *known_ids;	  /* -> struct candidate */
	GPtrArray *candidates;	  /* struct candidate, of every run */
	struct candidate *anchor; /* the first that was read: its run is the job */
	uint32_t newer_format;
};

/* Looks for processes that are new, and makes those of the chosen run the job's. */
bool discover_processes(struct job *job, GError **error);
/* Makes the processes of one of the other runs of `job` those of `heir`, without a new search. */
void discover_hand_over(struct job *job, const char *run, struct job *heir);
/* Says why the job has no process. */
void discover_explain_absence(const struct job *job, GError **error);

void job_note_problem(struct job *job, const char *sentence);

#endif
