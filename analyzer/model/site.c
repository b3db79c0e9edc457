/* Call sites: the few frames of a stack that mean something to the user. */
#include <fnmatch.h>
#include <inttypes.h>

#include "model/stack_table.h"
#include "util/hash.h"

/* The program's own innermost frames; or, on a library's thread, that library's. */
enum { OWN_FRAMES = 2, LIBRARY_FRAMES = 4 };
enum { LONGEST_WITH_TEMPLATES = 60 };

struct site_key {
	struct job_frame *frames[LIBRARY_FRAMES];
};

/* Communication libraries, and what starts threads and dispatches calls. */
static const char *const plumbing[] = {
	"libibverbs*",	"libmlx[45]*",	"libefa*",	  "lib*-rdmav*",    "librdmacm*",
	"libgdrapi*",	"libcuda.so*",	"libcudart*",	  "libnccl*",	    "librccl*",
	"libnvshmem*",	"nvshmem_*",	"libuc[cmpst].*", "libuc[cmpst]_*", "libmpi*",
	"libopen-pal*", "libopen-rte*", "mca_*",	  "libmca_*",	    "libhcoll*",
	"libsharp*",	"libfabric*",	"lib*-fi.so",	  "libc.so*",	    "libc-2*",
	"libpthread*",	"ld-linux*",	"ld-2*",	  "libstdc++*",	    "libffi*",
	"_ctypes*",	"libpython*",	"python*",	  "libmrtrace*",    "lib[at]san*",
};

bool site_is_plumbing(const char *module_name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(plumbing); i++)
		if (fnmatch(plumbing[i], module_name, 0) == 0)
			return true;
	return false;
}

static bool is_own(const struct job_stack *stack, unsigned int index)
{
	return index < stack->depth && stack->frames[index]->module &&
	       !stack->frames[index]->module->is_plumbing;
}

/* The index of the innermost frame of the program's own, or the depth. */
static unsigned int first_own(const struct job_stack *stack)
{
	unsigned int index = 0;

	while (index < stack->depth && !is_own(stack, index))
		index++;
	return index;
}

static struct site_key key_of(const struct job_stack *stack)
{
	unsigned int first = first_own(stack);
	struct site_key key = { 0 };

	for (unsigned int i = 0; i < OWN_FRAMES && is_own(stack, first + i); i++)
		key.frames[i] = stack->frames[first + i];
	for (unsigned int i = 0; first == stack->depth && i < MIN(first, LIBRARY_FRAMES); i++)
		key.frames[i] = stack->frames[i];
	return key;
}

/* Where a frame is, whichever copy of its file was run. */
struct place {
	const struct job_module *module;
	uint64_t offset;
};

static struct place place_of(const struct job_frame *frame)
{
	if (!frame)
		return (struct place){ 0 };
	return (struct place){ frame->module ? frame->module->original : NULL, frame->offset };
}

static guint hash_key(const void *data)
{
	const struct site_key *key = data;
	guint hash = 0;

	for (unsigned int i = 0; i < LIBRARY_FRAMES; i++) {
		struct place place = place_of(key->frames[i]);

		hash = hash_pair(hash + (uintptr_t)place.module, place.offset);
	}
	return hash;
}

static gboolean equal_keys(const void *a, const void *b)
{
	for (unsigned int i = 0; i < LIBRARY_FRAMES; i++) {
		struct place first = place_of(((const struct site_key *)a)->frames[i]);
		struct place second = place_of(((const struct site_key *)b)->frames[i]);

		if (first.module != second.module || first.offset != second.offset)
			return FALSE;
	}
	return TRUE;
}

static void free_site(void *data)
{
	struct job_site *site = data;

	level_clear(&site->regions);
	g_ptr_array_unref(site->processes);
	g_free(site->name);
	g_free(site);
}

GHashTable *site_table_new(void)
{
	return g_hash_table_new_full(hash_key, equal_keys, g_free, free_site);
}

