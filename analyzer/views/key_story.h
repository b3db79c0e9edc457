/* What `log --key` adds to its text: who owned each region with that key, and what became of it. */
#ifndef ANALYZER_VIEWS_KEY_STORY_H
#define ANALYZER_VIEWS_KEY_STORY_H

#include "model/filter.h"
#include "views/log.h"

/* Follows the line of a call that passed the filter. `region` is as an observer gets it. */
void key_story_step(struct log *log, const struct job_call *call, const struct job_call *region);
/* Ends with where the key is valid now. `has_steps`: whether any call passed the filter. */
void key_story_end(struct log *log, const struct job *job, const struct filter *filter,
		   bool has_steps);

#endif
