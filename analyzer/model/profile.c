#include "model/profile.h"

#include "model/stack_table.h"
#include "util/hash.h"

const enum measure_id profile_measures[PROFILE_WEIGHTS] = {
	[PROFILE_BYTES] = MEASURE_BYTES,
	[PROFILE_COUNT] = MEASURE_REGISTRATIONS,
	[PROFILE_TIME] = MEASURE_REGISTER_NS,
};

struct tree {
	struct job *job;
	GPtrArray *nodes;
	GHashTable *known;     /* the same nodes, by parent and name */
	GHashTable *innermost; /* struct job_stack to the node of its innermost frame */
	GHashTable *titles;    /* by function or module name */
};

/* Equal names are equal pointers. */
static guint hash_node(const void *key)
{
	const struct profile_node *node = key;

	return hash_pair((uintptr_t)node->parent, (uintptr_t)node->name);
}

static gboolean equal_nodes(const void *a, const void *b)
{
	const struct profile_node *first = a, *second = b;

	return first->parent == second->parent && first->name == second->name &&
	       first->is_call == second->is_call;
}

static struct profile_node *node_like(struct tree *tree, struct profile_node key)
{
	struct profile_node *node = g_hash_table_lookup(tree->known, &key);

	if (!node) {
		key.index = tree->nodes->len;
		node = g_memdup2(&key, sizeof(key));
		g_hash_table_add(tree->known, node);
		g_ptr_array_add(tree->nodes, node);
	}
	return node;
}

/* What a function is called in the tree; a frame without one goes by its module. */
static const char *title_of(struct tree *tree, const char *function, const char *module)
{
	const char *source = function ?: module;
	const char *title = g_hash_table_lookup(tree->titles, source);

	if (!title) {
		g_autofree char *text =
			function ? g_strndup(function, job_function_bare_length(function))
				 : g_strconcat("[", module ?: "unknown", "]", NULL);

		title = job_intern(tree->job, text);
		g_hash_table_insert(tree->titles, (void *)source, (void *)title);
	}
	return title;
}

static struct profile_node *descend(struct tree *tree, struct profile_node *parent,
				    const char *function, const struct job_module *module)
{
	struct profile_node key = { .parent = parent, .module = module ? module->name : NULL };

	key.name = title_of(tree, function, key.module);
	return !function && key.name == parent->name ? parent : node_like(tree, key);
}

static struct profile_node *node_of_stack(struct tree *tree, struct job_stack *stack)
{
	struct profile_node *node = g_hash_table_lookup(tree->innermost, stack);

	if (node)
		return node;
	node = stack->depth ? tree->nodes->pdata[0]
			    : descend(tree, tree->nodes->pdata[0], NULL, NULL);
	for (unsigned int i = stack->depth; i--;) {
		unsigned int count;
		const struct job_location *locations =
			job_frame_locations(stack->frames[i], &count);

		while (count--)
			node = descend(tree, node, locations[count].function,
				       stack->frames[i]->module);
	}
	g_hash_table_insert(tree->innermost, stack, node);
	return node;
}

static void add_tally(struct tree *tree, const struct job_tally *tally)
{
	struct job_totals totals = { 0 };

	job_totals_add(&totals, &tally->counts);
	if (!totals.registrations && !totals.register_ns)
		return;

	struct profile_node *leaf =
		node_like(tree, (struct profile_node){
					.parent = node_of_stack(tree, tally->stack),
					.name = mrt_calls[tally->counts.call].name,
					.is_call = true,
				});

	for (int weight = 0; weight < PROFILE_WEIGHTS; weight++)
		leaf->weights[weight] += measure_of(profile_measures[weight], &totals);
}

GPtrArray *job_profile(struct job *job)
{
	g_autoptr(GHashTable) known = g_hash_table_new(hash_node, equal_nodes);
	g_autoptr(GHashTable) innermost = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) titles = g_hash_table_new(NULL, NULL);
	struct tree tree = { job, g_ptr_array_new_with_free_func(g_free), known, innermost,
			     titles };

	node_like(&tree, (struct profile_node){ .name = "all" });
	for (guint p = 0; p < job->processes->len; p++) {
		const struct job_process *process = job->processes->pdata[p];

		for (guint i = 0; i < process->tallies->len; i++)
			add_tally(&tree, process->tallies->pdata[i]);
	}
	for (guint i = tree.nodes->len - 1; i; i--) {
		const struct profile_node *node = tree.nodes->pdata[i];

		for (int weight = 0; weight < PROFILE_WEIGHTS; weight++)
			node->parent->weights[weight] += node->weights[weight];
	}
	return tree.nodes;
}
