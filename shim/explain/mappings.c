/* How a range of host memory is mapped. The faults are those of the kernel's check_vma_flags. */
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "evidence.h"
#include "mrtrace/cause.h"
#include "mrtrace/host.h"
#include "mrtrace/text.h"
#include "shim/base/lock.h"
#include "shim/binding/libraries.h"

enum {
	HOLES = MRT_FACT_UNMAPPED | MRT_FACT_NO_ACCESS,
	ATTRIBUTE_DAX = 0x200000, /* STATX_ATTR_DAX, from Linux 5.8 */
	POPULATE_READ = 22,	  /* MADV_POPULATE_READ, from Linux 5.14 */
};

/* The first line of an entry in maps or smaps. */
struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint64_t inode;
	const char *permissions;
	char *path;
};

struct scan {
	struct mrt_evidence_event *evidence;
	uint64_t end;	/* of the range */
	uint64_t next;	/* its first byte that no mapping so far holds */
	uint64_t from;	/* where it enters the current mapping */
	uint64_t bytes; /* that it has in there; 0 outside the range */
	bool writes;
	uint32_t fault;
	uint64_t huge_bytes; /* of that mapping, in hugetlb pages that are present */
	bool is_file;	     /* that mapping */
	bool needs_details;  /* it may map a device, huge pages or a file without a name */
};

static bool parse_mapping(char *line, struct mapping *mapping)
{
	char *at;

	mapping->start = strtoull(line, &at, 16);
	if (*at != '-')
		return false;
	mapping->end = strtoull(at + 1, &at, 16);
	if (strlen(at) < sizeof(" rwxp"))
		return false;
	mapping->permissions = at + 1;
	mapping->offset = strtoull(at + sizeof(" rwxp"), &at, 16);
	at += strspn(at, " ");
	mapping->inode = strtoull(at + strcspn(at, " "), &at, 10);
	mapping->path = at + strspn(at, " ");
	return true;
}

/* The size on a line such as "Rss: 8 kB". */
static uint64_t bytes_on(const char *line)
{
	const char *colon = strchr(line, ':');

	return colon ? strtoull(colon + 1, NULL, 10) << 10 : 0;
}

/* A range that leaves its buffer runs through the neighbours first, so a hole says most. */
static void note_fault(struct scan *scan, enum mrt_fact fault, uint64_t address)
{
	if (!scan->fault || (fault & HOLES && !(scan->fault & HOLES))) {
		scan->fault = fault;
		scan->evidence->fault = address;
	}
}

/* Until then the kernel asked for write access in any case, and forced it on private mappings. */
static bool is_before_linux_6_2(void)
{
	struct utsname system;

	return uname(&system) == 0 && strverscmp(system.release, "6.2") < 0;
}

/* A deleted file is known by its directory, but for those that the kernel makes up at the root. */
static bool find_file_system(char *path, struct statfs *system)
{
	if (strstr(path, " (deleted)"))
		*strrchr(path, '/') = 0;
	return statfs(path, system) == 0;
}

static void examine_file(struct scan *scan, const struct mapping *mapping)
{
	struct statx file = { 0 };
	struct statfs system;
	bool is_shared = mapping->permissions[3] == 's';
	bool is_found = syscall(SYS_statx, AT_FDCWD, mapping->path, 0,
				STATX_TYPE | STATX_INO | STATX_SIZE, &file) == 0 &&
			file.stx_ino == mapping->inode;
	uint64_t page = scan->evidence->page_size;
	uint64_t size = (file.stx_size + page - 1) / page * page;
	uint64_t file_end = mapping->start + (size > mapping->offset ? size - mapping->offset : 0);
	bool is_short = is_found && file_end < scan->next;

	scan->needs_details |= !is_found;
	if ((is_found && !S_ISREG(file.stx_mode)) || !find_file_system(mapping->path, &system) ||
	    system.f_type == SYSFS_MAGIC || system.f_type == PROC_SUPER_MAGIC ||
	    (system.f_type == HUGETLBFS_MAGIC && !is_short)) {
		scan->needs_details = true;
	} else if (is_found && file.stx_attributes & ATTRIBUTE_DAX) {
		note_fault(scan, MRT_FACT_DAX_FILE, scan->from);
	} else if (is_short) {
		note_fault(scan, MRT_FACT_PAST_FILE_END, MAX(file_end, scan->from));
	} else if (system.f_type == TMPFS_MAGIC) {
		if (system.f_blocks && !system.f_bavail)
			note_fault(scan, MRT_FACT_TMPFS_FULL, scan->from);
	} else if (is_shared && scan->writes && system.f_type != RAMFS_MAGIC) {
		note_fault(scan, MRT_FACT_DISK_FILE, scan->from);
	}
}

