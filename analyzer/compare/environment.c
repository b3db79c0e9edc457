/* Compares what surrounded the two jobs' processes: settings, libraries, limits and the system. */
#include "compare/comparison.h"

#include "mrtrace/text.h"
#include "util/sums.h"

enum { VALUES_SHOWN = 3 };

/* In the order in which they are shown. */
enum kind { SETTING, LIMIT, LIBRARY, SYSTEM, JOB, KINDS };

static const struct {
	const char *name;
	const char *absent;
} kinds[KINDS] = {
	[SETTING] = { "setting", "(not set)" },
	[LIMIT] = { "limit", "(none)" },
	[LIBRARY] = { "library", "(not loaded)" },
	[SYSTEM] = { "system", "(none)" },
	[JOB] = { "job", "(none)" },
};

/* Settings that name a run, not configure it. The policy is compared as rules. */
static const char *const incidental[] = {
	"MRTRACE_DIR",		 "MRTRACE_RUN_ID",
	"MRTRACE_POLICY*",	 "NCCL_COMM_ID",
	"NCCL_HOSTID",		 "NCCL_DEBUG_FILE",
	"OMPI_MCA_orte_*",	 "OMPI_MCA_ess*",
	"OMPI_MCA_pmix*",	 "OMPI_MCA_mca_base_env_list*",
	"OMPI_MCA_initial_wdir",
};

static const struct {
	enum mrt_trait trait;
	const char *name;
} traits[] = {
	{ MRT_TRAIT_PEERMEM, "peer-memory module" }, { MRT_TRAIT_GDRDRV, "gdrdrv" },
	{ MRT_TRAIT_IPC_LOCK, "CAP_IPC_LOCK" },	     { MRT_TRAIT_USER_NAMESPACE, "user namespace" },
	{ MRT_TRAIT_CONTAINER, "container" },	     { MRT_TRAIT_DRY_RUN, "dry run" },
};

/* The values that one name has among each job's processes. */
struct entry {
	GTree *values[SIDES];
	unsigned int stated[SIDES];
};

struct survey {
	GHashTable *entries[KINDS]; /* by name */
	int side;
};

static void entry_free(void *data)
{
	struct entry *entry = data;

	g_tree_unref(entry->values[SIDE_A]);
	g_tree_unref(entry->values[SIDE_B]);
	g_free(entry);
}

static void note(struct survey *survey, enum kind kind, const char *name, const char *value)
{
	struct entry *entry = g_hash_table_lookup(survey->entries[kind], name);

	if (!entry) {
		entry = g_new0(struct entry, 1);
		entry->values[SIDE_A] = sums_new();
		entry->values[SIDE_B] = sums_new();
		g_hash_table_insert(survey->entries[kind], g_strdup(name), entry);
	}
	sums_add(entry->values[survey->side], value, 1);
	entry->stated[survey->side]++;
}

static void note_pairs(struct survey *survey, enum kind kind, const GPtrArray *pairs,
		       const char *if_empty)
{
	for (guint i = 0; i < pairs->len; i++) {
		const char *pair = pairs->pdata[i];
		size_t length = strcspn(pair, "=");
		g_autofree char *name = g_strndup(pair, length);

		note(survey, kind, name,
		     pair[length] && pair[length + 1] ? pair + length + 1 : if_empty);
	}
}

static void note_process(struct survey *survey, const struct job_process *process)
{
	const struct mrt_process_event *info = &process->info;

	note_pairs(survey, SETTING, process->settings, "\"\"");
	note_pairs(survey, LIBRARY, process->libraries, "loaded");
	for (guint i = 0; i < process->rules->len; i++) {
		g_autofree char *name = g_strdup_printf("policy rule %u", i + 1);

		note(survey, SETTING, name, ((struct job_rule *)process->rules->pdata[i])->text);
	}
	note(survey, LIMIT, "locked memory", mrt_size_word(info->memlock_soft).text);
	note(survey, LIMIT, "locked memory (hard)", mrt_size_word(info->memlock_hard).text);
	note(survey, LIMIT, "open files", text_count(info->files_soft).text);
	for (size_t i = 0; i < G_N_ELEMENTS(traits); i++)
		note(survey, SYSTEM, traits[i].name, info->traits & traits[i].trait ? "yes" : "no");
	note(survey, SYSTEM, "kernel", process->properties[MRT_PROPERTY_KERNEL]);
	note(survey, SYSTEM, "page size", mrt_size_word(info->page_size).text);
	note(survey, JOB, "command", process->properties[MRT_PROPERTY_COMMAND]);
	if (*process->properties[MRT_PROPERTY_LAUNCHER])
		note(survey, JOB, "launcher", process->properties[MRT_PROPERTY_LAUNCHER]);
}

