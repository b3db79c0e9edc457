/* One rule's text, between the reader of a policy and the parser of a rule. */
#ifndef COMMON_RULE_H
#define COMMON_RULE_H

#include "mrtrace/policy.h"

/*
 * Parses `error->rule`, which is printable ASCII without spaces at its ends. On failure, adds what
 * is wrong to the error's message and sets its column and width.
 */
bool mrt_rule_parse(struct mrt_rule *rule, struct mrt_policy_error *error);

/* Adds to the error's message, and returns false. */
bool mrt_policy_complain(struct mrt_policy_error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
