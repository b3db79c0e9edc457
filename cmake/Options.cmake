# Build options and compiler flags.
option(MRTRACE_TOOL "Build the mrtrace tool as well as the library" ON)
option(MRTRACE_LTTNG "Build the LTTng provider, if liblttng-ust is found" ON)
option(MRTRACE_BABELTRACE "Read LTTng sessions, if libbabeltrace2 is found" ON)
option(MRTRACE_BUNDLE "Install the libraries that the tool needs along with it" OFF)
option(MRTRACE_WERROR "Treat warnings in the product's source as errors" OFF)
set(MRTRACE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
	set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_definitions(_GNU_SOURCE MRT_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall)
if(MRTRACE_SANITIZE)
	add_compile_options(-fsanitize=${MRTRACE_SANITIZE} -fno-sanitize-recover=all)
	add_link_options(-fsanitize=${MRTRACE_SANITIZE})
endif()

# The product's own targets link this privately; tests do not.
add_library(mrtrace_strict INTERFACE)
target_compile_options(mrtrace_strict INTERFACE
	-Wextra -Wconversion -Wsign-conversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
	-Wformat=2 -Wvla -Wundef -fvisibility=hidden $<$<BOOL:${MRTRACE_WERROR}>:-Werror>)
