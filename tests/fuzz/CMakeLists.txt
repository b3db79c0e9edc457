# Each NAME.c defines LLVMFuzzerTestOneInput and becomes fuzz_NAME. It starts from the files in
# NAME/ and the words in NAME.dict, where those exist.
if(NOT MRTRACE_SANITIZE MATCHES fuzzer-no-link)
	return()
endif()

# A test tries the same inputs every time, so it counts them, starts from an empty corpus, and sees
# no random address or file name. To search for new faults, run the program itself.
set(policy_runs 100000)
set(reader_runs 2500)

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
	cmake_path(GET source STEM name)
	add_executable(fuzz_${name} ${source})
	target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
	target_link_libraries(fuzz_${name} PRIVATE mrtrace_analyzer)
	list(APPEND fuzzers fuzz_${name})

	file(GLOB seeds ${name}/*)
	file(GLOB dictionary ${name}.dict)
	list(TRANSFORM dictionary PREPEND -dict=)
	list(JOIN seeds , seeds)
	list(TRANSFORM seeds PREPEND -seed_inputs=)
	add_test(NAME fuzz/${name} COMMAND setarch --addr-no-randomize $<TARGET_FILE:fuzz_${name}>
		-runs=${${name}_runs} -seed=1 -use_cmp=0 -use_memmem=0 -timeout=20 -close_fd_mask=3
		${dictionary} ${seeds})
	set_tests_properties(fuzz/${name} PROPERTIES LABELS fuzz)
endforeach()
add_custom_target(fuzzers DEPENDS ${fuzzers})
