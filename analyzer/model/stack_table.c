#include "model/stack_table.h"

#include <json.h>

#include "symbols/binary.h"
#include "util/hash.h"
#include "util/text.h"

const char *job_intern(struct job *job, const char *text)
{
	g_autofree char *printable = text_printable(text);

	return g_string_chunk_insert_const(job->texts, printable);
}

static guint hash_module(const void *key)
{
	const struct job_module *module = key;

	return g_str_hash(module->file) ^ g_str_hash(module->build_id);
}

static gboolean equal_modules(const void *a, const void *b)
{
	const struct job_module *first = a, *second = b;

	return g_str_equal(first->file, second->file) &&
	       g_str_equal(first->build_id, second->build_id);
}

static void free_module(void *data)
{
	struct job_module *module = data;

	g_clear_pointer(&module->binary, binary_free);
	g_free(module);
}

static guint hash_frame(const void *key)
{
	const struct job_frame *frame = key;

	return hash_pair((uintptr_t)frame->module, frame->offset);
}

static gboolean equal_frames(const void *a, const void *b)
{
	const struct job_frame *first = a, *second = b;

	return first->module == second->module && first->offset == second->offset;
}

static void free_frame(void *frame)
{
	g_free(((struct job_frame *)frame)->locations);
	g_free(frame);
}

static guint hash_stack(const void *key)
{
	const struct job_stack *stack = key;
	guint hash = 0;

	for (unsigned int i = 0; i < stack->depth; i++)
		hash = hash_pair(hash, (uintptr_t)stack->frames[i]);
	return hash;
}

static gboolean equal_stacks(const void *a, const void *b)
{
	const struct job_stack *first = a, *second = b;

	return first->depth == second->depth &&
	       (!first->depth ||
		memcmp(first->frames, second->frames, first->depth * sizeof(void *)) == 0);
}

static void free_stack(void *stack)
{
	g_free(((struct job_stack *)stack)->frames);
	g_free(stack);
}

static void put_json(void *object)
{
	json_object_put(object);
}

struct stack_table *stack_table_new(struct job *job, const char *sysroot)
{
	struct stack_table *table = g_new(struct stack_table, 1);

	*table = (struct stack_table){
		.modules = g_hash_table_new_full(hash_module, equal_modules, free_module, NULL),
		.frames = g_hash_table_new_full(hash_frame, equal_frames, free_frame, NULL),
		.stacks = g_hash_table_new_full(hash_stack, equal_stacks, free_stack, NULL),
		.originals = g_hash_table_new(NULL, NULL),
		.sites = site_table_new(),
		.job = job,
		.sysroot = g_strdup(sysroot),
		.archives = g_ptr_array_new_with_free_func(g_free),
		.archived = g_ptr_array_new_with_free_func(put_json),
	};
	table->unknown = stack_table_stack(table, NULL, 0);
	return table;
}

void stack_table_share_archives(struct stack_table *table, const struct stack_table *other)
{
	g_ptr_array_unref(table->archives);
	g_ptr_array_unref(table->archived);
	table->archives = g_ptr_array_ref(other->archives);
	table->archived = g_ptr_array_ref(other->archived);
}

void stack_table_free(struct stack_table *table)
{
	g_hash_table_unref(table->sites);
	g_hash_table_unref(table->originals);
	g_hash_table_unref(table->stacks);
	g_hash_table_unref(table->frames);
	g_hash_table_unref(table->modules);
	g_ptr_array_unref(table->archives);
	g_ptr_array_unref(table->archived);
	g_free(table->sysroot);
	g_free(table);
}

struct job_module *stack_table_module(struct stack_table *table, const char *path,
				      const char *build_id, uint64_t loaded)
{
	/* It becomes part of a path when debug files are looked for. */
	bool is_hex = !build_id[strspn(build_id, "0123456789abcdef")];
	struct job_module key = { .file = path, .build_id = is_hex ? build_id : "" };
	struct job_module *module = g_hash_table_lookup(table->modules, &key);

	if (!module) {
		module = g_new0(struct job_module, 1);
		module->path = job_intern(table->job, path);
		module->name =
			strrchr(module->path, '/') ? strrchr(module->path, '/') + 1 : module->path;
		module->build_id = job_intern(table->job, key.build_id);
		module->is_plumbing = site_is_plumbing(module->name);
		module->file = g_string_chunk_insert_const(table->job->texts, path);
		module->table = table;
		module->loaded = loaded;
		module->original =
			g_hash_table_lookup(table->originals, module->build_id) ?: module;
		if (*module->build_id)
			g_hash_table_insert(table->originals, (void *)module->build_id,
					    module->original);
		g_hash_table_add(table->modules, module);
	}
	module->loaded = MIN(module->loaded, loaded);
	return module;
}

struct job_frame *stack_table_frame(struct stack_table *table, struct job_module *module,
				    uint64_t offset)
{
	struct job_frame key = { .module = module, .offset = offset };
	struct job_frame *frame = g_hash_table_lookup(table->frames, &key);

	if (!frame) {
		frame = g_memdup2(&key, sizeof(key));
		g_hash_table_add(table->frames, frame);
	}
	return frame;
}

struct job_stack *stack_table_stack(struct stack_table *table, struct job_frame **frames,
				    unsigned int depth)
{
	struct job_stack key = { .depth = depth, .frames = frames };
	struct job_stack *stack = g_hash_table_lookup(table->stacks, &key);

	if (!stack) {
		stack = g_memdup2(&key, sizeof(key));
		stack->index = g_hash_table_size(table->stacks);
		stack->frames = g_memdup2(frames, depth * sizeof(void *));
		stack->site = site_of_stack(table->sites, stack);
		g_hash_table_add(table->stacks, stack);
	}
	return stack;
}
