/* How to get from a frame to its caller, read from the .eh_frame that the loader has mapped. */
#ifndef SHIM_STACK_CFI_H
#define SHIM_STACK_CFI_H

#include <stdbool.h>
#include <stdint.h>

/* The few registers that compilers find frames with, and what else a place can be relative to. */
enum mrt_base {
	MRT_BASE_FP,
	MRT_BASE_SPARE, /* rbx, for Intel's aligned frames; on aarch64, the link register */
	MRT_BASE_SP,
	MRT_BASE_CFA,	    /* the caller's stack pointer */
	MRT_BASE_UNCHANGED, /* the value is still in its register */
	MRT_BASE_UNDEFINED, /* there is none: for the return address, the outermost frame */
	MRT_BASE_UNKNOWN,
};

enum { MRT_SAVED_REGISTERS = MRT_BASE_SP };

struct mrt_place {
	int32_t offset;
	uint8_t base; /* enum mrt_base */
} __attribute__((packed));

struct mrt_frame_rule {
	struct mrt_place cfa;
	struct mrt_place return_address;
	struct mrt_place saved[MRT_SAVED_REGISTERS];
	bool cfa_is_stored; /* `cfa` is where the value lies, not the value */
	bool is_signal;	    /* the caller was interrupted, and has made no call */
};

/* The rule at an instruction, given its object's PT_GNU_EH_FRAME. False if there is none. */
bool mrt_cfi_rule(const void *index, uintptr_t instruction, struct mrt_frame_rule *rule);

#endif
