#include "cuda.h"

#include <stdatomic.h>
#include <sys/stat.h>

#include "mrtrace/inlining.h"
#include "mrtrace/text.h"
#include "shim/base/heap.h"
#include "shim/base/lock.h"
#include "shim/base/map.h"
#include "shim/binding/loader.h"

struct known_export {
	struct mrt_export range;
	dev_t device;
	ino_t inode;
};

static struct mrt_cuda_driver functions;
static const struct mrt_cuda_driver *_Atomic driver;
static atomic_bool is_active;
static struct mrt_map exports; /* by descriptor */

void mrt_cuda_adopt(void *library)
{
	struct mrt_cuda_driver loaded;

	mrt_cuda_driver_load(&loaded, library, mrt_real_dlsym);
	mrt_lock();
	if (!driver && loaded.pointer_attributes) {
		functions = loaded;
		driver = &functions;
	}
	mrt_unlock();
}

const struct mrt_cuda_driver *mrt_cuda(void)
{
	return atomic_load_explicit(&driver, memory_order_acquire);
}

bool mrt_cuda_is_active(void)
{
	return atomic_load_explicit(&is_active, memory_order_relaxed);
}

MRT_APART struct mrt_pointer mrt_cuda_describe(uint64_t address)
{
	/* A driver before CUDA 11.3 refuses the whole query for the sake of the last two. */
	enum { NEWER_ATTRIBUTES = 2 };
	static const int attributes[] = {
		MRT_CUDA_POINTER_MEMORY_TYPE, MRT_CUDA_POINTER_IS_MANAGED,
		MRT_CUDA_POINTER_CONTEXT,     MRT_CUDA_POINTER_DEVICE_ORDINAL,
		MRT_CUDA_POINTER_BUFFER_ID,   MRT_CUDA_POINTER_RANGE_START,
		MRT_CUDA_POINTER_RANGE_SIZE,  MRT_CUDA_POINTER_RDMA_CAPABLE,
		MRT_CUDA_POINTER_MEMPOOL,
	};
	const struct mrt_pointer host = { .memory = MRT_MEMORY_HOST };
	const struct mrt_cuda_driver *cuda = mrt_cuda();
	struct mrt_pointer pointer = host;
	uint64_t type = 0;
	uint64_t is_managed = 0;
	uint64_t is_capable = 0;
	void *pool = NULL;
	void *values[] = {
		&type,
		&is_managed,
		&pointer.context,
		&pointer.gpu.ordinal,
		&pointer.gpu.buffer_id,
		&pointer.gpu.base,
		&pointer.gpu.size,
		&is_capable,
		&pool,
	};

	if (!cuda)
		return host;

	int result = cuda->pointer_attributes(MRT_COUNT_OF(values), attributes, values, address);

	if (result == MRT_CUDA_ERROR_INVALID_VALUE) {
		result = cuda->pointer_attributes(MRT_COUNT_OF(values) - NEWER_ATTRIBUTES,
						  attributes, values, address);
		is_capable = !is_managed;
	}
	if (result != MRT_CUDA_SUCCESS)
		return host;
	if (!mrt_cuda_is_active())
		is_active = true;
	if (!is_managed && type != MRT_CUDA_MEMORY_DEVICE)
		return (struct mrt_pointer){ .memory = MRT_MEMORY_HOST,
					     .is_answered = true,
					     .is_cuda_host = type == MRT_CUDA_MEMORY_HOST };
	pointer.is_answered = true;
	pointer.gpu.rdma_capable = is_capable != 0;
	pointer.memory = is_managed	   ? MRT_MEMORY_CUDA_MANAGED
			 : pool		   ? MRT_MEMORY_CUDA_POOL
			 : pointer.context ? MRT_MEMORY_CUDA
					   : MRT_MEMORY_CUDA_VMM;
	return pointer;
}

bool mrt_cuda_describe_again(uint64_t address, struct mrt_gpu_event *gpu)
{
	static const int attribute = MRT_CUDA_POINTER_BUFFER_ID;
	uint64_t id = 0;

	/* The driver never gives an id twice, and one attribute is quicker to get than all. */
	if (mrt_cuda()->pointer_attributes(1, &attribute, (void *[]){ &id }, address) ==
		    MRT_CUDA_SUCCESS &&
	    id && id == gpu->buffer_id)
		return true;

	struct mrt_pointer pointer = mrt_cuda_describe(address);

	*gpu = pointer.gpu;
	return pointer.is_answered;
}

void mrt_export_note(int fd, struct mrt_export range)
{
	struct stat file;

	if (fstat(fd, &file) != 0 || !mrt_lock_is_usable())
		return;
	mrt_lock();

	struct known_export *known = mrt_map_get(&exports, (uint64_t)fd);

	if (!known)
		known = mrt_alloc(sizeof(*known));
	if (known && mrt_map_put(&exports, (uint64_t)fd, known))
		*known = (struct known_export){ range, file.st_dev, file.st_ino };
	mrt_unlock();
}

bool mrt_export_find(int fd, struct mrt_export *range)
{
	struct stat file;

	if (fd < 0 || !mrt_cuda() || fstat(fd, &file) != 0)
		return false;
	mrt_lock();

	const struct known_export *known = mrt_map_get(&exports, (uint64_t)fd);
	bool is_same = known && known->device == file.st_dev && known->inode == file.st_ino;

	if (is_same)
		*range = known->range;
	mrt_unlock();
	return is_same;
}
