#include "util/terminal.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/text.h"

enum { NARROWEST = 40, WIDEST_PARAGRAPH = 120, PROGRESS_DELAY_US = 500000 };

bool terminal_has_colour(FILE *out)
{
	const char *no_colour = getenv("NO_COLOR");

	return isatty(fileno(out)) && !(no_colour && *no_colour) &&
	       g_strcmp0(getenv("TERM"), "dumb") != 0;
}

const char *terminal_sequence(enum style style)
{
	static const char *const sequences[] = {
		[STYLE_PLAIN] = "\033[0m",	[STYLE_BOLD] = "\033[1m",
		[STYLE_DIM] = "\033[2m",	[STYLE_ERROR] = "\033[1;31m",
		[STYLE_WARNING] = "\033[1;33m", [STYLE_GOOD] = "\033[32m",
	};

	return sequences[style];
}

const char *terminal_style(FILE *out, enum style style)
{
	return terminal_has_colour(out) ? terminal_sequence(style) : "";
}

unsigned int terminal_width(FILE *out)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size;
	guint64 width;

	if (columns && g_ascii_string_to_unsigned(columns, 10, 1, G_MAXUINT16, &width, NULL))
		return MAX((unsigned int)width, NARROWEST);
	if (ioctl(fileno(out), TIOCGWINSZ, &size) != 0)
		return 0;
	return size.ws_col ? MAX(size.ws_col, NARROWEST) : 80;
}

void terminal_heading(FILE *out, const char *heading)
{
	fprintf(out, "\n%s%s%s\n", terminal_style(out, STYLE_BOLD), heading,
		terminal_style(out, STYLE_PLAIN));
}

void terminal_paragraph(FILE *out, enum style style, const char *label, const char *format, ...)
{
	size_t width = MIN(terminal_width(out), WIDEST_PARAGRAPH);
	size_t indent = (size_t)g_utf8_strlen(label, -1);
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	/* A path or a command that is longer than the line stays whole, to be pasted. */
	g_autofree char *wrapped =
		text_wrap(text, width > indent ? width - indent : SIZE_MAX, false);

	fprintf(out, "%s%s%s", terminal_style(out, style), label, terminal_style(out, STYLE_PLAIN));
	for (const char *at = wrapped; *at; at++) {
		fputc(*at, out);
		if (*at == '\n')
			fprintf(out, "%*s", (int)indent, "");
	}
	fputc('\n', out);
}

static struct {
	gint64 due;
	bool shown;
	bool disabled;
} progress;

void terminal_progress(const char *format, ...)
{
	gint64 now = g_get_monotonic_time();
	va_list arguments;

	if (!progress.due)
		progress.due = now + PROGRESS_DELAY_US;
	if (now < progress.due || progress.disabled || !isatty(STDERR_FILENO))
		return;
	progress.due = now + PROGRESS_DELAY_US / 5;
	progress.shown = true;
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputs("\033[K\r", stderr);
}

void terminal_progress_end(void)
{
	if (progress.shown)
		fputs("\033[K", stderr);
	progress.shown = false;
	progress.due = 0;
}

void terminal_progress_disable(void)
{
	progress.disabled = true;
}
