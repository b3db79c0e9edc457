/* The checks of devices, libraries and limits, and the table of all checks. */
#include <stddef.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "doctor/doctor.h"
#include "mrtrace/cause.h"
#include "mrtrace/text.h"
#include "util/text.h"

/* The largest of the limits that distributions and container engines set by default. */
enum { DEFAULT_MEMLOCK = 64 << 20 };
enum { CUDA_ERROR_STUB_LIBRARY = 34, CUDA_ERROR_NO_DEVICE = 100 };

void check_say(struct doctor *doctor, enum check_status status, const char *fix, const char *format,
	       ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *summary = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	struct check_result result = { doctor->check, status, text_printable(summary),
				       status == CHECK_OK ? NULL : g_strdup(fix) };

	g_array_append_val(doctor->results, result);
}

/* A verdict as a check, where a "no" has the status `if_not`. */
static void say_verdict(struct doctor *doctor, struct verdict verdict, enum check_status if_not,
			const char *fix)
{
	if (verdict.answer == ANSWER_UNKNOWN)
		check_say(doctor, CHECK_UNKNOWN, NULL, "%s", verdict.why);
	else
		check_say(doctor, verdict.answer == ANSWER_YES ? CHECK_OK : if_not, fix, "%s",
			  verdict.why);
}

static void check_trials(struct doctor *doctor)
{
	for (size_t part = 0; part < SURVEY_PART_COUNT; part++)
		if (*doctor->survey->accidents[part])
			check_say(
				doctor, CHECK_FAILED,
				"A job would meet the same. Look at dmesg, and update the NIC's driver, the GPU's and any peer-memory module together",
				"%s", doctor->survey->accidents[part]);
}

static void describe_nic(struct doctor *doctor, const struct survey_nic *nic)
{
	if (nic->open.state == TRIAL_REFUSED)
		check_say(doctor, CHECK_FAILED,
			  "Give this user, or this container, its device in /dev/infiniband",
			  "%s cannot be opened: %s", nic->name, g_strerror(nic->open.error));
	else if (nic->open.state != TRIAL_WORKED)
		check_say(doctor, CHECK_UNKNOWN, NULL, "%s was not examined", nic->name);
	else
		check_say(doctor, nic->active_ports ? CHECK_OK : CHECK_WARNING,
			  "If the job uses this device, see to its link: rdma link",
			  "%s: %s, at most %s regions, largest region %s, %s", nic->name,
			  text_counted(nic->active_ports, "active port").text,
			  text_count((uint64_t)nic->max_mr).text,
			  mrt_size_word(nic->max_mr_size).text, nic->claims_odp ? "ODP" : "no ODP");
}

static void check_devices(struct doctor *doctor)
{
	const struct survey *survey = doctor->survey;
	bool contained = doctor->traits & MRT_TRAIT_CONTAINER;

	for (unsigned int i = 0; i < survey->nic_count; i++)
		describe_nic(doctor, &survey->nics[i]);
	if (survey->nic_count)
		return;
	if (survey->verbs_loading.state == TRIAL_REFUSED)
		check_say(
			doctor, CHECK_FAILED,
			"Install rdma-core's libraries: libibverbs1 and ibverbs-providers, or libibverbs",
			"libibverbs.so.1 cannot be loaded");
	else if (*survey->accidents[SURVEY_NICS])
		check_say(doctor, CHECK_UNKNOWN, NULL, "the devices could not be listed");
	else if (doctor->pci.nics->len)
		check_say(
			doctor, CHECK_FAILED,
			contained
				? "Pass /dev/infiniband into the container, and install the NIC's provider (ibverbs-providers)"
				: "Load ib_uverbs, and install the NIC's provider (ibverbs-providers)",
			"the kernel has %s, but libibverbs lists none",
			text_counted(doctor->pci.nics->len, "RDMA NIC").text);
	else
		check_say(
			doctor, CHECK_FAILED,
			"If the host has an RDMA NIC, load its driver (such as mlx5_ib) and ib_uverbs",
			"there is no RDMA device");
}

static void check_memlock(struct doctor *doctor)
{
	uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
	struct rlimit limit;

	getrlimit(RLIMIT_MEMLOCK, &limit);

	struct mrt_word soft = mrt_size_word(limit.rlim_cur);

	if (limit.rlim_cur >= memory)
		check_say(doctor, CHECK_OK, NULL, "%s", soft.text);
	else if (doctor->traits & MRT_TRAIT_IPC_LOCK)
		check_say(
			doctor, CHECK_OK, NULL,
			"CAP_IPC_LOCK lifts the limit of %s; a job that runs without it is held to that",
			soft.text);
	else
		check_say(doctor, limit.rlim_cur <= DEFAULT_MEMLOCK ? CHECK_FAILED : CHECK_WARNING,
			  mrt_memlock_fix(doctor->traits, limit.rlim_max, memory),
			  "a process can pin only %s (hard limit: %s)", soft.text,
			  mrt_size_word(limit.rlim_max).text);
}