static void examine_mapping(struct scan *scan, const struct mapping *mapping)
{
	bool is_writable = mapping->permissions[1] == 'w';

	if (!strncmp(mapping->permissions, "---", 3))
		note_fault(scan, MRT_FACT_NO_ACCESS, scan->from);
	else if (!is_writable &&
		 (scan->writes || (mapping->permissions[3] == 's' && is_before_linux_6_2())))
		note_fault(scan, MRT_FACT_READ_ONLY, scan->from);
	else if (!scan->fault && mapping->path[0] == '/')
		examine_file(scan, mapping);
	else if (mapping->inode)
		scan->needs_details = true;
}

/* Moves on to a mapping. False once the range has been passed. */
static bool enter(struct scan *scan, const struct mapping *mapping)
{
	scan->bytes = 0;
	if (scan->next >= scan->end || mapping->start > scan->next)
		return false;
	if (mapping->end > scan->next) {
		scan->from = scan->next;
		scan->next = mapping->end < scan->end ? mapping->end : scan->end;
		scan->bytes = scan->next - scan->from;
	}
	return true;
}

static struct scan scan_of(const struct mrt_request *request, struct mrt_evidence_event *evidence)
{
	const struct mrt_begin_event *begin = &request->call.begin;
	uint64_t end = begin->addr + begin->length;

	return (struct scan){
		.evidence = evidence,
		.next = begin->addr - (begin->addr == UINT64_MAX),
		.end = end < begin->addr ? UINT64_MAX : end,
		.writes = begin->access & MRT_ACCESS_WRITES,
	};
}

static bool visit_for_faults(char *line, void *context)
{
	struct scan *scan = context;
	struct mapping mapping;

	if (!parse_mapping(line, &mapping))
		return true;
	if (!enter(scan, &mapping))
		return false;
	if (scan->bytes)
		examine_mapping(scan, &mapping);
	return !(scan->fault & HOLES);
}

/* 0 if the page can be read, EFAULT where that would raise SIGBUS, else why it is not known. */
static int try_page(uint64_t number, uint64_t size)
{
	return syscall(SYS_madvise, number * size, size, POPULATE_READ) ? errno : 0;
}

/* A deleted file, or a memfd, has no name to ask its size by. */
static void find_file_end(struct scan *scan)
{
	uint64_t size = scan->evidence->page_size;
	uint64_t first = scan->from / size;
	uint64_t past_end = (scan->next - 1) / size;
	int error = try_page(past_end, size);

	if (error && error != EFAULT)
		scan->evidence->facts |= MRT_FACT_FILE_SIZE_UNKNOWN;
	if (error != EFAULT)
		return;
	while (first < past_end) {
		uint64_t middle = first + (past_end - first) / 2;

		if (try_page(middle, size))
			past_end = middle;
		else
			first = middle + 1;
	}
	note_fault(scan, MRT_FACT_PAST_FILE_END, MAX(past_end * size, scan->from));
}

