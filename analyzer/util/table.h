/* Tables that fit the terminal, over libsmartcols. */
#ifndef ANALYZER_UTIL_TABLE_H
#define ANALYZER_UTIL_TABLE_H

#include <libsmartcols.h>

#include "util/terminal.h"

/*
 * A heading that starts with '>' makes a right-aligned column, with '~' one that may be wrapped.
 * A '?' before that marks a column to leave out on a narrow terminal.
 */
struct libscols_table *table_new(FILE *out, const char *heading, ...) G_GNUC_NULL_TERMINATED;
/* Takes one text for each column, and copies them. NULL is an empty cell. */
void table_add(struct libscols_table *table, enum style style, ...);
/* Prints the table, as a list if the terminal has no room for its columns, and frees it. */
void table_print(struct libscols_table *table);

#endif