static void check_host_memory(struct doctor *doctor)
{
	say_verdict(doctor, doctor->paths[MRT_PATH_PINNED], CHECK_FAILED,
		    "See the memlock check for ENOMEM or EPERM, and dmesg for any other error");
}

static void check_odp(struct doctor *doctor)
{
	say_verdict(doctor, doctor->paths[MRT_PATH_ODP], CHECK_ABSENT, NULL);
}

static void check_fork(struct doctor *doctor)
{
	const struct survey *survey = doctor->survey;

	if (!survey->fork_status_known)
		check_say(doctor, CHECK_UNKNOWN, NULL,
			  "this libibverbs cannot tell whether fork is safe");
	else if (survey->fork_status == IBV_FORK_UNNEEDED)
		check_say(doctor, CHECK_OK, NULL, "the kernel copies pinned pages on fork");
	else if (survey->fork_status == IBV_FORK_ENABLED)
		check_say(doctor, CHECK_OK, NULL, "libibverbs keeps registered pages from a child");
	else
		check_say(
			doctor, CHECK_WARNING,
			"If the job forks, set RDMAV_FORK_SAFE=1, or move to a kernel that copies on fork",
			"the kernel does not say that it copies pinned pages on fork");
}

static void describe_gpu(struct doctor *doctor, unsigned int ordinal)
{
	const struct survey_gpu *gpu = &doctor->survey->gpus[ordinal];
	int version = doctor->survey->cuda_version;

	if (!gpu->claims_gpudirect)
		check_say(
			doctor, CHECK_WARNING,
			"Its traffic has to be staged through the host: NCCL_NET_GDR_LEVEL=0, UCX_IB_GPU_DIRECT_RDMA=no",
			"GPU %u, %s, has no GPUDirect RDMA", ordinal, gpu->name);
	else if (gpu->allocation.state == TRIAL_REFUSED)
		check_say(doctor, CHECK_UNKNOWN, "Try again when no job holds the GPU",
			  "GPU %u, %s, gave no memory to try: %s", ordinal, gpu->name,
			  mrt_error_word(MRT_CALL_CUDA_EXPORT, (unsigned int)gpu->allocation.error)
				  .text);
	else
		check_say(doctor, CHECK_OK, NULL, "GPU %u, %s, has GPUDirect RDMA (CUDA %d.%d)",
			  ordinal, gpu->name, version / 1000, version % 1000 / 10);
}

static void check_gpus(struct doctor *doctor)
{
	const struct survey *survey = doctor->survey;
	int error = survey->cuda_start.error;

	for (unsigned int i = 0; i < survey->gpu_count; i++)
		describe_gpu(doctor, i);
	if (survey->gpu_count)
		return;
	if (*survey->accidents[SURVEY_GPUS])
		check_say(doctor, CHECK_UNKNOWN, NULL, "the GPUs could not be listed");
	else if (error && error != CUDA_ERROR_NO_DEVICE && error != CUDA_ERROR_STUB_LIBRARY)
		check_say(doctor, CHECK_WARNING, "See what nvidia-smi says",
			  "CUDA does not start: error %d", error);
	else if (doctor->pci.gpus->len)
		check_say(
			doctor, CHECK_WARNING,
			"Install the NVIDIA driver, or run this where the job gets its GPUs; look at CUDA_VISIBLE_DEVICES",
			"the PCI bus has %s, but CUDA reaches none from here",
			text_counted(doctor->pci.gpus->len, "NVIDIA GPU").text);
	else
		check_say(doctor, CHECK_ABSENT, NULL, "no NVIDIA GPU was found");
}

static void check_dmabuf_library(struct doctor *doctor)
{
	const struct survey *survey = doctor->survey;

	if (survey->verbs_loading.state != TRIAL_WORKED)
		check_say(doctor, CHECK_UNKNOWN, NULL, "there is no libibverbs to ask");
	else
		check_say(doctor, survey->verbs_has_dmabuf ? CHECK_OK : CHECK_ABSENT,
			  "Install rdma-core 34 or later", "libibverbs %s ibv_reg_dmabuf_mr",
			  survey->verbs_has_dmabuf ? "has" : "lacks");
}

static void check_dmabuf_kernel(struct doctor *doctor)
{
	struct utsname system;

	uname(&system);
	if (!doctor->survey->nic_count) {
		check_say(doctor, CHECK_UNKNOWN, NULL,
			  "Linux %s cannot be asked without an RDMA device", system.release);
		return;
	}

	struct verdict verdict =
		doctor_judge_nics(doctor, offsetof(struct survey_nic, dmabuf_probe),
				  "the kernel and the NIC's driver take dma-buf");

	say_verdict(doctor, verdict, CHECK_ABSENT,
		    doctor->survey->gpu_count
			    ? "It takes Linux 5.12 or later, and a NIC whose driver has dma-buf"
			    : NULL);
	g_free(verdict.why);
}

