/*
 * libdw's look-ups by address walk a whole symbol table or unit each time, and miss units that
 * clang leaves out of .debug_aranges. These go through sorted ranges, built on first use.
 */
#include "symbols/binary.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include "symbols/files.h"

enum { DEEPEST_SCOPE = 128 };

struct range {
	uint64_t low;
	uint64_t high;
	union {
		const char *symbol;
		Dwarf_Off die;
	};
	unsigned int rank; /* of two that start together, the higher one is found */
};

struct binary {
	Elf *own;
	Elf *debug;
	Dwarf *dwarf;
	GArray *symbols;
	GArray *units;
	GHashTable *functions; /* a unit's offset -> GArray of struct range */
};

static GArray *ranges_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct range));
}

static int compare_ranges(const void *a, const void *b)
{
	const struct range *first = a, *second = b;

	if (first->low != second->low)
		return first->low < second->low ? -1 : 1;
	return (first->rank > second->rank) - (first->rank < second->rank);
}

static const struct range *ranges_find(const GArray *ranges, uint64_t address)
{
	const struct range *range = (const struct range *)ranges->data;
	guint below = 0;

	for (guint above = ranges->len; below < above;) {
		guint middle = below + (above - below) / 2;

		if (range[middle].low <= address)
			below = middle + 1;
		else
			above = middle;
	}
	return below && address < range[below - 1].high ? &range[below - 1] : NULL;
}

static int add_die_ranges(Dwarf_Die *die, void *ranges)
{
	struct range range = { .die = dwarf_dieoffset(die) };
	Dwarf_Addr base;

	/* The linker leaves the functions that it has discarded at address 0. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.low, &range.high)) > 0;)
		if (range.low && range.low < range.high)
			g_array_append_val(ranges, range);
	return DWARF_CB_OK;
}

static void add_symbols(GArray *symbols, Elf *elf)
{
	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;

		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;

		Elf_Data *data = elf_getdata(section, NULL);

		for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
			struct range range = {
				.low = symbol.st_value,
				.high = symbol.st_value + symbol.st_size,
				.symbol = elf_strptr(elf, header.sh_link, symbol.st_name),
			};

			if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_size ||
			    symbol.st_shndx == SHN_UNDEF || !range.symbol)
				continue;
			/* Of aliases, the shortest is the one that users know: MPI_Send, not
			 * PMPI_Send. */
			range.rank = UINT_MAX - (unsigned int)strlen(range.symbol);
			g_array_append_val(symbols, range);
		}
	}
}

static void free_ranges(void *ranges)
{
	g_array_unref(ranges);
}

struct binary *binary_open(const struct job_module *module, const char *sysroot)
{
	struct binary *binary = g_new0(struct binary, 1);
	Dwarf_Die die;

	binary->own = files_open_module(module, sysroot);
	binary->dwarf = binary->own ? dwarf_begin_elf(binary->own, DWARF_C_READ, NULL) : NULL;
	if (!binary->dwarf)
		binary->debug = files_open_debug(module, sysroot, binary->own);
	if (!binary->own && !binary->debug) {
		g_free(binary);
		return NULL;
	}
	if (binary->debug)
		binary->dwarf = dwarf_begin_elf(binary->debug, DWARF_C_READ, NULL);

	binary->symbols = ranges_new();
	add_symbols(binary->symbols, binary->own);
	add_symbols(binary->symbols, binary->debug);
	g_array_sort(binary->symbols, compare_ranges);

	binary->units = ranges_new();
	for (Dwarf_CU *unit = NULL;
	     binary->dwarf && !dwarf_get_units(binary->dwarf, unit, &unit, NULL, NULL, &die, NULL);)
		add_die_ranges(&die, binary->units);
	g_array_sort(binary->units, compare_ranges);
	binary->functions = g_hash_table_new_full(NULL, NULL, NULL, free_ranges);
	return binary;
}

void binary_free(struct binary *binary)
{
	g_hash_table_unref(binary->functions);
	g_array_unref(binary->units);
	g_array_unref(binary->symbols);
	dwarf_end(binary->dwarf);
	elf_end(binary->debug);
	elf_end(binary->own);
	g_free(binary);
}

static const GArray *functions_of(struct binary *binary, Dwarf_Die *unit)
{
	void *key = GSIZE_TO_POINTER(dwarf_dieoffset(unit));
	GArray *functions = g_hash_table_lookup(binary->functions, key);

	if (!functions) {
		functions = ranges_new();
		dwarf_getfuncs(unit, add_die_ranges, functions, 0);
		g_array_sort(functions, compare_ranges);
		g_hash_table_insert(binary->functions, key, functions);
	}
	return functions;
}

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static unsigned int number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? 0
									   : (unsigned int)number;
}

/* Replaces a scope with its child that holds the address, if it has one. */
static bool descend(Dwarf_Die *scope, uint64_t address)
{
	Dwarf_Die child;

	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		if (dwarf_haspc(&child, address) > 0) {
			*scope = child;
			return true;
		}
	}
	return false;
}

/* Each inlined function says where its caller called it, and becomes the caller in turn. */
static void add_inlined(Dwarf_Die *unit, Dwarf_Die scope, uint64_t address,
			struct job_location *innermost, GArray *locations)
{
	Dwarf_Files *files = NULL;

	dwarf_getsrcfiles(unit, &files, NULL);
	for (int depth = 0; depth < DEEPEST_SCOPE && descend(&scope, address); depth++) {
		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		innermost->file =
			dwarf_filesrc(files, number_of(&scope, DW_AT_call_file), NULL, NULL);
		innermost->line = number_of(&scope, DW_AT_call_line);
		g_array_prepend_val(locations, *innermost);
		*innermost = (struct job_location){
			.function =
				text_of(&scope, DW_AT_linkage_name) ?: text_of(&scope, DW_AT_name),
		};
	}
}

void binary_locate(struct binary *binary, uint64_t address, GArray *locations)
{
	const struct range *symbol = ranges_find(binary->symbols, address);
	const struct range *range = ranges_find(binary->units, address);
	struct job_location innermost = { .function = symbol ? symbol->symbol : NULL };
	Dwarf_Die unit, function;

	if (range && dwarf_offdie(binary->dwarf, range->die, &unit)) {
		Dwarf_Line *line = dwarf_getsrc_die(&unit, address);
		int number = 0;

		range = ranges_find(functions_of(binary, &unit), address);
		if (range && dwarf_offdie(binary->dwarf, range->die, &function)) {
			if (!innermost.function)
				innermost.function = text_of(&function, DW_AT_name);
			add_inlined(&unit, function, address, &innermost, locations);
		}
		if (line && dwarf_lineno(line, &number) == 0) {
			innermost.file = dwarf_linesrc(line, NULL, NULL);
			innermost.line = (unsigned int)number;
		}
	}
	if (innermost.function || innermost.file)
		g_array_prepend_val(locations, innermost);
}
