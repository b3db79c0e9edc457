#include "util/table.h"

enum { USUAL_WIDTH = 80 };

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

void table_print(struct libscols_table *table)
{
	scols_print_table(table);
	scols_unref_table(table);
}
