#include "metadata.h"

#include <stdio.h>

#include "mrtrace/encoding.h"

// clang-format off
#define INTEGER(name, bits, more) \
	"typealias integer { size = " #bits "; align = 8; " more "} := " #name ";\n"
#define ENUMERATION(name, labels) "typealias enum : U8 { " labels "} := " #name ";\n"
#define QUOTED_SECOND(id, name, ...) #name ", "
#define QUOTED_CALL(id, function, ...) "\"" #function "\", "

#define PREAMBLE \
	"/* CTF 1.8 */\n" \
	INTEGER(U8, 8, "") INTEGER(U16, 16, "") INTEGER(U32, 32, "") INTEGER(U64, 64, "") \
	INTEGER(I32, 32, "signed = true; ") INTEGER(I64, 64, "signed = true; ") \
	INTEGER(X32, 32, "base = 16; ") INTEGER(X64, 64, "base = 16; ") \
	ENUMERATION(CALL, MRT_CALLS(QUOTED_CALL)) \
	ENUMERATION(MEMORY, MRT_MEMORIES(QUOTED_SECOND)) \
	ENUMERATION(PATH, MRT_PATHS(QUOTED_SECOND)) \
	ENUMERATION(PROPERTY, MRT_PROPERTIES(QUOTED_SECOND)) \
	"trace { major = 1; minor = 8; byte_order = le;\n" \
	"\tpacket.header := struct { X32 magic; }; };\n" \
	"env { tracer_name = \"mrtrace\"; format = %d; };\n" \
	"clock { name = realtime; freq = 1000000000; absolute = true; };\n" \
	INTEGER(TIME, 64, "map = clock.realtime.value; ") \
	"stream {\n" \
	"\tpacket.context := struct { U32 format; U32 content_size; U32 packet_size; };\n" \
	"\tevent.header := struct { U8 id; TIME timestamp; };\n" \
	"\tevent.context := struct { U32 thread; };\n" \
	"};\n"

/* Readers drop the underscore, which keeps a name from being a keyword. */
#define DECLARE_number(type, name) #type " _" #name "; "
#define DECLARE_text(type, name) "string _" #name "; "
#define DECLARE_frames(type, name) "U16 _count; X64 _" #name "[_count]; "
#define DECLARE(type, name) MRT_BY_SHAPE(DECLARE_, type)(type, name)
#define EVENT_ROW(id, name) { #name, MRT_FIELDS_##name(DECLARE) },
// clang-format on

static const struct {
	const char *name;
	const char *fields;
} events[] = { MRT_EVENTS(EVENT_ROW) };

size_t mrt_metadata(char *text, size_t size)
{
	size_t length = (size_t)snprintf(text, size, PREAMBLE, MRT_FORMAT_VERSION);

	for (int id = 0; id < MRT_EVENT_COUNT && length < size; id++)
		length += (size_t)snprintf(
			text + length, size - length,
			"event { name = \"mrtrace:%s\"; id = %d; fields := struct { %s}; };\n",
			events[id].name, id, events[id].fields);
	return length < size ? length : size;
}
