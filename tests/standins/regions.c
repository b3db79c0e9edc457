/* libibverbs' registration calls. They call each other through the PLT where the real ones do. */
#include <stdlib.h>

#include "nic.h"

struct verbs_buf {
	void *addr;
	size_t size;
};

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				unsigned int access)
{
#ifdef OFED
	/* Its ODP bit is elsewhere, and it knows no optional flags. */
	if (access & (IBV_ACCESS_ON_DEMAND | IBV_ACCESS_OPTIONAL_RANGE))
		return fail_with(EINVAL);
#endif
	return nic_register((struct nic_request){ .call = "ibv_reg_mr",
						  .pd = pd,
						  .addr = (uintptr_t)addr,
						  .length = length,
						  .iova = iova,
						  .access = access });
}

struct ibv_mr *ibv_reg_mr_iova(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
			       int access)
{
	return ibv_reg_mr_iova2(pd, addr, length, iova, access);
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
	return ibv_reg_mr_iova2(pd, addr, length, (uintptr_t)addr, access);
}

struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova,
				 int fd, int access)
{
	return nic_register((struct nic_request){ .call = __func__,
						  .type = REGION_DMABUF,
						  .pd = pd,
						  .addr = offset,
						  .length = length,
						  .iova = iova,
						  .access = access,
						  .fd = fd });
}

struct ibv_mr *verbs_reg_mr_ex(struct ibv_pd *pd, struct verbs_mr_attr *attr)
{
	struct nic_request request = {
		.call = "ibv_reg_mr_ex", .pd = pd, .length = attr->length, .access = attr->access
	};
	uint64_t mask = attr->comp_mask;

	if (!(mask & MR_ADDR) == !(mask & MR_FD))
		return fail_with(EINVAL);
	if (mask & MR_ADDR) {
		request.iova = request.addr = (uintptr_t)attr->addr;
	} else {
		request.type = REGION_DMABUF;
		request.fd = attr->fd;
		request.addr = mask & MR_FD_OFFSET ? attr->fd_offset : 0;
	}
	if (mask & MR_IOVA)
		request.iova = attr->iova;
	if (mask & MR_BUF &&
	    request.addr - (uintptr_t)attr->buf->addr + attr->length > attr->buf->size)
		return fail_with(EINVAL);
	return nic_register(request);
}

void *verbs_alloc_buf(struct ibv_pd *pd, size_t size, struct verbs_buf **buf)
{
	*buf = malloc(sizeof(**buf));
	**buf = (struct verbs_buf){ valloc(size), size };
	return (*buf)->addr;
}

void verbs_free_buf(struct verbs_buf *buf)
{
	free(buf->addr);
	free(buf);
}

struct ibv_mr *verbs_reg_buf_mr(struct ibv_pd *pd, struct verbs_buf *buf, void *addr, size_t length,
				int access)
{
	struct verbs_mr_attr attr = { length, access, MR_ADDR | MR_BUF, .addr = addr, .buf = buf };

	return verbs_reg_mr_ex(pd, &attr);
}

int ibv_rereg_mr(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
		 int access)
{
	struct nic_region *region = (struct nic_region *)mr, *changed, old = *region;
	struct nic_request request = region->request;

	if (request.type != REGION_POINTER || flags & ~IBV_REREG_MR_FLAGS_SUPPORTED ||
	    (flags & IBV_REREG_MR_CHANGE_TRANSLATION && (!addr || !length)) ||
	    (access && !(flags & IBV_REREG_MR_CHANGE_ACCESS))) {
		errno = EINVAL;
		return IBV_REREG_MR_ERR_INPUT;
	}
	request.call = __func__;
	if (flags & IBV_REREG_MR_CHANGE_TRANSLATION) {
		request.iova = request.addr = (uintptr_t)addr;
		request.length = length;
	}
	if (flags & IBV_REREG_MR_CHANGE_PD)
		request.pd = pd;
	if (flags & IBV_REREG_MR_CHANGE_ACCESS)
		request.access = access;

	changed = (struct nic_region *)nic_register(request);
	if (!changed)
		return IBV_REREG_MR_ERR_CMD;
	*region = *changed;
	*changed = old;
	return nic_release(NULL, &changed->mr);
}

int ibv_dereg_mr(struct ibv_mr *mr)
{
	return nic_release(__func__, mr);
}

/* As the real one, it leaves the address NULL: the kernel does not tell it. */
struct ibv_mr *ibv_import_mr(struct ibv_pd *pd, uint32_t handle)
{
	return nic_register((struct nic_request){
		.call = __func__, .type = REGION_IMPORTED, .pd = pd, .length = 4096 });
}

void ibv_unimport_mr(struct ibv_mr *mr)
{
	nic_release(__func__, mr);
}

static struct ibv_mr *alloc_null_mr(struct ibv_pd *pd)
{
	return nic_register((struct nic_request){
		.call = "ibv_alloc_null_mr", .type = REGION_EMPTY, .pd = pd, .length = SIZE_MAX });
}

static struct ibv_dm *alloc_dm(struct ibv_context *context, struct ibv_alloc_dm_attr *attr)
{
	struct ibv_dm *dm = calloc(1, sizeof(*dm));

	dm->context = context;
	return dm;
}

static struct ibv_mr *reg_dm_mr(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset,
				size_t length, unsigned int access)
{
	if (!(access & IBV_ACCESS_ZERO_BASED))
		return fail_with(EINVAL);
	return nic_register((struct nic_request){ .call = "ibv_reg_dm_mr",
						  .type = REGION_EMPTY,
						  .pd = pd,
						  .length = length,
						  .access = access });
}

static int advise_mr(struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags,
		     struct ibv_sge *ranges, uint32_t count)
{
	int error = option(NIC, "odp") ? 0 : EOPNOTSUPP;

	standin_log("ibv_advise_mr", error, "\"lkey\":%u", count ? ranges->lkey : 0);
	return error;
}

void regions_install(struct verbs_context *context)
{
	context->alloc_null_mr = alloc_null_mr;
	context->alloc_dm = alloc_dm;
	context->reg_dm_mr = reg_dm_mr;
	context->advise_mr = advise_mr;
}
