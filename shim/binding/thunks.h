/* What binding.c and trampolines.S agree on. */
#ifndef SHIM_BINDING_THUNKS_H
#define SHIM_BINDING_THUNKS_H

#define MRT_THUNK_COUNT 256
#define MRT_THUNK_CODE_SIZE 16
#define MRT_THUNK_SLOT_SIZE 24 /* a slot starts with the address of its wrapper */

#endif
