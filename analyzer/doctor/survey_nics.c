/* Trials of the verbs library. They run in a child whose exit releases what they hold. */
#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "doctor/survey.h"

enum { ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ };

// clang-format off
#define VERBS(VERB) \
	VERB(get_device_list) VERB(open_device) VERB(query_device) VERB(query_port) VERB(alloc_pd) \
	VERB(reg_mr) VERB(reg_dmabuf_mr) VERB(dereg_mr) VERB(is_fork_initialized)
// clang-format on

/* The tool has to start on hosts without the library. */
#define VERB_POINTER(name) typeof(ibv_##name) *(name);
static struct {
	VERBS(VERB_POINTER)
} verbs;

static bool load_verbs(void)
{
	void *library = dlopen("libibverbs.so.1", RTLD_NOW);

#define VERB_LOOKUP(name) verbs.name = library ? dlsym(library, "ibv_" #name) : NULL;
	VERBS(VERB_LOOKUP)
	return verbs.get_device_list != NULL;
}

/* The error of a call that returns NULL, which need not have set errno. */
static int error_unless(const void *result)
{
	return result ? 0 : errno ?: EIO;
}

static void end_registration(struct trial *trial, struct ibv_mr *region)
{
	int error = error_unless(region);

	if (region)
		verbs.dereg_mr(region);
	trial_end(trial, error);
}

static struct ibv_pd *open_domain(struct ibv_device *device)
{
	struct ibv_context *context = verbs.open_device(device);

	return context ? verbs.alloc_pd(context) : NULL;
}

static int query(struct survey_nic *nic, struct ibv_context *context)
{
	struct verbs_context *extended = verbs_get_ctx_op(context, query_device_ex);
	struct ibv_device_attr_ex attributes = { 0 };
	int error = verbs.query_device(context, &attributes.orig_attr);

	if (error)
		return error;
	nic->max_mr_size = attributes.orig_attr.max_mr_size;
	nic->max_mr = attributes.orig_attr.max_mr;
	for (unsigned int number = 1; number <= attributes.orig_attr.phys_port_cnt; number++) {
		struct ibv_port_attr port = { 0 };

		verbs.query_port(context, (uint8_t)number, (void *)&port);
		nic->active_ports += port.state == IBV_PORT_ACTIVE;
	}
	if (extended && !extended->query_device_ex(context, NULL, &attributes, sizeof(attributes)))
		nic->claims_odp = attributes.odp_caps.general_caps & IBV_ODP_SUPPORT;
	return 0;
}

static void try_nic(struct survey *survey, struct survey_nic *nic, struct ibv_device *device)
{
	/* One page, so that this tries the path and not the locked-memory limit. */
	static char memory;

	trial_begin(survey, &nic->open, "opening %s", nic->name);

	struct ibv_pd *domain = open_domain(device);

	if (!trial_end(&nic->open, domain ? query(nic, domain->context) : error_unless(domain)))
		return;

	trial_begin(survey, &nic->pinned, "registering host memory with %s", nic->name);
	end_registration(&nic->pinned, verbs.reg_mr(domain, &memory, 1, ACCESS));

	trial_begin(survey, &nic->odp, "registering host memory on demand with %s", nic->name);
	end_registration(&nic->odp,
			 verbs.reg_mr(domain, &memory, 1, ACCESS | IBV_ACCESS_ON_DEMAND));

	if (!verbs.reg_dmabuf_mr)
		return;
	trial_begin(survey, &nic->dmabuf_probe, "asking %s for dma-buf support", nic->name);
	verbs.reg_dmabuf_mr(domain, 0, (size_t)getpagesize(), 0, -1, ACCESS);
	trial_end(&nic->dmabuf_probe, errno == EBADF ? 0 : error_unless(NULL));
}

void survey_nics(struct survey *survey)
{
	int count = 0;

	trial_begin(survey, &survey->verbs_loading, "loading libibverbs");
	if (!trial_end(&survey->verbs_loading, load_verbs() ? 0 : ENOENT))
		return;
	survey->verbs_has_dmabuf = verbs.reg_dmabuf_mr != NULL;

	trial_begin(survey, &survey->listing, "listing the RDMA devices");

	struct ibv_device **devices = verbs.get_device_list(&count);

	if (!trial_end(&survey->listing, error_unless(devices)) || !devices)
		return;
	if (verbs.is_fork_initialized) {
		survey->fork_status = verbs.is_fork_initialized();
		survey->fork_status_known = true;
	}
	survey->nic_count = (unsigned int)MIN(count, SURVEY_MAX_NICS);
	for (unsigned int i = 0; i < survey->nic_count; i++)
		g_strlcpy(survey->nics[i].name, devices[i]->name, sizeof(survey->nics[i].name));
	for (unsigned int i = 0; i < survey->nic_count; i++)
		try_nic(survey, &survey->nics[i], devices[i]);
}

/* The GPU's child has to open the devices anew. NULL for one that could not pin host memory. */
static struct ibv_pd *domain_of(struct survey *survey, unsigned int nic)
{
	static struct ibv_pd *domains[SURVEY_MAX_NICS];
	static struct ibv_device **devices;

	if (survey->nics[nic].pinned.state != TRIAL_WORKED)
		return NULL;
	if (!devices && load_verbs())
		devices = verbs.get_device_list(NULL);
	for (struct ibv_device **device = devices; device && *device && !domains[nic]; device++)
		if (g_str_equal((*device)->name, survey->nics[nic].name))
			domains[nic] = open_domain(*device);
	return domains[nic];
}

void survey_gpu_with_nics(struct survey *survey, unsigned int gpu, uint64_t address, size_t length,
			  int fd)
{
	for (unsigned int nic = 0; nic < survey->nic_count; nic++) {
		struct trial *dmabuf = &survey->gpus[gpu].dmabuf[nic];
		struct trial *peermem = &survey->gpus[gpu].peermem[nic];
		const char *name = survey->nics[nic].name;
		struct ibv_pd *domain = domain_of(survey, nic);

		if (!domain)
			continue;
		if (fd >= 0 && verbs.reg_dmabuf_mr) {
			trial_begin(survey, dmabuf, "registering a dma-buf of GPU %u with %s", gpu,
				    name);
			end_registration(dmabuf, verbs.reg_dmabuf_mr(domain, 0, length, address, fd,
								     ACCESS));
		}
		trial_begin(survey, peermem, "registering a pointer of GPU %u with %s", gpu, name);
		end_registration(peermem, verbs.reg_mr(domain, (void *)address, length, ACCESS));
	}
}
