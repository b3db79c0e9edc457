# Logic that the shim and the tool share. It needs only libc and never allocates.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(mrtrace_common STATIC ${sources})
target_include_directories(mrtrace_common PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(mrtrace_common PRIVATE mrtrace_strict)
