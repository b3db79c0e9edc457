# Libraries with the sonames, symbol versions and refusals of those that need hardware.
# Each lies in its own directory, which a test puts on LD_LIBRARY_PATH.

function(standin directory library soversion map)
	set(target standin_${directory})
	add_library(${target} SHARED ${ARGN} support.c)
	set_target_properties(${target} PROPERTIES OUTPUT_NAME ${library} SOVERSION ${soversion}
		LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${directory}
		LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${map})
	# As in the real libraries, which gcc builds, a call to an exported function can be interposed.
	target_compile_options(${target} PRIVATE -fsemantic-interposition)
	target_link_options(${target} PRIVATE
		LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${map})
	target_link_libraries(${target} PRIVATE mrtrace_common Threads::Threads ${CMAKE_DL_LIBS})
	add_dependencies(test_programs ${target})
endfunction()

set(verbs device.c queues.c regions.c nic.c)
standin(verbs ibverbs 1 verbs.map ${verbs})
standin(verbs-old ibverbs 1 verbs-old.map ${verbs})
standin(ofed ibverbs 1 verbs-old.map ${verbs} ofed.c)
standin(mlx5 mlx5 1 mlx5.map mlx5.c)
standin(gdrapi gdrapi 2 unversioned.map gdrapi.c)
standin(cuda cuda 1 unversioned.map cuda.c cuda_memory.c)
standin(peermem peermem 1 unversioned.map peermem.c)

target_compile_definitions(standin_ofed PRIVATE OFED)
target_link_libraries(standin_mlx5 PRIVATE standin_verbs)
# The driver's calls to itself, and the pointers that it hands out, cannot be interposed.
target_link_options(standin_cuda PRIVATE LINKER:-Bsymbolic)

add_library(standins INTERFACE)
target_link_libraries(standins INTERFACE standin_mlx5 standin_verbs standin_gdrapi standin_cuda)
