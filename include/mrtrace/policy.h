/* A policy, and how its text is read. Nothing here allocates. */
#ifndef MRTRACE_POLICY_H
#define MRTRACE_POLICY_H

#include <stddef.h>
#include <stdint.h>

#include "mrtrace/actions.h"
#include "mrtrace/calls.h"

enum {
	MRT_MAX_RULES = 64,	  /* a set of rules is a uint64_t */
	MRT_MAX_RULE_TEXT = 512,  /* bytes of one rule, with its NUL and without its comment */
	MRT_MAX_PATTERN = 128,	  /* bytes of one value, with its NUL */
	MRT_MAX_POLICY = 1 << 20, /* bytes of a policy, comments included */
};

// clang-format off
/* KEY(id, name, example, meaning). The last two are arguments of an action, not conditions. */
#define MRT_KEYS(KEY) \
	KEY(CALL,  "call",  "ibv_dereg_mr", "the function called; without it, registrations and pins") \
	KEY(MEM,   "mem",   "cuda",     "the kind of memory; cuda is every cuda* kind") \
	KEY(MIN,   "min",   "16M",      "the smallest length") \
	KEY(MAX,   "max",   "1G",       "the largest length") \
	KEY(DEV,   "dev",   "mlx5_*",   "the RDMA device") \
	KEY(RANK,  "rank",  "0-3",      "the rank: 3, 3+ or 3-5") \
	KEY(HOST,  "host",  "node0*",   "the host name, with or without its domain") \
	KEY(LIB,   "lib",   "libucp",   "a library or program on the stack") \
	KEY(NTH,   "nth",   "3",        "which of a process's calls that meet the rest: 3, 3+ or 3-5") \
	KEY(ERRNO, "errno", "ENOMEM",   "the error that fail returns") \
	KEY(TIME,  "time",  "250ms",    "how long delay waits")
// clang-format on

#define MRT_KEY_ID(id, ...) MRT_KEY_##id,
enum mrt_key { MRT_KEYS(MRT_KEY_ID) MRT_KEY_COUNT };

struct mrt_key_info {
	const char *name;
	const char *example;
	const char *text;
};

extern const struct mrt_key_info mrt_keys[MRT_KEY_COUNT];

/* Both ends are included. */
struct mrt_range {
	uint64_t first;
	uint64_t last;
};

/* A condition that was not given has the value that lets everything through. */
struct mrt_rule {
	enum mrt_action action;
	uint32_t keys;	   /* a bit for each enum mrt_key that was given */
	uint64_t calls;	   /* a bit for each enum mrt_call_id */
	uint32_t memories; /* a bit for each enum mrt_memory */
	uint16_t error;
	uint64_t delay_ns;
	struct mrt_range length;
	struct mrt_range nth;
	struct mrt_range rank;
	char device[MRT_MAX_PATTERN];
	char host[MRT_MAX_PATTERN];
	char library[MRT_MAX_PATTERN];
	char text[MRT_MAX_RULE_TEXT]; /* tidied: printable ASCII that reads as the same rule */
};

/* About 64 KiB: not for the shim's stack. */
struct mrt_policy {
	unsigned int count;
	struct mrt_rule rules[MRT_MAX_RULES];
};

/* All text is printable ASCII, or the bytes of the file's name. */
struct mrt_policy_error {
	char message[768]; /* one line: where, what is wrong, and the nearest valid word */
	char rule[MRT_MAX_RULE_TEXT]; /* the rule as written, or empty if no one rule is at fault */
	size_t column;		      /* of the word at fault in `rule`, from 0 */
	size_t width;
};

static inline bool mrt_rule_has(const struct mrt_rule *rule, enum mrt_key key)
{
	return rule->keys >> key & 1;
}

/* Adds to a set of calls those that the verbs header turns them into, by the access flags. */
static inline uint64_t mrt_calls_with_aliases(uint64_t calls)
{
	calls |= (calls >> MRT_CALL_IBV_REG_MR & 1) << MRT_CALL_IBV_REG_MR_IOVA;
	return calls | (calls >> MRT_CALL_IBV_REG_MR_IOVA & 1) << MRT_CALL_IBV_REG_MR_IOVA2;
}

/* Reads `size` bytes as a policy. After an error the policy has no rules. */
bool mrt_policy_parse(struct mrt_policy *policy, const char *text, size_t size,
		      struct mrt_policy_error *error);

/* The same for `rules` and then the rules in the file `path`. Either may be NULL or empty. */
bool mrt_policy_read(struct mrt_policy *policy, const char *rules, const char *path,
		     struct mrt_policy_error *error);

#endif
