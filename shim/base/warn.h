/* Lines on the job's stderr. */
#ifndef SHIM_BASE_WARN_H
#define SHIM_BASE_WARN_H

#include <stdbool.h>

/* Notes which file stderr is. Called as the process starts. */
void mrt_warn_start(void);

/*
 * Prints "mrtrace: rank 3: " and one line, unless MRTRACE_QUIET is set. Keeps errno, raises no
 * signal, and writes to no file that has merely been given descriptor 2. With or without the lock.
 */
void mrt_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define MRT_WARN_ONCE(...) \
	do { \
		static bool is_said; \
		if (!__atomic_exchange_n(&is_said, true, __ATOMIC_RELAXED)) \
			mrt_warn(__VA_ARGS__); \
	} while (0)

#endif
