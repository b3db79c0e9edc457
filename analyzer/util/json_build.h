/* Short ways to build json-c objects. */
#ifndef ANALYZER_UTIL_JSON_BUILD_H
#define ANALYZER_UTIL_JSON_BUILD_H

#include <json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/*
 * Each adds a member to an object or, if `key` is NULL, an element to an array. Keys are copied.
 * json_add takes over `value` and returns it. Text must be valid UTF-8; NULL becomes null.
 */
struct json_object *json_add(struct json_object *parent, const char *key,
			     struct json_object *value);
struct json_object *json_add_object(struct json_object *parent, const char *key);
struct json_object *json_add_array(struct json_object *parent, const char *key);
void json_add_text(struct json_object *parent, const char *key, const char *text);
void json_add_count(struct json_object *parent, const char *key, uint64_t value);
void json_add_integer(struct json_object *parent, const char *key, int64_t value);
void json_add_bool(struct json_object *parent, const char *key, bool value);

/* Prints the object, indented, and puts it. */
void json_print(FILE *out, struct json_object *object);

#endif
