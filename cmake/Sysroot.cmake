# Builds libmrtrace.so against an older glibc than the tool's. scripts/release supplies one.
set(MRTRACE_SYSROOT "" CACHE PATH "The glibc to build libmrtrace.so against")
if(MRTRACE_SYSROOT)
	foreach(target mrtrace_common mrtrace_file mrtrace_shim)
		# Only <infiniband/verbs.h> comes from the host.
		target_compile_options(${target} PRIVATE --sysroot=${MRTRACE_SYSROOT} -idirafter/usr/include)
	endforeach()
	# Without -B and -L, gcc finds the host's start files and libc beside its own.
	target_link_options(mrtrace_shim PRIVATE
		--sysroot=${MRTRACE_SYSROOT} -B${MRTRACE_SYSROOT}/usr/lib64 -L${MRTRACE_SYSROOT}/usr/lib64)
	# CMake has looked for threads in the host's libc, but before 2.34 they are a library apart.
	target_link_options(mrtrace_shim PRIVATE -pthread LINKER:-z,defs)
endif()
