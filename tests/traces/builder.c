#include "traces/builder.h"

#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "mrtrace/encoding.h"
#include "mrtrace/tally.h"
#include "util/hash.h"

struct tally {
	struct mrt_tally_event counts;
	struct mrt_call *example;
};

struct builder {
	struct builder_options options;
	char *directory;
	int fd;
	unsigned int segments;
	GByteArray *pending; /* whole packets, then the one at `packet` */
	guint packet;
	off_t offset; /* of `pending` in the segment */
	off_t opening_size;
	uint64_t time;

	GByteArray *definitions; /* encoded devices, modules, symbols and stacks */
	uint32_t counts[MRT_EVENT_COUNT];
	uint64_t calls;
	int64_t live_bytes;
	uint64_t peak_bytes;
	GHashTable *tallies;
	GHashTable *rule_tallies;
	GHashTable *regions;   /* handle -> struct mrt_call */
	GHashTable *in_flight; /* struct mrt_call -> the region that it is releasing, or NULL */
};

static void open_packet(struct builder *builder)
{
	builder->packet = builder->pending->len;
	g_byte_array_set_size(builder->pending, builder->packet + sizeof(struct mrt_packet));
}

/* Writes the open packet's header and padding, which stay until the packet grows. */
static guint seal_packet(struct builder *builder)
{
	guint content = builder->pending->len - builder->packet;
	guint size = MAX(content, builder->options.packet_size);
	struct mrt_packet header = { MRT_PACKET_MAGIC, MRT_FORMAT_VERSION, content * 8, size * 8 };

	g_byte_array_set_size(builder->pending, builder->packet + size);
	memcpy(builder->pending->data + builder->packet, &header, sizeof(header));
	memset(builder->pending->data + builder->packet + content, 0, size - content);
	return content;
}

void builder_flush(struct builder *builder)
{
	GByteArray *pending = builder->pending;
	guint content = seal_packet(builder);

	if (pwrite(builder->fd, pending->data, pending->len, builder->offset) != pending->len)
		g_error("cannot write in %s", builder->directory);
	g_byte_array_remove_range(pending, 0, builder->packet);
	g_byte_array_set_size(pending, content);
	builder->offset += builder->packet;
	builder->packet = 0;
}

static uint8_t *reserve(struct builder *builder, size_t size)
{
	guint content = builder->pending->len - builder->packet;

	if (content > sizeof(struct mrt_packet) && content + size > builder->options.packet_size) {
		if (builder->packet > MRT_MAX_PACKET)
			builder_flush(builder);
		seal_packet(builder);
		open_packet(builder);
	}
	g_byte_array_set_size(builder->pending, builder->pending->len + size);
	return builder->pending->data + builder->pending->len - size;
}

#define EMIT(builder, thread, name, ...) \
	do { \
		const struct mrt_##name##_event *fields = (__VA_ARGS__); \
		mrt_encode_##name(reserve(builder, mrt_encoded_size_##name(fields)), \
				  (struct mrt_header){ (builder)->time, thread }, fields); \
	} while (0)

/* Emits an event, and keeps it for the segments to come. */
#define DEFINE(builder, name, ...) \
	do { \
		const struct mrt_##name##_event definition = { __VA_ARGS__ }; \
		guint size = mrt_encoded_size_##name(&definition); \
		EMIT(builder, (builder)->options.process.pid, name, &definition); \
		g_byte_array_append((builder)->definitions, \
				    (builder)->pending->data + (builder)->pending->len - size, \
				    size); \
	} while (0)

static void emit_begin(struct builder *builder, const struct mrt_call *call, uint32_t thread,
		       bool is_whole)
{
	const struct mrt_begin_event *begin = &call->begin;

	/* A release that is recalled after its end has no region left to tell the rest. */
	if (mrt_call_kind(call) == MRT_KIND_RELEASE && !is_whole)
		EMIT(builder, thread, release,
		     &(struct mrt_release_event){ begin->call, begin->marks, begin->stack,
						  call->arguments.target });
	else
		EMIT(builder, thread, begin, begin);
	if (call->has_arguments)
		EMIT(builder, thread, arguments, &call->arguments);
	if (call->has_gpu)
		EMIT(builder, thread, gpu, &call->gpu);
}

static void emit_end(struct builder *builder, const struct mrt_call *call, uint32_t thread)
{
	for (unsigned int i = 0; i < call->rewrite_count; i++)
		EMIT(builder, thread, rewrite, &call->rewrites[i]);
	if (call->evidence)
		EMIT(builder, thread, evidence, call->evidence);
	if (mrt_call_kind(call) == MRT_KIND_RELEASE && thread)
		EMIT(builder, thread, released, &(struct mrt_released_event){ call->end.error });
	else
		EMIT(builder, thread, end, &call->end);
}

