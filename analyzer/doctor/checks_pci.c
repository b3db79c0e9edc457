/* The checks of the PCI bus: what can spoil GPUDirect after a registration has succeeded. */
#include "doctor/doctor.h"
#include "mrtrace/text.h"
#include "util/text.h"

enum { SMALL_BAR1 = 256 << 20 };

#define CONFIRM "If transfers hang or crawl, confirm with NCCL_NET_GDR_LEVEL=0, then "

void check_bar1(struct doctor *doctor)
{
	const char *smallest = doctor->pci.gpus->pdata[0];

	for (guint i = 1; i < doctor->pci.gpus->len; i++)
		if (pci_bar1_size(doctor->pci.gpus->pdata[i]) < pci_bar1_size(smallest))
			smallest = doctor->pci.gpus->pdata[i];

	uint64_t size = pci_bar1_size(smallest);

	if (!size)
		check_say(doctor, CHECK_UNKNOWN, NULL, "sysfs has no size for %s",
			  pci_address(smallest));
	else
		check_say(
			doctor, size > SMALL_BAR1 ? CHECK_OK : CHECK_WARNING,
			"Register less (UCX_CUDA_COPY_REG_WHOLE_ALLOC=off), or turn on a larger BAR in the firmware",
			"%s on %s bounds the GPU memory that can be registered",
			mrt_size_word(size).text, pci_address(smallest));
}

static void check_iommu(struct doctor *doctor)
{
	g_autoptr(GPtrArray) devices = g_ptr_array_new();
	const char *unread = NULL;

	g_ptr_array_extend(devices, doctor->pci.gpus, NULL, NULL);
	g_ptr_array_extend(devices, doctor->pci.nics, NULL, NULL);
	for (guint i = 0; i < devices->len; i++) {
		g_autofree char *domain = pci_iommu_domain(devices->pdata[i]);

		if (domain && g_str_has_prefix(domain, "DMA")) {
			check_say(doctor, CHECK_WARNING,
				  CONFIRM "boot with iommu=pt (on Arm, iommu.passthrough=1)",
				  "an IOMMU translates the addresses of %s (domain %s)",
				  pci_address(devices->pdata[i]), domain);
			return;
		}
		if (domain && !g_str_equal(domain, "identity"))
			unread = pci_address(devices->pdata[i]);
	}
	if (unread)
		check_say(doctor, CHECK_UNKNOWN, NULL,
			  "%s is behind an IOMMU whose mode cannot be told", unread);
	else
		check_say(doctor, CHECK_OK, NULL, "no IOMMU translates for a GPU or NIC");
}

static void check_acs(struct doctor *doctor)
{
	const struct pci *pci = &doctor->pci;
	g_autoptr(GPtrArray) ports = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GString) redirecting = g_string_new(NULL);
	unsigned int unread = 0;

	for (guint gpu = 0; gpu < pci->gpus->len; gpu++)
		for (guint nic = 0; nic < pci->nics->len; nic++)
			pci_add_ports_between(ports, pci->gpus->pdata[gpu], pci->nics->pdata[nic]);
	for (guint i = 0; i < ports->len; i++) {
		enum pci_acs acs = pci_acs(ports->pdata[i]);

		unread += acs == PCI_ACS_UNREADABLE;
		if (acs == PCI_ACS_REDIRECTS)
			g_string_append_printf(redirecting, " %s", pci_address(ports->pdata[i]));
	}
	if (redirecting->len)
		check_say(
			doctor, CHECK_WARNING,
			CONFIRM
			"turn ACS off in the firmware, or for each port: setpci -s PORT ECAP_ACS+0x6.w=0000",
			"ACS sends GPU-NIC traffic through the CPU at%s", redirecting->str);
	else if (unread)
		check_say(doctor, CHECK_UNKNOWN, "Run this as root on the host to see it",
			  "ACS cannot be read on %s between GPUs and NICs",
			  text_counted(unread, "switch port").text);
	else
		check_say(
			doctor, CHECK_OK, NULL, "%s",
			ports->len
				? "ACS redirects nothing between GPUs and NICs"
				: "no GPU shares a PCIe switch with a NIC, so ACS changes no route");
}

void check_acs_iommu(struct doctor *doctor)
{
	if (doctor->pci.is_guest) {
		check_say(
			doctor, CHECK_UNKNOWN, NULL,
			"a virtual machine cannot see its host's IOMMU and ACS; it needs both, and ATS on the NIC");
		return;
	}
	check_iommu(doctor);
	check_acs(doctor);
}
