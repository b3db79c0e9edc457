/* Judges a host from its survey: which paths work, and a list of checks. */
#ifndef ANALYZER_DOCTOR_DOCTOR_H
#define ANALYZER_DOCTOR_DOCTOR_H

#include "doctor/pci.h"
#include "doctor/survey.h"
#include "mrtrace/values.h"

enum answer { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_PARTLY, ANSWER_YES };

struct verdict {
	enum answer answer;
	char *why; /* NULL for a path that is not judged */
};

/* ABSENT is for what a host can do without; SKIPPED for a check with nothing to apply to. */
enum check_status {
	CHECK_OK,
	CHECK_ABSENT,
	CHECK_SKIPPED,
	CHECK_UNKNOWN,
	CHECK_WARNING,
	CHECK_FAILED
};

struct check_result {
	const char *id;
	enum check_status status;
	char *summary;
	char *fix; /* or NULL */
};

struct doctor {
	struct survey *survey;
	struct pci pci;
	uint32_t traits; /* enum mrt_trait */
	struct verdict paths[MRT_PATH_COUNT];
	struct verdict needs_peermem;
	GArray *results;   /* struct check_result */
	const char *check; /* the id of the one that is running */
};

/* Reads the PCI bus under `root` and gives each trial so many seconds. NULL with errno on failure.
 */
struct doctor *doctor_examine(const char *root, int seconds);
void doctor_free(struct doctor *doctor);

/* The steps of the examination. This fills in `paths` and `needs_peermem`. */
void doctor_judge_paths(struct doctor *doctor);
/* Then this fills in `results`. */
void doctor_run_checks(struct doctor *doctor);

/* Whether the host is known to have none, as against one that cannot be reached from here. */
bool doctor_has_no_gpu(const struct doctor *doctor);
bool doctor_has_no_nic(const struct doctor *doctor);

/* Over each NIC's trial at this offset in struct survey_nic. The caller frees `why`. */
struct verdict doctor_judge_nics(const struct doctor *doctor, size_t trial, const char *success);
/* Whether the GPUs' memory can be exported as dma-buf. The caller frees `why`. */
struct verdict doctor_judge_exports(const struct doctor *doctor);

/* For the checks. Each gives one result, or one for each device. */
void check_say(struct doctor *doctor, enum check_status status, const char *fix, const char *format,
	       ...) G_GNUC_PRINTF(4, 5);
void check_bar1(struct doctor *doctor);
void check_acs_iommu(struct doctor *doctor);

#endif
