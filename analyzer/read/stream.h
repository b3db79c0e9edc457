/* The events of one process, in order, from its segment files or from memory. */
#ifndef ANALYZER_READ_STREAM_H
#define ANALYZER_READ_STREAM_H

#include <glib.h>

#include "mrtrace/encoding.h"

enum { STREAM_SMALLEST_WINDOW = 16 << 10 };

/* No file stays open between calls, so the number of streams is not bound by RLIMIT_NOFILE. */
struct stream {
	char *directory;
	char *problem;	       /* after STREAM_GAP: a sentence, or NULL if nothing is wrong */
	uint32_t newer_format; /* set when a segment was passed over for having one */
	size_t window_capacity;
	bool is_growing; /* so half a packet at its end is no damage */

	struct mrt_bytes bytes; /* private from here on: what is left of the packet in the window */
	GByteArray *memory;
	uint8_t *window;
	size_t window_size;
	uint64_t window_offset;
	int64_t segment;   /* -1 before the first */
	uint64_t position; /* of the next event, once `bytes` has been used up */
	uint64_t packet;   /* these three are offsets in the segment */
	uint64_t content_end;
	uint64_t packet_end;
	uint64_t reported; /* 1 + the offset of the damage at the trace's end that has been told */
};

enum stream_step {
	STREAM_EVENT,
	STREAM_GAP, /* events are missing here; more may follow */
	STREAM_END, /* for now: a running process may add more */
};

struct stream *stream_of_segments(const char *directory);
/* Takes over `events`, which are encoded one after another. */
struct stream *stream_of_memory(const char *directory, GByteArray *events);
void stream_free(struct stream *stream);

/* Every enumeration in the event is in range. Its text and frames last until the next call. */
enum stream_step stream_next(struct stream *stream, struct mrt_event *event);
/* The same if the next event is at hand, of this kind and no recall; else false, and takes nothing.
 */
bool stream_next_if(struct stream *stream, enum mrt_event_id id, struct mrt_event *event);
void stream_rewind(struct stream *stream);
/* Goes to the start of the newest segment. */
void stream_skip_ahead(struct stream *stream);

static inline bool stream_can_grow(const struct stream *stream)
{
	return !stream->memory;
}

/* The number of the segment with this file name, or -1. */
int64_t stream_segment_number(const char *name);

#endif
