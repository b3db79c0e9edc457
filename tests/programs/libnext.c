/* Somebody else's preload library: it says that it saw a call, and passes it to RTLD_NEXT. */
#include <dlfcn.h>
#include <stdio.h>

#include "standins/verbs_abi.h"

static void *next(const char *name)
{
	void *function = dlsym(RTLD_NEXT, name);
	Dl_info self;

	dladdr(next, &self);
	printf("%s saw %s\n", basename(self.dli_fname), name);
	return function;
}

int ibv_fork_init(void)
{
	return ((typeof(&ibv_fork_init))next(__func__))();
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
	return ((typeof(&ibv_reg_mr))next(__func__))(pd, addr, length, access);
}

/* The loader's answer depends on who asks, so this must not end in a tail call. */
void *lookup(void *handle, const char *name, const char *version)
{
	void *volatile address = version ? dlvsym(handle, name, version) : dlsym(handle, name);

	return address;
}

/* Makes libibverbs a dependency, as it is of a transport plug-in. */
void *const dependency = ibv_get_device_list;
