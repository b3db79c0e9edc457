/* Which paths work. Only a registration that was really made counts as a yes. */
#include <stddef.h>

#include "doctor/doctor.h"
#include "mrtrace/text.h"

#define NO_NIC "no RDMA device can be used"
#define NO_GPU "no GPU can be used"

/* The outcomes of one kind of trial. */
struct outcomes {
	enum mrt_call_id call; /* whose errors they have */
	unsigned int total, worked, refused;
	char first_refusal[2 * SURVEY_TEXT];
};

static G_GNUC_PRINTF(2, 3) struct verdict verdict(enum answer answer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *why = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return (struct verdict){ answer, why };
}

/* `gpu` is -1 or `nic` is NULL where the trial involves none. */
static void add(struct outcomes *outcomes, const struct trial *trial, int gpu, const char *nic)
{
	outcomes->total++;
	outcomes->worked += trial->state == TRIAL_WORKED;
	if (trial->state != TRIAL_REFUSED || outcomes->refused++)
		return;

	g_autofree char *on_gpu = g_strdup_printf("GPU %d%s", gpu, nic ? " with " : "");

	g_snprintf(outcomes->first_refusal, sizeof(outcomes->first_refusal), "%s on %s%s",
		   mrt_error_word(outcomes->call, (unsigned int)trial->error).text,
		   gpu < 0 ? "" : on_gpu, nic ? nic : "");
}

static struct verdict conclude(const struct outcomes *outcomes, const char *success)
{
	unsigned int total = outcomes->total;

	if (outcomes->worked == total)
		return verdict(ANSWER_YES, "%s", success);
	if (outcomes->refused == total && total == 1)
		return verdict(ANSWER_NO, "refused with %s", outcomes->first_refusal);
	if (outcomes->refused == total)
		return verdict(ANSWER_NO, "all %u trials were refused, the first with %s", total,
			       outcomes->first_refusal);
	if (!outcomes->worked && !outcomes->refused)
		return verdict(ANSWER_UNKNOWN, "no trial could be completed");
	return verdict(outcomes->worked ? ANSWER_PARTLY : ANSWER_UNKNOWN,
		       "%u of %u trials worked; %s", outcomes->worked, total,
		       outcomes->refused ? outcomes->first_refusal
					 : "the rest could not be completed");
}

bool doctor_has_no_gpu(const struct doctor *doctor)
{
	const struct survey *survey = doctor->survey;

	return !survey->gpu_count && !doctor->pci.gpus->len && !*survey->accidents[SURVEY_GPUS];
}

bool doctor_has_no_nic(const struct doctor *doctor)
{
	const struct survey *survey = doctor->survey;

	return !survey->nic_count && !doctor->pci.nics->len && !*survey->accidents[SURVEY_NICS];
}

static struct verdict without_nic(const struct doctor *doctor)
{
	return verdict(*doctor->survey->accidents[SURVEY_NICS] ? ANSWER_UNKNOWN : ANSWER_NO,
		       NO_NIC);
}

static struct verdict without_gpu(const struct doctor *doctor)
{
	return verdict(*doctor->survey->accidents[SURVEY_GPUS] ? ANSWER_UNKNOWN : ANSWER_NO,
		       NO_GPU);
}

struct verdict doctor_judge_nics(const struct doctor *doctor, size_t trial, const char *success)
{
	const struct survey *survey = doctor->survey;
	struct outcomes outcomes = { .call = MRT_CALL_IBV_REG_MR };

	if (!survey->nic_count)
		return without_nic(doctor);
	for (const struct survey_nic *nic = survey->nics; nic < survey->nics + survey->nic_count;
	     nic++)
		add(&outcomes, G_STRUCT_MEMBER_P(nic, (long)trial), -1, nic->name);
	return conclude(&outcomes, success);
}

/* Over the trials of each GPU with each NIC, at this offset in struct survey_gpu. */
static struct verdict judge_pairs(const struct doctor *doctor, size_t trials, const char *success)
{
	const struct survey *survey = doctor->survey;
	struct outcomes outcomes = { .call = MRT_CALL_IBV_REG_MR };

	if (!survey->gpu_count)
		return without_gpu(doctor);
	if (!survey->nic_count)
		return without_nic(doctor);
	for (unsigned int gpu = 0; gpu < survey->gpu_count; gpu++) {
		const struct trial *trial = G_STRUCT_MEMBER_P(&survey->gpus[gpu], (long)trials);

		for (unsigned int nic = 0; nic < survey->nic_count; nic++)
			add(&outcomes, &trial[nic], (int)gpu, survey->nics[nic].name);
	}
	return conclude(&outcomes, success);
}

