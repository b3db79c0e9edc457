#include "util/json_build.h"

struct json_object *json_add(struct json_object *parent, const char *key, struct json_object *value)
{
	if (key)
		json_object_object_add(parent, key, value);
	else
		json_object_array_add(parent, value);
	return value;
}

struct json_object *json_add_object(struct json_object *parent, const char *key)
{
	return json_add(parent, key, json_object_new_object());
}

struct json_object *json_add_array(struct json_object *parent, const char *key)
{
	return json_add(parent, key, json_object_new_array_ext(1));
}

void json_add_text(struct json_object *parent, const char *key, const char *text)
{
	json_add(parent, key, text ? json_object_new_string(text) : NULL);
}

void json_add_count(struct json_object *parent, const char *key, uint64_t value)
{
	json_add(parent, key, json_object_new_uint64(value));
}

void json_add_integer(struct json_object *parent, const char *key, int64_t value)
{
	json_add(parent, key, json_object_new_int64(value));
}

void json_add_bool(struct json_object *parent, const char *key, bool value)
{
	json_add(parent, key, json_object_new_boolean(value));
}

void json_print(FILE *out, struct json_object *object)
{
	int flags =
		JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;

	fputs(json_object_to_json_string_ext(object, flags), out);
	fputc('\n', out);
	json_object_put(object);
}
