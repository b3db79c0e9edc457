/* Which real function a call stands for. */
#ifndef SHIM_BINDING_BINDING_H
#define SHIM_BINDING_BINDING_H

#include "loader.h"
#include "mrtrace/calls.h"
#include "shim/base/lock.h"

struct mrt_thunk_slot {
	void *wrapper;
	void *real;
	enum mrt_call_id call;
};

extern MRT_THREAD_LOCAL const struct mrt_thunk_slot *mrt_thunk_taken;

/* For a wrapper that was entered through a thunk, the thunk's real function; else NULL. */
static inline void *mrt_binding_take(enum mrt_call_id call)
{
	const struct mrt_thunk_slot *slot = mrt_thunk_taken;

	mrt_thunk_taken = NULL;
	return slot && slot->call == call ? slot->real : NULL;
}

/* The function of a call that came by its symbol, if that is settled; else NULL. */
void *mrt_binding_known(enum mrt_call_id call);
/* Called with the lock held when a library has been loaded or unloaded. */
void mrt_binding_forget(void);

/* The rest are called without the lock. */

/* What code at `caller` would reach by the call's symbol without the shim, or NULL. */
void *mrt_binding_find(enum mrt_call_id call, const void *caller);
/* The call's function in the library that has `function`; else as mrt_binding_find. */
void *mrt_binding_beside(enum mrt_call_id call, const void *function);

/* A function that enters `wrapper` for `real`; `real` itself if it is one already or none is left.
 */
void *mrt_binding_thunk(enum mrt_call_id call, void *wrapper, void *real);
/* Puts a thunk in a slot of an ops table. A NULL or empty slot is left alone. */
void mrt_binding_patch(void **slot, enum mrt_call_id call, void *wrapper);

/* A symbol of the library that holds `caller`, or of one that it needs. Changes dlerror. */
void *mrt_binding_in_scope_of(const void *caller, const char *name, const char *version);

/* The call that the shim exports under this name and version (NULL for the default), or -1. */
int mrt_call_by_symbol(const char *name, const char *version);
/* The wrapper of such a call. */
void *mrt_wrapper_of(enum mrt_call_id call);

#endif
