/*
 * The shim's pipeline is compiled into one function, with all that it calls. These keep a function
 * out of it, and so out of the code and the stack frame of every call.
 */
#ifndef MRTRACE_INLINING_H
#define MRTRACE_INLINING_H

/* For what only some jobs need often. */
#define MRT_APART __attribute__((noinline))
/* For what no job needs often. */
#define MRT_SELDOM __attribute__((noinline, cold))

#endif
