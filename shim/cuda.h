/* The CUDA driver, once the program has loaded it. The shim never loads or initialises it. */
#ifndef SHIM_CUDA_H
#define SHIM_CUDA_H

#include "mrtrace/call.h"
#include "mrtrace/cuda_abi.h"

/* These are called without the lock. */

void mrt_cuda_adopt(void *library);
/* The driver's real functions, or NULL. */
const struct mrt_cuda_driver *mrt_cuda(void);
/* Whether the driver has answered a question of ours, which it does only after cuInit. */
bool mrt_cuda_is_active(void);

struct mrt_pointer {
	enum mrt_memory memory; /* HOST also where the driver knows nothing or is absent */
	bool is_cuda_host;
	bool is_answered;
	void *context; /* NULL for VMM and pool memory */
	struct mrt_gpu_event gpu;
};

struct mrt_pointer mrt_cuda_describe(uint64_t address);
/* Brings `gpu` up to date. False if the driver does not answer, as during exit. */
bool mrt_cuda_describe_again(uint64_t address, struct mrt_gpu_event *gpu);

/* What a descriptor from cuMemGetHandleForAddressRange stands for. */
struct mrt_export {
	uint64_t start;
	uint64_t size;
	uint64_t flags;
};

void mrt_export_note(int fd, struct mrt_export range);
/* False if the shim did not see the descriptor exported, or its number has been reused. */
bool mrt_export_find(int fd, struct mrt_export *range);

#endif
