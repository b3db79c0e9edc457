/* The exported function that holds a frame. */
#include <errno.h>
#include <string.h>

#include "modules.h"
#include "shim/base/heap.h"
#include "shim/base/map.h"
#include "shim/binding/exports.h"

enum { BUCKET_BYTES = 1024 };

/* An object's functions, chained by where they start. Built in one pass over its symbols. */
struct index {
	struct mrt_exports exports;
	uint64_t longest;
	uint32_t *next;	  /* by symbol; 0 ends a chain */
	uint32_t first[]; /* by bucket */
};

static struct mrt_map symbols;

static size_t bucket_of(const struct mrt_object *object, uintptr_t address)
{
	return (address - object->code_start) / BUCKET_BYTES;
}

static void build_index(struct mrt_object *object)
{
	struct mrt_exports exports;

	if (!mrt_exports_open_object(&exports, &object->loaded))
		return;

	uint32_t count = mrt_exports_count(&exports);
	size_t buckets = bucket_of(object, object->code_end) + 1;
	size_t size = sizeof(struct index) + (buckets + count) * sizeof(uint32_t);
	struct index *index = mrt_alloc(size);

	if (!index)
		return;
	index->exports = exports;
	index->next = index->first + buckets;
	for (uint32_t i = 1; i < count; i++) {
		const ElfW(Sym) *symbol = &exports.symbols[i];
		size_t bucket = bucket_of(object, exports.base + symbol->st_value);

		if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
		    bucket >= buckets)
			continue;
		index->next[i] = index->first[bucket];
		index->first[bucket] = i;
		if (symbol->st_size > index->longest)
			index->longest = symbol->st_size;
	}
	object->symbol_index = index;
	object->symbol_index_size = size;
}

static const char *name_in_bucket(const struct index *index, size_t bucket, uint64_t offset)
{
	const char *best = NULL;

	for (uint32_t i = index->first[bucket]; i; i = index->next[i]) {
		const ElfW(Sym) *symbol = &index->exports.symbols[i];
		const char *name = index->exports.strings + symbol->st_name;

		/* Of aliases, the one that people know: MPI_Send, not PMPI_Send. */
		if (offset - symbol->st_value < symbol->st_size &&
		    (!best || strlen(name) < strlen(best)))
			best = name;
	}
	return best;
}

static const char *name_of(uint64_t frame)
{
	const struct mrt_module *module = mrt_module_by_id(MRT_FRAME_MODULE(frame));
	uint64_t call = MRT_FRAME_OFFSET(frame) - 1;
	struct mrt_object *object = module ? mrt_object_at(module->event.base + call) : NULL;

	if (!object || object->module != module->event.id)
		return NULL;
	if (!object->symbol_index)
		build_index(object);

	const struct index *index = object->symbol_index;
	size_t last = bucket_of(object, module->event.base + call);
	const char *name = NULL;

	if (!index)
		return NULL;
	for (size_t back = 0; !name && back <= last && back <= index->longest / BUCKET_BYTES + 1;
	     back++)
		name = name_in_bucket(index, last - back, call);
	return name;
}

/* The name is copied, since the library may be unloaded. */
static struct mrt_symbol *add_symbol(uint64_t frame)
{
	const char *name = name_of(frame);
	size_t length = name ? strnlen(name, MRT_MAX_TEXT - 1) : 0;
	size_t size = sizeof(struct mrt_symbol) + length + 1;
	struct mrt_symbol *symbol = mrt_alloc(size);

	if (!symbol || !mrt_map_put(&symbols, frame, symbol)) {
		mrt_free(symbol, size);
		return NULL;
	}
	symbol->event.frame = frame;
	symbol->event.name = name ? memcpy(symbol + 1, name, length) : NULL;
	return symbol;
}

struct mrt_symbol *mrt_symbol_of(uint64_t frame)
{
	struct mrt_symbol *symbol = mrt_map_get(&symbols, frame);

	if (!symbol) {
		int error = errno;

		symbol = add_symbol(frame);
		errno = error;
	}
	return symbol;
}
