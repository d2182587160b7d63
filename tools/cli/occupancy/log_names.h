/* Finds where a function's name or a target ends in a build log, whose lines may be wrapped. */
#ifndef CLI_OCCUPANCY_LOG_NAMES_H
#define CLI_OCCUPANCY_LOG_NAMES_H

#include "log_cursor.h"

/*
 * Steps to `end`, the quote or the colon that closes a name. Returns false if the name was cut
 * short: the log ends, or a tool's next message starts, before that character.
 */
bool log_find_name_end(struct log_cursor *cursor, char end);

/* Steps over a mangled name that no character closes, and over the lines that it wraps onto. */
void log_skip_bare_name(struct log_cursor *cursor);

/* Reads a target such as sm_90a, which `closer` must follow. A failure does not move the cursor. */
bool log_take_target(struct log_cursor *cursor, const char *closer, char target[16]);

#endif
