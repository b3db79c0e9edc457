#ifndef ANALYZER_VIEWS_HTML_H
#define ANALYZER_VIEWS_HTML_H

#include "views/report.h"

/* Fills the member "page" that the HTML report adds to the JSON report. */
void html_add_data(struct json_object *page, const struct report *report);

#endif
