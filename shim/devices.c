#include "devices.h"

#include <string.h>

#include "verbs_abi.h"

struct mrt_device mrt_devices[MRT_MAX_DEVICES + 1];

/* By name: a closed context's address may come again for another device. */
uint8_t mrt_device_of(const struct ibv_context *context)
{
	const char *name = context && context->device ? context->device->name : "";

	for (int id = 1; *name && id <= MRT_MAX_DEVICES; id++) {
		char *known = mrt_devices[id].name;

		if (!*known)
			memcpy(known, name, strnlen(name, sizeof(mrt_devices[id].name) - 1));
		if (!strcmp(known, name))
			return (uint8_t)id;
	}
	return 0;
}
