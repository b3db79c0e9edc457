#ifndef ANALYZER_UTIL_HASH_H
#define ANALYZER_UTIL_HASH_H

#include <glib.h>
#include <stdint.h>

/* GLib's own hashes keep only the low bits of a 64-bit key, and cannot combine two. */
static inline guint hash_pair(uint64_t first, uint64_t second)
{
	const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);

	return (guint)((first * golden_ratio + second) * golden_ratio >> 32);
}

/* Adds one to the count that a table holds for a key. */
static inline void hash_count(GHashTable *counts, const void *key)
{
	g_hash_table_insert(
		counts, (void *)key,
		GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1));
}

#endif
