# Where events go. The file writer is part of the shim; the LTTng provider is loaded on request.
add_library(mrtrace_file OBJECT directory.c file.c metadata.c)
target_include_directories(mrtrace_file INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(mrtrace_file PRIVATE mrtrace_common mrtrace_strict)

if(MRTRACE_LTTNG)
	pkg_check_modules(LTTNG_UST QUIET IMPORTED_TARGET lttng-ust>=2.13)
endif()
add_feature_info(LTTng LTTNG_UST_FOUND "MRTRACE_OUTPUT=lttng; needs liblttng-ust 2.13")
if(LTTNG_UST_FOUND)
	add_library(mrtrace_lttng MODULE lttng.c)
	set_target_properties(mrtrace_lttng PROPERTIES OUTPUT_NAME mrtrace-lttng
		LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
	target_include_directories(mrtrace_lttng PRIVATE . ${PROJECT_SOURCE_DIR}/include)
	target_link_libraries(mrtrace_lttng PRIVATE PkgConfig::LTTNG_UST mrtrace_strict)
	install(TARGETS mrtrace_lttng LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
