#ifndef MRTRACE_BAR1_H
#define MRTRACE_BAR1_H

#include <stdint.h>

/* The size of an NVIDIA GPU's BAR1, given its `resource` file in sysfs; 0 if it cannot be read. */
uint64_t mrt_bar1_size(const char *resource_path);

#endif