static void check_dmabuf_gpu(struct doctor *doctor)
{
	struct verdict verdict = doctor_judge_exports(doctor);

	say_verdict(doctor, verdict, CHECK_ABSENT,
		    "It takes NVIDIA's open kernel module and CUDA 11.7 or later");
	g_free(verdict.why);
}

static void check_peermem(struct doctor *doctor)
{
	const struct verdict *trial = &doctor->paths[MRT_PATH_PEERMEM];
	bool needed = doctor->needs_peermem.answer >= ANSWER_PARTLY;

	if (trial->answer == ANSWER_YES)
		check_say(doctor, CHECK_OK, NULL, "%s", trial->why);
	else if (!(doctor->traits & MRT_TRAIT_PEERMEM))
		check_say(
			doctor, needed ? CHECK_WARNING : CHECK_ABSENT,
			needed ? "modprobe nvidia-peermem, or GPU traffic will be staged through the host"
			       : NULL,
			"no peer-memory module is loaded");
	else if (trial->answer == ANSWER_UNKNOWN || !doctor->survey->nic_count)
		check_say(doctor, CHECK_UNKNOWN, NULL, "a peer-memory module is loaded, but %s",
			  trial->why);
	else
		check_say(
			doctor, trial->answer == ANSWER_NO ? CHECK_FAILED : CHECK_WARNING,
			"NCCL and UCX trust the module once they see it. Rebuild it against the installed NIC driver, or unload it",
			"a peer-memory module is loaded, but does not serve: %s", trial->why);
}

static void check_gdrcopy(struct doctor *doctor)
{
	const struct verdict *trial = &doctor->paths[MRT_PATH_GDRCOPY];
	bool has_driver = doctor->traits & MRT_TRAIT_GDRDRV;

	if (trial->answer == ANSWER_YES || has_driver)
		say_verdict(doctor, *trial,
			    doctor->survey->has_gdrapi ? CHECK_WARNING : CHECK_ABSENT, NULL);
	else
		check_say(doctor, CHECK_ABSENT,
			  doctor->survey->has_gdrapi
				  ? "Load gdrdrv, and pass /dev/gdrdrv into any container"
				  : NULL,
			  "there is no /dev/gdrdrv; %s", trial->why);
}

enum { NEEDS_NIC = 1, NEEDS_GPU = 2, NEEDS_PCI_GPU = 4, NEEDS_PCI_NIC = 8 };

static const struct check {
	const char *id;
	void (*run)(struct doctor *doctor);
	unsigned int needs;
} checks[] = {
	{ "trials", check_trials, 0 },
	{ "devices", check_devices, 0 },
	{ "memlock", check_memlock, 0 },
	{ "host-memory", check_host_memory, NEEDS_NIC },
	{ "odp", check_odp, NEEDS_NIC },
	{ "fork", check_fork, NEEDS_NIC },
	{ "gpus", check_gpus, 0 },
	{ "dmabuf-library", check_dmabuf_library, 0 },
	{ "dmabuf-kernel", check_dmabuf_kernel, 0 },
	{ "dmabuf-gpu", check_dmabuf_gpu, NEEDS_GPU },
	{ "peermem", check_peermem, NEEDS_GPU },
	{ "gdrcopy", check_gdrcopy, NEEDS_GPU },
	{ "bar1", check_bar1, NEEDS_PCI_GPU },
	{ "acs-iommu", check_acs_iommu, NEEDS_PCI_GPU | NEEDS_PCI_NIC },
};

/* False, having said why, if the host lacks what the check needs or it cannot be seen from here. */
static bool can_run(struct doctor *doctor, unsigned int needs)
{
	const struct survey *survey = doctor->survey;

	if (needs & (NEEDS_GPU | NEEDS_PCI_GPU) && doctor_has_no_gpu(doctor))
		check_say(doctor, CHECK_SKIPPED, NULL, "no GPU");
	else if (needs & (NEEDS_NIC | NEEDS_PCI_NIC) && doctor_has_no_nic(doctor))
		check_say(doctor, CHECK_SKIPPED, NULL, "no RDMA device");
	else if (needs & NEEDS_GPU && !survey->gpu_count)
		check_say(doctor, CHECK_UNKNOWN, NULL, "no GPU can be used from here");
	else if (needs & NEEDS_NIC && !survey->nic_count)
		check_say(doctor, CHECK_UNKNOWN, NULL, "no RDMA device can be used from here");
	else if (needs & NEEDS_PCI_GPU && !doctor->pci.gpus->len)
		check_say(doctor, CHECK_UNKNOWN, NULL, "sysfs shows no GPU on the PCI bus");
	else if (needs & NEEDS_PCI_NIC && !doctor->pci.nics->len)
		check_say(doctor, CHECK_UNKNOWN, NULL, "sysfs shows no RDMA NIC on the PCI bus");
	else
		return true;
	return false;
}

void doctor_run_checks(struct doctor *doctor)
{
	for (const struct check *check = checks; check < checks + G_N_ELEMENTS(checks); check++) {
		doctor->check = check->id;
		if (can_run(doctor, check->needs))
			check->run(doctor);
	}
}
