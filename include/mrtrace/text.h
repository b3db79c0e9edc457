/* Names and units, as the shim's messages and the tool both print and read them. Needs only libc.
 */
#ifndef MRTRACE_TEXT_H
#define MRTRACE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "mrtrace/calls.h"
#include "mrtrace/values.h"

#define MRT_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

extern const char *const mrt_memory_names[MRT_MEMORY_COUNT];
extern const char *const mrt_path_names[MRT_PATH_COUNT];
extern const char *const mrt_path_titles[MRT_PATH_COUNT];
extern const char *const mrt_property_names[MRT_PROPERTY_COUNT];
extern const char *const mrt_access_names[32]; /* by bit; NULL for a bit without a name */

/* Returned by value, so that `mrt_size_word(n).text` can stand among printf's arguments. */
struct mrt_word {
	char text[40];
};

/* "ENOMEM" or "CUDA_ERROR_INVALID_VALUE", as `call` reports errors; a number if it has no name. */
struct mrt_word mrt_error_word(enum mrt_call_id call, unsigned int error);
/* "512 B", "64 MiB", "4.69 MiB"; UINT64_MAX is "unlimited". */
struct mrt_word mrt_size_word(uint64_t bytes);
/* "840 ns", "16.2 us", "1.5 s", "12 min". */
struct mrt_word mrt_duration_word(uint64_t ns);

/* The errno value with this name, in any case, or 0. */
int mrt_errno_by_name(const char *name);
/* The name of an errno value, or NULL. All are below MRT_ERRNO_END. */
const char *mrt_errno_name(unsigned int error);
enum { MRT_ERRNO_END = 134 };

/* Reads "4096", "16M", "1.5 GiB": any case, powers of 1024, spaces around. */
bool mrt_parse_size(const char *text, uint64_t *bytes);
/* Reads "250us", "10 ms", "1.5s", "2min". The unit is required. */
bool mrt_parse_duration(const char *text, uint64_t *ns);

#endif
