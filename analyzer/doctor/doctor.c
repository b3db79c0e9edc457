#include "doctor/doctor.h"

#include "mrtrace/host.h"

struct doctor *doctor_examine(const char *root, int seconds)
{
	struct survey *survey = survey_take(seconds);

	if (!survey)
		return NULL;

	struct doctor *doctor = g_new0(struct doctor, 1);

	doctor->survey = survey;
	doctor->traits = mrt_host_traits();
	doctor->results = g_array_new(FALSE, FALSE, sizeof(struct check_result));
	pci_read(&doctor->pci, root);
	doctor_judge_paths(doctor);
	doctor_run_checks(doctor);
	return doctor;
}

void doctor_free(struct doctor *doctor)
{
	for (guint i = 0; i < doctor->results->len; i++) {
		g_free(g_array_index(doctor->results, struct check_result, i).summary);
		g_free(g_array_index(doctor->results, struct check_result, i).fix);
	}
	for (size_t path = 0; path < MRT_PATH_COUNT; path++)
		g_free(doctor->paths[path].why);
	g_free(doctor->needs_peermem.why);
	g_array_unref(doctor->results);
	pci_clear(&doctor->pci);
	survey_free(doctor->survey);
	g_free(doctor);
}
