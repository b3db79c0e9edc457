/*
 * dlsym and dlvsym, behind their trampolines. A lookup succeeds exactly when it would without the
 * shim, since programs detect features that way; only then is a wrapper put in its place.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

#include "binding.h"
#include "exports.h"
#include "lock.h"

/* The trampoline jumps to `forward` as if the program had called it, or else returns `result`. */
struct answer {
	void *forward;
	void *result;
};

struct answer mrt_lookup(void *handle, const char *name, const char *version, const void *caller);

int mrt_call_by_symbol(const char *name, const char *version)
{
	for (int call = 0; call < MRT_CALL_COUNT; call++)
		if (mrt_same_name(name, mrt_calls[call].name))
			return mrt_same_name(mrt_calls[call].binding, "INLINE") ||
					       (version &&
						!mrt_same_name(version, mrt_calls[call].binding))
				       ? -1
				       : call;
	return -1;
}

/* Most names are told apart from ours by two letters, without a walk through the table. */
static bool may_be_wrapped(const char *name)
{
	static uint64_t second_letters[64];
	static bool is_filled;

	if (!__atomic_load_n(&is_filled, __ATOMIC_ACQUIRE)) {
		for (int call = 0; call < MRT_CALL_COUNT; call++)
			__atomic_fetch_or(&second_letters[mrt_calls[call].name[0] & 63],
					  UINT64_C(1) << (mrt_calls[call].name[1] & 63),
					  __ATOMIC_RELAXED);
		__atomic_store_n(&is_filled, true, __ATOMIC_RELEASE);
	}
	return name[0] && second_letters[name[0] & 63] >> (name[1] & 63) & 1;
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

static struct answer look_up_wrapped(enum mrt_call_id call, void *handle, const char *version,
				     const void *caller)
{
	const char *name = mrt_calls[call].name;
	struct answer forward = { .forward = mrt_real_lookup_function(version) };
	void *own = mrt_own_export(name);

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
	int call = name && may_be_wrapped(name) ? mrt_call_by_symbol(name, version) : -1;

	if (call < 0)
		return (struct answer){ .forward = mrt_real_lookup_function(version) };

	int error = errno;
	struct answer answer = look_up_wrapped((enum mrt_call_id)call, handle, version, caller);

	errno = error;
	return answer;
}
