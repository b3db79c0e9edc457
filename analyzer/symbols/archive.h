/* Function names and lines, stored beside a trace so that it can be read on another host. */
#ifndef ANALYZER_SYMBOLS_ARCHIVE_H
#define ANALYZER_SYMBOLS_ARCHIVE_H

#include "model/job.h"

/* Appends the stored struct job_location of a frame that has a module, or nothing. */
void archive_locate(const struct job_frame *frame, GArray *locations);

struct archive_counts {
	unsigned int frames;
	unsigned int named;
	unsigned int with_lines;
};

/* Stores all that is known of the job's frames in one file of `directory`, atomically. */
bool archive_write(struct job *job, const char *directory, struct archive_counts *counts,
		   GError **error);

#endif
