/* Reads all processes side by side, so that the model sees the job in the order of time. */
#include "model/assembly.h"
#include "model/liveness.h"
#include "model/loader.h"
#include "model/runs.h"
#include "util/terminal.h"
#include "util/text.h"

enum { ALL_WINDOWS = 16 << 20, MOVES_AHEAD = 120, TURNS_PER_PROGRESS = 1 << 12 };

static void free_process(void *process)
{
	process_free(process);
}

static void free_rule(void *rule)
{
	g_array_unref(((struct job_rule *)rule)->outcomes);
	g_free(rule);
}

static struct loader *loader_new(const struct job_input *input)
{
	struct loader *loader = g_new0(struct loader, 1);

	loader->directories = g_strdupv(input->directories) ?: g_new0(char *, 1);
	loader->wanted_run = input->run ? g_strstrip(g_strdup(input->run)) : NULL;
	loader->wanted_host = input->host ? g_strstrip(text_printable(input->host)) : NULL;
	loader->follow = input->follow;
	loader->awaits_new_run = input->awaits_new_run;
	loader->known_paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	loader->known_ids = g_hash_table_new(NULL, NULL);
	loader->candidates = g_ptr_array_new_with_free_func(candidate_free);
	return loader;
}

static struct job *job_new(const struct job_input *input)
{
	struct job *job = g_new0(struct job, 1);

	job->run = job->run_id = "";
	job->other_runs = g_array_new(FALSE, FALSE, sizeof(struct job_run));
	job->processes = g_ptr_array_new_with_free_func(free_process);
	job->missing_ranks = g_array_new(FALSE, FALSE, sizeof(int32_t));
	job->level.capacity = LEVEL_FINE;
	for (int path = 0; path < MRT_PATH_COUNT; path++)
		job->path_levels[path].capacity = LEVEL_FINE;
	job->usages = g_ptr_array_new_with_free_func(g_free);
	job->groups = g_ptr_array_new_with_free_func(summary_free_group);
	job->sites = g_ptr_array_new();
	job->failures = g_ptr_array_new_with_free_func(summary_free_failure);
	job->rules = g_ptr_array_new_with_free_func(free_rule);
	job->problems = g_ptr_array_new();
	job->texts = g_string_chunk_new(MRT_MAX_TEXT);
	job->stacks = stack_table_new(job, input->sysroot);
	job->observers = g_array_new(FALSE, FALSE, sizeof(struct job_observer));
	for (int traits = 0; traits < JOB_CALL_TRAITS; traits++)
		job->call_observers[traits] = g_new0(struct job_observer, 1);
	job->loader = loader_new(input);
	return job;
}

void job_free(struct job *job)
{
	GPtrArray *lists[] = {
		job->processes, job->usages, job->groups,   job->sites,
		job->failures,	job->rules,  job->problems, job->loader->candidates
	};

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		g_ptr_array_unref(lists[i]);
	g_strfreev(job->loader->directories);
	g_free(job->loader->wanted_run);
	g_free(job->loader->wanted_host);
	g_hash_table_unref(job->loader->known_paths);
	g_hash_table_unref(job->loader->known_ids);
	g_free(job->loader);
	g_array_unref(job->other_runs);
	g_array_unref(job->missing_ranks);
	g_array_unref(job->observers);
	for (int traits = 0; traits < JOB_CALL_TRAITS; traits++)
		g_free(job->call_observers[traits]);
	level_clear(&job->level);
	for (int path = 0; path < MRT_PATH_COUNT; path++)
		level_clear(&job->path_levels[path]);
	stack_table_free(job->stacks);
	g_string_chunk_free(job->texts);
	g_free(job);
}

struct job *job_open(const struct job_input *input, GError **error)
{
	if (input->sysroot && !g_file_test(input->sysroot, G_FILE_TEST_IS_DIR)) {
		g_set_error(error, JOB_ERROR, JOB_ERROR_INPUT, "--sysroot: %s is not a directory",
			    input->sysroot);
		return NULL;
	}

	struct job *job = job_new(input);

	if (discover_processes(job, error)) {
		if (job->processes->len || (input->follow && !job->loader->newer_format))
			return job;
		discover_explain_absence(job, error);
	}
	job_free(job);
	return NULL;
}

struct job *job_open_other_launch(struct job *job, guint *cursor)
{
	while (g_strcmp0(job->loader->wanted_run, job->run) != 0 &&
	       *cursor < job->other_runs->len) {
		const struct job_run *run =
			&g_array_index(job->other_runs, struct job_run, (*cursor)++);

		if (run->shared_id != job->run_id)
			continue;

		struct job *other = job_new(&(struct job_input){ .sysroot = job->stacks->sysroot });

		discover_hand_over(job, run->id, other);
		if (other->processes->len)
			return other;
		job_free(other);
	}
	return NULL;
}

static void append_observer(struct job_observer **list, struct job_observer observer)
{
	size_t count = 0;

	while ((*list)[count].call)
		count++;
	*list = g_renew(struct job_observer, *list, count + 2);
	(*list)[count] = observer;
	(*list)[count + 1] = (struct job_observer){ 0 };
}

