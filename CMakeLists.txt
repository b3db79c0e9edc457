cmake_minimum_required(VERSION 3.20)
project(mrtrace VERSION 0.1.0 LANGUAGES C ASM
	DESCRIPTION "Trace, explain and rewrite RDMA memory registration")

include(CTest)
include(FeatureSummary)
include(GNUInstallDirs)
include(cmake/Options.cmake)
find_package(PkgConfig REQUIRED)

add_subdirectory(common)
add_subdirectory(tracepoints)
add_subdirectory(shim)
if(MRTRACE_TOOL)
	add_subdirectory(analyzer)
endif()
if(BUILD_TESTING)
	add_subdirectory(tests)
endif()
include(cmake/Packaging.cmake)

feature_summary(WHAT ENABLED_FEATURES DISABLED_FEATURES)
