# The tool. All but main.c is a library, so that tests and fuzz targets can link it.
pkg_check_modules(TOOL_LIBS REQUIRED IMPORTED_TARGET glib-2.0>=2.70 json-c smartcols libdw zlib)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(mrtrace_analyzer STATIC ${sources})
target_include_directories(mrtrace_analyzer PUBLIC .)
target_link_libraries(mrtrace_analyzer
	PUBLIC mrtrace_common PkgConfig::TOOL_LIBS stdc++ m ${CMAKE_DL_LIBS}
	PRIVATE mrtrace_strict)

# Every event passes through these, and a report is an eighth quicker if they are compiled as one.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT MRTRACE_SANITIZE)
	set_source_files_properties(read/stream.c model/load.c model/assembly.c model/process.c
		model/ledger.c model/moves.c model/level.c PROPERTIES COMPILE_OPTIONS -flto)
	target_link_options(mrtrace_analyzer PUBLIC -flto-partition=one)
endif()

if(MRTRACE_BABELTRACE)
	pkg_check_modules(BABELTRACE IMPORTED_TARGET babeltrace2)
endif()
add_feature_info(babeltrace2 BABELTRACE_FOUND "LTTng sessions as input (needs libbabeltrace2)")
if(BABELTRACE_FOUND)
	target_compile_definitions(mrtrace_analyzer PUBLIC HAVE_BABELTRACE2)
	target_link_libraries(mrtrace_analyzer PUBLIC PkgConfig::BABELTRACE)
endif()

# The compiler does not report what EMBED() includes as a dependency.
file(GLOB embedded CONFIGURE_DEPENDS views/html/*)
file(GLOB_RECURSE views CONFIGURE_DEPENDS views/*.c)
list(FILTER embedded EXCLUDE REGEX "\\.[ch]$")
set_source_files_properties(${views} PROPERTIES
	OBJECT_DEPENDS "${embedded}" COMPILE_DEFINITIONS EMBED_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

add_executable(mrtrace main.c)
set_target_properties(mrtrace PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Nothing refers to a command by name, so the linker has to be told to keep them.
target_link_libraries(mrtrace PRIVATE
	mrtrace_strict -Wl,--whole-archive mrtrace_analyzer -Wl,--no-whole-archive)

# The tool finds libmrtrace.so and any bundled libraries from its own place, so an installation can
# be moved. RPATH, unlike RUNPATH, also serves the libraries that those libraries need.
file(RELATIVE_PATH libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(launch/preload.c PROPERTIES
	COMPILE_DEFINITIONS LIBDIR_FROM_BINDIR="${libdir}")
set_target_properties(mrtrace PROPERTIES
	INSTALL_RPATH $ORIGIN/${libdir}/mrtrace BUILD_WITH_INSTALL_RPATH ON)
target_link_options(mrtrace PRIVATE LINKER:--disable-new-dtags)

install(TARGETS mrtrace RUNTIME_DEPENDENCY_SET tool_libraries)
if(NOT MRTRACE_BUNDLE)
	set(on_request EXCLUDE_FROM_ALL)
endif()
install(RUNTIME_DEPENDENCY_SET tool_libraries
	PRE_EXCLUDE_REGEXES "^(ld-linux.*|lib(c|m|dl|rt|pthread))\\.so"
	LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/mrtrace COMPONENT bundle ${on_request})
install(FILES completion.bash
	DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME mrtrace)
