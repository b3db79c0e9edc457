/* A process that uses CUDA and gives the NIC only host memory. */
#include "findings/detector.h"

#include <errno.h>

#include "mrtrace/actions.h"

/* Less than this is flags and queues, not data. */
#define FEWEST_BYTES (MIB / 2)

struct survey {
	uint64_t host_bytes;
	uint64_t host_regions;
	uint64_t bounce_bytes; /* host memory that CUDA has pinned, as staging buffers are */
	const struct job_tally *largest;
	bool offers_gpu;
	bool lacks_dmabuf;
};

static const struct switch_off {
	const char *variable;
	const char *values[5];
	bool is_dmabuf; /* nvidia-peermem makes up for it */
} switches[] = {
	{ "NCCL_NET_GDR_LEVEL", { "0", "LOC" }, false },
	{ "UCX_IB_GPU_DIRECT_RDMA", { "n", "no", "0", "off" }, false },
	{ "FI_HMEM_DISABLE_P2P", { "1", "yes", "true", "on" }, false },
	{ "NCCL_DMABUF_ENABLE", { "0" }, true },
	{ "UCX_CUDA_COPY_DMABUF", { "n", "no", "0", "off" }, true },
	{ "FI_HMEM_CUDA_USE_DMABUF", { "0", "no", "false", "off" }, true },
};

static struct survey survey_of(const struct job_process *process)
{
	struct survey survey = { 0 };

	for (guint i = 0; i < process->tallies->len; i++) {
		const struct job_tally *tally = process->tallies->pdata[i];
		const struct mrt_tally_event *counts = &tally->counts;

		if (mrt_calls[counts->call].kind != MRT_KIND_REGISTER ||
		    counts->path == MRT_PATH_GDRCOPY)
			continue;
		if (counts->marks & MRT_MARK_PROBE) {
			survey.lacks_dmabuf |= mrt_tally_is_refused_dmabuf_probe(counts);
		} else if (mrt_memory_is_gpu(counts->memory) || counts->marks & MRT_MARK_DMABUF) {
			/* If that failed, the failure is the finding. */
			survey.offers_gpu = true;
		} else if (!counts->error && counts->memory == MRT_MEMORY_HOST) {
			survey.host_bytes += counts->bytes;
			survey.host_regions += counts->count;
			survey.bounce_bytes +=
				counts->marks & MRT_MARK_CUDA_HOST ? counts->bytes : 0;
			if (!survey.largest || counts->bytes > survey.largest->counts.bytes)
				survey.largest = tally;
		}
	}
	return survey;
}

static const struct switch_off *switched_off(const struct job_process *process)
{
	for (const struct switch_off *s = switches; s < switches + G_N_ELEMENTS(switches); s++) {
		const char *value = job_process_setting(process, s->variable);

		if (!value || (s->is_dmabuf && process->info.traits & MRT_TRAIT_PEERMEM))
			continue;
		for (const char *const *off = s->values; *off; off++)
			if (!g_ascii_strcasecmp(value, *off))
				return s;
	}
	return NULL;
}

static const struct job_rule *denying_rule(const struct job_process *process)
{
	for (guint i = 0; i < process->rules->len; i++) {
		const struct job_rule *rule = process->rules->pdata[i];

		for (guint o = 0; o < rule->outcomes->len; o++) {
			const struct mrt_rule_tally_event *outcome =
				&g_array_index(rule->outcomes, struct mrt_rule_tally_event, o);

			if (outcome->outcome == MRT_OUTCOME_APPLIED &&
			    (outcome->action == MRT_ACTION_NO_GPUDIRECT ||
			     (outcome->action == MRT_ACTION_NO_DMABUF &&
			      !(process->info.traits & MRT_TRAIT_PEERMEM))))
				return rule;
		}
	}
	return NULL;
}

static void note_possibilities(struct finding *finding, const struct job_process *process)
{
	const char *level = job_process_setting(process, "NCCL_NET_GDR_LEVEL");

	finding->severity = MRT_SEVERITY_INFO;
	finding_note(
		finding,
		"this is normal where the NIC is far from the GPU, or the data is on the host");
	if (level)
		finding_note(finding, "NCCL_NET_GDR_LEVEL=%s limits that distance", level);
	if (job_process_library(process, "libucp") && !job_process_library(process, "libuct_cuda"))
		finding_note(finding, "UCX had not loaded its CUDA module, libuct_cuda");
	finding_fix(finding, "Run mrtrace doctor and nvidia-smi topo -m on that host. "
			     "NCCL_NET_GDR_LEVEL=SYS allows any distance; "
			     "UCX_IB_GPU_DIRECT_RDMA=yes makes UCX fail rather than stage");
}

static void find(void *state, struct job_process *process, GPtrArray *found)
{
	static const char staged[] = "GPU data goes through host memory";
	const enum mrt_cause cause = MRT_CAUSE_HOST_STAGING;
	struct finding *finding;

	(void)state;
	if (!(process->info.traits & MRT_TRAIT_CUDA_ACTIVE))
		return;

	struct survey survey = survey_of(process);

	if (survey.offers_gpu || survey.host_bytes < FEWEST_BYTES)
		return;

	struct job_stack *stack = survey.largest->stack;
	const struct job_rule *rule = denying_rule(process);
	const struct switch_off *off = switched_off(process);
	bool bounces = survey.bounce_bytes >= FEWEST_BYTES;

	if (rule) {
		finding = finding_add(found, cause, process, stack, "%s, as the rule \"%s\" asks",
				      staged, rule->text);
		finding->severity = MRT_SEVERITY_INFO;
		finding_fix(finding, "Take that rule out of MRTRACE_POLICY to use GPUDirect RDMA");
	} else if (off) {
		finding =
			finding_add(found, cause, process, stack, "%s: %s=%s turns %s", staged,
				    off->variable, job_process_setting(process, off->variable),
				    off->is_dmabuf ? "dma-buf off, and nvidia-peermem is not loaded"
						   : "GPUDirect RDMA off");
		finding_fix(finding, "Unset %s%s", off->variable,
			    off->is_dmabuf ? ", or load nvidia-peermem" : "");
		if (off->is_dmabuf && !survey.lacks_dmabuf)
			finding->policy = g_strdup("dmabuf");
	} else if (survey.lacks_dmabuf && !(process->info.traits & MRT_TRAIT_PEERMEM)) {
		finding = finding_add(found, cause, process, stack,
				      "%s: the NIC's driver refused dma-buf, and nvidia-peermem is "
				      "not loaded",
				      staged);
		finding->severity = bounces ? MRT_SEVERITY_WARNING : MRT_SEVERITY_INFO;
		finding_fix(finding, "%s", mrt_cause_fix(MRT_CAUSE_NO_PEERMEM));
	} else if (bounces) {
		finding = finding_add(found, cause, process, stack,
				      "the NIC was given CUDA's host buffers and no GPU memory");
		note_possibilities(finding, process);
	} else {
		return;
	}
	finding_note(finding, "CUDA is in use; %s of host memory in %s, and none of GPU memory",
		     mrt_size_word(survey.host_bytes).text,
		     text_counted(survey.host_regions, "registration").text);
	finding->spans_sites = true;
	finding->weight = survey.host_bytes;
}

const struct detector staging_detector = { .in_process = find };
