#include "model/liveness.h"

#include "mrtrace/host.h"

static const char *this_boot_id(void)
{
	static char *id;

	if (!id && g_file_get_contents("/proc/sys/kernel/random/boot_id", &id, NULL, NULL))
		g_strchomp(id);
	return id ?: "";
}

/* 0 for a process that is gone. */
static uint64_t start_ticks_of(const char *pid)
{
	g_autofree char *path = g_build_filename("/proc", pid, "stat", NULL);

	return mrt_start_ticks(path);
}

static char *identity(uint64_t pid, uint64_t start_ticks)
{
	return g_strdup_printf("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT, pid, start_ticks);
}

/* Maps the identity of each process in a container to the pid that it has out here. */
static void list_contained(GHashTable *pids)
{
	g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);

	g_hash_table_remove_all(pids);
	for (const char *pid; proc && (pid = g_dir_read_name(proc));) {
		g_autofree char *path = g_build_filename("/proc", pid, "status", NULL);
		g_autofree char *status = NULL;
		char *line = g_ascii_isdigit(*pid) && g_file_get_contents(path, &status, NULL, NULL)
				     ? strstr(status, "\nNSpid:\t")
				     : NULL;

		if (!line)
			continue;
		line += strlen("\nNSpid:\t");
		line[strcspn(line, "\n")] = '\0';
		if (strrchr(line, '\t'))
			g_hash_table_insert(
				pids,
				identity(g_ascii_strtoull(strrchr(line, '\t'), NULL, 10),
					 start_ticks_of(pid)),
				g_strdup(pid));
	}
}

/* A container on the host's network has the host's name, but pids of its own. */
static const char *outer_pid(const struct mrt_process_event *info)
{
	static GHashTable *pids;
	static uint64_t listed;
	g_autofree char *key = identity(info->pid, info->start_ticks);

	if (!pids)
		pids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	if (listed <= info->started) {
		listed = MAX((uint64_t)g_get_real_time() * 1000, info->started + 1);
		list_contained(pids);
	}
	return g_hash_table_lookup(pids, key);
}

static bool runs_as(const char *pid, const struct mrt_process_event *info)
{
	return pid && info->start_ticks && start_ticks_of(pid) == info->start_ticks;
}

enum job_state liveness_of(const struct mrt_process_event *info, const char *const *properties)
{
	if (!g_str_equal(properties[MRT_PROPERTY_HOST], g_get_host_name()) ||
	    !g_str_equal(properties[MRT_PROPERTY_BOOT_ID], this_boot_id()))
		return JOB_UNKNOWN;

	g_autofree char *pid = g_strdup_printf("%u", info->pid);

	return runs_as(pid, info) || runs_as(outer_pid(info), info) ? JOB_RUNNING : JOB_CUT_OFF;
}
