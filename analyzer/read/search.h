/* Finds what belongs to traces under a directory, and passes over everything else. */
#ifndef ANALYZER_READ_SEARCH_H
#define ANALYZER_READ_SEARCH_H

#include <glib.h>
#include <stdbool.h>

#define SEARCH_ARCHIVE_PREFIX "symbols-"
#define SEARCH_ARCHIVE_SUFFIX ".json"

enum { SEARCH_MAX_DEPTH = 7, SEARCH_MAX_ENTRIES = 2000000 };

/* The arrays hold paths. */
struct search {
	GPtrArray *processes;  /* directories with segments */
	GPtrArray *sessions;   /* directories with an LTTng trace */
	GPtrArray *archives;   /* files that `mrtrace archive` wrote */
	GPtrArray *unreadable; /* sentences */
	GHashTable *known;     /* paths that need no second look */
	GHashTable *visited;
	unsigned int entries;
};

/* `known` is the caller's set, and must outlast the search. */
void search_init(struct search *search, GHashTable *known);
void search_clear(struct search *search);

/* Fails if the directory itself cannot be read, or holds more entries than the limit. */
bool search_directory(struct search *search, const char *path, GError **error);

#endif
