/* One frame of `mrtrace top`. */
#ifndef ANALYZER_VIEWS_TOP_H
#define ANALYZER_VIEWS_TOP_H

#include <stdio.h>

#include "model/activity.h"

/* The job has a process. Prints at most `lines` lines. What does not fit is counted, in each table.
 */
void top_write(FILE *out, const struct job *job, const struct activity *activity,
	       unsigned int lines);

#endif
