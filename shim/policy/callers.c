#include "callers.h"

#include "mrtrace/decide.h"
#include "mrtrace/text.h"
#include "rewrite.h"
#include "shim/base/heap.h"
#include "shim/base/map.h"

struct known_module {
	struct mrt_callers by_name; /* counts anywhere on a stack */
	uint32_t by_conduct;	    /* counts where the module makes the call itself */
};

static struct mrt_map modules; /* by id */

static uint32_t clients_named(const char *path)
{
	static const struct {
		const char *pattern;
		enum mrt_client client;
	} names[] = {
		{ "libuct*", MRT_CLIENT_UCX },	     { "libucp*", MRT_CLIENT_UCX },
		{ "libnccl*", MRT_CLIENT_NCCL },     { "librccl*", MRT_CLIENT_NCCL },
		{ "*nvshmem*", MRT_CLIENT_NVSHMEM },
	};

	for (size_t i = 0; i < MRT_COUNT_OF(names); i++)
		if (mrt_module_matches(names[i].pattern, path))
			return names[i].client;
	return 0;
}

static uint16_t id_at(const struct mrt_stack *stack, size_t depth)
{
	return MRT_FRAME_MODULE(((const uint64_t *)stack->event.frames.items)[depth]);
}

/* NULL for code outside any module, and without memory. */
static struct known_module *module_of(const struct mrt_policy *policy, uint16_t id)
{
	struct known_module *known = mrt_map_get(&modules, id);
	const struct mrt_module *module = known || !id ? NULL : mrt_module_by_id(id);

	if (!module || !(known = mrt_alloc(sizeof(*known))))
		return known;
	known->by_name = (struct mrt_callers){ mrt_rules_for_module(policy, module->event.path),
					       clients_named(module->event.path) };
	if (mrt_map_put(&modules, id, known))
		return known;
	mrt_free(known, sizeof(*known));
	return NULL;
}

struct mrt_callers mrt_callers_of(const struct mrt_policy *policy, const struct mrt_stack *stack)
{
	struct mrt_callers callers = { 0, MRT_CLIENT_UNKNOWN };
	size_t count = stack ? stack->event.frames.count : 0;

	for (size_t depth = 0; depth < count;) {
		uint16_t id = id_at(stack, depth);
		const struct known_module *known = module_of(policy, id);

		while (depth < count && id_at(stack, depth) == id)
			depth++;
		if (!known)
			continue;
		if (callers.clients == MRT_CLIENT_UNKNOWN)
			callers.clients = known->by_conduct;
		callers.rules |= known->by_name.rules;
		callers.clients |= known->by_name.clients;
	}
	if (callers.clients == MRT_CLIENT_UNKNOWN)
		callers.rules = mrt_rules_for_module(policy, NULL);
	return callers;
}

void mrt_callers_note(const struct mrt_policy *policy, const struct mrt_stack *stack,
		      uint32_t clients)
{
	struct known_module *known =
		stack && stack->event.frames.count ? module_of(policy, id_at(stack, 0)) : NULL;

	if (known)
		known->by_conduct |= clients;
}
