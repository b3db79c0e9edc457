/* One self-contained page: views/html/report.html with the style, the script and the data in it. */
#include "views/html.h"

#include <zlib.h>

#include "embed.h"
#include "util/json_build.h"

EMBED(page_html, "views/html/report.html");
EMBED(page_css, "views/html/report.css");
EMBED(elements_js, "views/html/elements.js");
EMBED(table_js, "views/html/table.js");
EMBED(timeline_js, "views/html/timeline.js");
EMBED(ranks_js, "views/html/ranks.js");
EMBED(flame_js, "views/html/flame.js");
EMBED(tables_js, "views/html/tables.js");
EMBED(report_js, "views/html/report.js");

/* How a content security policy names the one inline script or style that it allows. */
static char *hash_source(const char *text)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	guint8 digest[32];
	gsize size = sizeof(digest);

	g_checksum_update(checksum, (const guchar *)text, -1);
	g_checksum_get_digest(checksum, digest, &size);
	return g_base64_encode(digest, size);
}

/* Ranks repeat each other, so the data shrinks manyfold; and no text can break out of base64. */
static void write_data(const struct report *report)
{
	struct json_object *data = report_to_json(report);
	size_t length;

	html_add_data(json_add_object(data, "page"), report);

	const char *text = json_object_to_json_string_length(data, JSON_C_TO_STRING_PLAIN, &length);
	uLongf size = compressBound(length);
	Bytef *packed = g_malloc(size);

	if (compress(packed, &size, (const Bytef *)text, length) != Z_OK)
		g_error("out of memory");
	json_object_put(data);

	g_autofree char *encoded = g_base64_encode(packed, size);

	g_free(packed);
	fputs(encoded, report->out);
}

void report_write_html(struct report *report)
{
	g_autofree char *script = g_strjoin("\n", elements_js, table_js, timeline_js, ranks_js,
					    flame_js, tables_js, report_js, NULL);
	g_autofree char *script_hash = hash_source(script);
	g_autofree char *style_hash = hash_source(page_css);
	g_autoptr(GString) page = g_string_new(page_html);

	g_string_replace(page, "@VERSION@", MRT_VERSION, 0);
	g_string_replace(page, "@STYLE_HASH@", style_hash, 1);
	g_string_replace(page, "@SCRIPT_HASH@", script_hash, 1);
	g_string_replace(page, "@STYLE@", page_css, 1);
	g_string_replace(page, "@SCRIPT@", script, 1);

	g_auto(GStrv) halves = g_strsplit(page->str, "@DATA@", 2);

	fputs(halves[0], report->out);
	write_data(report);
	fputs(halves[1], report->out);
}
