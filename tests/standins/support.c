#include "support.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cuda_abi.h"

/* Returns what follows the word's name. */
static const char *find_word(const char *words, const char *name, size_t length)
{
	for (; words && *words; words += strcspn(words, " "), words += strspn(words, " "))
		if (strcspn(words, " =") == length && !strncmp(words, name, length))
			return words + length;
	return NULL;
}

void options_check(const char *variable, const char *known)
{
	for (const char *word = getenv(variable); word && *(word += strspn(word, " "));
	     word += strcspn(word, " ")) {
		if (!find_word(known, word, strcspn(word, " ="))) {
			fprintf(stderr, "%s: '%s' is not among: %s\n", variable, word, known);
			abort();
		}
	}
}

bool option(const char *variable, const char *name)
{
	return find_word(getenv(variable), name, strlen(name));
}

struct mrt_word option_text(const char *variable, const char *name)
{
	const char *value = find_word(getenv(variable), name, strlen(name));
	struct mrt_word word = { "" };

	if (value)
		sscanf(value, "=%39s", word.text);
	return word;
}

uint64_t option_number(const char *variable, const char *name, uint64_t otherwise)
{
	struct mrt_word value = option_text(variable, name);
	uint64_t number;

	if (!*value.text)
		return otherwise;
	return mrt_parse_size(value.text, &number) ? number : strtoull(value.text, NULL, 16);
}

void standin_log(const char *call, int error, const char *format, ...)
{
	const char *path = getenv("STANDIN_LOG");
	int saved = errno, length;
	va_list arguments;
	char line[512];
	long fd;

	if (!path || !*path)
		return;
	length = sprintf(line,
			 error ? "{\"call\":\"%s\",\"errno\":\"%s\","
			       : "{\"call\":\"%s\",\"errno\":null,",
			 call, error ? mrt_errno_name(error) : "");
	va_start(arguments, format);
	length += vsprintf(line + length, format, arguments);
	va_end(arguments);
	length += sprintf(line + length, "}\n");

	/* Opened each time: some programs close every descriptor. */
	fd = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
	if (fd >= 0) {
		syscall(SYS_write, fd, line, length);
		syscall(SYS_close, fd);
	}
	errno = saved;
}

static int is_cuda(struct dl_phdr_info *module, size_t size, void *unused)
{
	return strstr(module->dlpi_name, "libcuda.so") != NULL;
}

/* The loader is asked only once, and only if the program does not import the driver itself. */
#pragma weak cuPointerGetAttributes
struct gpu_pointer gpu_pointer_of(uint64_t addr)
{
	static const int attributes[] = { POINTER_MEMORY_TYPE, POINTER_IS_MANAGED,
					  POINTER_RDMA_CAPABLE };
	static typeof(cuPointerGetAttributes) *_Atomic query = cuPointerGetAttributes;
	struct gpu_pointer pointer = { 0 };
	void *values[] = { &pointer.type, &pointer.managed, &pointer.rdma_capable };

	if (!query && dl_iterate_phdr(is_cuda, NULL))
		query = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuPointerGetAttributes");
	if (query)
		query(MRT_COUNT_OF(attributes), attributes, values, (void *)addr);
	return pointer;
}

bool gpu_can_pin(uint64_t addr, uint64_t length)
{
	return gpu_pointer_of(addr).rdma_capable && gpu_pointer_of(addr + length - 1).rdma_capable;
}
