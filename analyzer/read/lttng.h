/* Turns an LTTng session into the same streams that trace files give. */
#ifndef ANALYZER_READ_LTTNG_H
#define ANALYZER_READ_LTTNG_H

#include "read/stream.h"

/*
 * Adds a struct stream to `streams` for each traced process in the CTF traces at `directories`,
 * and counts the events that LTTng discarded. After an error, the streams hold what came before.
 */
bool lttng_read(const GPtrArray *directories, GPtrArray *streams, uint64_t *discarded,
		GError **error);

#endif
