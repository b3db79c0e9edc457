/*
 * The model of one run of a job, which every view and finding reads. model/load.h fills it in.
 *
 * The job owns everything that it points to. All text is valid UTF-8 without control characters
 * (see text_printable) and is never NULL unless its comment says so. Times are nanoseconds since
 * 1970. Totals are sums over tallies, so they stay exact when a trace has dropped its oldest calls.
 */
#ifndef ANALYZER_MODEL_JOB_H
#define ANALYZER_MODEL_JOB_H

#include <glib.h>

#include "model/level.h"
#include "model/stack.h"
#include "mrtrace/tally.h"

struct job_totals {
	uint64_t calls;		  /* all that returned */
	uint64_t registrations;	  /* that succeeded, GDRCopy pins included */
	uint64_t reregistrations; /* that succeeded */
	uint64_t deregistrations; /* that succeeded */
	uint64_t failures;	  /* of any call but a probe or a question */
	uint64_t injected;	  /* those of the failures that a rule made */
	uint64_t probes;
	uint64_t bytes;	      /* asked for by `registrations` */
	uint64_t register_ns; /* spent registering and reregistering, failures included */
	uint64_t release_ns;
	uint64_t longest_ns; /* of one call that `register_ns` covers */
	int64_t live;	     /* regions not released */
	int64_t live_bytes;
	uint64_t peak_bytes; /* the highest `live_bytes` at any moment */
};

/* A call with what its numbers refer to. A live region is the call that made it, kept current. */
struct job_call {
	struct mrt_call call; /* a release has its region's range, keys, device and path */
	struct job_process *process;
	struct job_stack *stack;
	const char *device; /* or NULL */
	GList link;	    /* in the process's `regions` */
};

/* What went to one device by one path, in a process, a group or the job. */
struct job_usage {
	const char *device; /* or NULL, as for GDRCopy; equal names are equal pointers */
	enum mrt_path path;
	bool gpu;
	struct job_totals totals; /* a group's `peak_bytes` is that of its highest process */
	struct level level;	  /* live bytes, without a series */
	struct job_usage *in_job; /* of a process's usage */
};

/* The calls of one process that agree in stack, call, result, marks, memory, device and path. */
struct job_tally {
	struct mrt_tally_event counts;
	struct job_process *process;
	struct job_stack *stack;
	struct job_usage *usage;
	struct job_call *example; /* the first that failed or has evidence, or NULL */
	/* A checkpoint may have an example with one of mrtrace/signs.h, and a call to go with it.
	 */
	struct job_call *companion; /* see MRT_RECALL_COMPANION; or NULL */
	uint64_t restored;	    /* the part of `counts.count` that a checkpoint stated */
};

/* The failures of all processes that agree in call, error, cause, site and being injected. */
struct job_failure {
	const struct job_tally *first;	/* has the fields that they agree in */
	const struct job_call *example; /* the earliest, or NULL if all were dropped */
	uint64_t count;
	GPtrArray *processes; /* struct job_process */
};

/* The stacks, of all processes, that share the first frames that mean something to the user. */
struct job_site {
	struct job_stack *stack; /* the first that was seen; job_site_name() names the site */
	/* The live figures and the peak are of the regions made here, wherever they are released.
	 */
	struct job_totals totals;
	struct level regions; /* how many of those are live, with a coarse series */
	struct level bytes;   /* without a series */
	GPtrArray *processes; /* struct job_process that made calls here */
	uint32_t paths;	      /* bit `1 << enum mrt_path` for each that its registrations took */
	char *name;	      /* private */
};

struct job_rule {
	const char *text;
	unsigned int index; /* in its policy, from 0 */
	uint64_t matches;   /* 0 for a rule that never matched */
	GArray *outcomes; /* struct mrt_rule_tally_event, one for each action, outcome and reason */
};

