#include "walk.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cfi.h"
#include "modules.h"
#include "mrtrace/inlining.h"

enum { SMALLEST_PAGE = 4096, SITE_BITS = 10 };

/* What there is to know about a return address. */
struct site {
	uintptr_t pc;	/* 0 if what follows must not be used again */
	uint64_t frame; /* 0 within the shim */
	struct mrt_frame_rule rule;
};

/* A register as a caller will see it. One that was saved is read only if a frame depends on it. */
struct saved_register {
	enum { LOST, IN_REGISTER, IN_SLOT } state;
	unsigned int anchors; /* how many had been followed when its slot was found */
	uintptr_t content;    /* the value, or the slot's address */
};

struct cursor {
	uintptr_t pc;
	uintptr_t sp;
	struct saved_register saved[MRT_SAVED_REGISTERS];
	unsigned int anchors;
	bool interrupted;
	uintptr_t readable_page;
	struct mrt_walk *walk;
};

static struct site sites[1 << SITE_BITS];

/* Moving no waiters does nothing but have the kernel read the word. */
static MRT_APART bool is_readable(uintptr_t address)
{
	return syscall(SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, address, 0) >= 0 ||
	       errno == EAGAIN;
}

/* Unwind tables can be wrong, and a coroutine's first frame may have nothing above it. */
MRT_READS_STACK static inline bool read_word(struct cursor *cursor, uintptr_t address,
					     uintptr_t *word)
{
	if (address % sizeof(*word) ||
	    (address / SMALLEST_PAGE != cursor->readable_page && !is_readable(address)))
		return false;
	cursor->readable_page = address / SMALLEST_PAGE;
	*word = *(const uintptr_t *)address;
	return true;
}

#if defined(__aarch64__)
static uintptr_t without_signature(uintptr_t address)
{
	register uintptr_t link __asm__("x30") = address;

	__asm__("hint #7" : "+r"(link)); /* xpaclri, which older processors skip */
	return link;
}

#define IN_SIGNAL_FRAME(field) \
	{ \
		(int32_t)(sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.field)), \
			MRT_BASE_SP \
	}

/* The kernel's signal trampoline has no usable unwind table, so it is known by its code. */
static bool find_signal_rule(struct cursor *cursor, struct mrt_frame_rule *rule)
{
	static const uint32_t sigreturn[] = { 0xd2801168, 0xd4000001 }; /* mov x8, #139; svc #0 */

	for (size_t i = 0; i < 2; i++) {
		uintptr_t address = cursor->pc + 4 * i, word;

		if (!read_word(cursor, address & ~(uintptr_t)4, &word) ||
		    (uint32_t)(word >> (address & 4) * 8) != sigreturn[i])
			return false;
	}
	*rule = (struct mrt_frame_rule){
		.cfa = IN_SIGNAL_FRAME(sp),
		.return_address = IN_SIGNAL_FRAME(pc),
		.saved = { IN_SIGNAL_FRAME(regs[29]), IN_SIGNAL_FRAME(regs[30]) },
		.cfa_is_stored = true,
		.is_signal = true,
	};
	return true;
}

enum { HAS_LINK_REGISTER = true };
#else
#define without_signature(address) (address)
#define find_signal_rule(cursor, rule) false
enum { HAS_LINK_REGISTER = false };
#endif

static MRT_APART void learn_site(struct cursor *cursor, struct site *site)
{
	/* A call that never returns may be the last instruction of its function. */
	uintptr_t call = cursor->pc - 1;
	struct mrt_object *object = mrt_object_at(call);
	bool described = object && object->unwind_index &&
			 mrt_cfi_rule(object->unwind_index, call, &site->rule);

	if ((!described || site->rule.is_signal) && find_signal_rule(cursor, &site->rule))
		described = true;
	if (!described)
		site->rule = (struct mrt_frame_rule){ .cfa.base = MRT_BASE_UNKNOWN };
	site->pc = object ? cursor->pc : 0;
	site->frame = !object		? MRT_FRAME_OFFSET(cursor->pc)
		      : object->is_shim ? 0
					: mrt_object_frame(object, cursor->pc);
}

static const struct site *site_at(struct cursor *cursor)
{
	struct site *site = &sites[cursor->pc * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SITE_BITS)];

	if (site->pc != cursor->pc || !site->pc)
		learn_site(cursor, site);
	return site;
}

static void note_read(struct cursor *cursor, uintptr_t slot, uintptr_t value, bool is_anchor)
{
	struct mrt_walk *walk = cursor->walk;

	if (walk->repeatable)
		walk->reads[walk->read_count++] = (struct mrt_stack_read){ slot, value, is_anchor };
}

static bool read_register(struct cursor *cursor, enum mrt_base base, uintptr_t *value)
{
	if (base >= MRT_BASE_SP) {
		*value = cursor->sp;
		return base == MRT_BASE_SP;
	}

	const struct saved_register *saved = &cursor->saved[base];

	*value = saved->content;
	return saved->state == IN_SLOT ? read_word(cursor, saved->content, value)
				       : saved->state == IN_REGISTER;
}

