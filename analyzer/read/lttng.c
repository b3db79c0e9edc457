#include "read/lttng.h"

#ifndef HAVE_BABELTRACE2

bool lttng_read(const GPtrArray *directories, GPtrArray *streams G_GNUC_UNUSED,
		uint64_t *discarded G_GNUC_UNUSED, GError **error)
{
	g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOSYS,
		    "%s: an LTTng session, but this mrtrace was built without libbabeltrace2",
		    (const char *)directories->pdata[0]);
	return false;
}

#else

#include <babeltrace2/babeltrace.h>

#include "util/terminal.h"
#include "util/text.h"

#define PROVIDER "mrtrace:"

struct session {
	GHashTable *processes; /* its id -> GByteArray of encoded events */
	GHashTable *classes;   /* bt_event_class -> 1 + enum mrt_event_id, or NULL if foreign */
	uint64_t discarded;
	uint64_t events;
	const char *problem;
};

/* One event's payload, whose fields are taken in the schema's order. */
struct payload {
	const bt_field *fields;
	uint64_t frames[MRT_MAX_FRAMES];
};

static bool has_type(const bt_field *field, bt_field_class_type type)
{
	return field && bt_field_class_type_is(bt_field_get_class_type(field), type);
}

static const bt_field *field_named(const struct payload *payload, const char *name)
{
	return bt_field_structure_borrow_member_field_by_name_const(payload->fields, name);
}

