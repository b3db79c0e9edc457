/*
 * The stack of the program's call, interned. Stacks, modules and names live as long as the
 * process, and a forked child keeps using them.
 */
#ifndef SHIM_STACK_STACK_H
#define SHIM_STACK_STACK_H

#include <stdbool.h>
#include <stdint.h>

#include "mrtrace/events.h"

/* The program's registers at its call into the shim, as they will be once that returns. */
struct mrt_caller {
	uintptr_t pc;
	uintptr_t sp;
	uintptr_t fp;
};

/* Only valid in the function that the program called. Asking for its frame makes it keep one. */
#define MRT_CALLER() \
	((struct mrt_caller){ (uintptr_t)__builtin_return_address(0), \
			      (uintptr_t)__builtin_dwarf_cfa(), \
			      *(const uintptr_t *)__builtin_frame_address(0) })

/* `stated` fields belong to the recorder: the generation in which it last wrote the thing. */
struct mrt_module {
	struct mrt_module_event event;
	uint32_t stated;
};

struct mrt_symbol {
	struct mrt_symbol_event event; /* the name is NULL if no exported function has the frame */
	uint32_t stated;
};

struct mrt_stack {
	struct mrt_stack_event event; /* without the shim's frames */
	uint32_t stated;
	uint32_t ledger; /* the number of the one that `tallies` belongs to */
	struct mrt_tally *tallies;
};

/* All of these need the shim's lock. None calls malloc, changes errno or can be cancelled. */

/*
 * Lists the loaded code and forgets what is gone. Called before the first capture and whenever a
 * library has been loaded or unloaded.
 */
void mrt_stack_libraries_changed(void);
/* NULL if there is no memory. */
struct mrt_stack *mrt_stack_capture(const struct mrt_caller *caller);
/* Whether the stack proves that the caller is not below the call into the shim at `outer_sp`. */
bool mrt_stack_has_left(const struct mrt_caller *caller, uintptr_t outer_sp);
/* NULL for id 0. */
struct mrt_stack *mrt_stack_by_id(uint32_t id);
struct mrt_module *mrt_module_by_id(uint16_t id);
/* Looks a frame up on first use, which must be while its module is loaded. NULL without memory. */
struct mrt_symbol *mrt_symbol_of(uint64_t frame);

#endif