void job_observe(struct job *job, struct job_observer observer)
{
	g_array_append_val(job->observers, observer);
	for (unsigned int traits = 0; observer.call && traits < JOB_CALL_TRAITS; traits++)
		if (!(observer.only & ~traits))
			append_observer(&job->call_observers[traits], observer);
	job->loader->needs_order |= observer.needs_order;
}

/* An entry of the heap of processes, whose first is due first. */
struct turn {
	uint64_t time;
	struct moves *moves;
};

/*
 * A process waits for its turn with a move or, if an observer needs the calls in order, also with a
 * call's end. Each of these takes the turn, unless it is the first, and sets the time of the next;
 * false if there is none. No other process is due before `until`.
 */
typedef bool turn_function(struct job *job, struct turn *turn, bool is_first, uint64_t until);

static bool take_moves(struct job *job, struct turn *turn, bool is_first, uint64_t until)
{
	struct moves *moves = turn->moves;

	if (!is_first)
		moves_make(moves, job, until);
	moves->due = until;
	if (!moves->count)
		assembly_read(moves->process, MOVES_AHEAD);
	turn->time = moves->count ? moves->items[moves->next].time : moves->process->last_time;
	return moves->count || !moves->process->assembly->is_read_out;
}

static bool take_call(struct job *job, struct turn *turn, bool is_first, uint64_t until)
{
	struct moves *moves = turn->moves;
	const struct assembly *assembly = moves->process->assembly;

	if (!moves->count)
		assembly_read_to_end_of_call(moves->process, !is_first);
	if (!is_first)
		moves_make(moves, job, until);
	turn->time = moves->count ? moves->items[moves->next].time : assembly->next.header.time;
	return moves->count || !assembly->is_read_out;
}

static void sift_down(struct turn *heap, size_t count, size_t at)
{
	struct turn moving = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1].time < heap[child].time;
		if (moving.time <= heap[child].time)
			break;
		heap[at] = heap[child];
	}
	heap[at] = moving;
}

static void read_in_order(struct job *job)
{
	turn_function *take_turn = job->loader->needs_order ? take_call : take_moves;
	g_autofree struct turn *heap = g_new0(struct turn, job->processes->len);
	/* Side by side, so that a turn touches no other memory of its process. */
	g_autofree struct moves *moves = g_new0(struct moves, job->processes->len);
	size_t count = 0;

	for (guint i = 0; i < job->processes->len; i++) {
		moves[i].process = job->processes->pdata[i];
		moves[i].process->assembly->moves = heap[count].moves = &moves[i];
		count += take_turn(job, &heap[count], true, 0);
	}
	for (size_t i = count / 2; i--;)
		sift_down(heap, count, i);
	for (uint64_t turns = 1; count; turns++) {
		uint64_t until = MIN(count > 1 ? heap[1].time : UINT64_MAX,
				     count > 2 ? heap[2].time : UINT64_MAX);

		if (!take_turn(job, heap, false, until))
			*heap = heap[--count];
		sift_down(heap, count, 0);
		if (turns % TURNS_PER_PROGRESS == 0)
			terminal_progress("Reading %s, now at %s",
					  text_counted(job->processes->len, "process").text,
					  text_date(heap->time).text);
	}
	terminal_progress_end();
	for (guint i = 0; i < job->processes->len; i++) {
		moves[i].process->assembly->moves = NULL;
		g_free(moves[i].items);
	}
}

void job_read(struct job *job)
{
	if (job->loader->has_read)
		discover_processes(job, NULL);
	job->loader->has_read = true;

	/* A process that was gone before the read has left nothing more to find after it. */
	for (guint i = 0; i < job->processes->len; i++) {
		struct job_process *process = job->processes->pdata[i];
		struct stream *stream = process->assembly->stream;

		process->state = liveness_of(&process->info, process->properties);
		process->assembly->is_read_out = false;
		process->assembly->is_alive = process->state == JOB_RUNNING;
		stream->is_growing = process->state == JOB_RUNNING ||
				     (process->state == JOB_UNKNOWN && job->loader->follow);
		stream->window_capacity = CLAMP(ALL_WINDOWS / job->processes->len,
						STREAM_SMALLEST_WINDOW, MRT_MAX_PACKET);
	}
	read_in_order(job);
	for (guint i = 0; i < job->processes->len; i++) {
		struct job_process *process = job->processes->pdata[i];

		if (process->assembly->has_exited)
			process->state = JOB_EXITED;
		else if (process->assembly->has_stopped)
			process->state = JOB_STOPPED;
		/* With events lost, a call without an end is no sign of one that never returned. */
		if (job->discarded_events)
			assembly_note_gap(process);
	}
	summary_update(job);
}

bool job_is_over(const struct job *job)
{
	for (guint i = 0; i < job->processes->len; i++)
		if (((const struct job_process *)job->processes->pdata[i])->assembly->is_alive)
			return false;
	return job->processes->len && !job->states[JOB_UNKNOWN];
}
