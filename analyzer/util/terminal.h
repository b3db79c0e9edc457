/* Colour, width, wrapped paragraphs and the progress line. */
#ifndef ANALYZER_UTIL_TERMINAL_H
#define ANALYZER_UTIL_TERMINAL_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_ERROR, STYLE_WARNING, STYLE_GOOD };

/* Only on a terminal, and not under NO_COLOR or TERM=dumb. */
bool terminal_has_colour(FILE *out);
/* The escape sequence that starts a style; STYLE_PLAIN ends it. */
const char *terminal_sequence(enum style style);
/* The same, or "" if the stream has no colour. */
const char *terminal_style(FILE *out, enum style style);
/* The terminal's columns; COLUMNS if that is set; 0 for a file or a pipe, which have no limit. */
unsigned int terminal_width(FILE *out);

/* Prints an empty line and a bold one. */
void terminal_heading(FILE *out, const char *heading);
/* Prints `label` in `style`, then the text, wrapped to the width and aligned after the label. */
void terminal_paragraph(FILE *out, enum style style, const char *label, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

/* Shows a line on stderr, if that is a terminal, once the work has taken half a second. */
void terminal_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);
void terminal_progress_end(void);
/* For commands that print while they read. */
void terminal_progress_disable(void);

#endif
