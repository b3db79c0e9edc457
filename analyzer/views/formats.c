#include "views/report.h"

#define FORMAT_ROW(id, name, prepare) { name, prepare, report_write_##id },
const struct report_format report_formats[] = { REPORT_FORMATS(FORMAT_ROW){ 0 } };
