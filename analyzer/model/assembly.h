/* How a process's events become calls, regions and tallies. Private to the model. */
#ifndef ANALYZER_MODEL_ASSEMBLY_H
#define ANALYZER_MODEL_ASSEMBLY_H

#include "model/moves.h"
#include "model/stack_table.h"
#include "read/stream.h"

enum { RECENT_STACKS = 256 };

/* What a stack's number stands for in one process. */
struct known_stack {
	struct job_stack *stack;
	struct job_tally *last_tally; /* or NULL; it nearly always counts the next call too */
	uint64_t last_traits;
	uint32_t id;
};

struct assembly {
	struct stream *stream;
	struct mrt_event next; /* read, and waiting for its turn among the processes */
	bool is_alive;	       /* on this host, just before the current read */
	bool has_exited;
	bool has_stopped; /* and no checkpoint has taken up the count */
	bool is_read_out; /* in the current read */
	const struct candidate *candidate;

	/* process.c: what the numbers in events stand for */
	const char *devices[MRT_MAX_DEVICES + 1];
	GPtrArray *modules;
	GHashTable *stacks; /* -> struct known_stack */
	struct known_stack unknown_stack;
	struct known_stack *recent_stacks[RECENT_STACKS]; /* by the low bits of the id */
	guint rule_cursor;

	/* assembly.c */
	struct job_call blank; /* copying it is much faster than clearing a call */
	struct pending *spare;
	struct pending *latest; /* in flight; most calls end before they need a place in the list */
	struct pending *recalling; /* where events of thread 0 go, or NULL */
	struct mrt_recall_event recall;
	uint64_t calls_seen;
	uint64_t seen_until; /* the time up to which observers had seen calls at the last restart */
	uint64_t lost_at;    /* the time of the last event before the last gap */
	bool has_gap;	     /* so the next checkpoint knows better */
	bool is_restarting;  /* the current checkpoint's tallies count */
	bool awaits_levels;  /* they are restored once those are all in */
	bool lacks_regions;  /* so recalled ones may be news */
	GPtrArray *news; /* struct job_call that the checkpoint being read has recalled; or NULL */
	struct job_tally *recalled_tally; /* whose example came last, or NULL */

	/* ledger.c */
	GHashTable *tallies;
	GHashTable *handles; /* -> struct job_call, probes' regions too */
	struct job_call
		*newest_region; /* or NULL; not in `handles`, as it is often the next to go */
	struct job_call *spare_region;
	GQueue probe_regions;
	GHashTable *rule_counts;
	uint64_t stated_peak;
	struct moves *moves; /* during a read */
	bool has_left_job;   /* its bytes are no longer in the job's levels */
};

/* process.c */
struct job_process *process_new(struct job *job, struct stream *stream);
void process_free(struct job_process *process);
/* Takes in a process, property, device, module, symbol or stack event. */
void process_describe(struct job_process *process, const struct mrt_event *event);
struct known_stack *process_stack(const struct job_process *process, uint32_t id);

/* assembly.c */
/* Takes in events until so many moves wait, there are no more for now, or it has had a long turn.
 */
void assembly_read(struct job_process *process, size_t moves);
/* Takes in `next` if it `is_waiting`, and events until `next` ends a call or there are no more. */
void assembly_read_to_end_of_call(struct job_process *process, bool is_waiting);
/* Events are missing here, so the calls in flight may well have returned. */
void assembly_note_gap(struct job_process *process);
void assembly_clear(struct job_process *process);

/* ledger.c */
void ledger_init(struct job_process *process);
void ledger_clear(struct job_process *process);
struct job_call *ledger_region(const struct job_process *process, uint64_t handle);
/* Counts a call that returned, and makes, changes or frees its region. */
void ledger_count(const struct job_call *call, struct known_stack *known, struct job_call *region);
/* Takes every region out of the live figures, and leaves the counts of calls. */
void ledger_forget_regions(struct job_process *process, uint64_t time);
/* Forgets all counts and regions, for a checkpoint's to take their place. */
void ledger_restart(struct job_process *process, uint64_t time);
void ledger_restore_tally(struct job_process *process, const struct mrt_tally_event *stated);
/* After the checkpoint's last tally. */
void ledger_restore_levels(struct job_process *process, uint64_t time);
void ledger_count_rule(struct job_process *process, const struct mrt_rule_tally_event *tally);
/* Returns the live region. */
struct job_call *ledger_restore_region(const struct job_call *call, uint64_t time);
/* A copy with its evidence and rewrites, for g_free. */
struct job_call *ledger_keep(const struct job_call *call);
/* Gives its tally this example if that lacks one. Returns the tally if it has this one, or NULL. */
struct job_tally *ledger_restore_example(const struct job_call *call);
/* Puts the tallies in the order in which their stacks first called. */
void ledger_sort_tallies(struct job_process *process);
/* The kernel frees what a process leaves registered. */
void ledger_leave_job(struct job_process *process, uint64_t time);
struct job_usage *ledger_usage_in(GPtrArray *usages, const char *device, enum mrt_path path,
				  bool gpu);

/* summary.c: works out every figure that is not kept up while reading. */
void summary_update(struct job *job);
void summary_free_group(void *data);
void summary_free_failure(void *failure);

#endif
