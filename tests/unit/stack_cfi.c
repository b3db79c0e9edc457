/* The shim's reader of unwind tables against libdw's, over the libraries that this test loads. */
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness/unit.h"
#include "shim/stack/cfi.c" /* NOLINT(bugprone-suspicious-include) */

enum { SAMPLES = 20000 };

static struct random seeded;

/* libdw gives a register plus an offset as DW_OP_bregx, and a table's own expression as it is. */
static void compare_cfa(Dwarf_Frame *frame, const struct mrt_frame_rule *rule)
{
	Dwarf_Op *ops;
	size_t count;

	assert_int_equal(dwarf_frame_cfa(frame, &ops, &count), 0);
	if (count == 1 && ops[0].atom == DW_OP_bregx) {
		assert_false(rule->cfa_is_stored);
		assert_int_equal(rule->cfa.base, base_of((int64_t)ops[0].number));
		assert_int_equal(rule->cfa.offset, (int32_t)ops[0].number2);
	} else if (count == 2 && ops[1].atom == DW_OP_deref) {
		assert_true(rule->cfa_is_stored);
		assert_int_equal(rule->cfa.base, base_of(ops[0].atom - DW_OP_breg0));
		assert_int_equal(rule->cfa.offset, (int32_t)ops[0].number);
	} else {
		assert_int_equal(rule->cfa.base, MRT_BASE_UNKNOWN);
	}
}

static void compare_register(Dwarf_Frame *frame, int column, struct mrt_place place)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	assert_int_equal(dwarf_frame_register(frame, column, room, &ops, &count), 0);
	if (!count) {
		assert_in_range(place.base, MRT_BASE_UNCHANGED, MRT_BASE_UNDEFINED);
	} else if (ops[0].atom == DW_OP_call_frame_cfa &&
		   ops[count - 1].atom == DW_OP_plus_uconst) {
		assert_int_equal(place.base, MRT_BASE_CFA);
		assert_int_equal(place.offset, (int32_t)ops[1].number);
	} else if (place.base <= MRT_BASE_SP) {
		assert_int_equal(place.base, base_of(ops[count - 1].atom - DW_OP_breg0));
		assert_int_equal(place.offset, (int32_t)ops[count - 1].number);
	}
}

static bool compare_at(Dwarf_CFI *tables, const void *index, uintptr_t base, uintptr_t address)
{
	struct mrt_frame_rule rule;
	Dwarf_Frame *frame;
	bool described = mrt_cfi_rule(index, base + address, &rule), is_signal;

	assert_int_equal(described, !dwarf_cfi_addrframe(tables, address, &frame));
	if (!described)
		return false;
	compare_cfa(frame, &rule);
	compare_register(frame, dwarf_frame_info(frame, NULL, NULL, &is_signal),
			 rule.return_address);
	compare_register(frame, COLUMN_FP, rule.saved[MRT_BASE_FP]);
	compare_register(frame, COLUMN_SPARE, rule.saved[MRT_BASE_SPARE]);
	assert_int_equal(rule.is_signal, is_signal);
	free(frame);
	return true;
}

static int compare_library(struct dl_phdr_info *library, size_t size, void *compared)
{
	const ElfW(Phdr) *code = NULL, *index = NULL;

	(void)size;
	for (size_t i = 0; i < library->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &library->dlpi_phdr[i];

		code = segment->p_type == PT_LOAD && segment->p_flags & PF_X ? segment : code;
		index = segment->p_type == PT_GNU_EH_FRAME ? segment : index;
	}
	if (!code || !index || library->dlpi_name[0] != '/')
		return 0;

	int fd = open(library->dlpi_name, O_RDONLY);
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	Dwarf_CFI *tables = dwarf_getcfi_elf(elf);

	assert_non_null(tables);
	for (size_t i = 0; i < SAMPLES; i++)
		*(size_t *)compared += compare_at(
			tables, (const void *)(library->dlpi_addr + index->p_vaddr),
			library->dlpi_addr, code->p_vaddr + random_below(&seeded, code->p_memsz));
	dwarf_cfi_end(tables);
	elf_end(elf);
	close(fd);
	return 0;
}

static void rules_agree_with_libdw(void **state)
{
	size_t compared = 0;

	(void)state;
	assert_non_null(dlopen("libstdc++.so.6", RTLD_NOW));
	elf_version(EV_CURRENT);
	dl_iterate_phdr(compare_library, &compared);
	assert_true(compared > 3 * SAMPLES);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(rules_agree_with_libdw) };

	seeded = random_start();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
