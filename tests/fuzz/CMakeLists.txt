# Each NAME.c defines LLVMFuzzerTestOneInput and becomes fuzz_NAME. It starts from the files in
# NAME/ and the words in NAME.dict, where those exist.
if(NOT MRTRACE_SANITIZE MATCHES fuzzer-no-link)
	return()
endif()
set(MRTRACE_FUZZ_SECONDS 15 CACHE STRING "How long each fuzz test runs")

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
	cmake_path(GET source STEM name)
	add_executable(fuzz_${name} ${source})
	target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
	target_link_libraries(fuzz_${name} PRIVATE mrtrace_analyzer)
	list(APPEND fuzzers fuzz_${name})

	file(GLOB seeds LIST_DIRECTORIES true ${name})
	file(GLOB dictionary ${name}.dict)
	list(TRANSFORM dictionary PREPEND -dict=)
	file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
	add_test(NAME fuzz/${name} COMMAND fuzz_${name} -max_total_time=${MRTRACE_FUZZ_SECONDS}
		-seed=1 -timeout=20 -close_fd_mask=3 ${dictionary} ${name} ${seeds})
	set_tests_properties(fuzz/${name} PROPERTIES LABELS fuzz)
endforeach()
add_custom_target(fuzzers DEPENDS ${fuzzers})
