libmrtrace(7)

# NAME

libmrtrace - preload library that records and rewrites RDMA memory registrations

# SYNOPSIS

*LD_PRELOAD=*_/path/to/_*libmrtrace.so* [*MRTRACE_DIR=*_DIR_] _COMMAND_

# DESCRIPTION

The library records each memory registration that a process makes through
libibverbs, libmlx5 or GDRCopy, with its result and its stack. When a call
fails, it prints the cause and the fix on stderr, once per cause. Without a
policy it changes no call.

A process that registers nothing writes no file and prints nothing. If the trace
cannot be written, one line says so and the job goes on.

*mrtrace run* sets these variables for a whole job; see *mrtrace*(1).

# ENVIRONMENT

Values may have any letter case and spaces around them, except for paths and the
run id. A bad value gets one line on stderr, which says what is used instead.
Set-user-ID programs ignore all of them.

*MRTRACE_DIR*
	Where traces go; it is made if need be. Processes and hosts can share it.
	The default is _mrtrace-<run id>_ in the working directory.

*MRTRACE_POLICY*, *MRTRACE_POLICY_FILE*
	Rules that rewrite calls, and a file of them; see *mrtrace-policy*(5). If
	any rule is bad, none is applied.

*MRTRACE_DRY_RUN*
	If *1*, record what the rules would do, and change nothing.

*MRTRACE_OUTPUT*
	Where events go: *file* (the default), *lttng*, *both* or *none*. LTTng
	events have the provider _mrtrace_, and need _libmrtrace-lttng.so_ beside
	the library.

*MRTRACE_MAX_SIZE*
	The cap on one process's trace, from _1M_ up; the default is _256M_. The
	oldest detail is dropped first. Totals, failures and live regions stay.

*MRTRACE_QUIET*
	If *1*, print nothing on stderr.

*MRTRACE_RUN_ID*
	Names the run, so that two runs in one directory are told apart. The default
	is the launcher's job id. Processes with neither are one run if their
	lifetimes overlap.

# FILES

_DIR/<host>-<pid>-<random>/_
	One process's trace, in CTF 1.8, readable only by its owner. It holds
	addresses, keys, the command line and the settings of NCCL, UCX and the like,
	but never the contents of memory.

# EXAMPLE

```
LD_PRELOAD=/usr/lib/libmrtrace.so MRTRACE_DIR=traces ./app
mrtrace report traces
```

# SEE ALSO

*mrtrace*(1), *mrtrace-policy*(5), *ld.so*(8)
