/*
 * Reads phrases and numbers out of a build log. Terminals, mail programs and web pages wrap long
 * lines at any point, so every function here reads across line ends as if they were not there.
 *
 * A function that fails leaves the cursor where it was.
 */
#ifndef CLI_OCCUPANCY_LOG_CURSOR_H
#define CLI_OCCUPANCY_LOG_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct log_cursor {
    const char *at;
    size_t line; /* counts from 1 */

    /*
     * What a CI runner or a build tool puts before every line, such as a time stamp or "12>".
     * The cursor skips it after a line end. Any digit in the margin matches any other digit.
     */
    const char *margin;
    size_t margin_length;
};

/* Steps over one character, and over the next line's margin if that character ends a line. */
void cursor_advance(struct log_cursor *cursor);

/* Steps over blanks and line ends. */
void cursor_skip_gaps(struct log_cursor *cursor);

/* Steps over blanks, and returns whether the line or the log ends there. */
bool cursor_at_line_end(struct log_cursor *cursor);

/* Steps over `phrase` in any letter case, ignoring all blanks and line ends in both. */
bool cursor_take(struct log_cursor *cursor, const char *phrase);

/* Whether cursor_take() would succeed. */
bool cursor_sees(struct log_cursor cursor, const char *phrase);

/* Steps over a run of digits. A value above UINT32_MAX is returned as UINT32_MAX. */
bool cursor_take_number(struct log_cursor *cursor, uint32_t *number);

/*
 * Copies the name between two cursors into a string that the caller frees, or returns NULL if
 * memory runs out. Line ends are dropped, and so are blanks unless the name is demangled C++.
 */
char *cursor_copy_name(struct log_cursor start, const char *end);

#endif
