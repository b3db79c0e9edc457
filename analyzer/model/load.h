/* Reads traces into a job: open, add observers, read; and read again to follow a running job. */
#ifndef ANALYZER_MODEL_LOAD_H
#define ANALYZER_MODEL_LOAD_H

#include "model/job.h"

struct job_input {
	char **directories; /* trace directories or LTTng sessions; none means ./mrtrace-* */
	char *run;	    /* or NULL for the newest; an id that launches share means its newest */
	char *host;	    /* or NULL for the processes of all */
	char *sysroot;	    /* or NULL */
	bool follow;	    /* traces may be yet to come, so finding none is no error */
	bool awaits_new_run; /* with `follow`: if the newest has ended, wait for the next */
};

/* The operands with --run and --sysroot, for a command whose `shared_options` are these. */
extern const GOptionEntry job_input_options[];
struct job_input job_input_from(char **operands);

#define JOB_ERROR g_quark_from_static_string("job")
enum job_error {
	JOB_ERROR_INPUT, /* unreadable, of a newer format, or past a limit */
	JOB_ERROR_EMPTY, /* holds no trace; the message ends with job_usual_reasons */
	JOB_ERROR_NO_SUCH_RUN,
};
extern const char job_usual_reasons[];

/* Finds the processes and picks the run, but reads no call yet. Copies what it needs of `input`. */
struct job *job_open(const struct job_input *input, GError **error);

/*
 * Opens the next of the other launches under the job's run id, newest first; NULL after the last,
 * or if one launch was asked for. `cursor` starts at 0. The job can no longer be followed after
 * this.
 */
struct job *job_open_other_launch(struct job *job, guint *cursor);

/*
 * Reads all that has been written since the last time, new processes too, and brings every figure
 * up to date. Damage is no error: see `problems`. Groups, failures, regions, examples and calls in
 * flight last until the next read; everything else lasts as long as the job.
 */
void job_read(struct job *job);

/* An id for a run that is about to start, for g_free. */
char *job_new_run_id(void);

/* Whether there are processes and none of them is, or may be, still running. */
bool job_is_over(const struct job *job);

void job_free(struct job *job);

#endif
