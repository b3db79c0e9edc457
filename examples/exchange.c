/* Two MPI ranks swap messages of growing size: large enough for UCX to register the buffers. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALLEST = 256 << 10, LARGEST = 4 << 20 };

/* Returns whether the peer's bytes arrived. */
static int swap_halo(int rank, int size)
{
	char *outgoing = malloc(size);
	char *incoming = calloc(1, size);
	int peer = rank ^ 1;

	if (!outgoing || !incoming)
		abort();
	memset(outgoing, 'a' + rank % 2, size);
	MPI_Sendrecv(outgoing, size, MPI_CHAR, peer, 0, incoming, size, MPI_CHAR, peer, 0,
		     MPI_COMM_WORLD, MPI_STATUS_IGNORE);

	int arrived = incoming[0] == 'a' + peer % 2 && incoming[size - 1] == incoming[0];

	free(outgoing);
	free(incoming);
	return arrived;
}

int main(int argc, char **argv)
{
	int rank, intact = 1;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int size = SMALLEST; size <= LARGEST; size *= 4)
		intact &= swap_halo(rank, size);
	printf("rank %d: %s\n", rank, intact ? "all messages arrived" : "a message was damaged");
	MPI_Finalize();
	return !intact;
}
