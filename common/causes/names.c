/* The names of causes and severities. */
#include "mrtrace/cause.h"

#include <strings.h>

_Static_assert(MRT_CAUSE_COUNT <= 64, "a set of causes is a uint64_t");

#define CAUSE_INFO(id, name, severity, title) { name, title, MRT_SEVERITY_##severity },
const struct mrt_cause_info mrt_causes[MRT_CAUSE_COUNT] = { MRT_CAUSES(CAUSE_INFO) };

const char *const mrt_severity_names[MRT_SEVERITY_COUNT] = { "info", "warning", "error" };

enum mrt_cause mrt_cause_by_name(const char *name)
{
	for (enum mrt_cause cause = 0; cause < MRT_CAUSE_COUNT; cause++)
		if (!strcasecmp(name, mrt_causes[cause].name))
			return cause;
	return MRT_CAUSE_NONE;
}