struct verdict doctor_judge_exports(const struct doctor *doctor)
{
	const struct survey *survey = doctor->survey;
	struct outcomes outcomes = { .call = MRT_CALL_CUDA_EXPORT };
	bool claimed = false;

	if (!survey->gpu_count)
		return without_gpu(doctor);
	for (unsigned int gpu = 0; gpu < survey->gpu_count; gpu++) {
		claimed |= survey->gpus[gpu].claims_dmabuf;
		add(&outcomes, &survey->gpus[gpu].export, (int)gpu, NULL);
	}
	return claimed ? conclude(&outcomes, "GPU memory was exported as dma-buf")
		       : verdict(ANSWER_NO, "the GPU driver does not export dma-buf");
}

/* Also says whether something is known to rule dma-buf out, whichever NIC the host may be given. */
static struct verdict judge_dmabuf(const struct doctor *doctor, bool *ruled_out)
{
	const struct survey *survey = doctor->survey;
	struct verdict result = doctor_judge_exports(doctor);

	*ruled_out = survey->gpu_count > 0;
	if (result.answer == ANSWER_NO)
		return result;
	g_free(result.why);
	if (survey->verbs_loading.state == TRIAL_WORKED && !survey->verbs_has_dmabuf)
		return verdict(ANSWER_NO, "libibverbs has no ibv_reg_dmabuf_mr");
	result = judge_pairs(doctor, offsetof(struct survey_gpu, dmabuf),
			     "GPU memory was exported and registered");
	*ruled_out = survey->nic_count && result.answer == ANSWER_NO;
	return result;
}

static struct verdict judge_gdrcopy(const struct doctor *doctor)
{
	const struct survey *survey = doctor->survey;
	struct outcomes outcomes = { .call = MRT_CALL_GDR_PIN_BUFFER };

	if (!survey->gpu_count)
		return without_gpu(doctor);
	if (!survey->has_gdrapi)
		return verdict(ANSWER_NO, "libgdrapi.so.2 is not installed");
	for (unsigned int gpu = 0; gpu < survey->gpu_count; gpu++)
		add(&outcomes, &survey->gpus[gpu].gdrcopy, (int)gpu, NULL);
	return conclude(&outcomes, "GPU memory was pinned and mapped");
}

static struct verdict judge_peermem_need(const struct doctor *doctor, bool dmabuf_ruled_out)
{
	const struct survey *survey = doctor->survey;
	const char *state = doctor->traits & MRT_TRAIT_PEERMEM ? "loaded" : "not loaded";
	bool gpudirect = false;

	for (unsigned int gpu = 0; gpu < survey->gpu_count; gpu++)
		gpudirect |= survey->gpus[gpu].claims_gpudirect;

	if (doctor_has_no_gpu(doctor))
		return verdict(ANSWER_NO, "no GPU was found");
	if (!survey->gpu_count)
		return verdict(ANSWER_UNKNOWN, NO_GPU);
	if (doctor->paths[MRT_PATH_DMABUF].answer == ANSWER_YES)
		return verdict(
			ANSWER_NO,
			"dma-buf works. Only a program that registers plain GPU pointers needs it, or else the policy 'dmabuf'");
	if (!gpudirect)
		return verdict(ANSWER_NO, "it cannot help a GPU without GPUDirect RDMA");
	if (dmabuf_ruled_out)
		return verdict(ANSWER_YES, "dma-buf does not work here. It is %s", state);
	if (doctor->paths[MRT_PATH_DMABUF].answer == ANSWER_PARTLY)
		return verdict(ANSWER_PARTLY, "dma-buf works for only some GPUs and NICs. It is %s",
			       state);
	return verdict(ANSWER_UNKNOWN, "dma-buf could not be tried with a NIC");
}

void doctor_judge_paths(struct doctor *doctor)
{
	struct verdict *paths = doctor->paths;
	bool dmabuf_ruled_out;

	paths[MRT_PATH_PINNED] = doctor_judge_nics(doctor, offsetof(struct survey_nic, pinned),
						   "host memory was registered");
	paths[MRT_PATH_ODP] = doctor_judge_nics(doctor, offsetof(struct survey_nic, odp),
						"host memory was registered on demand");
	paths[MRT_PATH_DMABUF] = judge_dmabuf(doctor, &dmabuf_ruled_out);
	paths[MRT_PATH_PEERMEM] = judge_pairs(doctor, offsetof(struct survey_gpu, peermem),
					      "a plain GPU pointer was registered");
	paths[MRT_PATH_GDRCOPY] = judge_gdrcopy(doctor);
	doctor->needs_peermem = judge_peermem_need(doctor, dmabuf_ruled_out);
}
