# `client` links none of the libraries that it calls; `client-linked` and the plug-in import them.
set(sources main.c binding.c lookup.c memory.c device.c verbs.c gdr.c)
add_executable(client ${sources})
add_executable(client-linked ${sources} imports.c)
add_library(client-plugin SHARED imports.c)
target_compile_definitions(client-linked PRIVATE LINKED)

foreach(target client client-linked client-plugin)
	target_link_libraries(${target} PRIVATE mrtrace_common)
	mrtrace_test_binary(${target})
endforeach()
