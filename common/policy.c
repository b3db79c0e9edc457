/* Splits a policy into rules, a byte at a time, so that a file needs no buffer of its size. */
#include "mrtrace/policy.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "rule.h"

/* It collects each rule in `error->rule`, where a complaint needs it. */
struct reader {
	struct mrt_policy *policy;
	struct mrt_policy_error *error;
	const char *path; /* or NULL */
	size_t bytes;
	size_t length;
	unsigned int line;
	char previous;
	bool in_comment;
};

/* What editors and web pages leave in UTF-8 text, and what it stands for. */
static const struct {
	const char *bytes;
	char meaning;
} lookalikes[] = {
	{ "\ufeff", ' ' }, { "\u00a0", ' ' }, { "\u200b", ' ' }, { "\u202f", ' ' },
	{ "\u2011", '-' }, { "\u2013", '-' }, { "\u00b5", 'u' },
};

static void say_where(const struct reader *reader)
{
	reader->error->message[0] = '\0';
	if (reader->path)
		mrt_policy_complain(reader->error, "%.200s, line %u: ", reader->path, reader->line);
	else
		mrt_policy_complain(reader->error, "rule %u: ", reader->policy->count + 1);
}

static bool is_printable(char c)
{
	return c >= ' ' && c <= '~';
}

/* Masks what a terminal must not be sent, and points at the first of it. */
static bool check_printable(struct mrt_policy_error *error, size_t length)
{
	size_t first = 0;

	while (first < length && is_printable(error->rule[first]))
		first++;
	if (first == length)
		return true;
	error->column = first;
	error->width = 1;
	mrt_policy_complain(error, "byte 0x%02x cannot be part of a rule",
			    (unsigned char)error->rule[first]);
	for (size_t i = first; i < length; i++)
		if (!is_printable(error->rule[i]))
			error->rule[i] = '?';
	return false;
}

static bool end_rule(struct reader *reader)
{
	struct mrt_policy_error *error = reader->error;
	struct mrt_policy *policy = reader->policy;
	size_t length = reader->length;

	while (length && error->rule[length - 1] == ' ')
		length--;
	error->rule[length] = '\0';
	reader->length = 0;
	if (!length)
		return true;
	say_where(reader);
	if (!check_printable(error, length))
		return false;
	error->column = 0;
	error->width = length;
	if (policy->count == MRT_MAX_RULES)
		return mrt_policy_complain(error, "a policy may have %d rules at most",
					   MRT_MAX_RULES);
	if (!mrt_rule_parse(&policy->rules[policy->count], error))
		return false;
	policy->count++;
	return true;
}

/* For faults that no one word is to blame for. */
static struct mrt_policy_error *whole(struct reader *reader)
{
	*reader->error = (struct mrt_policy_error){ 0 };
	say_where(reader);
	return reader->error;
}

/* Keeps one space of a run, and none at the start. */
static bool add_to_rule(struct reader *reader, char c)
{
	char *rule = reader->error->rule;

	if (reader->length == MRT_MAX_RULE_TEXT - 1)
		return mrt_policy_complain(whole(reader), "a rule may have %d letters at most",
					   MRT_MAX_RULE_TEXT - 1);
	rule[reader->length++] = c;
	for (size_t i = 0; i < sizeof(lookalikes) / sizeof(*lookalikes); i++) {
		size_t size = strlen(lookalikes[i].bytes);

		if (reader->length < size ||
		    memcmp(rule + reader->length - size, lookalikes[i].bytes, size) != 0)
			continue;
		reader->length -= size - 1;
		rule[reader->length - 1] = lookalikes[i].meaning;
	}
	if (rule[reader->length - 1] == ' ' &&
	    (reader->length == 1 || rule[reader->length - 2] == ' '))
		reader->length--;
	return true;
}

static bool take(struct reader *reader, char c)
{
	char previous = reader->previous;

	reader->previous = c;
	if (++reader->bytes > MRT_MAX_POLICY)
		return mrt_policy_complain(whole(reader), "a policy may have 1 MiB at most");
	if (!c)
		return mrt_policy_complain(
			whole(reader), "this is not plain text; if it is UTF-16, save it as UTF-8");
	if (c == '\r' || c == '\n') {
		bool valid = end_rule(reader);

		reader->in_comment = false;
		reader->line += c == '\r' || previous != '\r';
		return valid;
	}
	reader->in_comment |= c == '#';
	if (reader->in_comment)
		return true;
	if (c == ';')
		return end_rule(reader);
	return add_to_rule(reader, (char)(strchr("\t\f\v", c) ? ' ' : c));
}

static bool take_all(struct reader *reader, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (!take(reader, text[i]))
			return false;
	return true;
}

static bool take_file(struct reader *reader)
{
	/* Opening a pipe that has no writer would hang the job; reading it finds it empty. */
	int fd = open(reader->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	ssize_t size = fd < 0 || fcntl(fd, F_SETFL, 0) ? -1 : 1;
	bool valid = true;
	char chunk[512];

	while (valid && size > 0) {
		size = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)));
		valid = size <= 0 || take_all(reader, chunk, (size_t)size);
	}
	if (size < 0) {
		*reader->error = (struct mrt_policy_error){ 0 };
		valid = mrt_policy_complain(reader->error, "cannot read %.200s: %s", reader->path,
					    strerror(errno));
	}
	if (fd >= 0)
		close(fd);
	return valid && end_rule(reader);
}

bool mrt_policy_parse(struct mrt_policy *policy, const char *text, size_t size,
		      struct mrt_policy_error *error)
{
	struct reader reader = { .policy = policy, .error = error };

	policy->count = 0;
	if (take_all(&reader, text, size) && end_rule(&reader))
		return true;
	policy->count = 0;
	return false;
}

bool mrt_policy_read(struct mrt_policy *policy, const char *rules, const char *path,
		     struct mrt_policy_error *error)
{
	struct reader reader = { .policy = policy, .error = error, .path = path, .line = 1 };

	if (!mrt_policy_parse(policy, rules, rules ? strlen(rules) : 0, error))
		return false;
	if (!path || !*path || take_file(&reader))
		return true;
	policy->count = 0;
	return false;
}
