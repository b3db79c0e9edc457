/*
 * dlsym and dlvsym, behind their trampolines. A lookup succeeds exactly when it would without the
 * shim, since programs detect features that way; only then is a wrapper put in its place.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>

#include "binding.h"
#include "exports.h"
#include "mrtrace/inlining.h"
#include "shim/base/lock.h"
#include "shim/entry/questions.h"

/* The trampoline jumps to `forward` as if the program had called it, or else returns `result`. */
struct answer {
	void *forward;
	void *result;
};

struct answer mrt_lookup(void *handle, const char *name, const char *version, const void *caller);

/* A hash table of the exported calls, plus one. Threads that fill it together write the same. */
static _Atomic uint8_t by_name[UINT8_MAX + 1];
static atomic_bool is_indexed;

_Static_assert(MRT_CALL_COUNT < UINT8_MAX / 2, "most slots are free");

static uint8_t first_slot(const char *name)
{
	enum { TELLING_LETTERS = 12 };
	unsigned int hash = 0;

	for (int i = 0; i < TELLING_LETTERS && name[i]; i++)
		hash = hash * 5 + (uint8_t)name[i];
	return (uint8_t)hash;
}

static void index_names(void)
{
	for (int call = 0; call < MRT_CALL_COUNT; call++) {
		uint8_t slot = first_slot(mrt_calls[call].name);

		for (uint8_t taken; (taken = by_name[slot]) && taken != call + 1;)
			slot++;
		if (!mrt_same_name(mrt_calls[call].binding, "INLINE"))
			by_name[slot] = (uint8_t)(call + 1);
	}
	is_indexed = true;
}

int mrt_call_by_symbol(const char *name, const char *version)
{
	if (!is_indexed)
		index_names();
	for (uint8_t slot = first_slot(name); by_name[slot]; slot++) {
		int call = by_name[slot] - 1;

		if (mrt_same_name(name, mrt_calls[call].name))
			return !version || mrt_same_name(version, mrt_calls[call].binding) ? call
											   : -1;
	}
	return -1;
}

void *mrt_wrapper_of(enum mrt_call_id call)
{
	static void *_Atomic wrappers[MRT_CALL_COUNT];

	if (call == MRT_CALL_CUDA_DEVICE_ATTRIBUTE)
		return mrt_cuda_device_attribute;
	if (!wrappers[call])
		wrappers[call] = mrt_own_export(mrt_calls[call].name);
	return wrappers[call];
}

/* Fails a lookup in glibc's words. */
static struct answer refuse(const char *name, const char *version, const void *caller)
{
	struct mrt_dlerror error;
	Dl_info object = { .dli_fname = program_invocation_name };

	dladdr(caller, &object);
	snprintf(error.text, sizeof(error.text), "%s: undefined symbol: %s%s%s", object.dli_fname,
		 name, version ? ", version " : "", version ? version : "");
	mrt_dlerror_restore(&error);
	return (struct answer){ 0 };
}

static MRT_APART struct answer look_up_wrapped(enum mrt_call_id call, void *handle,
					       const char *version, const void *caller)
{
	const char *name = mrt_calls[call].name;
	struct answer forward = { .forward = mrt_real_lookup_function(version) };
	void *own = mrt_wrapper_of(call);

	if (call == MRT_CALL_IBV_REG_DMABUF_MR && mrt_is_dmabuf_hidden_from(caller))
		return refuse(name, version, caller);
	if (handle == RTLD_NEXT) {
		if (!mrt_precedes_shim(caller))
			return forward;
	} else {
		void *found = mrt_real_lookup(handle, name, version);

		if (found != own && (!found || handle == RTLD_DEFAULT))
			return forward;
		if (found != own)
			return (struct answer){ .result = mrt_binding_thunk(call, own, found) };
	}

	/* The lookup would find our export, which must not stand for a function that is absent. */
	if (mrt_real_lookup(RTLD_NEXT, name, version) ||
	    (handle == RTLD_DEFAULT && mrt_binding_in_scope_of(caller, name, version)))
		return forward;
	return refuse(name, version,
		      handle == RTLD_DEFAULT || handle == RTLD_NEXT
			      ? caller
			      : (const void *)_r_debug.r_map->l_ld);
}

struct answer mrt_lookup(void *handle, const char *name, const char *version, const void *caller)
{
	int call = name ? mrt_call_by_symbol(name, version) : -1;

	if (call < 0)
		return (struct answer){ .forward = mrt_real_lookup_function(version) };

	int error = errno;
	struct answer answer = look_up_wrapped((enum mrt_call_id)call, handle, version, caller);

	errno = error;
	return answer;
}
