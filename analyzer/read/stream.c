#include "read/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "mrtrace/actions.h"
#include "mrtrace/cause.h"
#include "mrtrace/text.h"
#include "util/file.h"

_Static_assert((int)STREAM_SMALLEST_WINDOW > (int)MRT_MAX_EVENT, "an event must fit the window");

/* A greater number in a packet's header is damage, not a format. */
enum { HIGHEST_FORMAT = 255 };
/* The rest of a segment is given up after this many bytes without a packet. */
enum { LONGEST_DAMAGE = 16 << 20 };
enum { LOOK_AHEAD = 512 };
/* An event's id and time. */
enum { TIMED_SIZE = 1 + sizeof(uint64_t) };

struct stream *stream_of_segments(const char *directory)
{
	struct stream *stream = g_new0(struct stream, 1);

	stream->directory = g_strdup(directory);
	stream->window_capacity = STREAM_SMALLEST_WINDOW;
	stream->segment = -1;
	return stream;
}

struct stream *stream_of_memory(const char *directory, GByteArray *events)
{
	struct stream *stream = stream_of_segments(directory);

	stream->memory = events;
	stream_rewind(stream);
	return stream;
}

void stream_free(struct stream *stream)
{
	if (stream->memory)
		g_byte_array_unref(stream->memory);
	g_free(stream->directory);
	g_free(stream->problem);
	g_free(stream->window);
	g_free(stream);
}

int64_t stream_segment_number(const char *name)
{
	guint64 number;

	if (!g_str_has_prefix(name, MRT_SEGMENT_PREFIX) ||
	    !g_ascii_string_to_unsigned(name + strlen(MRT_SEGMENT_PREFIX), 10, 0, G_MAXUINT32,
					&number, NULL))
		return -1;
	return (int64_t)number;
}

static char *segment_path(const struct stream *stream, int64_t segment)
{
	return g_strdup_printf("%s/" MRT_SEGMENT_PREFIX "%06" PRId64, stream->directory, segment);
}

/* The segment that comes after the current one, or -1. */
static int64_t next_segment(const struct stream *stream)
{
	g_autofree char *successor = segment_path(stream, stream->segment + 1);
	int64_t next = -1;

	if (access(successor, F_OK) == 0)
		return stream->segment + 1;

	g_autoptr(GDir) directory = g_dir_open(stream->directory, 0, NULL);

	for (const char *name; directory && (name = g_dir_read_name(directory));) {
		int64_t number = stream_segment_number(name);

		if (number > stream->segment && (next < 0 || number < next))
			next = number;
	}
	return next;
}

static void drop_window(struct stream *stream)
{
	g_clear_pointer(&stream->window, g_free);
	stream->window_size = 0;
	stream->bytes = (struct mrt_bytes){ 0 };
}

static void enter_segment(struct stream *stream, int64_t segment)
{
	drop_window(stream);
	stream->segment = segment;
	stream->position = stream->packet = stream->content_end = stream->packet_end = 0;
	stream->reported = 0;
}

void stream_rewind(struct stream *stream)
{
	enter_segment(stream, -1);
	if (stream->memory && stream->memory->len)
		stream->bytes = (struct mrt_bytes){ stream->memory->data,
						    stream->memory->data + stream->memory->len };
}

void stream_skip_ahead(struct stream *stream)
{
	for (int64_t next; !stream->memory && (next = next_segment(stream)) >= 0;)
		enter_segment(stream, next);
}

/* Reads from the current segment. Returns how many bytes there were, or -errno. */
static ssize_t read_at(const struct stream *stream, uint64_t offset, void *into, size_t size)
{
	g_autofree char *path = segment_path(stream, stream->segment);
	int fd = file_open_regular(path);

	if (fd < 0)
		return fd;

	ssize_t count = pread(fd, into, size, (off_t)offset);

	if (count < 0)
		count = -errno;
	close(fd);
	return count;
}

