/* Ordinary imports of every function, which the loader binds. */
#include "client.h"
#include "functions.h"

void *imported_function(const char *name)
{
#define IMPORT(library, symbol, version, function) { #symbol, function },
#define CUDA_IMPORT(name, suffix, ...) { #name #suffix, name##suffix },
	static const struct {
		const char *name;
		void *function;
	} imports[] = { CLIENT_FUNCTIONS(IMPORT) CUDA_FUNCTIONS(CUDA_IMPORT) };

	for (size_t i = 0; i < MRT_COUNT_OF(imports); i++)
		if (!strcmp(name, imports[i].name))
			return imports[i].function;
	return NULL;
}
