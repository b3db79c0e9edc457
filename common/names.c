/* The names of calls, values and errors. */
#include "mrtrace/text.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>

#define CALL_INFO(id, function, kind, convention, binding) \
	{ #function, #binding, MRT_KIND_##kind, MRT_FAILS_WITH_##convention },
const struct mrt_call_info mrt_calls[MRT_CALL_COUNT] = { MRT_CALLS(CALL_INFO) };

#define NAME(id, name, ...) name,
#define TITLE(id, name, title) title,
#define ACCESS_NAME(name, bit) [bit] = #name,
const char *const mrt_memory_names[MRT_MEMORY_COUNT] = { MRT_MEMORIES(NAME) };
const char *const mrt_path_names[MRT_PATH_COUNT] = { MRT_PATHS(NAME) };
const char *const mrt_path_titles[MRT_PATH_COUNT] = { MRT_PATHS(TITLE) };
const char *const mrt_property_names[MRT_PROPERTY_COUNT] = { MRT_PROPERTIES(NAME) };
const char *const mrt_access_names[32] = { MRT_ACCESS_FLAGS(ACCESS_NAME) };

/* strerrorname_np needs glibc 2.32, and the shim runs on 2.28. */
#define E(name) [name] = #name
// clang-format off
static const char *const errno_names[MRT_ERRNO_END] = {
	E(EPERM), E(ENOENT), E(ESRCH), E(EINTR), E(EIO), E(ENXIO), E(E2BIG), E(ENOEXEC), E(EBADF),
	E(ECHILD), E(EAGAIN), E(ENOMEM), E(EACCES), E(EFAULT), E(EBUSY), E(EEXIST), E(EXDEV),
	E(ENODEV), E(ENOTDIR), E(EISDIR), E(EINVAL), E(ENFILE), E(EMFILE), E(ENOTTY), E(EFBIG),
	E(ENOSPC), E(ESPIPE), E(EROFS), E(EPIPE), E(EDOM), E(ERANGE), E(EDEADLK), E(ENAMETOOLONG),
	E(ENOLCK), E(ENOSYS), E(ELOOP), E(ENODATA), E(ETIME), E(ENOLINK), E(EPROTO), E(EBADMSG),
	E(EOVERFLOW), E(EBADFD), E(EMSGSIZE), E(EPROTONOSUPPORT), E(EOPNOTSUPP), E(EADDRINUSE),
	E(EADDRNOTAVAIL), E(ENETDOWN), E(ENETUNREACH), E(ECONNRESET), E(ENOBUFS), E(ENOTCONN),
	E(ETIMEDOUT), E(ECONNREFUSED), E(EALREADY), E(EINPROGRESS), E(ESTALE), E(EREMOTEIO),
	E(EDQUOT), E(ECANCELED), E(ENOTRECOVERABLE), E(EHWPOISON),
};
// clang-format on

static const struct {
	unsigned int code;
	const char *name;
} cuda_errors[] = {
	{ 1, "INVALID_VALUE" },	     { 2, "OUT_OF_MEMORY" },	{ 3, "NOT_INITIALIZED" },
	{ 4, "DEINITIALIZED" },	     { 101, "INVALID_DEVICE" }, { 201, "INVALID_CONTEXT" },
	{ 304, "OPERATING_SYSTEM" }, { 400, "INVALID_HANDLE" }, { 500, "NOT_FOUND" },
	{ 700, "ILLEGAL_ADDRESS" },  { 800, "NOT_PERMITTED" },	{ 801, "NOT_SUPPORTED" },
	{ 999, "UNKNOWN" },
};

const char *mrt_errno_name(unsigned int error)
{
	return error < MRT_ERRNO_END ? errno_names[error] : NULL;
}

int mrt_errno_by_name(const char *name)
{
	if (!strcasecmp(name, "ENOTSUP"))
		return EOPNOTSUPP;
	for (int error = 1; error < MRT_ERRNO_END; error++)
		if (errno_names[error] && !strcasecmp(name, errno_names[error]))
			return error;
	return 0;
}

struct mrt_word mrt_error_word(enum mrt_call_id call, unsigned int error)
{
	struct mrt_word word = { "no errno" };

	if (mrt_calls[call].convention == MRT_FAILS_WITH_CUDA) {
		snprintf(word.text, sizeof(word.text), "CUDA_ERROR_%u", error);
		for (size_t i = 0; i < MRT_COUNT_OF(cuda_errors); i++)
			if (cuda_errors[i].code == error)
				snprintf(word.text, sizeof(word.text), "CUDA_ERROR_%s",
					 cuda_errors[i].name);
	} else if (mrt_errno_name(error)) {
		snprintf(word.text, sizeof(word.text), "%s", errno_names[error]);
	} else if (error != MRT_ERROR_UNSET) {
		snprintf(word.text, sizeof(word.text), "errno %u", error);
	}
	return word;
}