/* Returns 0 or -errno. */
static int load_window(struct stream *stream, uint64_t offset)
{
	if (!stream->window)
		stream->window = g_malloc(stream->window_capacity);

	ssize_t count = read_at(stream, offset, stream->window, stream->window_capacity);

	stream->window_offset = offset;
	stream->window_size = (size_t)MAX(count, 0);
	return (int)MIN(count, 0);
}

static bool window_holds(const struct stream *stream, uint64_t from, uint64_t to)
{
	return from >= stream->window_offset && to <= stream->window_offset + stream->window_size;
}

static bool packet_is_sound(const struct mrt_packet *packet)
{
	return packet->magic == MRT_PACKET_MAGIC && packet->format == MRT_FORMAT_VERSION &&
	       (packet->content_bits | packet->packet_bits) % 8 == 0 &&
	       packet->content_bits / 8 >= sizeof(*packet) &&
	       packet->content_bits <= packet->packet_bits &&
	       packet->packet_bits / 8 <= MRT_MAX_PACKET;
}

/* Always from the file: these are the bytes that a running process changes. */
static bool read_packet(const struct stream *stream, uint64_t offset, struct mrt_packet *packet)
{
	*packet = (struct mrt_packet){ 0 };
	return read_at(stream, offset, packet, sizeof(*packet)) == sizeof(*packet) &&
	       packet_is_sound(packet);
}

static void enter_packet(struct stream *stream, uint64_t offset, const struct mrt_packet *packet)
{
	stream->packet = offset;
	stream->position = offset + sizeof(*packet);
	stream->content_end = offset + packet->content_bits / 8;
	stream->packet_end = offset + packet->packet_bits / 8;
}

/* Enters the first packet at or after `offset`, if any. */
static bool find_packet(struct stream *stream, uint64_t offset)
{
	const uint32_t magic = MRT_PACKET_MAGIC;
	struct mrt_packet packet;

	for (uint64_t end = offset + LONGEST_DAMAGE; offset < end;) {
		if (!window_holds(stream, offset, offset + sizeof(packet)))
			load_window(stream, offset);

		const uint8_t *from = stream->window + (offset - stream->window_offset);
		size_t size = stream->window_size - (offset - stream->window_offset);

		if (size < sizeof(packet))
			return false;

		size_t starts = size - sizeof(packet) + 1;
		const uint8_t *found =
			memmem(from, starts + sizeof(magic) - 1, &magic, sizeof(magic));

		offset += found ? (size_t)(found - from) : starts;
		if (!found)
			continue;
		memcpy(&packet, found, sizeof(packet));
		if (packet_is_sound(&packet)) {
			enter_packet(stream, offset, &packet);
			return true;
		}
		offset++;
	}
	return false;
}

static enum stream_step gap(struct stream *stream, const char *what, uint64_t offset)
{
	g_autofree char *path = segment_path(stream, stream->segment);

	g_free(stream->problem);
	stream->problem =
		what ? g_strdup_printf("%s: %s at byte %" PRIu64, path, what, offset) : NULL;
	return STREAM_GAP;
}

/* From `offset` up to the packet that has just been entered. */
static enum stream_step gap_before_packet(struct stream *stream, const char *what, uint64_t offset)
{
	g_autofree char *extent = g_strdup_printf(
		"%s could not be read: %s", mrt_size_word(stream->packet - offset).text, what);

	return gap(stream, extent, offset);
}

/* Leaves a segment that has no more to give, unless it is the last: that one may yet grow. */
static enum stream_step leave_segment(struct stream *stream, int64_t next, const char *problem,
				      uint64_t offset)
{
	bool is_news = problem && stream->reported != offset + 1;

	if (is_news)
		gap(stream, problem, offset);
	if (problem)
		stream->reported = offset + 1;
	drop_window(stream);
	if (next >= 0)
		enter_segment(stream, next);
	return is_news ? STREAM_GAP : next >= 0 ? STREAM_EVENT : STREAM_END;
}

static enum stream_step leave_unreadable_segment(struct stream *stream, int error)
{
	int64_t next = next_segment(stream);

