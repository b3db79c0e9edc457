# Everything here is found by its file name; docs/testing.md has the conventions.
set(MRTRACE_TEST_TOOL "" CACHE FILEPATH "A tool that runs on this host, for testing a cross build")

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lib)
# LD_LIBRARY_PATH alone decides between a stand-in and the real library.
set(CMAKE_SKIP_BUILD_RPATH ON)
include_directories(${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
find_package(Threads REQUIRED)

# All that the shell tests run, other than the product. Subdirectories add to it.
add_custom_target(test_programs ALL)

# A program or library of the tests. It gets only the libraries whose functions it calls.
function(mrtrace_test_binary target)
	target_link_options(${target} PRIVATE LINKER:--as-needed)
	target_link_libraries(${target} PRIVATE standins Threads::Threads ${CMAKE_DL_LIBS})
	add_dependencies(test_programs ${target})
endfunction()

file(GLOB programs CONFIGURE_DEPENDS programs/*.c)
foreach(source IN LISTS programs)
	get_filename_component(name ${source} NAME_WE)
	if(name MATCHES "^lib(.*)")
		add_library(${name} SHARED ${source})
		set_target_properties(${name} PROPERTIES OUTPUT_NAME ${CMAKE_MATCH_1})
	else()
		add_executable(${name} ${source})
	endif()
	mrtrace_test_binary(${name})
endforeach()

if(NOT CMAKE_CROSSCOMPILING)
	pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
	file(GLOB units CONFIGURE_DEPENDS unit/*.c)
endif()
foreach(source IN LISTS units)
	get_filename_component(name ${source} NAME_WE)
	add_executable(unit_${name} ${source})
	target_include_directories(unit_${name} PRIVATE ${PROJECT_SOURCE_DIR})
	target_link_libraries(unit_${name} PRIVATE $<TARGET_NAME_IF_EXISTS:mrtrace_analyzer>
		mrtrace_common PkgConfig::CMOCKA Threads::Threads m)
	add_test(NAME unit/${name} COMMAND unit_${name})
	set_tests_properties(unit/${name} PROPERTIES LABELS unit TIMEOUT 300)
endforeach()

include(harness/ShellTests.cmake)

file(GLOB subprojects CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(subproject IN LISTS subprojects)
	get_filename_component(directory ${subproject} DIRECTORY)
	add_subdirectory(${directory})
endforeach()
