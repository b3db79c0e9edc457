/* What the two halves of the CUDA stand-in share. */
#ifndef STANDINS_DRIVER_H
#define STANDINS_DRIVER_H

#include "cuda_abi.h"
#include "support.h"

#define GPU "STANDIN_GPU"

/* False before cuInit and in a forked child. */
bool driver_ready(void);
/* The calling thread's context, or NULL. It points at its device's ordinal. */
int *driver_context(void);

#endif
