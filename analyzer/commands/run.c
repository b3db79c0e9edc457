#include "commands/command.h"

static int run(char **operands)
{
	return command_refuse("cannot run %s yet", operands[0]);
}

COMMAND(run, .operands = "-- COMMAND...", .summary = "Run a job and trace it",
	.examples = "  mrtrace run -- ./app\n", .run = run);
