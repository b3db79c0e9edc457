/* What the verbs library, the CUDA driver and GDRCopy say and do on this host when they are tried.
 */
#ifndef ANALYZER_DOCTOR_SURVEY_H
#define ANALYZER_DOCTOR_SURVEY_H

#include <glib.h>
#include <infiniband/verbs.h>
#include <stdbool.h>

enum { SURVEY_MAX_NICS = 512, SURVEY_MAX_GPUS = 64, SURVEY_TEXT = 200 };

/* A trial that stays STARTED hung or crashed. */
enum trial_state { TRIAL_NOT_MADE, TRIAL_STARTED, TRIAL_WORKED, TRIAL_REFUSED };

struct trial {
	enum trial_state state;
	int error; /* an errno value; for CUDA's calls, a CUresult */
};

struct survey_nic {
	char name[IBV_SYSFS_NAME_MAX];
	struct trial open;
	unsigned int active_ports;
	uint64_t max_mr_size;
	int max_mr;
	bool claims_odp;
	struct trial pinned;
	struct trial odp;
	struct trial dmabuf_probe; /* worked: the kernel went as far as refusing the descriptor */
};

struct survey_gpu {
	char name[SURVEY_TEXT];
	bool claims_gpudirect;
	bool claims_dmabuf;
	struct trial allocation;
	struct trial export;
	struct trial gdrcopy;
	struct trial peermem[SURVEY_MAX_NICS];
	struct trial dmabuf[SURVEY_MAX_NICS];
};

enum survey_part { SURVEY_NICS, SURVEY_GPUS, SURVEY_PART_COUNT };

/* Child processes fill it in, so it is shared memory and has no pointers. */
struct survey {
	struct trial verbs_loading;
	struct trial listing;
	bool verbs_has_dmabuf;
	bool fork_status_known;
	enum ibv_fork_status fork_status;
	unsigned int nic_count;
	struct survey_nic nics[SURVEY_MAX_NICS];

	struct trial cuda_loading;
	struct trial cuda_start;
	int cuda_version;
	bool has_gdrapi;
	unsigned int gpu_count;
	struct survey_gpu gpus[SURVEY_MAX_GPUS];

	char step[SURVEY_TEXT];
	int steps_begun;
	char accidents[SURVEY_PART_COUNT][2 * SURVEY_TEXT]; /* how a part hung or crashed, or "" */
};

/* Gives each step so many seconds. NULL, with errno, if there is no memory for it. */
struct survey *survey_take(int seconds);
void survey_free(struct survey *survey);

/* For the parts, each of which runs in a child: a step is named first, in case it never ends. */
void trial_begin(struct survey *survey, struct trial *trial, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* Returns whether it worked, which is when `error` is 0. */
bool trial_end(struct trial *trial, int error);

void survey_nics(struct survey *survey);
void survey_gpus(struct survey *survey);

/* Registers a GPU's memory with each NIC: by its address, and by `fd` unless that is -1. */
void survey_gpu_with_nics(struct survey *survey, unsigned int gpu, uint64_t address, size_t length,
			  int fd);

#endif
