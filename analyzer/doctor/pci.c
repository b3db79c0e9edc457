#include "doctor/pci.h"

#include <linux/pci_regs.h>
#include <stdlib.h>
#include <string.h>

#include "mrtrace/bar1.h"

static char *attribute(const char *directory, const char *name, gsize *size)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	char *text = NULL;

	return g_file_get_contents(path, &text, size, NULL) ? text : g_strdup("");
}

static bool has(const char *device, const char *name)
{
	g_autofree char *path = g_build_filename(device, name, NULL);

	return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool is_gpu(const char *device)
{
	g_autofree char *vendor = attribute(device, "vendor", NULL);
	g_autofree char *class = attribute(device, "class", NULL);

	return g_str_has_prefix(vendor, "0x10de") && g_str_has_prefix(class, "0x03");
}

static int compare_paths(const void *one, const void *other)
{
	return strcmp(*(char *const *)one, *(char *const *)other);
}

void pci_read(struct pci *pci, const char *root)
{
	g_autofree char *bus = g_build_filename(root, "sys/bus/pci/devices", NULL);
	g_autofree char *processors = attribute(root, "proc/cpuinfo", NULL);
	g_autoptr(GDir) entries = g_dir_open(bus, 0, NULL);
	const char *name;

	pci->gpus = g_ptr_array_new_with_free_func(free);
	pci->nics = g_ptr_array_new_with_free_func(free);
	pci->is_guest = strstr(processors, " hypervisor") != NULL;
	while (entries && (name = g_dir_read_name(entries))) {
		g_autofree char *link = g_build_filename(bus, name, NULL);
		GPtrArray *kind = is_gpu(link)		    ? pci->gpus
				  : has(link, "infiniband") ? pci->nics
							    : NULL;
		char *device = kind ? realpath(link, NULL) : NULL;

		if (device)
			g_ptr_array_add(kind, device);
	}
	g_ptr_array_sort(pci->gpus, compare_paths);
	g_ptr_array_sort(pci->nics, compare_paths);
}

void pci_clear(struct pci *pci)
{
	g_ptr_array_unref(pci->gpus);
	g_ptr_array_unref(pci->nics);
}

const char *pci_address(const char *device)
{
	return strrchr(device, '/') + 1;
}

uint64_t pci_bar1_size(const char *device)
{
	g_autofree char *resources = g_build_filename(device, "resource", NULL);

	return mrt_bar1_size(resources);
}

char *pci_iommu_domain(const char *device)
{
	return has(device, "iommu_group") ? g_strstrip(attribute(device, "iommu_group/type", NULL))
					  : NULL;
}

static bool is_above(const char *bridge, const char *device)
{
	return g_str_has_prefix(device, bridge) && device[strlen(bridge)] == '/';
}

/* The bridges above `device` that are not above `peer`, if the two have any bridge in common. */
static void add_own_ports(GPtrArray *ports, const char *device, const char *peer)
{
	g_autoptr(GPtrArray) own = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *bridge = g_strdup(device);

	for (*strrchr(bridge, '/') = 0; has(bridge, "config"); *strrchr(bridge, '/') = 0) {
		if (is_above(bridge, peer)) {
			g_ptr_array_extend_and_steal(ports, g_steal_pointer(&own));
			return;
		}
		if (!g_ptr_array_find_with_equal_func(ports, bridge, g_str_equal, NULL))
			g_ptr_array_add(own, g_strdup(bridge));
	}
}

void pci_add_ports_between(GPtrArray *ports, const char *one, const char *other)
{
	add_own_ports(ports, one, other);
	add_own_ports(ports, other, one);
}

static uint32_t word_at(const char *config, size_t offset)
{
	uint32_t word;

	memcpy(&word, config + offset, sizeof(word));
	return GUINT32_FROM_LE(word);
}

enum pci_acs pci_acs(const char *port)
{
	gsize size = 0;
	g_autofree char *config = attribute(port, "config", &size);
	size_t offset = PCI_CFG_SPACE_SIZE;

	/* All but root get the first 64 bytes, and ACS is an extended capability. */
	if (size < PCI_CFG_SPACE_EXP_SIZE)
		return PCI_ACS_UNREADABLE;
	/* The count ends a list that loops. */
	for (size_t left = size / 8; left && offset >= PCI_CFG_SPACE_SIZE && offset + 8 <= size;
	     left--) {
		uint32_t header = word_at(config, offset);
		uint32_t control = word_at(config, offset + PCI_ACS_CAP) >> 16;

		if (header == UINT32_MAX)
			return PCI_ACS_UNREADABLE;
		if (PCI_EXT_CAP_ID(header) == PCI_EXT_CAP_ID_ACS)
			return control & (PCI_ACS_RR | PCI_ACS_CR) ? PCI_ACS_REDIRECTS
								   : PCI_ACS_DIRECT;
		offset = PCI_EXT_CAP_NEXT(header);
	}
	return PCI_ACS_DIRECT;
}
