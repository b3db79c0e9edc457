#include "views/report.h"

const struct report_format report_formats[] = {
	{ "text", NULL, report_write_text },
	{ "json", NULL, report_write_json },
	{ "html", NULL, report_write_html },
	{ "perfetto", report_prepare_perfetto, report_write_perfetto },
	{ "folded", NULL, report_write_folded },
	{ "folded-count", NULL, report_write_folded_count },
	{ "folded-time", NULL, report_write_folded_time },
	{ "prometheus", NULL, report_write_prometheus },
	{ 0 },
};
