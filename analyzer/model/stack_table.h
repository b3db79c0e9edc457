/* The job's modules, frames, stacks and sites, each held once. Private to the model. */
#ifndef ANALYZER_MODEL_STACK_TABLE_H
#define ANALYZER_MODEL_STACK_TABLE_H

#include "model/job.h"

struct stack_table {
	GHashTable *modules; /* these three are sets */
	GHashTable *frames;
	GHashTable *stacks;
	GHashTable *originals; /* build id -> struct job_module */
	GHashTable *sites;     /* struct site_key -> struct job_site */
	struct job_stack *unknown;
	struct job *job;
	char *sysroot;
	GPtrArray *archives; /* paths that have not been read yet */
	GPtrArray *archived; /* struct json_object, one for each that has */
};

struct stack_table *stack_table_new(struct job *job, const char *sysroot);
void stack_table_free(struct stack_table *table);
/* So that the jobs of one input read each archive once. */
void stack_table_share_archives(struct stack_table *table, const struct stack_table *other);

/* `loaded` is a time at which the file at `path` was that module. */
struct job_module *stack_table_module(struct stack_table *table, const char *path,
				      const char *build_id, uint64_t loaded);
struct job_frame *stack_table_frame(struct stack_table *table, struct job_module *module,
				    uint64_t offset);
struct job_stack *stack_table_stack(struct stack_table *table, struct job_frame **frames,
				    unsigned int depth);

/* In site.c: the table of sites, the site of a new stack, and which modules say nothing to users.
 */
GHashTable *site_table_new(void);
struct job_site *site_of_stack(GHashTable *sites, struct job_stack *stack);
bool site_is_plumbing(const char *module_name);

/* The job's own printable copy of text from a trace. Equal text gives equal pointers. */
const char *job_intern(struct job *job, const char *text);

#endif
