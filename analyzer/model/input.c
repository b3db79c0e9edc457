#include "model/load.h"

static struct job_input given;

const GOptionEntry job_input_options[] = {
	{ "run", 0, 0, G_OPTION_ARG_FILENAME, &given.run, "Read this run, not the newest", "ID" },
	{ "sysroot", 0, 0, G_OPTION_ARG_FILENAME, &given.sysroot,
	  "Look for the job's binaries and debug files under DIR", "DIR" },
	{ 0 },
};

struct job_input job_input_from(char **operands)
{
	given.directories = operands;
	return given;
}
