#include "model/candidate.h"

#include "model/assembly.h"
#include "model/liveness.h"
#include "util/compare.h"

struct candidate *candidate_new(struct job *job, struct stream *stream, bool is_live)
{
	struct candidate head = { .stream = stream };
	bool is_described = false;
	struct mrt_event event;
	enum stream_step step;

	for (int i = 0; i < MRT_PROPERTY_COUNT; i++)
		head.properties[i] = "";
	while ((step = stream_next(stream, &event)) != STREAM_END) {
		/* A head that is cut off comes again in the next segment. */
		if (step == STREAM_GAP || event.id == MRT_EVENT_CHECKPOINT)
			continue;
		if (event.id == MRT_EVENT_PROCESS) {
			head.info = event.process;
			head.info.rank = MAX(head.info.rank, MRT_NO_RANK);
			is_described = true;
		} else if (event.id != MRT_EVENT_PROPERTY && is_described) {
			break;
		} else if (event.id == MRT_EVENT_PROPERTY &&
			   event.property.key <= MRT_PROPERTY_RUN) {
			head.properties[event.property.key] = job_intern(job, event.property.value);
		}
	}
	stream_rewind(stream);
	if (!is_described || (is_live && step == STREAM_END))
		return NULL;
	return g_memdup2(&head, sizeof(head));
}

void candidate_free(void *candidate)
{
	g_clear_pointer(&((struct candidate *)candidate)->stream, stream_free);
	g_free(candidate);
}

/* Returns the number of events. */
static uint64_t read_to_end(struct candidate *candidate)
{
	struct mrt_event event;
	uint64_t events = 0;

	for (enum stream_step step;
	     (step = stream_next(candidate->stream, &event)) != STREAM_END;) {
		if (step == STREAM_GAP)
			continue;
		candidate->last_time = MAX(candidate->last_time, event.header.time);
		candidate->has_exited |= event.id == MRT_EVENT_EXIT;
		events++;
	}
	stream_rewind(candidate->stream);
	return events;
}

uint64_t candidate_end(struct candidate *candidate)
{
	const struct job_process *process = candidate->process;

	if (process && process->last_time) {
		candidate->last_time = MAX(candidate->last_time, process->last_time);
		candidate->has_exited |= process->assembly->has_exited;
	}
	if (!candidate->has_exited &&
	    liveness_of(&candidate->info, candidate->properties) == JOB_RUNNING)
		return UINT64_MAX;
	if (!candidate->last_time) {
		stream_skip_ahead(candidate->stream);
		read_to_end(candidate);
	}
	return MAX(candidate->last_time, candidate->info.started);
}

bool candidate_has_ended(struct candidate *candidate)
{
	enum job_state state = liveness_of(&candidate->info, candidate->properties);

	if (state != JOB_UNKNOWN)
		return state != JOB_RUNNING;
	candidate_end(candidate);
	return candidate->has_exited;
}

void candidate_merge(struct candidate *known, struct candidate *copy)
{
	if (!known->process) {
		known->events = known->events ?: read_to_end(known);
		copy->events = read_to_end(copy);
	}
	if ((COMPARE(copy->last_time, known->last_time) ?: COMPARE(copy->events, known->events)) >
	    0) {
		struct candidate lesser = *known;

		*known = *copy;
		known->is_past = lesser.is_past;
		*copy = lesser;
	}
	candidate_free(copy);
}

int candidate_compare(const void *a, const void *b)
{
	const struct mrt_process_event *first = &(*(struct candidate *const *)a)->info;
	const struct mrt_process_event *second = &(*(struct candidate *const *)b)->info;

	return COMPARE(first->started, second->started) ?: COMPARE(first->id, second->id);
}

char *candidate_pid_key(const struct candidate *candidate, uint32_t pid)
{
	return g_strdup_printf("%p %p %u", (const void *)candidate->properties[MRT_PROPERTY_HOST],
			       (const void *)candidate->properties[MRT_PROPERTY_BOOT_ID], pid);
}

/* Pids are used again. A daemon's parent may have exited by the time that the fork returns. */
static bool is_parent(struct candidate *parent, const struct candidate *child)
{
	return child->info.traits & MRT_TRAIT_FORKED ||
	       candidate_end(parent) >= child->info.started || !parent->has_exited;
}

void candidates_find_kin(const GPtrArray *candidates)
{
	g_autoptr(GHashTable) by_pid = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < candidates->len; i++) {
		struct candidate *candidate = candidates->pdata[i];
		char *own = candidate_pid_key(candidate, candidate->info.pid);
		g_autofree char *parents = candidate_pid_key(candidate, candidate->info.parent);
		struct candidate *image = g_hash_table_lookup(by_pid, own);
		struct candidate *parent = g_hash_table_lookup(by_pid, parents);

		candidate->replaced_at = 0;
		if (image && image->info.start_ticks &&
		    image->info.start_ticks == candidate->info.start_ticks) {
			candidate->kin = image;
			image->replaced_at = candidate->info.started;
		} else {
			candidate->kin = parent && is_parent(parent, candidate) ? parent : NULL;
		}
		g_hash_table_insert(by_pid, own, candidate);
	}
}