static void recall(struct builder *builder, enum mrt_recall role, const struct mrt_call *call)
{
	if (!call)
		return;
	EMIT(builder, builder->options.process.pid, recall,
	     &(struct mrt_recall_event){ role, call->thread, call->began, call->ended });
	emit_begin(builder, call, 0, role != MRT_RECALL_IN_FLIGHT);
	if (role != MRT_RECALL_IN_FLIGHT)
		emit_end(builder, call, 0);
}

static void restate_definitions(struct builder *builder)
{
	const GByteArray *all = builder->definitions;
	struct mrt_bytes rest = { all->data, all->len ? all->data + all->len : all->data };
	struct mrt_event event;

	for (const uint8_t *at = rest.at; mrt_decode(&rest, &event); at = rest.at) {
		uint8_t *copy = memcpy(reserve(builder, rest.at - at), at, rest.at - at);

		mrt_put_number(copy + 1, &builder->time);
	}
}

static void emit_checkpoint(struct builder *builder)
{
	uint32_t thread = builder->options.process.pid;
	g_autoptr(GList) tallies = g_hash_table_get_keys(builder->tallies);
	g_autoptr(GList) rule_tallies = g_hash_table_get_values(builder->rule_tallies);
	g_autoptr(GList) regions = g_hash_table_get_values(builder->regions);
	g_autoptr(GList) in_flight = g_hash_table_get_keys(builder->in_flight);

	EMIT(builder, thread, checkpoint,
	     &(struct mrt_checkpoint_event){ MRT_FORMAT_VERSION, builder->calls,
					     builder->peak_bytes });
	EMIT(builder, thread, process, &builder->options.process);
	for (int i = 0; i < MRT_PROPERTY_COUNT; i++)
		if (builder->options.properties[i])
			EMIT(builder, thread, property,
			     &(struct mrt_property_event){ i, builder->options.properties[i] });
	restate_definitions(builder);
	for (const GList *at = tallies; at; at = at->next)
		EMIT(builder, thread, tally, at->data);
	for (const GList *at = rule_tallies; at; at = at->next)
		EMIT(builder, thread, rule_tally, at->data);
	for (const GList *at = tallies; at; at = at->next)
		recall(builder, MRT_RECALL_EXAMPLE, ((struct tally *)at->data)->example);
	for (const GList *at = regions; at; at = at->next)
		recall(builder, MRT_RECALL_REGION, at->data);
	for (const GList *at = in_flight; at; at = at->next) {
		recall(builder, MRT_RECALL_REGION,
		       g_hash_table_lookup(builder->in_flight, at->data));
		recall(builder, MRT_RECALL_IN_FLIGHT, at->data);
	}
}

static void open_segment(struct builder *builder)
{
	g_autofree char *path = g_strdup_printf("%s/" MRT_SEGMENT_PREFIX "%06u", builder->directory,
						builder->segments++);

	builder->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	builder->offset = 0;
	g_byte_array_set_size(builder->pending, 0);
	open_packet(builder);
	emit_checkpoint(builder);
	builder->opening_size = builder->offset + builder->pending->len;
}

static void close_segment(struct builder *builder)
{
	builder_flush(builder);
	close(builder->fd);
}

static void advance(struct builder *builder, uint64_t time)
{
	size_t size = builder->offset + builder->pending->len - builder->opening_size;

	builder->time = MAX(builder->time, time);
	if (builder->options.segment_size && size > builder->options.segment_size) {
		close_segment(builder);
		open_segment(builder);
	}
}

static guint hash_tally(const void *key)
{
	const struct mrt_tally_event *tally = key;

	return hash_pair(tally->stack, tally->call);
}

static gboolean equal_tallies(const void *a, const void *b)
{
	return mrt_tally_alike(a, b);
}

static void free_tally(void *tally)
{
	g_free(((struct tally *)tally)->example);
	g_free(tally);
}

struct builder *builder_new(const char *directory, const struct builder_options *options)
{
	struct builder *builder = g_new(struct builder, 1);

