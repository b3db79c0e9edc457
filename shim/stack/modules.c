#include "modules.h"

#include <string.h>

#include "shim/base/heap.h"
#include "shim/base/map.h"
#include "shim/binding/libraries.h"

enum { MAX_BUILD_ID = 64 };

struct module {
	struct mrt_module module;
	struct module *same_base;
	char text[]; /* the build id and the path */
};

static struct mrt_object *objects;
static size_t object_count;
static struct mrt_map modules_by_id;
static struct mrt_map modules_by_base;

static void drop_objects(void)
{
	while (objects) {
		struct mrt_object *object = objects;

		objects = object->next;
		mrt_free(object->symbol_index, object->symbol_index_size);
		mrt_free(object, sizeof(*object));
	}
	object_count = 0;
}

static bool has_code_at(const struct mrt_object *object, uintptr_t address)
{
	return address >= object->code_start && address < object->code_end;
}

static bool add_object(const struct dl_phdr_info *loaded)
{
	struct mrt_object *object = mrt_alloc(sizeof(*object));

	if (!object)
		return false;
	object->loaded = *loaded;
	for (size_t i = 0; i < loaded->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];
		uintptr_t start = loaded->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_GNU_EH_FRAME && segment->p_memsz)
			object->unwind_index = (const void *)start;
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
			object->code_start = object->code_end ? object->code_start : start;
			object->code_end = start + segment->p_memsz;
		}
	}
	/* A program that has this code linked in, and comes first, keeps its frames. */
	object->is_shim = objects && has_code_at(object, (uintptr_t)add_object);
	object->next = objects;
	objects = object;
	object_count++;
	return true;
}

struct update {
	size_t seen;
	bool unloaded;
};

static int visit_object(struct dl_phdr_info *loaded, size_t size, void *data)
{
	static unsigned long long unloads;
	struct update *update = data;

	(void)size;
	if (loaded->dlpi_subs != unloads) {
		unloads = loaded->dlpi_subs;
		update->unloaded = true;
		drop_objects();
	}
	/* The loader appends to its list. */
	return ++update->seen > object_count && !add_object(loaded);
}

bool mrt_objects_update(void)
{
	struct update update = { 0 };

	mrt_libraries_each(visit_object, &update);
	return update.unloaded;
}

struct mrt_object *mrt_object_at(uintptr_t address)
{
	struct mrt_object *object = objects;

	while (object && !has_code_at(object, address))
		object = object->next;
	return object;
}

static const ElfW(Nhdr) * find_build_id(uintptr_t start, const ElfW(Phdr) * segment)
{
	size_t padding = segment->p_align == 8 ? 7 : 3;

	for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
		const ElfW(Nhdr) *note = (const void *)(start + at);

		at = ((at + sizeof(*note) + note->n_namesz + padding) & ~padding) + note->n_descsz;
		if (at <= segment->p_memsz && note->n_type == NT_GNU_BUILD_ID &&
		    note->n_namesz == sizeof(ELF_NOTE_GNU) && note->n_descsz <= MAX_BUILD_ID &&
		    !memcmp(note + 1, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			return note;
		at = (at + padding) & ~padding;
	}
	return NULL;
}

/* Tools that rewrite ELF files have been known to leave a note outside what is loaded. */
static bool is_mapped(const struct dl_phdr_info *loaded, const ElfW(Phdr) * part)
{
	for (size_t i = 0; i < loaded->dlpi_phnum; i++) {
		const ElfW(Phdr) *whole = &loaded->dlpi_phdr[i];

		if (whole->p_type == PT_LOAD && part->p_vaddr >= whole->p_vaddr &&
		    part->p_vaddr + part->p_memsz <= whole->p_vaddr + whole->p_memsz)
			return true;
	}
	return false;
}

static void read_build_id(const struct dl_phdr_info *loaded, char *hex)
{
	const ElfW(Nhdr) *note = NULL;

	for (size_t i = 0; !note && i < loaded->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];

		if (segment->p_type == PT_NOTE && is_mapped(loaded, segment))
			note = find_build_id(loaded->dlpi_addr + segment->p_vaddr, segment);
	}
	for (size_t i = 0; note && i < note->n_descsz; i++) {
		uint8_t byte = ((const uint8_t *)(note + 1))[sizeof(ELF_NOTE_GNU) + i];

		*hex++ = "0123456789abcdef"[byte >> 4];
		*hex++ = "0123456789abcdef"[byte & 15];
	}
	*hex = '\0';
}

/* A library that is loaded again at its old address is the same module. 0 if there is no room. */
static uint16_t intern_module(const struct mrt_object *object)
{
	uintptr_t base = object->loaded.dlpi_addr;
	struct module *first = mrt_map_get(&modules_by_base, base);
	const char *path = mrt_object_path(object);
	char build_id[2 * MAX_BUILD_ID + 1];

	read_build_id(&object->loaded, build_id);
	for (const struct module *known = first; known; known = known->same_base)
		if (!strcmp(known->module.event.build_id, build_id) &&
		    !strcmp(known->module.event.path, path))
			return known->module.event.id;

	uint16_t id = (uint16_t)(modules_by_id.count + 1);
	size_t id_size = strlen(build_id) + 1, path_size = strlen(path) + 1;
	size_t size = sizeof(struct module) + id_size + path_size;
	struct module *module = id ? mrt_alloc(size) : NULL;

	if (!module || !mrt_map_put(&modules_by_id, id, module)) {
		mrt_free(module, size);
		return 0;
	}
	module->module.event = (struct mrt_module_event){
		.id = id,
		.base = base,
		.build_id = memcpy(module->text, build_id, id_size),
		.path = memcpy(module->text + id_size, path, path_size),
	};
	module->same_base = first;
	mrt_map_put(&modules_by_base, base, module);
	return id;
}

uint64_t mrt_object_frame(struct mrt_object *object, uintptr_t pc)
{
	if (!object->module)
		object->module = intern_module(object);
	return MRT_FRAME(object->module,
			 MRT_FRAME_OFFSET(object->module ? pc - object->loaded.dlpi_addr : pc));
}

struct mrt_module *mrt_module_by_id(uint16_t id)
{
	struct module *module = mrt_map_get(&modules_by_id, id);

	return module ? &module->module : NULL;
}