static bool find_cfa(struct cursor *cursor, const struct mrt_frame_rule *rule, uintptr_t *cfa)
{
	if (!read_register(cursor, rule->cfa.base, cfa))
		return false;
	if (rule->cfa.base != MRT_BASE_SP) {
		const struct saved_register *saved = &cursor->saved[rule->cfa.base];

		/* A slot found before the last anchor lies at no fixed distance from it. */
		if (saved->anchors != cursor->anchors++)
			cursor->walk->repeatable = false;
		note_read(cursor, saved->state == IN_SLOT ? saved->content : 0, *cfa, true);
	}
	*cfa += (uintptr_t)rule->cfa.offset;
	if (!rule->cfa_is_stored)
		return true;
	cursor->walk->repeatable = false;
	return read_word(cursor, *cfa, cfa);
}

static struct saved_register locate(struct cursor *cursor, struct mrt_place place, uintptr_t cfa)
{
	uintptr_t base = cfa;

	if (place.base != MRT_BASE_CFA) {
		if (!read_register(cursor, place.base, &base))
			return (struct saved_register){ .state = LOST };
		cursor->walk->repeatable = false;
	}
	return (struct saved_register){ IN_SLOT, cursor->anchors, base + (uintptr_t)place.offset };
}

static bool find_return_address(struct cursor *cursor, struct mrt_place place, uintptr_t cfa,
				uintptr_t *address)
{
	if (HAS_LINK_REGISTER && place.base == MRT_BASE_UNCHANGED) {
		cursor->walk->repeatable = false;
		/* Only a function that a signal interrupted can have left it there. */
		return cursor->interrupted && read_register(cursor, MRT_BASE_SPARE, address);
	}

	struct saved_register saved = locate(cursor, place, cfa);

	if (saved.state == LOST || !read_word(cursor, saved.content, address))
		return false;
	note_read(cursor, saved.content, *address, false);
	return true;
}

static struct saved_register restore(struct cursor *cursor, const struct mrt_frame_rule *rule,
				     enum mrt_base base, uintptr_t cfa)
{
	return rule->saved[base].base == MRT_BASE_UNCHANGED
		       ? cursor->saved[base]
		       : locate(cursor, rule->saved[base], cfa);
}

static bool step(struct cursor *cursor, const struct mrt_frame_rule *rule)
{
	uintptr_t cfa, pc;

	if (!find_cfa(cursor, rule, &cfa) ||
	    !find_return_address(cursor, rule->return_address, cfa, &pc) || !pc)
		return false;

	/* Either may be found by what the other holds in this frame. */
	struct saved_register fp = restore(cursor, rule, MRT_BASE_FP, cfa);
	struct saved_register spare = restore(cursor, rule, MRT_BASE_SPARE, cfa);

	cursor->saved[MRT_BASE_FP] = fp;
	cursor->saved[MRT_BASE_SPARE] = spare;
	cursor->sp = cfa;
	/* Readers look one byte before a frame, so an interrupted instruction gets one added. */
	cursor->pc = without_signature(pc) + rule->is_signal;
	cursor->interrupted = rule->is_signal;
	return true;
}

static struct cursor start_at(const struct mrt_caller *caller, struct mrt_walk *walk)
{
	walk->depth = 0;
	walk->read_count = 0;
	walk->repeatable = true;
	return (struct cursor){
		.pc = without_signature(caller->pc),
		.sp = caller->sp,
		.saved[MRT_BASE_FP] = { IN_REGISTER, 0, caller->fp },
		.readable_page = (caller->sp - 1) / SMALLEST_PAGE,
		.walk = walk,
	};
}

__attribute__((flatten)) void mrt_walk_stack(const struct mrt_caller *caller, struct mrt_walk *walk)
{
	struct cursor cursor = start_at(caller, walk);

	for (size_t steps = 1;; steps++) {
		const struct site *site = site_at(&cursor);

		if (site->frame)
			walk->frames[walk->depth++] = site->frame;
		if (site->rule.return_address.base == MRT_BASE_UNDEFINED)
			return;
		/* A last frame without a rule must fail: its code may be in no library yet. */
		if (steps == MRT_MAX_FRAMES && site->rule.cfa.base != MRT_BASE_UNKNOWN)
			return;
		/* A stack that does not end properly may have been read past its top. */
		if (!step(&cursor, &site->rule)) {
			walk->repeatable = false;
			return;
		}
	}
}

bool mrt_walk_avoids_shim(const struct mrt_caller *caller, uintptr_t sp, struct mrt_walk *walk)
{
	struct cursor cursor = start_at(caller, walk);

	for (size_t steps = 0; steps < MRT_MAX_FRAMES; steps++) {
		const struct site *site = site_at(&cursor);

		if (!site->frame)
			return false;
		if (cursor.sp >= sp || site->rule.return_address.base == MRT_BASE_UNDEFINED)
			return true;
		if (!step(&cursor, &site->rule))
			return false;
	}
	return false;
}

void mrt_walk_forget(void)
{
	memset(sites, 0, sizeof(sites));
}
