/* Writes one JSON value to standard output. `key` is NULL at the top and inside a list. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <stdbool.h>
#include <stddef.h>

void json_object(const char *key);
void json_list(const char *key);

/* Ends the innermost object or list. */
void json_end(void);

/* NULL gives null. A byte that is not UTF-8 becomes U+FFFD. */
void json_string(const char *key, const char *text);
void json_integer(const char *key, long long number);
void json_real(const char *key, double number);
void json_bool(const char *key, bool truth);

/* The length of the valid UTF-8 character at `text`, or 0. */
size_t utf8_length(const char *text);

#endif
