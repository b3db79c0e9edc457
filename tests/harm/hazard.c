#include "hazard.h"

#include <dlfcn.h>
#include <string.h>

static void hold(size_t length)
{
	acquire(length);
}

/* Enough of them make the trace grow, and a few stacks are new. */
static void churn(size_t pairs)
{
	for (size_t i = 0; i < pairs; i++)
		acquire_and_release_below(4096, i % 8);
}

static void shell(size_t unused)
{
	REQUIRE(system(getenv("HAZARD_SHELL")) == 0); /* NOLINT(cert-env33-c): the test's own */
}

/* A program cleans up before it prints why a plug-in did not load. */
static void late_dlerror(size_t length)
{
	struct ibv_mr *region = acquire(length);

	REQUIRE(dlopen("libresolv.so.2", RTLD_NOW) && !dlopen("libabsent.so", RTLD_NOW));

	const char *text = dlerror();

	release(region);
	puts(text);
}

static const struct hazard plain_steps[] = {
	{ "pair", acquire_and_release },
	{ "hold", hold },
	{ "churn", churn },
	{ "refused", be_refused },
	{ "shell", shell },
	{ "late-dlerror", late_dlerror },
	{ 0 },
};

static const struct hazard *find_step(const char *name)
{
	static const struct hazard *const tables[] = { plain_steps,	thread_hazards,
						       process_hazards, descriptor_hazards,
						       hook_hazards,	NULL };

	for (const struct hazard *const *table = tables; *table; table++)
		for (const struct hazard *step = *table; step->name; step++)
			if (!strcmp(step->name, name))
				return step;
	errx(126, "no step is called %s", name);
}

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	for (int i = 1; i < argc; i++) {
		char name[32] = "";
		size_t number = 0;

		sscanf(argv[i], "%31[^=]=%zu", name, &number);
		find_step(name)->run(number);
		printf("%s done\n", argv[i]);
	}
	return 0;
}