	*builder = (struct builder){
		.options = *options,
		.directory = g_strdup_printf("%s/host-%u-%" PRIx64, directory, options->process.pid,
					     options->process.id),
		.pending = g_byte_array_new(),
		.time = options->process.started,
		.definitions = g_byte_array_new(),
		.tallies = g_hash_table_new_full(hash_tally, equal_tallies, free_tally, NULL),
		.rule_tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.regions = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.in_flight = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	g_mkdir_with_parents(builder->directory, 0700);
	open_segment(builder);
	return builder;
}

const char *builder_directory(const struct builder *builder)
{
	return builder->directory;
}

uint8_t builder_device(struct builder *builder, const char *name)
{
	DEFINE(builder, device, ++builder->counts[MRT_EVENT_DEVICE], name);
	return builder->counts[MRT_EVENT_DEVICE];
}

uint16_t builder_module(struct builder *builder, const char *path, const char *build_id)
{
	DEFINE(builder, module, ++builder->counts[MRT_EVENT_MODULE], 0, build_id, path);
	return builder->counts[MRT_EVENT_MODULE];
}

uint32_t builder_stack(struct builder *builder, const uint64_t *frames, uint16_t count)
{
	DEFINE(builder, stack, ++builder->counts[MRT_EVENT_STACK], { frames, count });
	return builder->counts[MRT_EVENT_STACK];
}

void builder_symbol(struct builder *builder, uint64_t frame, const char *name)
{
	DEFINE(builder, symbol, frame, name);
}

void builder_begin(struct builder *builder, struct mrt_call *call)
{
	void *region = NULL;

	advance(builder, call->began);
	if (mrt_call_kind(call) == MRT_KIND_RELEASE &&
	    g_hash_table_steal_extended(builder->regions, GSIZE_TO_POINTER(call->arguments.target),
					NULL, &region))
		mrt_call_inherit(call, region);
	emit_begin(builder, call, call->thread, false);
	g_hash_table_insert(builder->in_flight, call, region);
	builder->calls++;
}

static void count_rewrite(struct builder *builder, const struct mrt_rewrite_event *rewrite)
{
	struct mrt_rule_tally_event fresh = { rewrite->rule, rewrite->action, rewrite->outcome,
					      rewrite->reason, 1 };
	void *key = GUINT_TO_POINTER(fresh.rule << 24 | fresh.action << 16 | fresh.outcome << 8 |
				     fresh.reason);
	struct mrt_rule_tally_event *tally = g_hash_table_lookup(builder->rule_tallies, key);

	if (tally)
		tally->count++;
	else
		g_hash_table_insert(builder->rule_tallies, key, g_memdup2(&fresh, sizeof(fresh)));
}

static void count_call(struct builder *builder, const struct mrt_call *call,
		       const struct mrt_call *region)
{
	struct tally fresh = { mrt_tally_for(call), NULL };
	struct tally *tally = g_hash_table_lookup(builder->tallies, &fresh);

	if (!tally)
		g_hash_table_add(builder->tallies, tally = g_memdup2(&fresh, sizeof(fresh)));
	if (!tally->example && (call->end.error || call->evidence))
		tally->example = g_memdup2(call, sizeof(*call));
	builder->live_bytes += mrt_tally_count(&tally->counts, call, region);
	builder->peak_bytes = MAX(builder->peak_bytes, (uint64_t)builder->live_bytes);
	for (unsigned int i = 0; i < call->rewrite_count; i++)
		count_rewrite(builder, &call->rewrites[i]);
}

void builder_end(struct builder *builder, struct mrt_call *call)
{
	enum mrt_kind kind = mrt_call_kind(call);
	void *target = GSIZE_TO_POINTER(call->arguments.target);
	struct mrt_call *changed =
		kind == MRT_KIND_REREGISTER ? g_hash_table_lookup(builder->regions, target) : NULL;
	g_autofree void *released = NULL;

	advance(builder, call->ended);
	emit_end(builder, call, call->thread);
	g_hash_table_steal_extended(builder->in_flight, call, NULL, &released);
	count_call(builder, call, changed ?: released);
	if (call->end.error && released)
		g_hash_table_insert(builder->regions, target, g_steal_pointer(&released));
	else if (!call->end.error && changed)
		mrt_call_reregister(changed, call);
	else if (!call->end.error && kind == MRT_KIND_REGISTER)
		g_hash_table_insert(builder->regions, GSIZE_TO_POINTER(call->end.handle),
				    g_memdup2(call, sizeof(*call)));
}

void builder_exit(struct builder *builder, uint64_t time)
{
	builder->time = MAX(builder->time, time);
	EMIT(builder, builder->options.process.pid, exit,
	     &(struct mrt_exit_event){ builder->calls });
}

void builder_free(struct builder *builder)
{
	close_segment(builder);
	g_byte_array_unref(builder->pending);
	g_byte_array_unref(builder->definitions);
	g_hash_table_unref(builder->tallies);
	g_hash_table_unref(builder->rule_tallies);
	g_hash_table_unref(builder->regions);
	g_hash_table_unref(builder->in_flight);
	g_free(builder->directory);
	g_free(builder);
}

bool builder_remove_tree(const char *path)
{
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);

	for (const char *name; directory && (name = g_dir_read_name(directory));) {
		g_autofree char *child = g_build_filename(path, name, NULL);

		builder_remove_tree(child);
	}
	return remove(path) == 0;
}
