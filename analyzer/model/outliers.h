/* The processes that are unlike most others in a job of three or more. */
#ifndef ANALYZER_MODEL_OUTLIERS_H
#define ANALYZER_MODEL_OUTLIERS_H

#include "model/measure.h"

/* Processes that stand out for one reason. */
struct outlier {
	GPtrArray *processes; /* struct job_process */
	char *text;	      /* "time registering up to 2 s; the median is 40 ms" */
};

/* Returns an array of struct outlier that owns them. */
GPtrArray *job_outliers(const struct job *job);

#endif
