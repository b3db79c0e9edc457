#include "binding.h"

#include <dlfcn.h>
#include <stdatomic.h>

#include "exports.h"
#include "libraries.h"
#include "mrtrace/inlining.h"
#include "shim/base/warn.h"
#include "thunks.h"

_Static_assert(sizeof(struct mrt_thunk_slot) == MRT_THUNK_SLOT_SIZE, "as trampolines.S has it");

extern uint8_t mrt_thunk_code[MRT_THUNK_COUNT][MRT_THUNK_CODE_SIZE];
struct mrt_thunk_slot mrt_thunk_slots[MRT_THUNK_COUNT];
MRT_THREAD_LOCAL const struct mrt_thunk_slot *mrt_thunk_taken;

static void *_Atomic known[MRT_CALL_COUNT];
static atomic_bool is_defined_twice[MRT_CALL_COUNT];

void *mrt_binding_known(enum mrt_call_id call)
{
	return atomic_load_explicit(&known[call], memory_order_relaxed);
}

MRT_SELDOM void mrt_binding_forget(void)
{
	for (int call = 0; call < MRT_CALL_COUNT; call++)
		atomic_store_explicit(&known[call], NULL, memory_order_relaxed);
}

void *mrt_binding_in_scope_of(const void *caller, const char *name, const char *version)
{
	struct link_map *object = NULL;
	Dl_info info;

	dladdr1(caller, &info, (void **)&object, RTLD_DL_LINKMAP);
	if (!object || !object->l_name[0])
		return NULL;

	void *library = dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
	void *function = library ? mrt_real_lookup(library, name, version) : NULL;

	if (library)
		dlclose(library);
	return function == mrt_own_export(name) ? NULL : function;
}

/*
 * Another preload wraps the call too, or the process has two copies of the library, as with a
 * Python wheel that brings its own. Only the loader knows who would get which.
 */
static void *choose_definition(enum mrt_call_id call, const void *caller)
{
	MRT_AS_GUEST;
	struct mrt_dlerror error;

	mrt_dlerror_save(&error);

	void *function = mrt_real_dlsym(RTLD_NEXT, mrt_calls[call].name);

	if (function)
		known[call] = function;
	else
		function = mrt_binding_in_scope_of(caller, mrt_calls[call].name, NULL);
	/* After a tail call the return address is not the caller's. */
	if (!function && mrt_thread.outer_real)
		function =
			mrt_binding_in_scope_of(mrt_thread.outer_real, mrt_calls[call].name, NULL);
	mrt_dlerror_restore(&error);
	return function;
}

static struct mrt_definitions search(enum mrt_call_id call, const void *beside)
{
	bool may_lock = mrt_lock_is_usable();

	if (may_lock)
		mrt_lock();

	struct mrt_definitions found = mrt_libraries_find(mrt_calls[call].name, beside);

	is_defined_twice[call] = found.count > 1;
	if (found.count == 1)
		known[call] = found.first;
	if (may_lock)
		mrt_unlock();
	return found;
}

MRT_SELDOM void *mrt_binding_find(enum mrt_call_id call, const void *caller)
{
	void *function = mrt_binding_known(call);

	if (function)
		return function;

	struct mrt_definitions found = search(call, NULL);

	if (found.count > 1 && mrt_lock_is_usable())
		function = choose_definition(call, caller);
	return function ? function : found.first;
}

void *mrt_binding_beside(enum mrt_call_id call, const void *function)
{
	void *usual = mrt_binding_find(call, function);
	void *beside = is_defined_twice[call] ? search(call, function).beside : NULL;

	return beside ? beside : usual;
}

/* The slot that stands for `real`, else a new one, else one whose library has been unloaded. */
static struct mrt_thunk_slot *claim_slot(enum mrt_call_id call, void *real)
{
	struct mrt_thunk_slot *const end = mrt_thunk_slots + MRT_THUNK_COUNT;

	for (struct mrt_thunk_slot *slot = mrt_thunk_slots; slot < end; slot++)
		if (!slot->real || (slot->real == real && slot->call == call))
			return slot;
	for (struct mrt_thunk_slot *slot = mrt_thunk_slots; slot < end; slot++)
		if (!mrt_libraries_hold(slot->real))
			return slot;
	return NULL;
}

void *mrt_binding_thunk(enum mrt_call_id call, void *wrapper, void *real)
{
	if ((uintptr_t)real - (uintptr_t)mrt_thunk_code < sizeof(mrt_thunk_code) ||
	    real == wrapper || !mrt_lock_is_usable())
		return real;
	mrt_lock();

	struct mrt_thunk_slot *slot = claim_slot(call, real);

	if (slot && slot->real != real)
		*slot = (struct mrt_thunk_slot){ wrapper, real, call };
	else if (slot && slot->call != call)
		slot = NULL;
	mrt_unlock();
	if (!slot)
		MRT_WARN_ONCE("too many copies of the RDMA libraries: some calls are not traced");
	return slot ? mrt_thunk_code[slot - mrt_thunk_slots] : real;
}

void mrt_binding_patch(void **slot, enum mrt_call_id call, void *wrapper)
{
	void *real = slot ? *slot : NULL;
	void *thunk = real ? mrt_binding_thunk(call, wrapper, real) : NULL;

	if (thunk != real)
		__atomic_store_n(slot, thunk, __ATOMIC_RELEASE);
}
