#include "request.h"

#include "mrtrace/cuda_abi.h"
#include "mrtrace/inlining.h"
#include "shim/binding/binding.h"
#include "shim/entry/verbs.h"
#include "verbs_abi.h"

MRT_SELDOM void mrt_request_fail(struct mrt_request *request, unsigned int error)
{
	enum mrt_convention convention = mrt_calls[request->call.begin.call].convention;

	errno = (int)error;
	if (convention == MRT_FAILS_WITH_CUDA && error == ENOSYS)
		error = MRT_CUDA_ERROR_NOT_SUPPORTED;
	request->code = convention == MRT_FAILS_WITH_NEGATIVE ? -1 : (int)error;
	request->call.end.error = (uint16_t)error;
	request->call.end.handle = 0;
}

enum mrt_path mrt_request_path(const struct mrt_request *request)
{
	const struct mrt_call *call = &request->call;

	switch (call->begin.call) {
	case MRT_CALL_IBV_IMPORT_MR:
	case MRT_CALL_IBV_ALLOC_NULL_MR:
		return MRT_PATH_NONE;
	case MRT_CALL_IBV_REG_DM_MR:
		return MRT_PATH_NIC;
	case MRT_CALL_GDR_PIN_BUFFER:
	case MRT_CALL_GDR_PIN_BUFFER_V2:
		return MRT_PATH_GDRCOPY;
	case MRT_CALL_MLX5DV_REG_DMABUF_MR:
		return call->arguments.flags & MRT_MLX5_DATA_DIRECT ? MRT_PATH_DATA_DIRECT
								    : MRT_PATH_DMABUF;
	default:
		break;
	}
	/* Any other kind of call has the path of its region, if it has one. */
	if (mrt_call_kind(call) != MRT_KIND_REGISTER)
		return call->end.path;
	if (call->begin.marks & MRT_MARK_DMABUF)
		return MRT_PATH_DMABUF;
	if (call->begin.access & MRT_ACCESS_ON_DEMAND)
		return MRT_PATH_ODP;
	return mrt_memory_is_gpu(call->begin.memory) ? MRT_PATH_PEERMEM : MRT_PATH_PINNED;
}

bool mrt_request_retarget(struct mrt_request *request, enum mrt_call_id call)
{
	struct mrt_begin_event *begin = &request->call.begin;
	bool is_exp = call == MRT_CALL_IBV_EXP_REG_MR;
	void **slot = is_exp ? mrt_exp_slot(request->context, MRT_EXP_REG_MR_SLOT) : NULL;

	if (begin->call == call)
		return true;

	void *real = !is_exp ? mrt_binding_beside(call, request->real) : slot ? *slot : NULL;

	if (!real)
		return false;
	request->real = real;
	request->extra = NULL;
	request->call.arguments.flags = 0;
	request->perform = is_exp ? mrt_perform_exp_reg_mr : mrt_perform_reg_mr_iova;
	begin->call = (uint8_t)call;
	begin->marks &= (uint8_t)~MRT_MARK_DMABUF;
	if (call == MRT_CALL_IBV_REG_DMABUF_MR) {
		request->perform = mrt_perform_reg_dmabuf_mr;
		begin->marks |= MRT_MARK_DMABUF;
	}
	return true;
}
