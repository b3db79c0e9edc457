/* Buffers of every kind, and CUDA's export of them. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client.h"

enum { READ_WRITE = PROT_READ | PROT_WRITE, PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS };

struct memory_kind {
	const char *name;
	int (*allocate)(struct state *state, const struct step *step);
	int (*release)(struct state *state);
	int protection, flags; /* for mmap; VMM has its location and RDMA flag here */
};

static int map_memory(struct state *state, const struct step *step)
{
	int fd = -1;

	if (!(state->kind->flags & MAP_ANONYMOUS)) {
		fd = open("mapped-file", O_RDWR | O_CREAT, 0600);
		/* It may be a link to a device, which has no size. */
		if (fd < 0 || (ftruncate(fd, (off_t)state->size) && errno != EINVAL))
			return errno;
	}
	state->buffer = mmap(NULL, state->size, state->kind->protection, state->kind->flags, fd, 0);
	if (state->buffer == MAP_FAILED)
		return errno;
	return fd < 0 ? 0 : close(fd);
}

static int unmap_memory(struct state *state)
{
	return munmap(state->buffer, state->size) ? errno : 0;
}

static int use_gpu(const struct step *step)
{
	void *context;

	return CALL(cuInit)(0)
		?: CALL(cuDevicePrimaryCtxRetain)(&context, (int)step_number(step, "gpu", 0))
		?: CALL(cuCtxSetCurrent)(context);
}

static int device_memory(struct state *state, const struct step *step)
{
	return -(use_gpu(step) ?: CALL(cuMemAlloc_v2)((void **)&state->buffer, state->size));
}

static int pool_memory(struct state *state, const struct step *step)
{
	return -(use_gpu(step) ?: CALL(cuMemAllocAsync)((void **)&state->buffer, state->size, NULL)
		?: CALL(cuStreamSynchronize)(NULL));
}

static int managed_memory(struct state *state, const struct step *step)
{
	return -(use_gpu(step) ?: CALL(cuMemAllocManaged)((void **)&state->buffer, state->size, 1));
}

static int free_device(struct state *state)
{
	return -CALL(cuMemFree_v2)(state->buffer);
}

static int pinned_memory(struct state *state, const struct step *step)
{
	return -(use_gpu(step) ?: CALL(cuMemHostAlloc)((void **)&state->buffer, state->size, 0));
}

static int free_pinned(struct state *state)
{
	return -CALL(cuMemFreeHost)(state->buffer);
}

static int registered_memory(struct state *state, const struct step *step)
{
	return map_memory(state, step)
		       ?: -(use_gpu(step)
				    ?: CALL(cuMemHostRegister_v2)(state->buffer, state->size, 0));
}

static int free_registered(struct state *state)
{
	return -CALL(cuMemHostUnregister)(state->buffer) ?: unmap_memory(state);
}

/* Reserves twice the size, and maps its first half in `segments` pieces. */
static int virtual_memory(struct state *state, const struct step *step)
{
	size_t segments = step_number(step, "segments", 1);
	size_t piece = (state->size / segments + CUDA_GRANULE - 1) / CUDA_GRANULE * CUDA_GRANULE;
	int gpu = (int)step_number(step, "gpu", 0);
	struct cuda_allocation_properties properties = { .type = 1,
							 .location = { state->kind->protection,
								       gpu },
							 .rdma_capable = state->kind->flags };
	struct cuda_access access[] = { { { CUDA_LOCATION_DEVICE, gpu }, 3 },
					{ properties.location, 3 } };
	int error;

	state->size = piece * segments;
	error = use_gpu(step)
			?: CALL(cuMemAddressReserve)((void **)&state->buffer, 2 * state->size, 0,
						     NULL, 0);
	for (size_t done = 0; !error && done < state->size; done += piece) {
		void *handle;

		error = CALL(cuMemCreate)(&handle, piece, &properties, 0)
			?: CALL(cuMemMap)(state->buffer + done, piece, 0, handle, 0)
			?: CALL(cuMemRelease)(handle);
	}
	return -(error
			 ?: CALL(cuMemSetAccess)(
				    state->buffer, state->size, access,
				    properties.location.type == CUDA_LOCATION_DEVICE ? 1 : 2));
}

static int free_virtual(struct state *state)
{
	return -(CALL(cuMemUnmap)(state->buffer, state->size)
			 ?: CALL(cuMemAddressFree)(state->buffer, 2 * state->size));
}

static const struct memory_kind kinds[] = {
	{ "host", map_memory, unmap_memory, READ_WRITE, PRIVATE | MAP_NORESERVE },
	{ "readonly", map_memory, unmap_memory, PROT_READ, PRIVATE },
	{ "noaccess", map_memory, unmap_memory, PROT_NONE, PRIVATE },
	{ "huge", map_memory, unmap_memory, READ_WRITE, PRIVATE | MAP_HUGETLB },
	{ "shared", map_memory, unmap_memory, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS },
	{ "file", map_memory, unmap_memory, READ_WRITE, MAP_SHARED },
	{ "cuda", device_memory, free_device },
	{ "pool", pool_memory, free_device },
	{ "managed", managed_memory, free_device },
	{ "cuda-host", pinned_memory, free_pinned },
	{ "cuda-registered", registered_memory, free_registered, READ_WRITE, PRIVATE },
	{ "vmm", virtual_memory, free_virtual, CUDA_LOCATION_DEVICE, true },
	{ "vmm-plain", virtual_memory, free_virtual, CUDA_LOCATION_DEVICE, false },
	{ "host-vmm", virtual_memory, free_virtual, CUDA_LOCATION_HOST_NUMA, false },
};

