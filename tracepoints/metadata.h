/* The CTF 1.8 description of a trace, for babeltrace2 and other readers that lack the schema. */
#ifndef TRACEPOINTS_METADATA_H
#define TRACEPOINTS_METADATA_H

#include <stddef.h>

/* Writes the text, which fits 16 KiB, and returns its length. */
size_t mrt_metadata(char *text, size_t size);

#endif
