/*
 * The formats are those of DWARF 4, section 6.4, and of the LSB's "Exception Frames". The unwinding
 * libraries do not say which words of the stack an unwind depended on, which remembering it needs.
 */
#include "cfi.h"

#include <stddef.h>
#include <string.h>

#if defined(__x86_64__)
enum { COLUMN_SPARE = 3, COLUMN_FP = 6, COLUMN_SP = 7 };
#elif defined(__aarch64__)
enum { COLUMN_FP = 29, COLUMN_SPARE = 30, COLUMN_SP = 31 };
#endif

enum instruction {
	CFA_NOP = 0x00,
	CFA_ADVANCE_LOC1 = 0x02,
	CFA_ADVANCE_LOC2,
	CFA_ADVANCE_LOC4,
	CFA_OFFSET_EXTENDED,
	CFA_RESTORE_EXTENDED,
	CFA_UNDEFINED,
	CFA_SAME_VALUE,
	CFA_REGISTER,
	CFA_REMEMBER_STATE,
	CFA_RESTORE_STATE,
	CFA_DEF_CFA,
	CFA_DEF_CFA_REGISTER,
	CFA_DEF_CFA_OFFSET,
	CFA_DEF_CFA_EXPRESSION,
	CFA_EXPRESSION,
	CFA_OFFSET_EXTENDED_SF,
	CFA_DEF_CFA_SF,
	CFA_DEF_CFA_OFFSET_SF,
	CFA_VAL_OFFSET,
	CFA_VAL_OFFSET_SF,
	CFA_VAL_EXPRESSION,
	CFA_NEGATE_RA_STATE = 0x2d,
	CFA_GNU_ARGS_SIZE,
	/* These three hold an operand in their low six bits. */
	CFA_ADVANCE_LOC = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
};

enum { OP_DEREF = 0x06, OP_BREG0 = 0x70, OP_BREG31 = 0x8f };
enum { ENCODING_SORTED_TABLE = 0x3b, MAX_REMEMBERED_STATES = 4 };

/* The machine that runs a function's instructions, up to the one asked about. */
struct machine {
	const uint8_t *at;
	int64_t distance; /* in bytes of code, from the current row to that instruction */
	int64_t code_unit;
	int64_t data_unit;
	int64_t return_column;
	size_t address_size;
	bool has_augmentation;
	struct mrt_frame_rule row;
	struct mrt_frame_rule initial;
	struct mrt_frame_rule remembered[MAX_REMEMBERED_STATES];
	size_t depth;
};

static int64_t read_fixed(const uint8_t **at, size_t size)
{
	int64_t value = 0;

	memcpy(&value, *at, size);
	*at += size;
	return value;
}

static int64_t read_leb128(const uint8_t **at, bool is_signed)
{
	uint64_t value = 0;
	unsigned int shift = 0;
	uint8_t byte;

	do {
		byte = *(*at)++;
		value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80 && shift < 64);
	if (is_signed && byte & 0x40 && shift < 64)
		value |= UINT64_MAX << shift;
	return (int64_t)value;
}

static int64_t read_unsigned(struct machine *machine)
{
	return read_leb128(&machine->at, false);
}

static int64_t read_scaled(struct machine *machine, bool is_signed)
{
	return read_leb128(&machine->at, is_signed) * machine->data_unit;
}

/* Bytes of a pointer in this encoding, or 0 for the variable ones, which no linker writes. */
static size_t encoded_size(uint8_t encoding)
{
	static const uint8_t sizes[8] = { [0] = 8, [2] = 2, [3] = 4, [4] = 8 };

	return sizes[encoding & 7];
}

static struct mrt_place place(enum mrt_base base, int64_t offset)
{
	return (struct mrt_place){ (int32_t)offset,
				   (uint8_t)(offset == (int32_t)offset ? base : MRT_BASE_UNKNOWN) };
}

static enum mrt_base base_of(int64_t column)
{
	return column == COLUMN_SP	? MRT_BASE_SP
	       : column == COLUMN_FP	? MRT_BASE_FP
	       : column == COLUMN_SPARE ? MRT_BASE_SPARE
					: MRT_BASE_UNKNOWN;
}

