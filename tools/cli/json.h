/*
 * Writes one JSON value to standard output, piece by piece. Each function takes the `key` of its
 * value in the enclosing object. The key is NULL for the outermost value and for items of a list.
 */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <stdbool.h>
#include <stddef.h>

/* Each of these two starts a value that json_end() must close. */
void json_object(const char *key);
void json_list(const char *key);

/* Ends the innermost object or list. */
void json_end(void);

/* A NULL `text` is written as null. A byte that is not UTF-8 becomes U+FFFD. */
void json_string(const char *key, const char *text);
void json_integer(const char *key, long long number);
void json_real(const char *key, double number);
void json_bool(const char *key, bool truth);

/* The length of the valid UTF-8 character at `text`, or 0. */
size_t utf8_length(const char *text);

#endif
