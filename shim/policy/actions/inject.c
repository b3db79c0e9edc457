/* fail and delay. */
#include <time.h>

#include "action.h"
#include "mrtrace/cuda_abi.h"

enum { NS_PER_SECOND = 1000000000 };

static enum mrt_cuda_result nearest_cuda_result(unsigned int error)
{
	switch (error) {
	case EINVAL:
		return MRT_CUDA_ERROR_INVALID_VALUE;
	case ENOMEM:
		return MRT_CUDA_ERROR_OUT_OF_MEMORY;
	case EOPNOTSUPP:
	case ENOSYS:
		return MRT_CUDA_ERROR_NOT_SUPPORTED;
	default:
		return MRT_CUDA_ERROR_OPERATING_SYSTEM;
	}
}

static void fail(struct mrt_request *request, const struct mrt_rule *rule)
{
	bool is_cuda = mrt_calls[request->call.begin.call].convention == MRT_FAILS_WITH_CUDA;

	mrt_request_fail(request, is_cuda ? nearest_cuda_result(rule->error) : rule->error);
	errno = rule->error;
}

static void delay(const struct mrt_rule *rule)
{
	MRT_AS_GUEST;
	struct timespec left = { (time_t)(rule->delay_ns / NS_PER_SECOND),
				 (long)(rule->delay_ns % NS_PER_SECOND) };

	while (nanosleep(&left, &left) != 0 && errno == EINTR)
		continue;
}

const struct mrt_action_steps mrt_action_FAIL = { .marks = MRT_MARK_INJECTED, .answer = fail };
const struct mrt_action_steps mrt_action_DELAY = { .marks = MRT_MARK_DELAYED, .first = delay };