/* Realigned frames and signal frames need only "register + offset", perhaps dereferenced. */
static struct mrt_place read_expression(struct machine *machine, bool dereferenced)
{
	int64_t size = read_unsigned(machine);
	const uint8_t *at = machine->at;
	uint8_t operation = *at++;

	machine->at += size;
	if (operation < OP_BREG0 || operation > OP_BREG31)
		return place(MRT_BASE_UNKNOWN, 0);

	int64_t offset = read_leb128(&at, true);

	if (at + dereferenced != machine->at || (dereferenced && *at != OP_DEREF))
		return place(MRT_BASE_UNKNOWN, 0);
	return place(base_of(operation - OP_BREG0), offset);
}

static void set_column(struct machine *machine, int64_t column, struct mrt_place where)
{
	if (column == machine->return_column)
		machine->row.return_address = where;
	if (base_of(column) < MRT_BASE_SP)
		machine->row.saved[base_of(column)] = where;
}

static void restore_column(struct machine *machine, int64_t column)
{
	if (column == machine->return_column)
		set_column(machine, column, machine->initial.return_address);
	else if (base_of(column) < MRT_BASE_SP)
		set_column(machine, column, machine->initial.saved[base_of(column)]);
}

/* Runs an instruction that says where a register is. False if it is no such instruction. */
static bool run_column(struct machine *machine, enum instruction code, int64_t column)
{
	struct mrt_place where = place(MRT_BASE_UNKNOWN, 0);

	switch (code) {
	case CFA_RESTORE:
	case CFA_RESTORE_EXTENDED:
		restore_column(machine, column);
		return true;
	case CFA_OFFSET:
	case CFA_OFFSET_EXTENDED:
	case CFA_OFFSET_EXTENDED_SF:
		where = place(MRT_BASE_CFA, read_scaled(machine, code == CFA_OFFSET_EXTENDED_SF));
		break;
	case CFA_EXPRESSION:
		where = read_expression(machine, false);
		break;
	case CFA_UNDEFINED:
		where.base = MRT_BASE_UNDEFINED;
		break;
	case CFA_SAME_VALUE:
		where.base = MRT_BASE_UNCHANGED;
		break;
	case CFA_REGISTER:
	case CFA_VAL_OFFSET:
	case CFA_VAL_OFFSET_SF:
		read_unsigned(machine);
		break;
	case CFA_VAL_EXPRESSION:
		read_expression(machine, false);
		break;
	default:
		return false;
	}
	set_column(machine, column, where);
	return true;
}

static bool run_one(struct machine *machine)
{
	struct mrt_frame_rule *row = &machine->row;
	uint8_t byte = *machine->at++;
	enum instruction code = byte & 0xc0 ? byte & 0xc0 : byte;

	switch (code) {
	case CFA_NOP:
	case CFA_NEGATE_RA_STATE: /* every return address is stripped of its signature */
		return true;
	case CFA_GNU_ARGS_SIZE:
		read_unsigned(machine);
		return true;
	case CFA_ADVANCE_LOC:
		machine->distance -= (byte & 0x3f) * machine->code_unit;
		return true;
	case CFA_ADVANCE_LOC1:
	case CFA_ADVANCE_LOC2:
	case CFA_ADVANCE_LOC4:
		machine->distance -= read_fixed(&machine->at, 1U << (code - CFA_ADVANCE_LOC1)) *
				     machine->code_unit;
		return true;
	case CFA_REMEMBER_STATE:
		if (machine->depth == MAX_REMEMBERED_STATES)
			return false;
		machine->remembered[machine->depth++] = *row;
		return true;
	case CFA_RESTORE_STATE:
		if (!machine->depth)
			return false;
		*row = machine->remembered[--machine->depth];
		return true;
	case CFA_DEF_CFA:
	case CFA_DEF_CFA_SF:
	case CFA_DEF_CFA_REGISTER:
		row->cfa.base = (uint8_t)base_of(read_unsigned(machine));
		row->cfa_is_stored = false;
		if (code == CFA_DEF_CFA_REGISTER)
			return true;
		/* fall through */
	case CFA_DEF_CFA_OFFSET:
	case CFA_DEF_CFA_OFFSET_SF:
		row->cfa = place(row->cfa.base, code == CFA_DEF_CFA || code == CFA_DEF_CFA_OFFSET
							? read_unsigned(machine)
							: read_scaled(machine, true));
		return true;
	case CFA_DEF_CFA_EXPRESSION:
		row->cfa = read_expression(machine, true);
		row->cfa_is_stored = true;
		return true;
	default:
		return run_column(machine, code,
				  byte & 0xc0 ? byte & 0x3f : read_unsigned(machine));
	}
}

