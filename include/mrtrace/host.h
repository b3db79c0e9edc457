/* What /proc and /sys say of this host and process. Uses neither malloc nor stdio. */
#ifndef MRTRACE_HOST_H
#define MRTRACE_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* /proc/self shows no memory and no descriptors once the main thread has called pthread_exit. */
#define MRT_OWN_PROC "/proc/thread-self"

/* Reads the start of a file as a string and returns its length; 0 if it cannot be read. */
size_t mrt_read_file(const char *path, char *text, size_t size);

/*
 * Calls `visit` with each line, less its newline and cut to 511 bytes, until that returns false.
 * False if the file cannot be read.
 */
bool mrt_read_lines(const char *path, bool (*visit)(char *line, void *context), void *context);

/* The number on the line that starts with `label`, such as "VmPin:" in /proc/self/status. */
bool mrt_read_labelled(const char *path, const char *label, int base, uint64_t *value);

/* When a process started, in the kernel's ticks, from its /proc/PID/stat; 0 if it is gone. */
uint64_t mrt_start_ticks(const char *stat_path);

/* The files by which NCCL, UCX and NVSHMEM recognise a peer-memory module. Ends with NULL. */
extern const char *const mrt_peermem_files[];

/* The enum mrt_trait bits that describe the host and this process's privileges, as they are now. */
uint32_t mrt_host_traits(void);

#endif
