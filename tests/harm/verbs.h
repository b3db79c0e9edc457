/* Registrations for programs that do something else as well. A length tells who made the call. */
#ifndef HARM_VERBS_H
#define HARM_VERBS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ibv_mr;

/* These end the process if the call fails or changes errno. */
struct ibv_mr *acquire(size_t length);
void release(struct ibv_mr *region);
void acquire_and_release(size_t length);
/* The same, from a stack that is `depth` frames deeper. */
void acquire_and_release_below(size_t length, size_t depth);

/* Registers an unmapped range, and ends the process unless that fails with EFAULT. */
void be_refused(size_t length);
/* The same for memory that cannot be written. */
void be_refused_at(const void *addr, size_t length);

#ifdef __cplusplus
}
#endif

#endif
