/* The GPUs and RDMA NICs on the PCI bus, from sysfs. A device is the real path of its directory. */
#ifndef ANALYZER_DOCTOR_PCI_H
#define ANALYZER_DOCTOR_PCI_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct pci {
	GPtrArray *gpus; /* NVIDIA's */
	GPtrArray *nics;
	bool is_guest; /* of a hypervisor, which hides the real topology */
};

enum pci_acs { PCI_ACS_UNREADABLE, PCI_ACS_DIRECT, PCI_ACS_REDIRECTS };

/* `root` holds sys and proc. */
void pci_read(struct pci *pci, const char *root);
void pci_clear(struct pci *pci);

/* Such as "0000:17:00.0". */
const char *pci_address(const char *device);
/* 0 if it cannot be read. */
uint64_t pci_bar1_size(const char *device);
/* "identity", "DMA", "DMA-FQ"...; "" if it cannot be read; NULL without an IOMMU. For g_free. */
char *pci_iommu_domain(const char *device);

/* Adds the switch ports that two devices' traffic passes. None if it goes by way of the CPU. */
void pci_add_ports_between(GPtrArray *ports, const char *one, const char *other);
enum pci_acs pci_acs(const char *port);

#endif
