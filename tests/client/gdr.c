/* GDRCopy's calls. The first opens the library's handle if no gdr_open step has. */
#include "client.h"

static int open_gdr(struct state *state, struct step *step)
{
	state->gdr = CALL(gdr_open)();
	return state->gdr ? 0 : ENODEV;
}

static int close_gdr(struct state *state, struct step *step)
{
	int error = CALL(gdr_close)(state->gdr);

	state->gdr = NULL;
	while (state->pins)
		take_latest(&state->pins);
	return error;
}

static int pin(struct state *state, struct step *step)
{
	struct range range = step_range(state, step);
	gdr_mh_t handle;
	int error;

	if (!state->gdr && (error = open_gdr(state, step)))
		return error;
	if (strstr(step->name, "_v2"))
		error = CALL(gdr_pin_buffer_v2)(state->gdr, (uintptr_t)range.addr, range.length,
						step_number(step, "flags", 0), &handle);
	else
		error = CALL(gdr_pin_buffer)(state->gdr, (uintptr_t)range.addr, range.length, 0, 0,
					     &handle);
	if (!error)
		hold(&state->pins, (void *)handle.h);
	return error;
}

static int unpin(struct state *state, struct step *step)
{
	return CALL(gdr_unpin_buffer)(state->gdr,
				      (gdr_mh_t){ (uintptr_t)take_latest(&state->pins) });
}

static int map(struct state *state, struct step *step)
{
	gdr_mh_t handle = { (uintptr_t)latest(state->pins) };

	state->mapped = step_range(state, step).length;
	if (strstr(step->name, "_v2"))
		return CALL(gdr_map_v2)(state->gdr, handle, &state->mapping, state->mapped,
					(int)step_number(step, "flags", 0));
	return CALL(gdr_map)(state->gdr, handle, &state->mapping, state->mapped);
}

static int unmap(struct state *state, struct step *step)
{
	gdr_mh_t handle = { (uintptr_t)latest(state->pins) };

	return CALL(gdr_unmap)(state->gdr, handle, state->mapping, state->mapped);
}

const struct action gdr_actions[] = {
	{ "gdr_open", open_gdr },     { "gdr_close", close_gdr },    { "gdr_pin_buffer", pin },
	{ "gdr_pin_buffer_v2", pin }, { "gdr_unpin_buffer", unpin }, { "gdr_map", map },
	{ "gdr_map_v2", map },	      { "gdr_unmap", unmap },	     { 0 },
};