/* Goes back to the buffer before the latest, which must be of the same kind. */
static int swap(struct state *state, struct step *step)
{
	struct range latest = { state->buffer, state->size };

	state->buffer = state->earlier_buffer;
	state->size = state->earlier_size;
	state->earlier_buffer = latest.addr;
	state->earlier_size = latest.length;
	return 0;
}

static int allocate(struct state *state, struct step *step)
{
	state->earlier_buffer = state->buffer;
	state->earlier_size = state->size;
	state->size = step_number(step, "size", 1 << 20);
	for (state->kind = kinds; state->kind < kinds + MRT_COUNT_OF(kinds); state->kind++)
		if (!strcmp(state->kind->name, step->value))
			return state->kind->allocate(state, step);
	die(step->text, "no such kind of memory");
}

/* Later steps still see the address. */
static int release(struct state *state, struct step *step)
{
	return state->kind->release(state);
}

static int unmap_range(struct state *state, struct step *step)
{
	struct range range = step_range(state, step);

	return munmap(range.addr, range.length) ? errno : 0;
}

static int protect_range(struct state *state, struct step *step)
{
	struct range range = step_range(state, step);

	return mprotect(range.addr, range.length, (int)step_number(step, "flags", 0)) ? errno : 0;
}

static int unlink_file(struct state *state, struct step *step)
{
	return unlink("mapped-file") ? errno : 0;
}

static int touch_range(struct state *state, struct step *step)
{
	struct range range = step_range(state, step);

	memset(range.addr, 1, range.length);
	return 0;
}

static int print_address(struct state *state, struct step *step)
{
	step_say(step, "%p", (void *)step_range(state, step).addr);
	return 0;
}

static int export_range(struct state *state, struct step *step)
{
	struct range range = step_range(state, step);
	int error = CALL(cuMemGetHandleForAddressRange)(&state->fd, range.addr, range.length,
							CUDA_HANDLE_DMABUF,
							step_number(step, "flags", 0));

	state->exported = range.addr;
	if (!error)
		step_say(step, "size=%jd", (intmax_t)lseek(state->fd, 0, SEEK_END));
	return -error;
}

static int close_export(struct state *state, struct step *step)
{
	return close(state->fd) ? errno : 0;
}

/* The driver's answers, as far as they are the same from run to run. */
static int describe_pointer(struct state *state, struct step *step)
{
	static const int attributes[] = { POINTER_MEMORY_TYPE,	POINTER_IS_MANAGED,
					  POINTER_RDMA_CAPABLE, POINTER_LEGACY_IPC,
					  POINTER_MAPPED,	POINTER_ORDINAL,
					  POINTER_CONTEXT,	POINTER_POOL,
					  POINTER_BUFFER_ID,	POINTER_RANGE_SIZE };
	uint64_t answers[MRT_COUNT_OF(attributes)] = { 0 };
	void *values[MRT_COUNT_OF(attributes)];
	int error;

	for (size_t i = 0; i < MRT_COUNT_OF(values); i++)
		values[i] = &answers[i];
	error = CALL(cuPointerGetAttributes)(MRT_COUNT_OF(values), attributes, values,
					     step_range(state, step).addr);
	step_say(
		step,
		"type=%d managed=%d rdma=%d ipc=%d mapped=%d ordinal=%d context=%d pool=%d id=%d size=%" PRIu64,
		(int)answers[0], (int)answers[1], (int)answers[2], (int)answers[3], (int)answers[4],
		(int)answers[5], !!answers[6], !!answers[7], !!answers[8], answers[9]);
	return -error;
}

static int describe_context(struct state *state, struct step *step)
{
	void *context = NULL;
	int error = CALL(cuCtxGetCurrent)(&context);

	step_say(step, context ? "current" : "none");
	return -error;
}

static int describe_gpu(struct state *state, struct step *step)
{
	int value = 0;
	int error =
		CALL(cuInit)(0)
			?: CALL(cuDeviceGetAttribute)(&value, (int)strtol(step->value, NULL, 0), 0);

	step_say(step, "%d", value);
	return -error;
}

const struct action memory_actions[] = {
	{ "alloc", allocate },
	{ "free", release },
	{ "munmap", unmap_range },
	{ "mprotect", protect_range },
	{ "unlink", unlink_file },
	{ "touch", touch_range },
	{ "address", print_address },
	{ "export", export_range },
	{ "close", close_export },
	{ "pointer", describe_pointer },
	{ "context", describe_context },
	{ "attribute", describe_gpu },
	{ "swap", swap },
	{ 0 },
};
