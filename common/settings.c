/* The MRTRACE_* variables, other than the directory and the policy. */
#include "mrtrace/settings.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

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
