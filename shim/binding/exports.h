/*
 * A loaded object's exported symbols, read from the tables that the loader has in memory. Unlike
 * dlsym and dladdr this takes no lock, leaves dlerror alone and sees RTLD_LOCAL libraries. It calls
 * nothing, so it works while a sanitizer that intercepts libc is still starting.
 */
#ifndef SHIM_BINDING_EXPORTS_H
#define SHIM_BINDING_EXPORTS_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct mrt_exports {
	uintptr_t base;
	const ElfW(Sym) * symbols;
	const char *strings;
	const uint32_t *gnu_hash;
	const uint32_t *sysv_hash;
	const ElfW(Versym) * versions;
};

/* False if the object has no symbol table. */
bool mrt_exports_open(struct mrt_exports *exports, uintptr_t base, const ElfW(Dyn) * dynamic);
bool mrt_exports_open_object(struct mrt_exports *exports, const struct dl_phdr_info *object);

/* The default version of an STT_FUNC or STT_OBJECT that the object defines, or NULL. */
const ElfW(Sym) * mrt_exports_symbol(const struct mrt_exports *exports, const char *name, int type);
/* The address of such a function, or NULL. */
void *mrt_exports_find(const struct mrt_exports *exports, const char *name);

/* How many entries `symbols` has. */
uint32_t mrt_exports_count(const struct mrt_exports *exports);

/* strcmp() == 0, for code that must not call libc. */
static inline bool mrt_same_name(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a == *b;
}

#endif
