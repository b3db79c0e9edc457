#include "util/table.h"

#include <locale.h>

#include "util/text.h"

enum { USUAL_WIDTH = 80, GAP = 2, NARROWEST_COLUMN = 8 };

struct libscols_table *table_new(FILE *out, const char *heading, ...)
{
	struct libscols_table *table = scols_new_table();
	unsigned int width = terminal_width(out);
	va_list headings;

	scols_table_set_stream(table, out);
	scols_table_set_column_separator(table, "  ");
	scols_table_enable_colors(table, terminal_has_colour(out));
	scols_table_set_termforce(table, width ? SCOLS_TERMFORCE_ALWAYS : SCOLS_TERMFORCE_NEVER);
	scols_table_set_termwidth(table, width);
	/* Text is printable already, and its escapes must not be escaped again. */
	scols_table_enable_noencoding(table, true);
	va_start(headings, heading);
	for (; heading; heading = va_arg(headings, const char *)) {
		bool is_optional = *heading == '?';

		heading += is_optional;

		int flags = *heading == '>' ? SCOLS_FL_RIGHT : *heading == '~' ? SCOLS_FL_WRAP : 0;
		struct libscols_column *column =
			scols_table_new_column(table, flags ? heading + 1 : heading, 0, flags);

		if (is_optional && width && width < USUAL_WIDTH)
			scols_column_set_flags(column, SCOLS_FL_HIDDEN);
		scols_cell_set_color(scols_column_get_header(column),
				     terminal_style(out, STYLE_DIM));
	}
	va_end(headings);
	return table;
}

void table_add(struct libscols_table *table, enum style style, ...)
{
	struct libscols_line *line = scols_table_new_line(table, NULL);
	va_list cells;

	if (style != STYLE_PLAIN)
		scols_line_set_color(line, terminal_style(scols_table_get_stream(table), style));
	va_start(cells, style);
	for (size_t i = 0; i < scols_table_get_ncols(table); i++)
		scols_line_set_data(line, i, va_arg(cells, const char *));
	va_end(cells);
}

static size_t length_of(const struct libscols_cell *cell)
{
	return (size_t)g_utf8_strlen(scols_cell_get_data(cell) ?: "", -1);
}

static size_t natural_width(struct libscols_table *table, struct libscols_column *column,
			    size_t index)
{
	struct libscols_iter *lines = scols_new_iter(SCOLS_ITER_FORWARD);
	size_t width = length_of(scols_column_get_header(column));

	for (struct libscols_line *line; scols_table_next_line(table, lines, &line) == 0;)
		width = MAX(width, length_of(scols_line_get_cell(line, index)));
	scols_free_iter(lines);
	return width;
}

static void wrap_column(struct libscols_table *table, size_t index, size_t width)
{
	struct libscols_column *column = scols_table_get_column(table, index);
	struct libscols_iter *lines = scols_new_iter(SCOLS_ITER_FORWARD);

	for (struct libscols_line *line; scols_table_next_line(table, lines, &line) == 0;) {
		const char *text = scols_cell_get_data(scols_line_get_cell(line, index));
		g_autofree char *wrapped = text_wrap(text ?: "", width, true);

		scols_line_set_data(line, index, *wrapped ? wrapped : NULL);
	}
	scols_free_iter(lines);
	scols_column_set_wrapfunc(column, scols_wrapnl_chunksize, scols_wrapnl_nextchunk, NULL);
}

/* libsmartcols would break lines inside words. Columns that need less leave more to later ones. */
static void wrap_at_words(struct libscols_table *table, size_t room)
{
	size_t count = scols_table_get_ncols(table);
	g_autofree size_t *widths = g_new0(size_t, count);
	size_t wrapping = 0;

	room += GAP;
	for (size_t i = 0; i < count; i++) {
		struct libscols_column *column = scols_table_get_column(table, i);

		if (scols_column_is_hidden(column))
			continue;

		size_t width = natural_width(table, column, i);

		widths[i] = scols_column_is_wrap(column) ? width : 0;
		wrapping += widths[i] > 0;
		room -= MIN(room, GAP + width - widths[i]);
	}
	for (size_t i = 0; i < count; i++) {
		if (!widths[i])
			continue;

		size_t later = 0;

		for (size_t j = i + 1; j < count; j++)
			later += widths[j];

		size_t share = MAX(MAX(room / wrapping, room - MIN(room, later)), NARROWEST_COLUMN);

		wrap_column(table, i, share);
		wrapping--;
		room -= MIN(room, MIN(share, widths[i]));
	}
}

static size_t least_width(struct libscols_table *table)
{
	size_t sum = 0;

	for (size_t i = 0; i < scols_table_get_ncols(table); i++) {
		struct libscols_column *column = scols_table_get_column(table, i);
		size_t width = natural_width(table, column, i);

		if (scols_column_is_wrap(column))
			width = MIN(width, MAX(NARROWEST_COLUMN,
					       length_of(scols_column_get_header(column))));
		if (!scols_column_is_hidden(column))
			sum += (sum ? GAP : 0) + width;
	}
	return sum;
}

/* For a terminal that has no room for the columns: each row is a paragraph. */
static void print_as_list(struct libscols_table *table)
{
	struct libscols_iter *lines = scols_new_iter(SCOLS_ITER_FORWARD);

	for (struct libscols_line *line; scols_table_next_line(table, lines, &line) == 0;) {
		g_autoptr(GString) text = g_string_new(NULL);

		for (size_t i = 0; i < scols_table_get_ncols(table); i++) {
			struct libscols_column *column = scols_table_get_column(table, i);
			const char *data = scols_cell_get_data(scols_line_get_cell(line, i));

			if (data && *data)
				g_string_append_printf(
					text, "%s%s %s", text->len ? ", " : "",
					scols_cell_get_data(scols_column_get_header(column)), data);
		}
		terminal_paragraph(scols_table_get_stream(table), STYLE_PLAIN, "- ", "%s",
				   text->str);
	}
	scols_free_iter(lines);
}

/* The cells are UTF-8 in any locale, and libsmartcols loops for ever on what it cannot decode. */
static void print_as_columns(struct libscols_table *table)
{
	static locale_t utf8;

	utf8 = utf8 ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);

	locale_t before = uselocale(utf8);

	scols_print_table(table);
	uselocale(before);
}

void table_print(struct libscols_table *table)
{
	unsigned int width = terminal_width(scols_table_get_stream(table));

	if (width && !scols_table_is_nowrap(table) && least_width(table) > width) {
		print_as_list(table);
	} else {
		if (width)
			wrap_at_words(table, width);
		print_as_columns(table);
	}
	scols_unref_table(table);
}