	/* The writer has dropped it under our feet; the next checkpoint makes up for that. */
	if (error == -ENOENT && next >= 0) {
		enter_segment(stream, next);
		return gap(stream, NULL, 0);
	}
	return leave_segment(stream, next, g_strerror(-error), stream->position);
}

/*
 * Whether a complete packet had more than its header says. After a crash of the host, the block
 * with the header may be older than the others.
 */
static bool has_lost_content(const struct stream *stream)
{
	uint64_t size = stream->packet_end - stream->content_end;
	/* With a zero after them, bytes that all equal the next are zeros. */
	g_autofree uint8_t *padding = g_malloc0(size + 1);

	return read_at(stream, stream->content_end, padding, size) > 0 &&
	       memcmp(padding, padding + 1, size) != 0;
}

/* Moves on from a packet whose content has been read. STREAM_EVENT means: look again. */
static enum stream_step advance(struct stream *stream)
{
	uint64_t offset = stream->packet_end;
	struct mrt_packet following = { 0 };
	struct mrt_packet current;

	if (window_holds(stream, offset, offset + sizeof(following)))
		memcpy(&following, stream->window + (offset - stream->window_offset),
		       sizeof(following));
	if (stream->content_end == offset && packet_is_sound(&following) &&
	    following.content_bits == following.packet_bits) {
		enter_packet(stream, offset, &following);
		return STREAM_EVENT;
	}

	/* A packet is complete once something follows it, so look from the back to the front. */
	bool is_followed = read_packet(stream, offset, &following);
	int64_t next = is_followed ? -1 : next_segment(stream);

	if (next >= 0)
		is_followed = read_packet(stream, offset, &following);

	stream->window_size = 0;
	if (stream->content_end < offset && read_packet(stream, stream->packet, &current) &&
	    (stream->packet + current.content_bits / 8 > stream->content_end ||
	     stream->packet + current.packet_bits / 8 < offset)) {
		uint64_t position = stream->position;

		enter_packet(stream, stream->packet, &current);
		stream->position = position;
		return STREAM_EVENT;
	}
	if (is_followed) {
		uint64_t content_end = stream->content_end;
		bool is_whole = content_end == offset || !has_lost_content(stream);

		enter_packet(stream, offset, &following);
		return is_whole ? STREAM_EVENT : gap_before_packet(stream, "damaged", content_end);
	}
	if (!offset && following.magic == MRT_PACKET_MAGIC &&
	    following.format > MRT_FORMAT_VERSION && following.format <= HIGHEST_FORMAT) {
		stream->newer_format = following.format;
		return leave_segment(stream, next, "a newer format", 0);
	}

	int error = load_window(stream, offset);

	if (error)
		return leave_unreadable_segment(stream, error);

	struct stream before = *stream;

	/* The writer leaves nothing outside a packet, not even zeros, once its header is all there.
	 */
	size_t allowed = stream->is_growing && next < 0 ? sizeof(following) - 1 : 0;

	if (!find_packet(stream, offset))
		return leave_segment(stream, next,
				     before.window_size > allowed ? "damaged or cut off" : NULL,
				     offset);
	if (!read_packet(stream, offset, &following))
		return gap_before_packet(stream, "damaged", offset);
	/* The writer began that packet a moment ago, and may have added to this one first. */
	stream->packet = before.packet;
	stream->position = before.position;
	stream->content_end = before.content_end;
	stream->packet_end = before.packet_end;
	return STREAM_EVENT;
}

