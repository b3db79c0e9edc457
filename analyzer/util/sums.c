#include "util/sums.h"

static int by_name(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
	return strcmp(a, b);
}

GTree *sums_new(void)
{
	return g_tree_new_full(by_name, NULL, g_free, g_free);
}

void sums_add(GTree *sums, const char *name, uint64_t value)
{
	uint64_t *sum = g_tree_lookup(sums, name);

	if (!sum) {
		sum = g_new0(uint64_t, 1);
		g_tree_insert(sums, g_strdup(name), sum);
	}
	*sum += value;
}
