/* What all stand-ins share. None of it is a cancellation point, as an ioctl is not. */
#ifndef STANDINS_SUPPORT_H
#define STANDINS_SUPPORT_H

#include <stdbool.h>
#include <stdint.h>

#include "mrtrace/text.h"

/* A variable holds words and word=value pairs, separated by spaces. Aborts on one not `known`. */
void options_check(const char *variable, const char *known);
bool option(const char *variable, const char *name);
/* The value, empty if there is none. */
struct mrt_word option_text(const char *variable, const char *name);
/* A size, or a number in hex. */
uint64_t option_number(const char *variable, const char *name, uint64_t otherwise);

/* Appends {"call", "errno", and the members that `format` prints} to $STANDIN_LOG. */
void standin_log(const char *call, int error, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* The answer of whichever CUDA driver is loaded, real or stand-in; all 0 if there is none. */
struct gpu_pointer {
	unsigned int type, managed, rdma_capable;
};
struct gpu_pointer gpu_pointer_of(uint64_t addr);
/* Could nvidia_p2p_get_pages pin this range? */
bool gpu_can_pin(uint64_t addr, uint64_t length);

#endif
