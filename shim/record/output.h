/* Sends events to the outputs that MRTRACE_OUTPUT names. Needs the lock, unless it says not. */
#ifndef SHIM_RECORD_OUTPUT_H
#define SHIM_RECORD_OUTPUT_H

#include "clock.h"
#include "shim/process/process.h"
#include "tracepoints/file.h"
#include "tracepoints/provider.h"

struct mrt_output {
	uint64_t time;	  /* given to the next events */
	uint64_t written; /* bytes of events so far */
	const struct mrt_provider *provider;
};

extern struct mrt_output mrt_output;

/* Names this process's trace. Called again in a forked child. */
void mrt_output_start(void);

/* Loads the LTTng provider if it is wanted. Called without the lock; changes dlerror. */
void mrt_output_load_provider(void);

/* Moves the time on to `time`, but never back, and returns it. */
static inline uint64_t mrt_output_advance(uint64_t time)
{
	if (time > mrt_output.time)
		mrt_output.time = time;
	return mrt_output.time;
}

#define MRT_EMITTER(event_id, name) \
	static inline void mrt_emit_##name(uint32_t thread, \
					   const struct mrt_##name##_event *fields) \
	{ \
		struct mrt_header header = { mrt_output.time, thread }; \
		size_t size = mrt_encoded_size_##name(fields); \
		uint8_t *at = mrt_file_reserve(size); \
		if (at) \
			mrt_encode_##name(at, header, fields); \
		if (mrt_output.provider) \
			mrt_output.provider->emit(MRT_EVENT_##event_id, mrt_process.event.id, \
						  header, fields); \
		mrt_output.written += size; \
	}
MRT_EVENTS(MRT_EMITTER)

#endif
