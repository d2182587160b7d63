/* Turns bytes that a user saved or typed into clean text. Every reader of text starts here. */
#ifndef CUDLI_BASE_TEXT_H
#define CUDLI_BASE_TEXT_H

#include "bytes.h"

/*
 * Appends `raw` to `text` with LF line ends, and without byte-order marks or trailing NULs. `raw`
 * is UTF-8, or UTF-16 that starts with a byte-order mark, which is what PowerShell's `>` saves.
 *
 * Returns false, and appends nothing, if `raw` is not text. Running out of memory sets
 * `text->failed`, as with any other addition.
 */
bool cudli_text_add(struct cudli_bytes *text, struct cudli_view raw);

/* The system's converter, for cudli_text_add(). `utf16` starts with its byte-order mark. */
bool cudli_text_add_utf16(struct cudli_bytes *text, struct cudli_view utf16);

#endif
