/*
 * Events as bytes in a trace file: little-endian, without padding.
 *
 * A process's directory holds `metadata` and its segments, `segment-000000` and up. A segment is a
 * series of packets, and a packet a header, whole events up to its content size, and padding.
 */
#ifndef MRTRACE_ENCODING_H
#define MRTRACE_ENCODING_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "mrtrace/events.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "fields are copied as they lie");

#define MRT_METADATA_FILE "metadata"
#define MRT_SEGMENT_PREFIX "segment-"
#define MRT_PACKET_MAGIC UINT32_C(0xc1fc1fc1)

enum {
	MRT_MAX_PACKET = 256 << 10,
	MRT_MAX_EVENT = 3 * MRT_MAX_TEXT,
	MRT_EVENT_HEADER_SIZE = 1 + 8 + 4, /* id, time, thread */
};

/* `magic` and `format` stay where they are in every version. CTF wants the sizes in bits. */
struct mrt_packet {
	uint32_t magic;
	uint32_t format;
	uint32_t content_bits; /* with this header; grows as each record is committed */
	uint32_t packet_bits;
};

/* Field types come in three shapes. */
#define MRT_SHAPE_TEXT ~, text
#define MRT_SHAPE_FRAMES ~, frames
#define MRT_SECOND(first, second, ...) second
#define MRT_SECOND_OF(...) MRT_SECOND(__VA_ARGS__)
#define MRT_JOIN_EXPANDED(a, b) a##b
#define MRT_JOIN(a, b) MRT_JOIN_EXPANDED(a, b)
#define MRT_BY_SHAPE(prefix, type) MRT_JOIN(prefix, MRT_SECOND_OF(MRT_SHAPE_##type, number, ~))

#define mrt_size_number(value) sizeof(*(value))

static inline size_t mrt_size_text(const char *const *text)
{
	return *text ? strnlen(*text, MRT_MAX_TEXT - 1) + 1 : 1;
}

static inline size_t mrt_size_frames(const struct mrt_frames *frames)
{
	return sizeof(frames->count) + frames->count * sizeof(uint64_t);
}

static inline uint8_t *mrt_put_bytes(uint8_t *at, const void *bytes, size_t size)
{
	memcpy(at, bytes, size);
	return at + size;
}

#define mrt_put_number(at, value) mrt_put_bytes(at, value, sizeof(*(value)))

static inline uint8_t *mrt_put_text(uint8_t *at, const char *const *text)
{
	at = mrt_put_bytes(at, *text ? *text : "", mrt_size_text(text) - 1);
	*at = 0;
	return at + 1;
}

static inline uint8_t *mrt_put_frames(uint8_t *at, const struct mrt_frames *frames)
{
	at = mrt_put_number(at, &frames->count);
	return mrt_put_bytes(at, frames->items, frames->count * sizeof(uint64_t));
}

/* The part of a packet that is left to decode. */
struct mrt_bytes {
	const uint8_t *at;
	const uint8_t *end;
};

static inline bool mrt_get_bytes(struct mrt_bytes *from, void *bytes, size_t size)
{
	if ((size_t)(from->end - from->at) < size)
		return false;
	memcpy(bytes, from->at, size);
	from->at += size;
	return true;
}

#define mrt_get_number(from, value) mrt_get_bytes(from, value, sizeof(*(value)))

static inline bool mrt_get_text(struct mrt_bytes *from, const char **text)
{
	size_t left = (size_t)(from->end - from->at);
	const uint8_t *nul = memchr(from->at, 0, left < MRT_MAX_TEXT ? left : MRT_MAX_TEXT);

	if (!nul)
		return false;
	*text = (const char *)from->at;
	from->at = nul + 1;
	return true;
}

static inline bool mrt_get_frames(struct mrt_bytes *from, struct mrt_frames *frames)
{
	if (!mrt_get_number(from, &frames->count) || frames->count > MRT_MAX_FRAMES ||
	    (size_t)(from->end - from->at) < frames->count * sizeof(uint64_t))
		return false;
	frames->items = from->at;
	from->at += frames->count * sizeof(uint64_t);
	return true;
}

#define MRT_SIZE_FIELD(type, name) size += MRT_BY_SHAPE(mrt_size_, type)(&fields->name);
#define MRT_PUT_FIELD(type, name) at = MRT_BY_SHAPE(mrt_put_, type)(at, &fields->name);
#define MRT_GET_FIELD(type, name) MRT_BY_SHAPE(mrt_get_, type)(from, &fields->name) &&

/* Defines mrt_encoded_size_NAME, mrt_encode_NAME (into that many bytes) and mrt_decode_NAME. */
#define MRT_CODEC(id, name) \
	static inline size_t mrt_encoded_size_##name(const struct mrt_##name##_event *fields) \
	{ \
		size_t size = MRT_EVENT_HEADER_SIZE; \
		MRT_FIELDS_##name(MRT_SIZE_FIELD) return size; \
	} \
	static inline void mrt_encode_##name(uint8_t *at, struct mrt_header header, \
					     const struct mrt_##name##_event *fields) \
	{ \
		*at++ = MRT_EVENT_##id; \
		at = mrt_put_number(at, &header.time); \
		at = mrt_put_number(at, &header.thread); \
		MRT_FIELDS_##name(MRT_PUT_FIELD)(void) at; \
	} \
	static inline bool mrt_decode_##name(struct mrt_bytes *from, \
					     struct mrt_##name##_event *fields) \
	{ \
		return MRT_FIELDS_##name(MRT_GET_FIELD) true; \
	}
MRT_EVENTS(MRT_CODEC)

/*
 * Decodes the next event; false if it is cut off or unknown. Its text and frames point into
 * `from`. Values are not checked: a call, memory or path may be out of range.
 */
static inline bool mrt_decode(struct mrt_bytes *from, struct mrt_event *event)
{
	uint8_t id;

	if (!mrt_get_number(from, &id) || !mrt_get_number(from, &event->header.time) ||
	    !mrt_get_number(from, &event->header.thread))
		return false;
	event->id = id;
	switch (id) {
#define MRT_DECODE_CASE(id, name) \
	case MRT_EVENT_##id: \
		return mrt_decode_##name(from, &event->name);
		MRT_EVENTS(MRT_DECODE_CASE)
	default:
		return false;
	}
}

#endif