static bool is_in_range(const struct mrt_event *event)
{
	switch (event->id) {
	case MRT_EVENT_CHECKPOINT:
		return event->checkpoint.format == MRT_FORMAT_VERSION;
	case MRT_EVENT_BEGIN:
		return event->begin.call < MRT_CALL_COUNT && event->begin.memory < MRT_MEMORY_COUNT;
	case MRT_EVENT_END:
		return event->end.path < MRT_PATH_COUNT;
	case MRT_EVENT_RELEASE:
		return event->release.call < MRT_CALL_COUNT &&
		       mrt_calls[event->release.call].kind == MRT_KIND_RELEASE;
	case MRT_EVENT_REWRITE:
		return event->rewrite.action < MRT_ACTION_COUNT &&
		       event->rewrite.outcome < MRT_OUTCOME_COUNT &&
		       event->rewrite.reason < MRT_REASON_COUNT &&
		       event->rewrite.performed < MRT_CALL_COUNT;
	case MRT_EVENT_EVIDENCE:
		return event->evidence.cause < MRT_CAUSE_COUNT;
	case MRT_EVENT_TALLY:
		return event->tally.call < MRT_CALL_COUNT &&
		       event->tally.memory < MRT_MEMORY_COUNT &&
		       event->tally.path < MRT_PATH_COUNT && event->tally.cause < MRT_CAUSE_COUNT;
	case MRT_EVENT_RULE_TALLY:
		return event->rule_tally.action < MRT_ACTION_COUNT &&
		       event->rule_tally.outcome < MRT_OUTCOME_COUNT &&
		       event->rule_tally.reason < MRT_REASON_COUNT;
	case MRT_EVENT_PROPERTY:
		return event->property.key < MRT_PROPERTY_COUNT;
	default:
		return true;
	}
}

static inline bool decode(struct mrt_bytes *rest, struct mrt_event *event)
{
	return mrt_decode(rest, event) && is_in_range(event);
}

/*
 * Damage that starts inside an event leaves it plausible, but wrong: zeros turn a failure into a
 * success. So an event counts only if the time of the one at `next` is neither earlier nor 0.
 */
static inline bool is_borne_out(const struct mrt_event *event, const uint8_t *next)
{
	uint64_t time;

	memcpy(&time, next + 1, sizeof(time));
	return event->header.time - 1 < time;
}

/* Whether the zeros that end a packet's last event go on where the next packet should start. */
static bool runs_into_hole(const struct stream *stream)
{
	uint64_t offset = stream->packet_end;
	uint32_t magic = MRT_PACKET_MAGIC;

	if (stream->bytes.end[-1])
		return false;
	if (window_holds(stream, offset, offset + sizeof(magic)))
		memcpy(&magic, stream->window + (offset - stream->window_offset), sizeof(magic));
	else
		read_at(stream, offset, &magic, sizeof(magic));
	return !magic;
}

static inline void pass_event(struct stream *stream, const uint8_t *end)
{
	stream->position += (uint64_t)(end - stream->bytes.at);
	stream->bytes.at = end;
}

/* For the event that ends where `rest` starts. False also if the window has to move first. */
static bool is_whole(const struct stream *stream, const struct mrt_event *event,
		     struct mrt_bytes rest)
{
	uint64_t end = stream->position + (uint64_t)(rest.at - stream->bytes.at);

	if (stream->memory)
		return true;
	if (rest.end - rest.at >= TIMED_SIZE)
		return is_borne_out(event, rest.at);
	return end == stream->content_end && event->header.time && !runs_into_hole(stream);
}

static bool take_event(struct stream *stream, struct mrt_event *event)
{
	struct mrt_bytes rest = stream->bytes;

	if (rest.at == rest.end || !decode(&rest, event) || !is_whole(stream, event, rest))
		return false;
	pass_event(stream, rest.at);
	return true;
}

/* Nothing marks where an event starts, so a bad one takes the rest of its packet with it. */
static enum stream_step leave_packet(struct stream *stream, const char *problem)
{
	uint64_t from = stream->position;

	stream->position = stream->content_end = stream->packet_end;
	if (find_packet(stream, stream->packet_end))
		return gap_before_packet(stream, problem, from);

	g_autofree char *extent = g_strconcat("the rest could not be read: ", problem, NULL);

	stream->reported = stream->packet_end + 1;
	return gap(stream, extent, from);
}

/* The file ended within a packet, as it does for a moment while one is written. */
static enum stream_step meet_end_of_file(struct stream *stream, uint64_t needed)
{
	int64_t next = next_segment(stream);

