mrtrace(1)

# NAME

mrtrace - trace, explain and rewrite RDMA memory registration

# SYNOPSIS

*mrtrace* _COMMAND_ [_OPTION_...] [_ARGUMENT_...]

# DESCRIPTION

*mrtrace* shows how an unmodified NCCL, UCX or MPI job registers memory with its
NIC and GPU: what it registered, from where, by which path, what failed and why.
*libmrtrace*(7) records the calls inside the job; this tool starts such jobs and
reads their traces.

A _DIR_ is a trace directory or an LTTng session. Several are read as one job.
Without any, the directories _./mrtrace-\*_ are read. Of several runs, the newest
is shown. Launches that follow each other under one run id, as in a restart, are
the runs _ID_@1, _ID_@2 and so on.

*mrtrace* _COMMAND_ *--help* lists a command's options with examples, and
*mrtrace --version* the version and any optional feature that is off.

# COMMANDS

## mrtrace run [OPTION...] [--] COMMAND [ARGUMENT...]

Runs a job with the library preloaded, on other hosts too under Open MPI, MPICH
and Slurm. It passes on signals, and at the end stores function names with the
trace and prints a summary on stderr. Started once per rank, as by *srun*, it
prints no summary. Of several launches under a given *MRTRACE_RUN_ID*, it sums
up the last and those that went wrong.

It changes no argument of the program, only those options of *mpirun*,
*mpiexec*, *srun* and *env* that hand the environment on. A script that sets
*LD_PRELOAD* has to keep the old value.

*-o*, *--output* _DIR_
	Write the traces here. The default is _mrtrace-<run id>_.

*-p*, *--policy* _RULES_
	Rewrite calls by these rules; see *mrtrace-policy*(5). May be repeated.

*--policy-file* _FILE_
	Read rules from a file, after those of *--policy*. May be repeated. Either
	option takes the place of both *MRTRACE_POLICY* and *MRTRACE_POLICY_FILE*.

*-n*, *--dry-run*
	Record what the rules would do, and change nothing.

*-q*, *--quiet*
	Print nothing on the job's stderr.

## mrtrace report [OPTION...] [DIR...]

Says what a job registered, by which path, what failed and what to change.

*--format* _FORMAT_
	*text* (the default), *json*, *html*, *perfetto*, *prometheus*, or *folded*
	stacks by bytes (*folded-count* and *folded-time* by calls and nanoseconds).

*--fail-on* _LIST_
	Exit with 1 on a finding of this severity (*error*, *warning*, *info*) or
	worse, or with this id. Every launch under the run id is checked, unless
	*--run* names one.

*-a*, *--all*
	Cut no table short.

*--run* _ID_
	Read this run, not the newest. An id that launches share means the newest of
	them.

*--sysroot* _DIR_
	Look for the job's binaries and debug files under _DIR_.

## mrtrace log [OPTION...] [DIR...]

Prints a job's calls, one a line. It takes *--run* and *--sysroot* as *report*
does.

*--format* _FORMAT_
	*text* (the default), *jsonl* or *csv*.

*-s*, *--stacks*
	Add each call's stack, which *jsonl* always has.

*-f*, *--follow*
	Go on as the job runs, until it is over. If every run in _DIR_ has ended,
	wait for the next one; but off a terminal, list the newest and exit.

*--failed*
	Only calls that failed or have not returned.

*--rank* _LIST_, *--call* _LIST_, *--device* _LIST_
	Only these ranks (_0,4-7_), calls (_ibv_reg_mr,gdr\_\*_) or devices.

*--address* _HEX_
	Only calls whose range holds this address.

*--key* _KEY_
	The story of the regions with this lkey or rkey.

## mrtrace diff [OPTION...] A [B]

Says what changed between two runs or two hosts. It takes *--all* and
*--sysroot* as *report* does.

*--format* _FORMAT_
	*text* (the default) or *json*.

*--run* _ID_, *--host* _NAME_
	Read only this run, or this host's processes. Give it twice, for A and for B.

## mrtrace top [OPTION...] [DIR...]

Follows a running job: live bytes, rates, failures and calls in flight. It takes
*--run* and *--sysroot* as *report* does. If every run in _DIR_ has ended, it
waits for the next one; but off a terminal or with *--count*, it shows the
newest and exits.

*-d*, *--interval* _TIME_
	Time between frames, such as _500ms_. The default is one second.

*-n*, *--count* _N_
	Stop after this many frames.

## mrtrace doctor [OPTION...]

Tries real registrations of host and GPU memory, says which paths work on this
host and whether nvidia-peermem is needed, and checks devices, limits, dma-buf
support, BAR1, IOMMU and ACS. It needs no root; what it cannot see is _unknown_.

*--format* _FORMAT_
	*text* (the default) or *json*.

*--timeout* _SECONDS_
	Count a call as hung after so long. The default is 30.

*--root* _DIR_
	Read the PCI bus from _DIR/sys_, such as the host's in a container.

## mrtrace policy [OPTION...] [RULES...]

Checks a policy and says what it will do. Without one, it lists the actions and
conditions.

*-f*, *--policy-file* _FILE_
	Check the rules in a file.

## mrtrace archive [OPTION...] DIR...

Stores function names and lines with a trace, so that it can be read where the
job's binaries are not. It takes *--run* and *--sysroot* as *report* does.

# EXIT STATUS

0 when done; 1 when a *--fail-on* gate or a *doctor* check failed; 2 for bad
usage or unreadable input. *run* exits as its command did, or with 126 or 127 if
that could not be started.

# ENVIRONMENT

*MRTRACE_\**
	See *libmrtrace*(7). *run* checks them before it starts anything.

*NO_COLOR*
	Print no colour, even on a terminal.

*COLUMNS*
	The width to fit.

# EXAMPLES

Trace a job, and see where its failed calls came from:

```
mrtrace run -o traces -- mpirun -np 2 ./app
mrtrace report traces
mrtrace log --failed --stacks traces
```

Run a program written for nvidia-peermem on a host without it:

```
mrtrace run --policy dmabuf -- ./app
```

# SEE ALSO

*libmrtrace*(7), *mrtrace-policy*(5), *ibv_reg_mr*(3), and the manual in
_share/doc/mrtrace_.
