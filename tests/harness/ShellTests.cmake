# Makes a CTest test of each test_* and vm_test_* function in tests/*/*.sh.

# An uninstrumented program can load an instrumented library only if gcc's runtime comes first.
set(runtime "")
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND MRTRACE_SANITIZE MATCHES "address|thread")
	string(SUBSTRING ${CMAKE_MATCH_0} 0 1 initial)
	execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=lib${initial}san.so
		OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
	# By its soname, which is what the loader calls it when it is not preloaded.
	file(REAL_PATH ${runtime} runtime)
	string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" runtime ${runtime})
endif()
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
file(CONFIGURE OUTPUT build.env CONTENT [[
SANITIZE='@MRTRACE_SANITIZE@'
SANITIZER_RUNTIME='@runtime@'
EMULATOR='@emulator@'
MRTRACE='@MRTRACE_TEST_TOOL@'
]] @ONLY)

set(runner ${CMAKE_CURRENT_SOURCE_DIR}/run --build ${PROJECT_BINARY_DIR})
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.sh)
foreach(script IN LISTS scripts)
	set(path ${CMAKE_CURRENT_SOURCE_DIR}/${script})
	set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
	get_filename_component(label ${script} DIRECTORY)
	string(REGEX REPLACE "\\.sh$" "" suite ${script})

	file(STRINGS ${path} lines REGEX "^(vm_)?test_[A-Za-z0-9_]+\\(\\)")
	foreach(line IN LISTS lines)
		string(REGEX MATCH "^(vm_)?test_([A-Za-z0-9_]+)" function "${line}")
		set(name ${CMAKE_MATCH_2})
		if(CMAKE_MATCH_1)
			add_test(NAME ${suite}/${name} COMMAND ${runner} --replay ${path} ${name})
			set(properties LABELS "${label}\;vm" FIXTURES_REQUIRED ${suite})
		else()
			add_test(NAME ${suite}/${name} COMMAND ${runner} ${path} ${name})
			set(properties LABELS ${label})
		endif()
		set_tests_properties(${suite}/${name} PROPERTIES
			SKIP_RETURN_CODE 77 TIMEOUT 300 ${properties})
	endforeach()

	# A boot takes seconds, so one runs all of a file's cases and their tests replay the results.
	if(lines MATCHES "(^|;)vm_test_")
		add_test(NAME ${suite}/boot COMMAND ${runner} --boot ${path})
		set_tests_properties(${suite}/boot PROPERTIES
			LABELS "${label};vm" FIXTURES_SETUP ${suite} PROCESSORS 2 TIMEOUT 1900)
	endif()
endforeach()
