/* mrtrace policy: checks a policy and says what it will do. */
#include "commands/policy.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "commands/command.h"
#include "mrtrace/decide.h"
#include "mrtrace/text.h"

static char **policy_files;

static struct mrt_policy *read_policy(const char *rules, const char *path)
{
	struct mrt_policy *policy = g_new(struct mrt_policy, 1);
	struct mrt_policy_error error;

	if (mrt_policy_read(policy, rules, path, &error))
		return policy;
	g_free(policy);
	command_refuse("bad policy: %s", error.message);
	if (error.rule[0]) {
		g_autofree char *carets = g_strnfill(MAX(error.width, 1), '^');

		fprintf(stderr, "  %s\n  %*s%s\n", error.rule, (int)error.column, "", carets);
	}
	if (rules && g_file_test(rules, G_FILE_TEST_IS_REGULAR))
		fputs("That is a file: give it with --policy-file.\n", stderr);
	return NULL;
}

char *policy_check(const char *rules, const char *path)
{
	g_autofree struct mrt_policy *policy = read_policy(rules, path);

	if (!policy)
		return NULL;

	GString *line = g_string_new("");

	for (unsigned int i = 0; i < policy->count; i++)
		g_string_append_printf(line, "%s%s", i ? ";" : "", policy->rules[i].text);
	return g_string_free(line, false);
}

char *policy_of_options(char **rules, char **files)
{
	/* A comment ends at a newline, not at a semicolon. */
	g_autofree char *lines = rules ? g_strjoinv("\n", rules) : NULL;
	char *policy = policy_check(lines, NULL);

	for (char **file = files; policy && file && *file; file++) {
		g_autofree char *so_far = policy;

		policy = policy_check(so_far, *file);
	}
	return policy;
}

static void list_words(void)
{
	puts("A policy is rules, separated by ';' or newlines: ACTION[:KEY=VALUE]...\n\nActions:");
	for (size_t i = 0; i < MRT_ACTION_COUNT; i++)
		printf("  %-18s%s\n", mrt_actions[i].name, mrt_actions[i].text);
	puts("\nConditions, all of which must hold (no-* takes only dev, rank and host):");
	for (size_t i = 0; i < MRT_KEY_COUNT; i++) {
		g_autofree char *example =
			g_strjoin("=", mrt_keys[i].name, mrt_keys[i].example, NULL);

		if (i == MRT_KEY_ERRNO)
			puts("\nArguments:");
		printf("  %-19s%s\n", example, mrt_keys[i].text);
	}
	puts("\nNames may have any letter case and *. mrtrace-policy(5) has a recipe for each action.");
}

static const char *call_name(unsigned int call)
{
	return mrt_calls[call].name;
}

static const char *memory_name(unsigned int memory)
{
	return mrt_memory_names[memory];
}

/* "a, b or c" */
static void print_set(uint64_t set, const char *(*name_of)(unsigned int))
{
	for (; set; set &= set - 1) {
		int left = __builtin_popcountll(set) - 1;

		printf("%s%s", name_of((unsigned int)__builtin_ctzll(set)),
		       left > 1 ? ", "
		       : left	? " or "
				: "");
	}
}

static void print_range(const char *noun, struct mrt_range range)
{
	if (range.first == range.last)
		printf("%s %" PRIu64, noun, range.first);
	else if (range.last == UINT64_MAX)
		printf("%ss %" PRIu64 " and up", noun, range.first);
	else
		printf("%ss %" PRIu64 " to %" PRIu64, noun, range.first, range.last);
}

static void print_condition(const struct mrt_rule *rule, enum mrt_key key)
{
	switch (key) {
	case MRT_KEY_CALL:
		printf("for ");
		print_set(rule->calls, call_name);
		break;
	case MRT_KEY_MEM:
		printf("if the memory is ");
		print_set(rule->memories, memory_name);
		break;
	case MRT_KEY_MIN:
		printf("if the length is at least %s", mrt_size_word(rule->length.first).text);
		break;
	case MRT_KEY_MAX:
		printf("if the length is at most %s", mrt_size_word(rule->length.last).text);
		break;
	case MRT_KEY_DEV:
		printf("on a device named %s", rule->device);
		break;
	case MRT_KEY_RANK:
		print_range("in rank", rule->rank);
		break;
	case MRT_KEY_HOST:
		printf("on a host named %s", rule->host);
		break;
	case MRT_KEY_LIB:
		printf("if %s is on the stack", rule->library);
		break;
	default:
		print_range("only for call", rule->nth);
		printf(" of these, counted in each process");
	}
}

static bool names_devices(const struct mrt_rule *rule)
{
	return rule->device[strspn(rule->device, "*")];
}

static bool covers_any_gpu_memory(const struct mrt_rule *rule)
{
	for (enum mrt_memory memory = 0; memory < MRT_MEMORY_COUNT; memory++)
		if (rule->memories >> memory & 1 && mrt_memory_is_gpu(memory))
			return true;
	return false;
}