static bool read_integer(const bt_field *field, void *value, size_t size)
{
	uint64_t number;

	if (has_type(field, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
		number = bt_field_integer_unsigned_get_value(field);
	else if (has_type(field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		number = (uint64_t)bt_field_integer_signed_get_value(field);
	else
		return false;
	memcpy(value, &number, size); /* little-endian, as the encoding is */
	return true;
}

#define read_number(payload, name, value) \
	read_integer(field_named(payload, name), value, sizeof(*(value)))

static bool read_text(struct payload *payload, const char *name, const char **text)
{
	const bt_field *field = field_named(payload, name);

	if (!has_type(field, BT_FIELD_CLASS_TYPE_STRING))
		return false;
	*text = bt_field_string_get_value(field);
	return true;
}

static bool read_frames(struct payload *payload, const char *name, struct mrt_frames *frames)
{
	const bt_field *field = field_named(payload, name);

	if (!has_type(field, BT_FIELD_CLASS_TYPE_ARRAY))
		return false;
	frames->items = payload->frames;
	frames->count = (uint16_t)MIN(bt_field_array_get_length(field), MRT_MAX_FRAMES);
	for (uint16_t i = 0; i < frames->count; i++)
		if (!read_integer(bt_field_array_borrow_element_field_by_index_const(field, i),
				  &payload->frames[i], sizeof(uint64_t)))
			return false;
	return true;
}

#define READ_FIELD(type, name) MRT_BY_SHAPE(read_, type)(payload, #name, &fields.name) &&
#define TRANSCODER(id, name) \
	static bool transcode_##name(struct payload *payload, struct mrt_header header, \
				     GByteArray *out) \
	{ \
		struct mrt_##name##_event fields; \
		guint used = out->len; \
		if (!(MRT_FIELDS_##name(READ_FIELD) true)) \
			return false; \
		g_byte_array_set_size(out, used + (guint)mrt_encoded_size_##name(&fields)); \
		mrt_encode_##name(out->data + used, header, &fields); \
		return true; \
	}
MRT_EVENTS(TRANSCODER)

static const struct event_kind {
	const char *name;
	bool (*transcode)(struct payload *payload, struct mrt_header header, GByteArray *out);
} event_kinds[] = {
#define EVENT_KIND(id, name) { PROVIDER #name, transcode_##name },
	MRT_EVENTS(EVENT_KIND)
};

static const struct event_kind *kind_of(struct session *session, const bt_event_class *class)
{
	gpointer kind = NULL;

	if (g_hash_table_lookup_extended(session->classes, class, NULL, &kind))
		return kind;
	for (size_t i = 0; i < G_N_ELEMENTS(event_kinds); i++)
		if (g_strcmp0(bt_event_class_get_name(class), event_kinds[i].name) == 0)
			kind = (gpointer)&event_kinds[i];
	g_hash_table_insert(session->classes, (gpointer) class, kind);
	return kind;
}

static void take_event(struct session *session, const bt_event *event)
{
	const struct event_kind *kind = kind_of(session, bt_event_borrow_class_const(event));
	struct mrt_header header;
	struct payload payload;
	uint64_t process;
	uint16_t format;

	if (!kind)
		return;
	payload.fields = bt_event_borrow_payload_field_const(event);
	if (!payload.fields || !read_number(&payload, "process", &process) ||
	    !read_number(&payload, "time", &header.time) ||
	    !read_number(&payload, "thread", &header.thread) ||
	    (kind == &event_kinds[MRT_EVENT_CHECKPOINT] &&
	     (!read_number(&payload, "format", &format) || format != MRT_FORMAT_VERSION))) {
		session->problem = "its events are of a newer format; read it with a newer mrtrace";
		return;
	}

	GByteArray *out = g_hash_table_lookup(session->processes, &process);

	/* Nothing before a process's first checkpoint can be placed, and that one sums it up. */
	if (!out && kind != &event_kinds[MRT_EVENT_CHECKPOINT])
		return;
	if (!out) {
		out = g_byte_array_new();
		g_hash_table_insert(session->processes, g_memdup2(&process, sizeof(process)), out);
	}
	if (out->len > G_MAXINT32)
		session->problem = "one process has more than 2 GiB of events, which is the limit";
	else if (!kind->transcode(&payload, header, out))
		session->problem = "its events lack fields that this mrtrace needs";
	if (++session->events % 65536 == 0)
		terminal_progress("Reading the LTTng session: %s events",
				  text_count(session->events).text);
}

static void take_message(struct session *session, const bt_message *message)
{
	uint64_t count = 1; /* the least that it can be, where LTTng gives no number */

	switch (bt_message_get_type(message)) {
	case BT_MESSAGE_TYPE_EVENT:
		take_event(session, bt_message_event_borrow_event_const(message));
		break;
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		if (!bt_message_discarded_events_get_count(message, &count))
			count = 1;
		session->discarded += count;
		break;
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		if (!bt_message_discarded_packets_get_count(message, &count))
			count = 1;
		session->discarded += count;
		break;
	default:
		break;
	}
}

static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *iterator,
								  void *context)
{
	struct session *session = context;
	bt_message_array_const messages;
	uint64_t count;
	bt_message_iterator_next_status status =
		bt_message_iterator_next(iterator, &messages, &count);

	/* The two enumerations give the same numbers to the same outcomes. */
	if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK)
		return (bt_graph_simple_sink_component_consume_func_status)status;
	for (uint64_t i = 0; i < count; i++) {
		if (!session->problem)
			take_message(session, messages[i]);
		bt_message_put_ref(messages[i]);
	}
	return session->problem ? BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END
				: BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_OK;
}

static bool add_source(bt_graph *graph, const bt_plugin *ctf, const char *directory,
		       const bt_component_filter *muxer)
{
	const bt_component_class_source *class =
		bt_plugin_borrow_source_component_class_by_name_const(ctf, "fs");
	bt_value *parameters = bt_value_map_create();
	const bt_component_source *source;
	bt_value *inputs;
	bool ok = !bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) &&
		  !bt_value_array_append_string_element(inputs, directory) &&
		  !bt_graph_add_source_component(graph, class, directory, parameters,
						 BT_LOGGING_LEVEL_NONE, &source);

	bt_value_put_ref(parameters);
	/* The muxer adds a free port each time that its last one is connected. */
	for (uint64_t i = 0; ok && i < bt_component_source_get_output_port_count(source); i++)
		ok = !bt_graph_connect_ports(
			graph, bt_component_source_borrow_output_port_by_index_const(source, i),
			bt_component_filter_borrow_input_port_by_index_const(
				muxer, bt_component_filter_get_input_port_count(muxer) - 1),
			NULL);
	return ok;
}

/* Each CPU has its own stream, so a muxer has to put a process's events back in order. */
static bool run_graph(const bt_plugin *ctf, const bt_plugin *utils, const GPtrArray *directories,
		      struct session *session)
{
	bt_graph *graph = bt_graph_create(0);
	const bt_component_filter *muxer;
	const bt_component_sink *sink;
	bool ok = !bt_graph_add_filter_component(
		graph, bt_plugin_borrow_filter_component_class_by_name_const(utils, "muxer"),
		"muxer", NULL, BT_LOGGING_LEVEL_NONE, &muxer);

	for (guint i = 0; ok && i < directories->len; i++)
		ok = add_source(graph, ctf, directories->pdata[i], muxer);
	ok = ok &&
	     !bt_graph_add_simple_sink_component(graph, "mrtrace", NULL, consume, NULL, session,
						 &sink) &&
	     !bt_graph_connect_ports(
		     graph, bt_component_filter_borrow_output_port_by_index_const(muxer, 0),
		     bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL) &&
	     !bt_graph_run(graph);
	bt_graph_put_ref(graph);
	return ok;
}

static const bt_plugin *find_plugin(const char *name)
{
	const bt_plugin *plugin = NULL;

	bt_plugin_find(name, BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin);
	return plugin;
}

/* The deepest cause of babeltrace's error, for g_free. */
static char *take_library_error(void)
{
	const bt_error *error = bt_current_thread_take_error();

	if (!error)
		return g_strdup("libbabeltrace2 cannot read it");

	char *text = g_strdup(bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, 0)));

	bt_error_release(error);
	return text;
}

bool lttng_read(const GPtrArray *directories, GPtrArray *streams, uint64_t *discarded,
		GError **error)
{
	g_autoptr(GHashTable) processes =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	g_autoptr(GHashTable) classes = g_hash_table_new(NULL, NULL);
	struct session session = { .processes = processes, .classes = classes };
	const char *name = directories->pdata[0];
	const bt_plugin *ctf = find_plugin("ctf");
	const bt_plugin *utils = find_plugin("utils");
	g_autofree char *failure = NULL;
	GHashTableIter iterator;

	if (!ctf || !utils)
		session.problem = "libbabeltrace2's ctf and utils plug-ins are not installed";
	else if (!run_graph(ctf, utils, directories, &session))
		session.problem = failure = take_library_error();
	bt_plugin_put_ref(ctf);
	bt_plugin_put_ref(utils);

	g_hash_table_iter_init(&iterator, processes);
	for (gpointer events; g_hash_table_iter_next(&iterator, NULL, &events);)
		g_ptr_array_add(streams, stream_of_memory(name, events));
	*discarded += session.discarded;
	if (session.problem)
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "%s: %s", name,
			    session.problem);
	return !session.problem;
}

#endif
