/* What the user should know about the policy: it was refused, did nothing, or hid a failure. */
#include "findings/detector.h"

#include "model/notes.h"
#include "mrtrace/actions.h"

static void add_rescues(GPtrArray *found, struct job_process *process, const struct job_rule *rule)
{
	for (guint i = 0; i < rule->outcomes->len; i++) {
		const struct mrt_rule_tally_event *outcome =
			&g_array_index(rule->outcomes, struct mrt_rule_tally_event, i);

		if (outcome->action != MRT_ACTION_RESCUE ||
		    outcome->outcome != MRT_OUTCOME_APPLIED || outcome->reason >= MRT_REASON_COUNT)
			continue;

		struct finding *finding =
			finding_add(found, MRT_CAUSE_FALLBACK, process, NULL,
				    "a registration failed, and the rule \"%s\" rescued it %s",
				    rule->text, mrt_reasons[outcome->reason].text);

		finding_fix(finding,
			    "Keep the rule, or run once without it to get the lasting fix");
		finding->topic = MRT_CAUSE_COUNT + (uint32_t)outcome->reason;
		finding->count = outcome->count;
	}
}

static void in_process(void *state, struct job_process *process, GPtrArray *found)
{
	const char *error = process->properties[MRT_PROPERTY_POLICY_ERROR];

	(void)state;
	if (*error)
		finding_fix(finding_add(found, MRT_CAUSE_BAD_POLICY, process, NULL,
					"the policy was refused, so no rule was applied: %s",
					error),
			    "Correct it, and check it with mrtrace policy");
	for (guint i = 0; i < process->rules->len; i++)
		add_rescues(found, process, process->rules->pdata[i]);
}

static void in_job(void *state, const struct job *job, GPtrArray *found)
{
	(void)state;
	for (guint i = 0; i < job->rules->len; i++) {
		const struct job_rule *rule = job->rules->pdata[i];

		if (rule->matches)
			continue;

		struct finding *finding = finding_add(found, MRT_CAUSE_UNMATCHED_RULE, NULL, NULL,
						      "rule %u, \"%s\", %s", rule->index + 1,
						      rule->text, job_unmatched_text(job));

		if (job->in_flight)
			finding_note(
				finding,
				"it may have acted on %s in flight: outcomes are recorded at the end",
				text_counted(job->in_flight, "call").text);
		finding_fix(finding, "Compare its conditions with the calls in mrtrace log");
		finding->topic = i;
	}
}

const struct detector rule_detector = { .in_process = in_process, .in_job = in_job };
