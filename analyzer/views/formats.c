#include "views/report.h"

const struct report_format report_formats[] = {
	{ "text", NULL, report_write_text },
	{ "json", NULL, report_write_json },
	{ 0 },
};
