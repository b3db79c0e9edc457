/* The MRTRACE_* variables, other than the directory and the policy. */
#include "mrtrace/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "mrtrace/nearest.h"
#include "mrtrace/text.h"

#define SPACES " \t\r\n"

enum { DEFAULT_MAX_SIZE = 256 << 20, SMALLEST_MAX_SIZE = 1 << 20, REFUSED = -1 };

struct choice {
	const char *word;
	int value;
};

static const struct choice switches[] = {
	{ "", 0 },  { "0", 0 },	  { "no", 0 }, { "off", 0 },  { "false", 0 },
	{ "1", 1 }, { "yes", 1 }, { "on", 1 }, { "true", 1 }, { NULL, REFUSED },
};

static const struct choice outputs[] = {
	{ "", MRT_OUTPUT_FILE },
	{ "file", MRT_OUTPUT_FILE },
	{ "lttng", MRT_OUTPUT_LTTNG },
	{ "both", MRT_OUTPUT_FILE | MRT_OUTPUT_LTTNG },
	{ "none", 0 },
	{ NULL, REFUSED },
};

static const char *setting(const char *name)
{
	const char *value = secure_getenv(name);

	return value ? value + strspn(value, SPACES) : "";
}

static int choose(const char *name, const struct choice *choice)
{
	const char *value = setting(name);
	size_t length = strcspn(value, SPACES);

	if (value[length + strspn(value + length, SPACES)])
		return REFUSED;
	while (choice->word &&
	       (strlen(choice->word) != length || strncasecmp(value, choice->word, length) != 0))
		choice++;
	return choice->value;
}

/* A name that is one slip from a setting's. Any other may be the user's own. */
static void check_spelling(const char *entry, struct mrt_settings *settings)
{
	static const char *const known[] = {
		"MRTRACE_DRY_RUN", "MRTRACE_DIR",    "MRTRACE_MAX_SIZE",
		"MRTRACE_OUTPUT",  "MRTRACE_POLICY", "MRTRACE_POLICY_FILE",
		"MRTRACE_QUIET",   "MRTRACE_RUN_ID", NULL,
	};
	static char problem[128];
	char name[sizeof("MRTRACE_POLICY_FILE") + 1];
	size_t length = strcspn(entry, "=");
	struct mrt_nearest nearest = { .word = name };

	if (length >= sizeof(name) ||
	    (mrt_lower(*entry) != 'm' && !memmem(entry, length, "TRACE", 5)))
		return;
	snprintf(name, sizeof(name), "%.*s", (int)length, entry);
	for (const char *const *setting = known; *setting; setting++)
		mrt_nearest_offer(&nearest, *setting);
	if (nearest.distance > 1 || !strcmp(name, nearest.best) || !secure_getenv(name))
		return;

	bool is_dry_run = nearest.best == known[0];

	if (settings->problem == problem && !is_dry_run)
		return;
	snprintf(problem, sizeof(problem), "%s is set, which means nothing; did you mean %s? (%s)",
		 name, nearest.best, is_dry_run ? "this is a dry run" : "it is ignored");
	settings->problem = problem;
	settings->dry_run |= is_dry_run;
}

void mrt_settings_read(struct mrt_settings *settings)
{
	const char *max_size = setting("MRTRACE_MAX_SIZE");
	int output = choose("MRTRACE_OUTPUT", outputs);
	int dry_run = choose("MRTRACE_DRY_RUN", switches);
	int quiet = choose("MRTRACE_QUIET", switches);

	/* A misspelt MRTRACE_DRY_RUN must not let the rules loose. */
	*settings = (struct mrt_settings){
		.max_size = DEFAULT_MAX_SIZE,
		.outputs = output == REFUSED ? MRT_OUTPUT_FILE : (unsigned int)output,
		.dry_run = dry_run != 0,
		.quiet = quiet == 1,
	};
	if (*max_size && !mrt_parse_size(max_size, &settings->max_size)) {
		settings->problem = "MRTRACE_MAX_SIZE is not a size such as 64M (256M is used)";
	} else if (settings->max_size < SMALLEST_MAX_SIZE) {
		settings->max_size = SMALLEST_MAX_SIZE;
		settings->problem = "MRTRACE_MAX_SIZE is below the smallest size (1M is used)";
	}
	if (output == REFUSED)
		settings->problem =
			"MRTRACE_OUTPUT is not file, lttng, both or none (file is used)";
	if (quiet == REFUSED)
		settings->problem = "MRTRACE_QUIET is not 0 or 1 (0 is used)";
	if (dry_run == REFUSED)
		settings->problem = "MRTRACE_DRY_RUN is not 0 or 1 (1 is used)";
}

void mrt_settings_check_names(struct mrt_settings *settings)
{
	for (char **entry = environ; entry && *entry; entry++)
		check_spelling(*entry, settings);
}
