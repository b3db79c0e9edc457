/* Who a process is, and what the numbers in its events stand for. */
#include "model/assembly.h"

#include "mrtrace/policy.h"

enum { MOST_SETTINGS = 4096, MOST_JOB_RULES = 4096 };

struct job_process *process_new(struct job *job, struct stream *stream)
{
	struct job_process *process = g_new0(struct job_process, 1);

	process->job = job;
	process->index = job->processes->len;
	process->info.rank = MRT_NO_RANK;
	for (int i = 0; i < MRT_PROPERTY_COUNT; i++)
		process->properties[i] = "";
	process->settings = g_ptr_array_new();
	process->libraries = g_ptr_array_new();
	process->rules = g_ptr_array_new();
	process->in_flight = g_ptr_array_new();
	process->source = job_intern(job, stream->directory);
	process->assembly = g_new0(struct assembly, 1);
	process->assembly->stream = stream;
	process->assembly->blank = (struct job_call){ .process = process, .call.arguments.fd = -1 };
	process->assembly->modules = g_ptr_array_new();
	process->assembly->stacks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	process->assembly->unknown_stack.stack = job->stacks->unknown;
	ledger_init(process);
	g_ptr_array_add(job->processes, process);
	return process;
}

void process_free(struct job_process *process)
{
	assembly_clear(process);
	ledger_clear(process);
	g_ptr_array_unref(process->assembly->modules);
	g_hash_table_unref(process->assembly->stacks);
	g_free(process->assembly);
	g_ptr_array_unref(process->settings);
	g_ptr_array_unref(process->libraries);
	g_ptr_array_unref(process->rules);
	g_ptr_array_unref(process->in_flight);
	g_free(process);
}

static struct job_rule *rule_of_job(struct job *job, unsigned int index, const char *text)
{
	for (guint i = 0; i < job->rules->len; i++) {
		struct job_rule *rule = job->rules->pdata[i];

		if (rule->index == index && rule->text == text)
			return rule;
	}
	if (job->rules->len == MOST_JOB_RULES)
		return NULL;

	struct job_rule *rule = g_new0(struct job_rule, 1);

	rule->text = text;
	rule->index = index;
	rule->outcomes = g_array_new(FALSE, FALSE, sizeof(struct mrt_rule_tally_event));
	g_ptr_array_add(job->rules, rule);
	return rule;
}

static void add_property(struct job_process *process, const struct mrt_property_event *property)
{
	const char *value = job_intern(process->job, property->value);

	if (property->key == MRT_PROPERTY_RULE) {
		guint index = process->assembly->rule_cursor++;
		struct job_rule *rule = index == process->rules->len && index < MRT_MAX_RULES
						? rule_of_job(process->job, index, value)
						: NULL;

		if (rule)
			g_ptr_array_add(process->rules, rule);
	} else if (property->key == MRT_PROPERTY_SETTING || property->key == MRT_PROPERTY_LIBRARY) {
		GPtrArray *list = property->key == MRT_PROPERTY_SETTING ? process->settings
									: process->libraries;

		if (list->len < MOST_SETTINGS && !g_ptr_array_find(list, value, NULL))
			g_ptr_array_add(list, (void *)value);
	} else {
		process->properties[property->key] = value;
	}
}

static void add_module(struct job_process *process, const struct mrt_module_event *module)
{
	GPtrArray *modules = process->assembly->modules;

	if (module->id >= modules->len)
		g_ptr_array_set_size(modules, module->id + 1);
	if (module->id)
		modules->pdata[module->id] =
			stack_table_module(process->job->stacks, module->path, module->build_id,
					   process->info.started);
}

static struct job_frame *frame_of(const struct job_process *process, uint64_t frame)
{
	const GPtrArray *modules = process->assembly->modules;
	guint id = MRT_FRAME_MODULE(frame);

	return stack_table_frame(process->job->stacks,
				 id < modules->len ? modules->pdata[id] : NULL,
				 MRT_FRAME_OFFSET(frame));
}

static void add_symbol(struct job_process *process, const struct mrt_symbol_event *symbol)
{
	struct job_frame *frame = frame_of(process, symbol->frame);

	if (!frame->exported && *symbol->name)
		frame->exported = job_intern(process->job, symbol->name);
}

static void add_stack(struct job_process *process, const struct mrt_stack_event *stack)
{
	GHashTable *stacks = process->assembly->stacks;
	struct job_frame *frames[MRT_MAX_FRAMES];

	if (g_hash_table_contains(stacks, GUINT_TO_POINTER(stack->id)))
		return;
	for (unsigned int i = 0; i < stack->frames.count; i++) {
		uint64_t frame;

		memcpy(&frame, (const char *)stack->frames.items + i * sizeof(frame),
		       sizeof(frame));
		frames[i] = frame_of(process, frame);
	}

	struct known_stack *known = g_new0(struct known_stack, 1);

	known->id = stack->id;
	known->stack = stack_table_stack(process->job->stacks, frames, stack->frames.count);
	g_hash_table_insert(stacks, GUINT_TO_POINTER(stack->id), known);
}

struct known_stack *process_stack(const struct job_process *process, uint32_t id)
{
	struct assembly *assembly = process->assembly;
	struct known_stack **recent = &assembly->recent_stacks[id % RECENT_STACKS];

	if (!*recent || (*recent)->id != id)
		*recent = g_hash_table_lookup(assembly->stacks, GUINT_TO_POINTER(id));
	return *recent ?: &assembly->unknown_stack;
}

void process_describe(struct job_process *process, const struct mrt_event *event)
{
	switch (event->id) {
	case MRT_EVENT_PROCESS:
		process->info = event->process;
		process->info.rank = MAX(process->info.rank, MRT_NO_RANK);
		break;
	case MRT_EVENT_PROPERTY:
		add_property(process, &event->property);
		break;
	case MRT_EVENT_DEVICE:
		if (event->device.id)
			process->assembly->devices[event->device.id] =
				job_intern(process->job, event->device.name);
		break;
	case MRT_EVENT_MODULE:
		add_module(process, &event->module);
		break;
	case MRT_EVENT_SYMBOL:
		add_symbol(process, &event->symbol);
		break;
	case MRT_EVENT_STACK:
		add_stack(process, &event->stack);
		break;
	default:
		break;
	}
}
