/*
 * The trace file writer. What has been committed is with the kernel, and outlasts SIGKILL. Callers
 * hold the shim's lock. Nothing here changes errno or can be cancelled.
 */
#ifndef TRACEPOINTS_FILE_H
#define TRACEPOINTS_FILE_H

#include "mrtrace/encoding.h"

struct mrt_file_options {
	const char *parent; /* outlives the writer */
	bool is_parent_chosen;
	char name[128];
	uint64_t max_size;
	uintptr_t address;	     /* free space for a mapping of MRT_MAX_PACKET bytes */
	const uint64_t *time;	     /* of the latest event */
	void (*complain)(int error); /* called when writing stops */
};

/* The packet that is being filled: a mapped part of the file, or a buffer. Zeroed if there is none.
 */
struct mrt_window {
	struct mrt_packet *packet;
	uint8_t *at;
	size_t room;
	bool is_mapped;
};

extern struct mrt_window mrt_window;

/* Prepares a new trace, and leaves any earlier one to the parent process. Touches no file yet. */
void mrt_file_start(const struct mrt_file_options *options);

/* False if events cannot be written. The oldest segments go as the new one needs their room. */
bool mrt_file_begin_segment(void);

/* Whether a segment could be begun although events cannot be written now. */
bool mrt_file_is_waiting(void);

/* Complains if the trace has been deleted, which a mapping does not notice. */
void mrt_file_check(void);

bool mrt_file_next_packet(void);
void mrt_file_write_packet(void);

/* Room for an event, or NULL. */
static inline uint8_t *mrt_file_reserve(size_t size)
{
	if (size > mrt_window.room && !(mrt_window.packet && mrt_file_next_packet()))
		return NULL;
	mrt_window.at += size;
	mrt_window.room -= size;
	return mrt_window.at - size;
}

static inline uint32_t mrt_window_bits(void)
{
	return 8 * (uint32_t)(mrt_window.at - (uint8_t *)mrt_window.packet);
}

/* Makes the events since the last commit part of the trace. */
static inline void mrt_file_commit(void)
{
	if (mrt_window.is_mapped)
		__atomic_store_n(&mrt_window.packet->content_bits, mrt_window_bits(),
				 __ATOMIC_RELEASE);
	else if (mrt_window.packet)
		mrt_file_write_packet();
}

#endif
