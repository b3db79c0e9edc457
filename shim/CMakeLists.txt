# libmrtrace.so. It links libc alone, and exports only what it wraps.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.S)
add_library(mrtrace_shim SHARED ${sources} $<TARGET_OBJECTS:mrtrace_file>)
set_target_properties(mrtrace_shim PROPERTIES OUTPUT_NAME mrtrace
	LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
find_package(Threads REQUIRED)
target_link_libraries(mrtrace_shim PRIVATE
	mrtrace_file mrtrace_common mrtrace_strict Threads::Threads ${CMAKE_DL_LIBS})

# A call passes through a dozen small files, and is a fifth quicker if they are compiled as one.
include(CheckIPOSupported)
check_ipo_supported(RESULT has_lto LANGUAGES C)
if(has_lto AND NOT MRTRACE_SANITIZE)
	set_property(TARGET mrtrace_shim mrtrace_file PROPERTY INTERPROCEDURAL_OPTIMIZATION ON)
endif()

# gcc would clear each request with `rep stos`, which takes as long as recognising its stack.
include(CheckCCompilerFlag)
set(clear_with_stores -mmemset-strategy=vector_loop:512:noalign,libcall:-1:noalign)
check_c_compiler_flag(${clear_with_stores} HAS_MEMSET_STRATEGY)
if(HAS_MEMSET_STRATEGY)
	target_compile_options(mrtrace_shim PRIVATE ${clear_with_stores})
	target_link_options(mrtrace_shim PRIVATE ${clear_with_stores})
endif()

# A sanitizer calls dlsym before it can serve instrumented code or its own memcpy. The real dlsym
# must see the shim as its caller, so the call to it is no jump.
set_source_files_properties(binding/lookup.c binding/loader.c binding/exports.c PROPERTIES
	COMPILE_OPTIONS "-fno-sanitize=all;-fno-builtin;-fno-optimize-sibling-calls;-fno-lto")

# Each wrapper gets the version node of the function that it stands for.
set(calls ${PROJECT_SOURCE_DIR}/include/mrtrace/calls.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${calls})
file(READ ${calls} table)
string(REGEX MATCHALL "CALL\\([A-Z0-9_]+,[^)]*[0-9]\\)" rows "${table}")
foreach(row IN LISTS rows)
	string(REGEX MATCH ", +([A-Za-z0-9_]+),.* ([A-Z0-9_.]+)\\)" _ "${row}")
	list(APPEND nodes ${CMAKE_MATCH_2})
	string(APPEND symbols_${CMAKE_MATCH_2} " ${CMAKE_MATCH_1};")
endforeach()
list(REMOVE_DUPLICATES nodes)
foreach(node IN LISTS nodes)
	string(APPEND script "${node} { global:${symbols_${node}} };\n")
endforeach()
set(script_file ${CMAKE_CURRENT_BINARY_DIR}/libmrtrace.map)
file(CONFIGURE OUTPUT ${script_file} CONTENT "${script}")
set_property(TARGET mrtrace_shim PROPERTY LINK_DEPENDS ${script_file})
target_link_options(mrtrace_shim PRIVATE
	LINKER:--version-script=${script_file},-Bsymbolic-functions,--gc-sections,-z,nodelete)

install(TARGETS mrtrace_shim LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
