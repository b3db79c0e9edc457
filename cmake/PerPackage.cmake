# CPack reads this once for each generator. Only the tarball carries the tool's libraries.
if(CPACK_GENERATOR STREQUAL TGZ)
	list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
	list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${build} mrtrace bundle /)
endif()
