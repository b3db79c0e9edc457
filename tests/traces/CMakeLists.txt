if(NOT TARGET mrtrace_analyzer)
	return()
endif()

add_library(trace_builder STATIC builder.c)
target_link_libraries(trace_builder PUBLIC mrtrace_analyzer)

add_executable(make-trace make-trace.c)
target_link_libraries(make-trace PRIVATE trace_builder)
add_dependencies(test_programs make-trace)

# Unit tests that include traces/builder.h get it without asking.
foreach(source IN LISTS units)
	cmake_path(GET source STEM name)
	target_link_libraries(unit_${name} PRIVATE trace_builder)
endforeach()