static void note_job(struct survey *survey, const struct job *job)
{
	for (guint i = 0; i < job->processes->len; i++)
		note_process(survey, job->processes->pdata[i]);
	for (guint i = 0; i < job->usages->len; i++) {
		const struct job_usage *usage = job->usages->pdata[i];

		if (usage->device)
			note(survey, JOB, "devices", usage->device);
	}
}

/* "8 MiB | unlimited", with no more than `most` values; NULL if there is none. `absent` is given if
 * some processes lack one. */
static char *join(GTree *values, const char *absent, int most)
{
	GTreeNode *node = g_tree_node_first(values);

	if (!node)
		return NULL;

	GString *text = g_string_new(g_tree_node_key(node));

	for (int shown = 1; (node = g_tree_node_next(node)) && shown < most; shown++)
		g_string_append_printf(text, " | %s", (char *)g_tree_node_key(node));
	if (node)
		g_string_append_printf(text, " | %d more", g_tree_nnodes(values) - most);
	if (absent)
		g_string_append_printf(text, " | %s", absent);
	return g_string_free(text, FALSE);
}

static bool is_incidental(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(incidental); i++)
		if (g_pattern_match_simple(incidental[i], name))
			return true;
	return false;
}

static void add_if_different(struct comparison *comparison, enum kind kind, const char *name,
			     const struct entry *entry)
{
	const char *partly[SIDES] = { 0 };

	for (int side = 0; side < SIDES; side++)
		if (kind != JOB &&
		    entry->stated[side] < comparison->sides[side].job->processes->len)
			partly[side] = kinds[kind].absent;

	g_autofree char *a = join(entry->values[SIDE_A], partly[SIDE_A], G_MAXINT);
	g_autofree char *b = join(entry->values[SIDE_B], partly[SIDE_B], G_MAXINT);

	if (!g_strcmp0(a, b) || is_incidental(name))
		return;

	struct compared_fact *fact = g_new(struct compared_fact, 1);

	fact->kind = kinds[kind].name;
	fact->absent = kinds[kind].absent;
	fact->name = g_strdup(name);
	for (int side = 0; side < SIDES; side++)
		fact->values[side] = join(entry->values[side], partly[side], VALUES_SHOWN);
	g_ptr_array_add(comparison->environment, fact);
}

static void fact_free(void *data)
{
	struct compared_fact *fact = data;

	g_free(fact->name);
	g_free(fact->values[SIDE_A]);
	g_free(fact->values[SIDE_B]);
	g_free(fact);
}

void compare_environment(struct comparison *comparison)
{
	struct survey survey;

	for (enum kind kind = 0; kind < KINDS; kind++)
		survey.entries[kind] =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, entry_free);
	for (survey.side = 0; survey.side < SIDES; survey.side++)
		note_job(&survey, comparison->sides[survey.side].job);

	comparison->environment = g_ptr_array_new_with_free_func(fact_free);
	for (enum kind kind = 0; kind < KINDS; kind++) {
		g_autoptr(GHashTable) entries = survey.entries[kind];
		g_autoptr(GList) names =
			g_list_sort(g_hash_table_get_keys(entries), (GCompareFunc)strcmp);

		for (GList *name = names; name; name = name->next)
			add_if_different(comparison, kind, name->data,
					 g_hash_table_lookup(entries, name->data));
	}
}
