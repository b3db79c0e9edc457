mrtrace-policy(5)

# NAME

mrtrace-policy - rules that change how a job registers memory

# SYNOPSIS

_ACTION_[*:*_KEY_*=*_VALUE_]... [*;* _RULE_]...

# DESCRIPTION

A policy is at most 64 rules, separated by semicolons or newlines. It comes from
*MRTRACE_POLICY* and then the file *MRTRACE_POLICY_FILE*, or from the options
*--policy* and *--policy-file* of *mrtrace run*. With *MRTRACE_DRY_RUN=1* or
*--dry-run*, the trace says what would have changed, and nothing does.
*mrtrace policy* _RULES_ checks a policy and says what it will do.

Every rule whose conditions all hold applies, in order; of two opposite actions
the first wins. A change that does not fit a call, or is refused, falls back to
the program's own call, and the trace has the reason. Only the *no-* actions
touch capability probes.

Names take any letter case and \*. Comments start with #. Blank lines, CRLF and
stray spaces are ignored. After a mistake, *mrtrace* exits with status 2; under
a bare preload the job runs with no rule applied, and one line says why.

# ACTIONS

*dmabuf*
	Export GPU memory through CUDA and register it as dma-buf, so that
	nvidia-peermem is not needed. A library that looks for that module is told
	that it is loaded, if the rule covers all GPU memory and every GPU and open
	NIC supports dma-buf. Declined for managed memory. *ibv_rereg_mr* on such a
	region fails with EINVAL.

*peermem*
	The reverse: register this process's dma-buf by its address.

*odp*
	Register host memory on demand: not pinned, and not counted against memlock.
	Declined unless the device supports it for the transports in use, and under
	DevX queue pairs (see *UCX_IB_MLX5_DEVX_OBJECTS*).

*pin*
	The reverse. Unsafe if the program remaps pages under a live region.

*relaxed-ordering*, *strict-ordering*
	Set or clear PCIe relaxed ordering. Relaxing can silently corrupt the data of
	a program that polls memory. It is declined for NCCL, UCX and NVSHMEM, which
	have their own settings, and for callers that relax other regions themselves.

*no-dmabuf*, *no-gpudirect*, *no-gdrcopy*, *no-data-direct*, *no-odp*
	Deny the feature where the program asks for it, so that it takes its own
	fallback. These take only *rank*, *host* and *dev*.

*rescue*
	When a call fails, try what is safe for its cause: dma-buf for a GPU pointer;
	the soft memlock limit raised to the hard one, then ODP; a fresh export for a
	dma-buf that does not cover its range. The access flags are never changed.

*fail*:*errno*=_NAME_
	Fail the call in its library's convention, without making it.

*delay*:*time*=_TIME_
	Wait before the call. _TIME_ has a unit: 500us, 250ms, 2s, 1min.

# CONDITIONS

*call*=_FUNCTION_
	Without it, a rule is for registrations and GDRCopy pins. *fail* and *delay*
	also take releases, mappings, CUDA's export and the creation of queues;
	*rescue* takes the last. ibv_reg_mr includes its iova forms.

*mem*=_KIND_
	host, nic, unknown, cuda-vmm, cuda-pool, cuda-managed, or cuda for all GPU
	memory.

*min*=_SIZE_, *max*=_SIZE_
	The length, inclusive. K, M and G are powers of 1024.

*dev*=_NAME_
	The RDMA device.

*rank*=_RANGE_
	3, 3+ or 3-5. A process without a rank never matches.

*host*=_NAME_
	The host name, with or without its domain.

*lib*=_NAME_
	A library or program anywhere on the stack.

*nth*=_RANGE_
	Counted from 1 in each process, among the calls that meet the rule's other
	conditions.

# EXAMPLES

Run a program written for nvidia-peermem without it:

	mrtrace run --policy dmabuf -- ./app

Pin small host regions only:

	mrtrace run --policy 'pin:max=64K; odp' -- ./app

See whether rank 1 survives the failure of its third registration:

	mrtrace run --policy fail:errno=ENOMEM:nth=3:rank=1 -- mpirun -np 2 ./app

# SEE ALSO

*mrtrace*(1). policy.md in the manual has a recipe for each action, with its
risks and the library settings that make it permanent.
