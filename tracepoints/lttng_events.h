/* The schema as LTTng-UST tracepoints. LTTng includes this once for each piece that it generates.
 */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER mrtrace
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "lttng_events.h"

#if !defined(TRACEPOINTS_LTTNG_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define TRACEPOINTS_LTTNG_EVENTS_H

#include <lttng/tracepoint.h>

#include "mrtrace/encoding.h"

// clang-format off
#define MRT_LTTNG_number(type, name) lttng_ust_field_integer(MRT_TYPE_##type, name, fields->name)
#define MRT_LTTNG_text(type, name) lttng_ust_field_string(name, fields->name ? fields->name : "")
#define MRT_LTTNG_frames(type, name) \
	lttng_ust_field_sequence_hex(uint64_t, name, fields->name.items, uint16_t, fields->name.count)
#define MRT_LTTNG_FIELD(type, name) MRT_BY_SHAPE(MRT_LTTNG_, type)(type, name)

#define MRT_LTTNG_EVENT(id, name) \
	LTTNG_UST_TRACEPOINT_EVENT(mrtrace, name, \
		LTTNG_UST_TP_ARGS(uint64_t, process, const struct mrt_header *, header, \
				  const struct mrt_##name##_event *, fields), \
		LTTNG_UST_TP_FIELDS( \
			lttng_ust_field_integer_hex(uint64_t, process, process) \
			lttng_ust_field_integer(uint64_t, time, header->time) \
			lttng_ust_field_integer(uint32_t, thread, header->thread) \
			MRT_FIELDS_##name(MRT_LTTNG_FIELD)))
// clang-format on

MRT_EVENTS(MRT_LTTNG_EVENT)

#endif

#include <lttng/tracepoint-event.h>
