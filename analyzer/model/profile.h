/* A job's registrations as a tree of callers, for flame graphs. */
#ifndef ANALYZER_MODEL_PROFILE_H
#define ANALYZER_MODEL_PROFILE_H

#include "model/measure.h"

enum profile_weight { PROFILE_BYTES, PROFILE_COUNT, PROFILE_TIME, PROFILE_WEIGHTS };

extern const enum measure_id profile_measures[PROFILE_WEIGHTS];

/* A function under one chain of callers. Calls from its different lines are not told apart. */
struct profile_node {
	struct profile_node *parent; /* NULL for the root */
	const char *name;	     /* "[libuct.so.0]" for a run of frames without a name */
	const char *module;	     /* or NULL */
	bool is_call;		     /* a wrapped call; these are the leaves */
	unsigned int index;
	uint64_t weights[PROFILE_WEIGHTS]; /* of all that is under it */
};

/* Returns an array that owns its struct profile_node: the root, then each after its parent. */
GPtrArray *job_profile(struct job *job);

#endif
