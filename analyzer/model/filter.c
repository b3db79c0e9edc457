#include "model/filter.h"

#include <stdio.h>

#include "mrtrace/decide.h"
#include "mrtrace/nearest.h"
#include "util/text.h"

#define BIT(index) (UINT64_C(1) << (index))
#define REFUSE(error, ...) \
	(g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, __VA_ARGS__), false)

static bool add_ranks(struct filter *filter, const char *word, GError **error)
{
	g_auto(GStrv) ends = g_strsplit_set(word, "-+", 2);
	struct mrt_range range;
	bool ok = g_ascii_string_to_unsigned(ends[0], 10, 0, INT32_MAX, &range.first, NULL);

	range.last = ends[1] ? INT32_MAX : range.first;
	if (ok && ends[1] && (*ends[1] || !strchr(word, '+')))
		ok = !strchr(word, '+') && g_ascii_string_to_unsigned(ends[1], 10, range.first,
								      INT32_MAX, &range.last, NULL);
	g_array_append_val(filter->ranks, range);
	return ok || REFUSE(error, "--rank takes ranks such as 3, 0-7 or 8+, not '%s'", word);
}

static bool add_calls(struct filter *filter, const char *pattern, GError **error)
{
	struct mrt_nearest nearest = { .word = pattern };
	uint64_t calls = 0;

	for (unsigned int call = 0; call < MRT_CALL_COUNT; call++) {
		if (mrt_calls[call].kind == MRT_KIND_HOOK)
			continue;
		if (mrt_pattern_matches(pattern, mrt_calls[call].name, SIZE_MAX))
			calls |= BIT(call);
		mrt_nearest_offer(&nearest, mrt_calls[call].name);
	}
	filter->calls |= mrt_calls_with_aliases(calls);
	return calls || REFUSE(error, "--call: no traced call is named '%s'; the nearest is %s",
			       pattern, nearest.best);
}

/* Digits alone are decimal where `may_be_decimal`, unless they are padded as %08x does. */
static bool read_number(const char *typed, bool may_be_decimal, uint64_t most, uint64_t *value)
{
	g_autofree char *word = g_strstrip(g_ascii_strdown(typed, -1));
	bool is_decimal = may_be_decimal && *word != '0' && !word[strspn(word, "0123456789")];

	return g_ascii_string_to_unsigned(word + (g_str_has_prefix(word, "0x") ? 2 : 0),
					  is_decimal ? 10 : 16, 0, most, value, NULL);
}

static bool add_each(struct filter *filter, const char *option, char **values,
		     bool (*add)(struct filter *filter, const char *word, GError **error),
		     GError **error)
{
	g_auto(GStrv) words = text_split_list(values);

	for (char **word = words; add && *word; word++)
		if (!add(filter, *word, error))
			return false;
	return !values || *words || REFUSE(error, "%s is empty", option);
}

bool filter_init(struct filter *filter, const struct filter_words *words, GError **error)
{
	uint64_t key = 0;

	*filter = (struct filter){
		.failed = words->failed,
		.has_address = words->address,
		.has_key = words->key,
		.calls = words->calls ? 0 : UINT64_MAX,
		.ranks = g_array_new(FALSE, FALSE, sizeof(struct mrt_range)),
		.devices = text_split_list(words->devices),
	};
	if (words->address && !read_number(words->address, false, UINT64_MAX, &filter->address))
		return REFUSE(error, "--address takes one address in hex, not '%s'",
			      words->address);
	if (words->key && !read_number(words->key, true, UINT32_MAX, &key))
		return REFUSE(error, "--key takes one 32-bit key such as 0x1234, not '%s'",
			      words->key);
	filter->key = (uint32_t)key;
	return add_each(filter, "--rank", words->ranks, add_ranks, error) &&
	       add_each(filter, "--call", words->calls, add_calls, error) &&
	       add_each(filter, "--device", words->devices, NULL, error);
}

void filter_clear(struct filter *filter)
{
	g_array_unref(filter->ranks);
	g_strfreev(filter->devices);
}

static bool has_rank(const struct filter *filter, int32_t rank)
{
	for (guint i = 0; rank >= 0 && i < filter->ranks->len; i++) {
		struct mrt_range range = g_array_index(filter->ranks, struct mrt_range, i);

		if ((uint64_t)rank >= range.first && (uint64_t)rank <= range.last)
			return true;
	}
	return !filter->ranks->len;
}

static bool has_device(const struct filter *filter, const char *device)
{
	for (char **pattern = filter->devices; device && *pattern; pattern++)
		if (mrt_pattern_matches(*pattern, device, SIZE_MAX))
			return true;
	return !*filter->devices;
}

static void warn_of_ranks(const struct filter *filter, const struct job *job)
{
	g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(int32_t));
	int32_t last = MRT_NO_RANK;

	for (guint i = 0; i < job->processes->len; i++) {
		int32_t rank = ((const struct job_process *)job->processes->pdata[i])->info.rank;

		if (has_rank(filter, rank))
			return;
		if (rank != MRT_NO_RANK && rank != last)
			g_array_append_val(ranks, rank);
		last = rank;
	}

	g_autofree char *text = job_ranks_text(ranks);

	fprintf(stderr, "%s: --rank matches no rank; the trace has %s\n", g_get_prgname(),
		ranks->len ? text : "none");
}

static void warn_of_devices(const struct filter *filter, const struct job *job)
{
	g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
	g_autoptr(GString) text = g_string_new(NULL);

	for (guint i = 0; i < job->usages->len; i++) {
		const char *device = ((const struct job_usage *)job->usages->pdata[i])->device;

		if (has_device(filter, device))
			return;
		if (device && g_hash_table_add(listed, (void *)device))
			g_string_append_printf(text, "%s%s", text->len ? ", " : "", device);
	}
	fprintf(stderr, "%s: --device matches no device; the trace has %s\n", g_get_prgname(),
		text->len ? text->str : "none");
}

void filter_warn_of_absence(const struct filter *filter, const struct job *job)
{
	if (filter->ranks->len)
		warn_of_ranks(filter, job);
	if (*filter->devices)
		warn_of_devices(filter, job);
}

static bool covers(const struct job_call *whole, uint64_t address)
{
	const struct mrt_call *call = &whole->call;
	uint64_t length = MAX(call->begin.length, 1);

	if (mrt_call_kind(call) > MRT_KIND_EXPORT)
		return false;
	return address - call->begin.addr < length || (mrt_call_kind(call) <= MRT_KIND_REREGISTER &&
						       address - mrt_call_iova(call) < length);
}

static bool has_key(const struct job_call *whole, uint32_t key)
{
	const struct mrt_end_event *end = &whole->call.end;

	return (end->lkey || end->rkey) && (end->lkey == key || end->rkey == key);
}

bool filter_passes(const struct filter *filter, const struct job_call *call,
		   const struct job_call *region)
{
	return (!filter->failed || !call->call.ended || job_call_failed(&call->call)) &&
	       filter->calls & BIT(call->call.begin.call) &&
	       has_rank(filter, call->process->info.rank) && has_device(filter, call->device) &&
	       (!filter->has_address || covers(call, filter->address) ||
		(region && covers(region, filter->address))) &&
	       (!filter->has_key || has_key(call, filter->key) ||
		(region && has_key(region, filter->key)));
}
