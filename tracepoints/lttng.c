/* libmrtrace-lttng.so. Linking liblttng-ust costs 2 ms and two threads, so the shim does not. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_events.h"

#include "mrtrace/guest.h"
#include "provider.h"

/* LTTng makes a new array of probes whenever a session joins or leaves a tracepoint. */
static uintptr_t sessions(void)
{
	return (uintptr_t)CMM_LOAD_SHARED(lttng_ust_tracepoint_mrtrace___checkpoint.probes);
}

static void emit(enum mrt_event_id id, uint64_t process, struct mrt_header header,
		 const void *fields)
{
	MRT_AS_GUEST;

	switch (id) {
#define EMIT_CASE(id, name) \
	case MRT_EVENT_##id: \
		lttng_ust_tracepoint(mrtrace, name, process, &header, fields); \
		break;
		MRT_EVENTS(EMIT_CASE)
	default:
		break;
	}
}

__attribute__((visibility("default")))
const struct mrt_provider mrtrace_provider = { MRT_VERSION, sessions, emit };
