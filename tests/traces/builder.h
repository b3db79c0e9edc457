/* Writes a process's trace as the shim would, from calls that a test makes up. */
#ifndef TESTS_TRACES_BUILDER_H
#define TESTS_TRACES_BUILDER_H

#include "mrtrace/call.h"

struct builder_options {
	struct mrt_process_event process;
	const char *properties[MRT_PROPERTY_COUNT]; /* NULL ones are left out */
	size_t segment_size;			    /* a new one starts beyond it; 0 for never */
	size_t packet_size; /* as for a mapped file; 0 for a packet to each event, as with pwrite */
};

/* Makes the process's directory in `directory`. The options' text must outlast the builder. */
struct builder *builder_new(const char *directory, const struct builder_options *options);
const char *builder_directory(const struct builder *builder);

/* Each returns the id that later events use. Text must outlast the builder. */
uint8_t builder_device(struct builder *builder, const char *name);
uint16_t builder_module(struct builder *builder, const char *path, const char *build_id);
uint32_t builder_stack(struct builder *builder, const uint64_t *frames, uint16_t count);
void builder_symbol(struct builder *builder, uint64_t frame, const char *name);

/*
 * A release needs only its call, stack and `arguments.target`. The call must stay where it is
 * until it has ended, and its rewrites and evidence for as long as the builder.
 */
void builder_begin(struct builder *builder, struct mrt_call *call);
void builder_end(struct builder *builder, struct mrt_call *call);
void builder_exit(struct builder *builder, uint64_t time);

/* Puts all events so far on the disk. */
void builder_flush(struct builder *builder);
void builder_free(struct builder *builder);

/* Removes a test's directory of traces. */
bool builder_remove_tree(const char *path);

#endif
