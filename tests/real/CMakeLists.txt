# The README's example, once for each MPI that is installed.
foreach(mpi IN ITEMS openmpi mpich)
	find_program(MPICC_${mpi} mpicc.${mpi})
	# Debian ships the compiler wrapper apart from the headers.
	find_path(MPI_HEADERS_${mpi} mpi.h PATH_SUFFIXES ${mpi})
	if(MPICC_${mpi} AND MPI_HEADERS_${mpi} AND NOT CMAKE_CROSSCOMPILING)
		set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/exchange-${mpi})
		set(source ${PROJECT_SOURCE_DIR}/examples/exchange.c)
		add_custom_command(OUTPUT ${program} DEPENDS ${source}
			COMMAND ${MPICC_${mpi}} -O2 -g -o ${program} ${source})
		add_custom_target(exchange_${mpi} DEPENDS ${program})
		add_dependencies(test_programs exchange_${mpi})
	endif()
endforeach()
