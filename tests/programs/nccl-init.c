/*
 * usage: nccl-init RANK RANKS ID-FILE SMAPS-FILE
 * One rank creates and destroys an NCCL communicator.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct unique_id {
	char bytes[128];
};

static void *nccl;

static void *function(const char *name)
{
	void *address = dlsym(nccl, name);

	if (!address)
		errx(1, "%s", dlerror());
	return address;
}

#define NCCL(name, parameters, ...) \
	do { \
		int result = ((int(*) parameters)function(#name))(__VA_ARGS__); \
		if (result) \
			errx(1, #name " returned %d", result); \
	} while (0)

/* Rank 0 writes the id; the others wait until all of it is there. */
static struct unique_id share_id(int rank, const char *path)
{
	FILE *file = fopen(path, "a+");
	struct unique_id id;

	if (!file)
		err(1, "%s", path);
	if (rank == 0) {
		NCCL(ncclGetUniqueId, (struct unique_id *), &id);
		fwrite(&id, sizeof(id), 1, file);
	}
	for (rewind(file); fread(&id, sizeof(id), 1, file) != 1; rewind(file))
		usleep(10000);
	fclose(file);
	return id;
}

/* Saves the memory map of a connected rank. */
static void save_mappings(const char *path)
{
	FILE *from = fopen("/proc/self/smaps", "r"), *to = fopen(path, "w");

	if (!from || !to)
		err(1, "%s", path);
	for (int byte; (byte = getc(from)) != EOF;)
		putc(byte, to);
	fclose(from);
	fclose(to);
}

int main(int argc, char **argv)
{
	void *communicator;
	int rank, ranks;

	if (argc != 5)
		errx(2, "usage: nccl-init RANK RANKS ID-FILE SMAPS-FILE");
	rank = (int)strtol(argv[1], NULL, 10);
	ranks = (int)strtol(argv[2], NULL, 10);
	nccl = dlopen(getenv("TEST_NCCL") ?: "libnccl.so.2", RTLD_NOW);
	if (!nccl)
		errx(77, "%s", dlerror());

	alarm(90); /* a rank whose peer failed would wait for ever */
	NCCL(ncclCommInitRank, (void **, int, struct unique_id, int), &communicator, ranks,
	     share_id(rank, argv[3]), rank);
	save_mappings(argv[4]);
	NCCL(ncclCommDestroy, (void *), communicator);
	return 0;
}
