/* Writes and inspects the text of source code, without parsing it. */
#ifndef CUDLI_COMPILE_SOURCE_TEXT_H
#define CUDLI_COMPILE_SOURCE_TEXT_H

#include "base/bytes.h"

/* Appends the #define line for a macro that is given as "NAME=VALUE" or as "NAME". */
void cudli_source_add_definition(struct cudli_bytes *text, const char *define);

/* Appends the #line directive that makes the next line count as line 1 of the file `name`. */
void cudli_source_add_line_mark(struct cudli_bytes *text, const char *name);

/*
 * Returns the line on which brackets first nest deeper than CUDL_COMPILE_NESTING_LIMIT, or 0 if
 * they never do. Brackets in C's comments and string literals do not count. A NUL must follow
 * the text.
 */
size_t cudli_source_find_deep_nesting(struct cudli_view text);

/*
 * Whether NVRTC would misread a file with these bytes: it starts with a byte-order mark, for UTF-8
 * or for UTF-16, or all of its lines end with a carriage return alone.
 */
bool cudli_source_is_unclean(struct cudli_view file);

#endif
