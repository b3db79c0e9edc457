/* The ranks that are unlike the rest. A job is as slow as its slowest. */
#include "findings/detector.h"

#include "model/outliers.h"

static void find(void *state, const struct job *job, GPtrArray *found)
{
	g_autoptr(GPtrArray) outliers = job_outliers(job);

	(void)state;
	for (guint i = 0; i < outliers->len; i++) {
		const struct outlier *outlier = outliers->pdata[i];
		struct finding *finding =
			finding_add(found, MRT_CAUSE_ODD_RANK, NULL, NULL, "%s", outlier->text);

		g_ptr_array_extend(finding->processes, outlier->processes, NULL, NULL);
		finding_fix(finding,
			    "Unless that is by design, compare with another rank in mrtrace "
			    "log, and run mrtrace doctor on both hosts");
		finding->topic = i;
	}
}

const struct detector odd_detector = { .in_job = find };