struct job_site *site_of_stack(GHashTable *sites, struct job_stack *stack)
{
	struct site_key key = key_of(stack);
	struct job_site *site = g_hash_table_lookup(sites, &key);

	if (!site) {
		site = g_new0(struct job_site, 1);
		site->stack = stack;
		site->regions.capacity = LEVEL_COARSE;
		site->processes = g_ptr_array_new();
		g_hash_table_insert(sites, g_memdup2(&key, sizeof(key)), site);
	}
	return site;
}

/* C++ parameters and template arguments fill the line, and seldom tell one site from another. */
static char *short_function(const char *function)
{
	GString *text = g_string_new(NULL);
	const char *end = function + job_function_bare_length(function);
	unsigned int depth = 0;

	if (end - function <= LONGEST_WITH_TEMPLATES || strstr(function, "operator<") ||
	    strstr(function, "operator>"))
		return g_string_free(g_string_append_len(text, function, end - function), FALSE);
	for (const char *at = function; at < end; at++) {
		depth -= depth && *at == '>';
		if (!depth)
			g_string_append_c(text, *at);
		depth += *at == '<';
	}
	return g_string_free(text, FALSE);
}

static void append_location(GString *name, const struct job_frame *frame,
			    struct job_location location)
{
	g_autofree char *function = location.function ? short_function(location.function) : NULL;

	location.function = function;

	g_autofree char *text = job_location_text(frame, &location);

	g_string_append_printf(name, "%s%s", name->len ? " < " : "", text);
}

/* The innermost function at a frame, other than the wrappers that the verbs headers inline. */
static struct job_location meaningful_location(struct job_frame *frame)
{
	unsigned int count;
	const struct job_location *location = job_frame_locations(frame, &count);

	while (--count && location->file && strstr(location->file, "/infiniband/"))
		location++;
	return *location;
}

const char *job_site_name(struct job_site *site)
{
	if (site->name)
		return site->name;

	const struct job_stack *stack = site->stack;
	unsigned int first = first_own(stack);
	struct site_key key = key_of(stack);
	GString *name = g_string_new(stack->depth ? "" : "(no stack)");
	bool is_nameless = false;

	/* The library function that the program called, such as MPI_Send. */
	if (first && first < stack->depth && stack->frames[first - 1]->module) {
		struct job_frame *entry = stack->frames[first - 1];
		unsigned int count;
		const struct job_location *locations = job_frame_locations(entry, &count);
		const char *function = locations[count - 1].function;

		append_location(
			name, entry,
			(struct job_location){ .function = function ?: entry->module->name });
	}
	for (unsigned int i = 0; i < LIBRARY_FRAMES && key.frames[i]; i++) {
		struct job_location location = meaningful_location(key.frames[i]);
		bool repeats_module =
			i && key.frames[i]->module == key.frames[i - 1]->module && is_nameless;

		is_nameless = !location.function;
		/* NCCL makes every verbs call through a wrapper of that name. */
		if (!i && key.frames[1] && first == stack->depth &&
		    g_str_has_prefix(location.function ?: "", "wrap_"))
			continue;
		if (is_nameless && repeats_module)
			g_string_append_printf(name, " < +0x%" PRIx64, key.frames[i]->offset);
		else
			append_location(name, key.frames[i], location);
	}
	site->name = g_string_free(name, FALSE);
	return site->name;
}

char *job_site_exact_name(struct job_site *site)
{
	struct site_key key = key_of(site->stack);
	GString *name = g_string_new(job_site_name(site));

	for (unsigned int i = 0; i < LIBRARY_FRAMES && key.frames[i]; i++)
		g_string_append_printf(name, "%s0x%" PRIx64, i ? " " : " [", key.frames[i]->offset);
	if (key.frames[0])
		g_string_append_c(name, ']');
	return g_string_free(name, FALSE);
}
