#include "views/key_story.h"

#include "mrtrace/text.h"
#include "util/text.h"

void key_story_step(struct log *log, const struct job_call *call, const struct job_call *region)
{
	static const char *const deeds[MRT_KIND_HOOK + 1] = {
		[MRT_KIND_REGISTER] = "registered",
		[MRT_KIND_REREGISTER] = "changed",
		[MRT_KIND_RELEASE] = "deregistered",
	};
	const char *deed = deeds[mrt_call_kind(&call->call)];
	const struct job_process *process = call->process;
	g_autofree char *owner = job_process_label(process);

	g_string_append_printf(log->out, "  %s by %s (",
			       deed && call->call.ended && !call->call.end.error ? deed : "called",
			       owner);
	if (process->info.rank >= 0)
		g_string_append_printf(log->out, "%s:%u, ", process->properties[MRT_PROPERTY_HOST],
				       process->info.pid);
	g_string_append_printf(log->out, "thread %u) on %s", call->call.thread,
			       text_date(call->call.began).text);
	if (region && call->call.began >= region->call.ended)
		g_string_append_printf(
			log->out, ", %s after it was registered,",
			mrt_duration_word(call->call.began - region->call.ended).text);
	g_string_append_printf(log->out, " at %s\n", job_site_name(call->stack->site));
}

static bool holds_key(const struct job_process *process, const struct filter *filter)
{
	for (const GList *link = process->regions.head; link; link = link->next)
		if (filter_passes(filter, link->data, NULL))
			return true;
	return false;
}

void key_story_end(struct log *log, const struct job *job, const struct filter *filter,
		   bool has_steps)
{
	g_autoptr(GPtrArray) holders = g_ptr_array_new();
	/* These two pick among a region's calls, not among regions. */
	struct filter regions = *filter;

	regions.failed = false;
	regions.calls = UINT64_MAX;
	for (guint i = 0; i < job->processes->len; i++)
		if (holds_key(job->processes->pdata[i], &regions))
			g_ptr_array_add(holders, job->processes->pdata[i]);

	g_autofree char *label = job_processes_label(holders);

	g_string_append_printf(log->out, "Key 0x%x ", filter->key);
	if (holders->len)
		g_string_append_printf(log->out,
				       "was still registered in %s when the trace ends.\n", label);
	else if (!job_knows_live_regions(job))
		log_append(log, "may be in the calls that could not be read.\n");
	else if (has_steps)
		log_append(log, "was no longer registered when the trace ends.\n");
	else
		log_append(
			log,
			"is in none of these calls. An rkey belongs to the peer, so give its trace too; write hex with 0x.\n");
}
