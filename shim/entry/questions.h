/* The questions that reach the shim by a lookup alone. */
#ifndef SHIM_ENTRY_QUESTIONS_H
#define SHIM_ENTRY_QUESTIONS_H

#include <stdbool.h>

/*
 * The wrapper of cuDeviceGetAttribute. It is not exported: libraries that load CUDA themselves
 * export a pointer of that name, and their stores to it would go to our code.
 */
int mrt_cuda_device_attribute(int *value, int attribute, int device);

/* Whether a rule hides ibv_reg_dmabuf_mr from the code at `caller`, which is looking it up. */
bool mrt_is_dmabuf_hidden_from(const void *caller);

#endif