static bool visit_for_details(char *line, void *context)
{
	struct scan *scan = context;
	struct mapping mapping;

	if (parse_mapping(line, &mapping)) {
		scan->is_file = mapping.inode;
		return enter(scan, &mapping);
	}
	if (strstr(line, "_Hugetlb:"))
		scan->huge_bytes += bytes_on(line);
	if (!strstr(line, "VmFlags:"))
		return true;
	if (scan->bytes && (strstr(line, " io ") || strstr(line, " pf ")))
		note_fault(scan, MRT_FACT_DEVICE_MAPPING, scan->from);
	else if (strstr(line, " ht ") && scan->huge_bytes < scan->bytes)
		note_fault(scan, MRT_FACT_HUGE_PAGES_MISSING, scan->from);
	else if (scan->bytes && scan->is_file)
		find_file_end(scan);
	scan->huge_bytes = 0;
	return !scan->fault;
}

/* Their memory looks like a bad pointer from here, and they are not asked about it. */
static bool uses_other_accelerator(void)
{
	static const char *const runtimes[] = { "libhsa-runtime64", "libze_loader", "libSynapse" };
	char path[256];
	bool is_loaded = false;

	mrt_lock();
	for (size_t i = 0; i < MRT_COUNT_OF(runtimes) && !is_loaded; i++)
		is_loaded = mrt_libraries_path(runtimes[i], path, sizeof(path));
	mrt_unlock();
	return is_loaded;
}

void mrt_examine_range(const struct mrt_request *request, struct mrt_evidence_event *evidence)
{
	struct scan scan = scan_of(request, evidence);
	uint64_t free_pages;

	if (!mrt_read_lines(MRT_OWN_PROC "/maps", visit_for_faults, &scan))
		return;
	if (scan.next < scan.end)
		note_fault(&scan, MRT_FACT_UNMAPPED, scan.next);
	if (scan.fault & HOLES && uses_other_accelerator())
		return;
	/* Only smaps has the flags, and it walks the page tables to get there. */
	if (!scan.fault && scan.needs_details && request->call.end.error == EFAULT) {
		scan = scan_of(request, evidence);
		if (!mrt_read_lines(MRT_OWN_PROC "/smaps", visit_for_details, &scan))
			return;
	}
	if (scan.fault == MRT_FACT_HUGE_PAGES_MISSING &&
	    mrt_read_labelled("/proc/meminfo", "HugePages_Free:", 10, &free_pages) && free_pages)
		evidence->facts |= MRT_FACT_HUGE_PAGES_FREE;
	evidence->facts |= scan.fault;
	evidence->seen |= MRT_SEEN_RANGE;
}

static bool visit_for_pages(char *line, void *context)
{
	struct scan *scan = context;
	struct mrt_evidence_event *evidence = scan->evidence;
	struct mapping mapping;

	if (parse_mapping(line, &mapping)) {
		bool is_wanted = enter(scan, &mapping);

		evidence->small_bytes += scan->bytes;
		return is_wanted;
	}

	uint64_t bytes = bytes_on(line);
	uint64_t huge = 0;

	if (strstr(line, "KernelPageSize:") && scan->bytes) {
		evidence->backing_page =
			bytes > evidence->backing_page ? bytes : evidence->backing_page;
		huge = bytes > evidence->page_size ? scan->bytes : 0;
	} else if (strstr(line, "AnonHugePages:") || strstr(line, "PmdMapped:")) {
		huge = bytes < scan->bytes ? bytes : scan->bytes;
	}
	/* Where in the mapping its huge pages lie is not known, so all count as the range's. */
	evidence->small_bytes -= huge;
	scan->bytes -= huge;
	return true;
}

void mrt_examine_pages(const struct mrt_request *request, struct mrt_evidence_event *evidence)
{
	struct scan scan = scan_of(request, evidence);
	char setting[64];

	if (!mrt_read_lines(MRT_OWN_PROC "/smaps", visit_for_pages, &scan))
		return;
	mrt_read_file("/sys/kernel/mm/transparent_hugepage/enabled", setting, sizeof(setting));
	if (strstr(setting, "[never]"))
		evidence->facts |= MRT_FACT_THP_DISABLED;
	evidence->seen |= MRT_SEEN_PAGES;
}
