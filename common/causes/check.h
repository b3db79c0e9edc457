/*
 * A check asks whether one cause explains a failure. The rule runs the checks in order, which is
 * mostly the order in which the library and the kernel refuse a request, and stops at the first
 * that finds its cause.
 */
#ifndef COMMON_CAUSES_CHECK_H
#define COMMON_CAUSES_CHECK_H

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "mrtrace/cause.h"
#include "mrtrace/cuda_abi.h"
#include "mrtrace/text.h"

/* What a call asks for. */
enum subject {
	HOST_PIN = 1 << 0,
	GPU_PIN = 1 << 1, /* a GPU pointer given to verbs */
	ON_DEMAND = 1 << 2,
	DMABUF = 1 << 3,
	GDR_PIN = 1 << 4,
	GDR_MAP = 1 << 5,
	EXPORT = 1 << 6,
	QUEUE = 1 << 7,
	RELEASE = 1 << 8,
	OTHER = 1 << 9,
	VERBS_PIN = HOST_PIN | GPU_PIN,
	VERBS_REGION = VERBS_PIN | ON_DEMAND | DMABUF,
	ANY_BUT_EXPORT = (2 * OTHER - 1) & ~EXPORT,
};

enum verdict { UNDECIDED, RULED_OUT, FOUND };

struct failure {
	const struct mrt_call *call;
	const struct mrt_evidence_event *evidence; /* never NULL */
	enum subject subject;
	uint64_t addr;
	uint64_t length;
	uint32_t access;
	unsigned int error;
	struct mrt_diagnosis *diagnosis;
};

struct check {
	enum mrt_cause cause;
	unsigned int subjects;
	uint16_t errors[5]; /* none stands for any */
	uint32_t needs;	    /* enum mrt_seen */
	enum verdict (*run)(const struct failure *failure);
	/* `run` may set these instead. */
	const char *fix;
	const char *policy;
	uint32_t consults; /* more groups that it reads if they were seen */
};

/* Each list ends with a zeroed row. */
extern const struct check mrt_argument_checks[];
extern const struct check mrt_gpu_checks[];
extern const struct check mrt_mapping_checks[];
extern const struct check mrt_limit_checks[];

#define SIZE(bytes) mrt_size_word(bytes).text
#define CHECK_THE_RANGE "Check the pointer, the length, and that the buffer is not freed yet"

/* Words the cause, and is FOUND. */
#define BECAUSE(failure, ...) \
	(snprintf((failure)->diagnosis->why, MRT_MAX_SENTENCE, __VA_ARGS__), FOUND)
#define FIX(failure, ...) snprintf((failure)->diagnosis->fix, MRT_MAX_SENTENCE, __VA_ARGS__)

static inline bool shows(const struct failure *failure, enum mrt_fact fact)
{
	return failure->evidence->facts & fact;
}

static inline uint64_t page_size(const struct failure *failure)
{
	return failure->evidence->page_size ? failure->evidence->page_size : 4096;
}

/* Whether the kernel's count of pinned pages has no room for the range. */
bool mrt_exceeds_memlock(const struct failure *failure);

#endif