enum job_state {
	JOB_EXITED,  /* ran its exit handlers */
	JOB_RUNNING, /* on this host, now */
	JOB_CUT_OFF, /* is gone without them: killed, crashed, or left by _exit or exec */
	JOB_UNKNOWN, /* has not run them, and is on another host: running or cut off */
	JOB_STOPPED, /* went on when its trace could not grow */
	JOB_STATE_COUNT
};

/* "exited", "running", "cut-off", "unknown", "stopped"; and the same as words to follow a list of
 * ranks. */
extern const char *const job_state_names[JOB_STATE_COUNT];
extern const char *const job_state_titles[JOB_STATE_COUNT];

struct job_process {
	struct job *job;
	unsigned int index;	       /* dense, from 0, in order of discovery; never changes */
	struct mrt_process_event info; /* pid, rank, limits and traits, as last stated */
	/* By enum mrt_property; "" if not stated. Those that come more than once are below. */
	const char *properties[MRT_PROPERTY_COUNT];
	GPtrArray *settings;  /* "NAME=value" */
	GPtrArray *libraries; /* "name=version" */
	GPtrArray *rules;     /* struct job_rule, in the policy's order */
	const char *source;   /* the directory that it was read from */
	enum job_state state;
	uint64_t last_time; /* of its last event */

	struct job_totals totals;
	struct level level;	/* live bytes, with a coarse series */
	GPtrArray *tallies;	/* struct job_tally */
	GPtrArray *usages;	/* struct job_usage, by path and device */
	GQueue regions;		/* struct job_call: the live regions, in any order; no probes */
	GPtrArray *in_flight;	/* struct job_call that have not returned */
	uint64_t dropped_calls; /* counted in the totals, but no longer in the trace one by one */
	uint64_t restarted;	/* when the counts were last taken from a checkpoint, or 0 */
	uint64_t unlisted_regions; /* live since before then, and missing from `regions` */
	uint64_t first_use;	   /* when its first region was made, if a checkpoint says; or 0 */
	bool damaged;		   /* some of its events could not be read */
	bool has_holes; /* and calls were read after those, before a checkpoint made up for them */
	bool lost_regions; /* at such a place, so the live figures cover only what came after it */
	struct job_group *group;

	struct assembly *assembly; /* private */
};

/* Processes that used the same paths on the same devices, failed alike and ended alike. */
struct job_group {
	GPtrArray *processes;	  /* struct job_process */
	GPtrArray *usages;	  /* struct job_usage, summed */
	struct job_totals totals; /* summed; `peak_bytes` is that of the highest process */
};

struct job_run {
	/* The run id; ID@N for the Nth launch under one; HOST-PID of the first process without any.
	 */
	const char *id;
	const char *shared_id; /* the ID of ID@N, or NULL */
	const char *command;
	uint64_t started;
	unsigned int processes;
};

/* What an observer may ask of the calls that it is to see. */
enum {
	JOB_CALL_HAS_REGION = 1,
	JOB_CALL_HAS_GPU = 2,	  /* it or its region */
	JOB_CALL_SINCE_ERROR = 4, /* it, or a call of the job that was read before, has an error */
	JOB_CALL_TRAITS = 8,
};

struct job {
	const char *run;     /* the id of the run that was read; "" while there is no process */
	unsigned int launch; /* its N if that is ID@N, or 0 */
	const char *run_id;  /* the same without any @N */
	GArray *other_runs;  /* struct job_run in the same input, newest first */
	bool was_over;	    /* before following began; without processes, the first other run was */
	uint64_t started;   /* the first process */
	uint64_t last_time; /* of the last event */
	GPtrArray *processes; /* struct job_process, by rank; those without one last */
	unsigned int hosts;
	uint32_t ranks;	       /* the job's size as its launcher gave it, or 0 */
	uint32_t traced_ranks; /* different ranks among the processes */
	GArray *missing_ranks; /* int32_t below `ranks` that left no trace, ascending */
	unsigned int states[JOB_STATE_COUNT]; /* processes in each */
	uint64_t in_flight;