	if (next < 0 && stream->is_growing)
		return leave_segment(stream, next, NULL, 0);
	load_window(stream, stream->position);
	if (window_holds(stream, stream->position, needed))
		return STREAM_EVENT;
	return leave_segment(stream, next, "cut off", stream->position);
}

/* Takes the event at `position`, with the window moved there if it has to be. */
static enum stream_step take_from_packet(struct stream *stream, struct mrt_event *event)
{
	uint64_t position = stream->position;
	uint64_t needed = MIN(stream->content_end, position + MRT_MAX_EVENT);
	int error = window_holds(stream, position, needed) ? 0 : load_window(stream, position);

	if (error)
		return leave_unreadable_segment(stream, error);

	size_t end = MIN(stream->content_end - stream->window_offset, stream->window_size);

	stream->bytes = (struct mrt_bytes){ stream->window + (position - stream->window_offset),
					    stream->window + end };
	if (take_event(stream, event))
		return STREAM_EVENT;

	struct mrt_bytes rest = stream->bytes;

	stream->bytes = (struct mrt_bytes){ 0 };
	if (!window_holds(stream, position, needed))
		return meet_end_of_file(stream, needed);

	bool is_unknown = *rest.at != MRT_EVENT_CHECKPOINT && !decode(&rest, event);

	return leave_packet(stream,
			    is_unknown ? "damaged, or an event of a newer mrtrace," : "damaged");
}

static __attribute__((noinline)) enum stream_step refill(struct stream *stream,
							 struct mrt_event *event)
{
	if (take_event(stream, event))
		return STREAM_EVENT;

	bool is_used_up = stream->bytes.at == stream->bytes.end;

	stream->bytes = (struct mrt_bytes){ 0 };
	if (stream->memory && is_used_up)
		return STREAM_END;
	if (stream->memory) {
		g_free(stream->problem);
		stream->problem =
			g_strdup_printf("%s: an event of a newer mrtrace", stream->directory);
		return STREAM_GAP;
	}
	for (;;) {
		enum stream_step step;

		if (stream->segment < 0)
			step = leave_segment(stream, next_segment(stream), NULL, 0);
		else if (stream->position >= stream->content_end)
			step = advance(stream);
		else if ((step = take_from_packet(stream, event)) == STREAM_EVENT &&
			 stream->bytes.at)
			return step;
		if (step != STREAM_EVENT)
			return step;
	}
}

/* Takes the next event if it is sound and far from the window's end, as nearly all are. */
static inline bool take_quickly(struct stream *stream, struct mrt_event *event)
{
	/* With a constant size, the checks of each field fold away. */
	struct mrt_bytes rest = { stream->bytes.at, stream->bytes.at + LOOK_AHEAD - TIMED_SIZE };

	__builtin_prefetch(stream->bytes.at + LOOK_AHEAD);
	if (!decode(&rest, event) || !is_borne_out(event, rest.at))
		return false;
	pass_event(stream, rest.at);
	return true;
}

static inline bool has_look_ahead(const struct stream *stream)
{
	return stream->bytes.end - stream->bytes.at >= LOOK_AHEAD;
}

/* Flattened, since the decoder's many small functions are too many for the inliner. */
__attribute__((flatten)) enum stream_step stream_next(struct stream *stream,
						      struct mrt_event *event)
{
	return has_look_ahead(stream) && take_quickly(stream, event) ? STREAM_EVENT
								     : refill(stream, event);
}

__attribute__((flatten)) bool stream_next_if(struct stream *stream, enum mrt_event_id id,
					     struct mrt_event *event)
{
	uint32_t thread;

	if (!has_look_ahead(stream) || *stream->bytes.at != id)
		return false;
	memcpy(&thread, stream->bytes.at + TIMED_SIZE, sizeof(thread));
	if (!thread || !take_quickly(stream, event))
		return false;
	event->id = id; /* as it is already, but now the compiler knows */
	return true;
}