static bool run(struct machine *machine, const uint8_t *end)
{
	while (machine->at < end && machine->distance >= 0)
		if (!run_one(machine))
			return false;
	return true;
}

/* Moves past the length of an entry, and returns its end. */
static const uint8_t *enter(const uint8_t **at)
{
	int64_t size = read_fixed(at, 4);

	return *at + size;
}

static bool read_augmentation(struct machine *machine, const char *letters)
{
	int64_t size = read_unsigned(machine);
	const uint8_t *data = machine->at;

	machine->at += size;
	for (; *letters; letters++) {
		if (*letters == 'R')
			machine->address_size = encoded_size(*data++);
		else if (*letters == 'P' && encoded_size(*data))
			data += 1 + encoded_size(*data);
		else if (*letters == 'L')
			data++;
		else if (*letters == 'S')
			machine->row.is_signal = true;
		else if (*letters != 'B' && *letters != 'G') /* aarch64's signing key and tagging */
			return false;
	}
	return machine->address_size;
}

/* Starts the machine from a CIE, the part that many functions have in common. */
static bool start(struct machine *machine, const uint8_t *common)
{
	const uint8_t *end = enter(&common);
	uint8_t version = common[4];
	const char *letters = (const char *)common + 5;
	struct mrt_place unchanged = place(MRT_BASE_UNCHANGED, 0);

	machine->at = (const uint8_t *)letters + strlen(letters) + 1;
	machine->distance = 0;
	machine->code_unit = read_unsigned(machine);
	machine->data_unit = read_leb128(&machine->at, true);
	machine->return_column = read_unsigned(machine);
	machine->address_size = sizeof(void *);
	machine->has_augmentation = *letters;
	machine->depth = 0;
	machine->row = (struct mrt_frame_rule){ .cfa.base = MRT_BASE_UNKNOWN,
						.return_address = unchanged,
						.saved = { unchanged, unchanged } };
	machine->initial = machine->row;
	if ((version != 1 && version != 3) ||
	    (*letters && (*letters != 'z' || !read_augmentation(machine, letters + 1))) ||
	    !run(machine, end))
		return false;
	machine->initial = machine->row;
	return true;
}

/* A row of the linker's sorted table. Both are offsets from the start of the index. */
struct function {
	int32_t start;
	int32_t description;
};

static const struct function *last_function_before(const uint8_t *index, int64_t offset)
{
	if (index[0] != 1 || encoded_size(index[1]) != 4 || encoded_size(index[2]) != 4 ||
	    index[3] != ENCODING_SORTED_TABLE)
		return NULL;

	const uint8_t *at = index + 8;
	int64_t count = read_fixed(&at, 4);
	const struct function *first = (const struct function *)at;

	if (!count || first->start > offset)
		return NULL;
	for (int64_t half; (half = count / 2); count -= half)
		if (first[half].start <= offset)
			first += half;
	return first;
}

bool mrt_cfi_rule(const void *index, uintptr_t instruction, struct mrt_frame_rule *rule)
{
	int64_t offset = (int64_t)(instruction - (uintptr_t)index);
	const struct function *function = last_function_before(index, offset);
	struct machine machine;

	if (!function)
		return false;

	const uint8_t *at = (const uint8_t *)index + function->description;
	const uint8_t *end = enter(&at);
	int64_t back = read_fixed(&at, 4);

	if (!start(&machine, at - 4 - back))
		return false;
	machine.at = at + machine.address_size;
	machine.distance = offset - function->start;
	if (machine.distance >= read_fixed(&machine.at, machine.address_size))
		return false;
	if (machine.has_augmentation) {
		int64_t size = read_unsigned(&machine);

		machine.at += size;
	}
	if (!run(&machine, end))
		return false;
	*rule = machine.row;
	return true;
}