	struct job_totals totals;
	struct job_totals path_totals[MRT_PATH_COUNT];
	/* Live bytes, with a fine series. A process's regions leave these when it exits, or when
	 * its rank starts again. */
	struct level level;
	struct level path_levels[MRT_PATH_COUNT];
	GPtrArray *usages;   /* struct job_usage, by path and device */
	GPtrArray *groups;   /* struct job_group, largest first */
	GPtrArray *sites;    /* struct job_site, by bytes registered, then by calls */
	GPtrArray *failures; /* struct job_failure, most frequent first */
	GPtrArray *rules;    /* struct job_rule */
	bool dry_run;

	/* What is missing. With any of the three counts, the job's peaks are not exact. */
	uint64_t dropped_calls;	   /* under MRTRACE_MAX_SIZE, or before an LTTng session began */
	uint64_t discarded_events; /* by LTTng */
	uint64_t problem_count;
	bool peak_may_be_high; /* it counts a process that may have ended, without a trace of when
				*/
	GPtrArray *problems;   /* sentences on the first files that could not be read in full */

	struct stack_table *stacks; /* private from here on */
	GStringChunk *texts;
	GArray *observers;
	/* Those that want a call with these traits, up to one without `call`. */
	struct job_observer *call_observers[JOB_CALL_TRAITS];
	bool has_errors;
	struct loader *loader;
};

/* Sees the calls while they are read. Any function may be NULL. Its arguments do not outlast it. */
struct job_observer {
	/*
	 * Each call that returned, in the order in which its process's calls did. `region` is the
	 * live region that it releases, changes or maps, as it was before; or NULL.
	 */
	void (*call)(void *context, const struct job_call *call, const struct job_call *region);
	/*
	 * A live region or a failure from the part of a trace that was dropped. They come oldest
	 * first, but for the regions that their checkpoint had no room for.
	 */
	void (*recalled)(void *context, const struct job_call *call);
	/* A call that will never return: its thread has begun another. */
	void (*abandoned)(void *context, const struct job_call *call);
	void *context;
	unsigned int only; /* JOB_CALL_ traits: `call` is spared the calls that lack any of them */
	bool needs_order;  /* across processes too, which is slower with thousands of them */
	/*
	 * The process's tallies and regions are now a checkpoint's: the calls after `seen_until`
	 * may have done anything. What is recalled of those follows.
	 */
	void (*restarted)(void *context, const struct job_process *process, uint64_t seen_until);
};

/* Add observers between job_open and job_read. */
void job_observe(struct job *job, struct job_observer observer);

/* Adds a tally to totals: the one place that says what counts as what. */
void job_totals_add(struct job_totals *totals, const struct mrt_tally_event *tally);
bool job_tally_failed(const struct mrt_tally_event *tally);
bool job_call_failed(const struct mrt_call *call);
bool job_knows_live_regions(const struct job *job);
bool job_peak_is_exact(const struct job *job);
/* What goes before the peak in a sentence: "", "at least ", "at most " or "about ". */
const char *job_peak_qualifier(const struct job *job);
/* False for a usage of nothing but probes, or of calls that take no path: views leave it out. */
bool job_usage_matters(const struct job_usage *usage);

/* "MPI_Send < exchange (halo.c:41) < main (halo.c:90)". It is the same in every run of a build. */
const char *job_site_name(struct job_site *site);
/* The same with offsets, for g_free: without lines, two calls in one function have one name. */
char *job_site_exact_name(struct job_site *site);

/* The value of a recorded variable or the version of a library, or NULL. */
const char *job_process_setting(const struct job_process *process, const char *name);
const char *job_process_library(const struct job_process *process, const char *name);

/* These three return text for g_free, cut short with "..." when it would be very long. */
char *job_process_label(const struct job_process *process); /* "rank 3" or "node1:4242" */
char *job_processes_label(const GPtrArray *processes);	    /* "ranks 0-3,7"; in any order */
char *job_ranks_text(const GArray *ranks);		    /* "0-3,7", of ascending int32_t */

#endif
