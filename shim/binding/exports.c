#include "exports.h"

#include <stddef.h>

enum { HIDDEN_VERSION = 0x8000 };

struct gnu_hash {
	uint32_t bucket_count;
	uint32_t first_symbol;
	const uint32_t *buckets;
	const uint32_t *chains; /* indexed from first_symbol; an odd entry ends a chain */
};

bool mrt_exports_open(struct mrt_exports *exports, uintptr_t base, const ElfW(Dyn) * dynamic)
{
	exports->base = base;
	exports->symbols = NULL;
	exports->strings = NULL;
	exports->gnu_hash = NULL;
	exports->sysv_hash = NULL;
	exports->versions = NULL;
	for (; dynamic && dynamic->d_tag != DT_NULL; dynamic++) {
		/* The loader relocates these entries, except in a read-only section (the vDSO). */
		uintptr_t address = dynamic->d_un.d_ptr;
		const void *table = (const void *)(address < base ? base + address : address);

		if (dynamic->d_tag == DT_SYMTAB)
			exports->symbols = table;
		else if (dynamic->d_tag == DT_STRTAB)
			exports->strings = table;
		else if (dynamic->d_tag == DT_GNU_HASH)
			exports->gnu_hash = table;
		else if (dynamic->d_tag == DT_HASH)
			exports->sysv_hash = table;
		else if (dynamic->d_tag == DT_VERSYM)
			exports->versions = table;
	}
	return exports->symbols && exports->strings && (exports->gnu_hash || exports->sysv_hash);
}

bool mrt_exports_open_object(struct mrt_exports *exports, const struct dl_phdr_info *object)
{
	for (size_t i = 0; i < object->dlpi_phnum; i++)
		if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
			return mrt_exports_open(
				exports, object->dlpi_addr,
				(const void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr));
	return false;
}

static struct gnu_hash open_gnu_hash(const uint32_t *words)
{
	const uint32_t *buckets = words + 4 + words[2] * (sizeof(ElfW(Addr)) / sizeof(*words));

	return (struct gnu_hash){ words[0], words[1], buckets, buckets + words[0] };
}

static const ElfW(Sym) *
	symbol_at(const struct mrt_exports *exports, uint32_t index, const char *name, int type)
{
	const ElfW(Sym) *symbol = &exports->symbols[index];

	if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != type ||
	    (exports->versions && exports->versions[index] & HIDDEN_VERSION) ||
	    !mrt_same_name(exports->strings + symbol->st_name, name))
		return NULL;
	return symbol;
}

const ElfW(Sym) * mrt_exports_symbol(const struct mrt_exports *exports, const char *name, int type)
{
	const ElfW(Sym) *symbol = NULL;

	/* Objects with only the old hash table are too rare to be worth a second hash function. */
	if (!exports->gnu_hash) {
		for (uint32_t i = 0; !symbol && i < exports->sysv_hash[1]; i++)
			symbol = symbol_at(exports, i, name, type);
		return symbol;
	}

	struct gnu_hash table = open_gnu_hash(exports->gnu_hash);
	uint32_t hash = 5381;

	for (const char *c = name; *c; c++)
		hash = hash * 33 + (uint8_t)*c;
	for (uint32_t i = table.bucket_count ? table.buckets[hash % table.bucket_count] : 0; i;
	     i++) {
		uint32_t link = table.chains[i - table.first_symbol];

		if ((link | 1) == (hash | 1))
			symbol = symbol_at(exports, i, name, type);
		if (symbol || link & 1)
			break;
	}
	return symbol;
}

void *mrt_exports_find(const struct mrt_exports *exports, const char *name)
{
	const ElfW(Sym) *symbol = mrt_exports_symbol(exports, name, STT_FUNC);

	return symbol ? (void *)(exports->base + symbol->st_value) : NULL;
}

uint32_t mrt_exports_count(const struct mrt_exports *exports)
{
	if (exports->sysv_hash)
		return exports->sysv_hash[1];

	struct gnu_hash table = open_gnu_hash(exports->gnu_hash);
	uint32_t last = 0;

	for (uint32_t i = 0; i < table.bucket_count; i++)
		if (table.buckets[i] > last)
			last = table.buckets[i];
	if (!last)
		return table.first_symbol;
	while (!(table.chains[last - table.first_symbol] & 1))
		last++;
	return last + 1;
}