static const char *dmabuf_caveat(const struct mrt_policy *policy, const struct mrt_rule *rule)
{
	bool is_contested = false;

	if (!mrt_rule_covers_gpu(rule))
		return "It does not cover all GPU memory, so a library that finds no nvidia-peermem will offer none.";
	for (const struct mrt_rule *earlier = policy->rules; earlier < rule; earlier++) {
		/* The look for nvidia-peermem names no device. */
		if (!mrt_actions_opposite(earlier->action, rule->action) || names_devices(earlier))
			continue;
		if (!mrt_rule_has(earlier, MRT_KEY_RANK) && !earlier->host[0] &&
		    !earlier->library[0])
			return "Because of an earlier rule, no library is told that nvidia-peermem is loaded.";
		is_contested = true;
	}
	return is_contested
		       ? "Only where no earlier rule opposes it may a library be told that nvidia-peermem is loaded."
		       : "A library that looks for nvidia-peermem after starting CUDA is told that it is loaded, if dma-buf works.";
}

/* What a user might not expect of a valid rule, or NULL. */
static const char *caveat_of(const struct mrt_policy *policy, const struct mrt_rule *rule)
{
	bool some_devices = names_devices(rule);

	switch (rule->action) {
	case MRT_ACTION_DMABUF:
	case MRT_ACTION_PEERMEM:
		if (!covers_any_gpu_memory(rule))
			return "It changes only GPU memory, so with this mem= it never applies.";
		return rule->action == MRT_ACTION_DMABUF ? dmabuf_caveat(policy, rule) : NULL;
	case MRT_ACTION_ODP:
	case MRT_ACTION_PIN:
		return rule->memories >> MRT_MEMORY_HOST & 1
			       ? NULL
			       : "It changes only host memory, so with this mem= it never applies.";
	case MRT_ACTION_RELAXED_ORDERING:
		return "It is declined for NCCL, UCX and NVSHMEM, which keep some regions strict on purpose.";
	case MRT_ACTION_NO_GPUDIRECT:
		return some_devices
			       ? "The check for nvidia-peermem names no device, so this denies only dma-buf."
			       : NULL;
	case MRT_ACTION_NO_GDRCOPY:
		return some_devices ? "gdr_open names no device, so this rule never matches."
				    : NULL;
	case MRT_ACTION_FAIL:
		return rule->error == EAGAIN && rule->nth.last == UINT64_MAX
			       ? "UCX and libfabric retry EAGAIN without end; limit it with nth=."
			       : NULL;
	default:
		return NULL;
	}
}

static void print_rule(const struct mrt_policy *policy, unsigned int index)
{
	const struct mrt_rule *rule = &policy->rules[index];
	const struct mrt_action_info *action = &mrt_actions[rule->action];

	printf("%sRule %u: %s\n  %c%s", index ? "\n" : "", index + 1, rule->text,
	       g_ascii_toupper(action->text[0]), action->text + 1);
	if (mrt_rule_has(rule, MRT_KEY_ERRNO))
		printf(", with %s", mrt_error_word(MRT_CALL_IBV_REG_MR, rule->error).text);
	if (mrt_rule_has(rule, MRT_KEY_TIME))
		printf(", for %s", mrt_duration_word(rule->delay_ns).text);
	if (!mrt_rule_has(rule, MRT_KEY_CALL) && action->class != MRT_CLASS_FALLBACK)
		printf(",\n    for registrations and pins");
	for (enum mrt_key key = 0; key < MRT_KEY_ERRNO; key++) {
		if (!mrt_rule_has(rule, key))
			continue;
		printf(",\n    ");
		print_condition(rule, key);
	}
	puts(".");
	if (caveat_of(policy, rule))
		printf("  %s\n", caveat_of(policy, rule));
	for (unsigned int i = 0; i < index; i++)
		if (mrt_actions_opposite(policy->rules[i].action, rule->action))
			printf("  Where both match, rule %u wins.\n", i + 1);
}

static int run(char **operands)
{
	if (!operands[0] && !policy_files) {
		list_words();
		return STATUS_DONE;
	}

	g_autofree char *rules = policy_of_options(operands, policy_files);
	g_autofree struct mrt_policy *policy = rules ? read_policy(rules, NULL) : NULL;

	if (!policy)
		return STATUS_BAD_INPUT;
	if (!policy->count)
		puts("The policy has no rules, so nothing is changed.");
	for (unsigned int i = 0; i < policy->count; i++)
		print_rule(policy, i);
	return STATUS_DONE;
}

static const GOptionEntry options[] = {
	{ "policy-file", 'f', 0, G_OPTION_ARG_FILENAME_ARRAY, &policy_files,
	  "Check the rules in FILE", "FILE" },
	{ "file", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME_ARRAY, &policy_files, NULL, NULL },
	{ 0 },
};

COMMAND(policy, .operands = "[RULES...]",
	.summary = "Check a policy and say what it will do, or list the actions and conditions",
	.examples = "  mrtrace policy\n"
		    "  mrtrace policy 'dmabuf; odp:mem=host:min=16M'\n"
		    "  mrtrace policy -f site.policy\n",
	.options = options, .run = run);
