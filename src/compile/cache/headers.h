/* Following a source's includes as NVRTC does, to learn every file that can change its code. */
#ifndef CUDLI_COMPILE_CACHE_HEADERS_H
#define CUDLI_COMPILE_CACHE_HEADERS_H

#include "compile/job.h"

/* Fills the job's dependencies, or their doubt. */
void cudli_headers_follow(struct cudli_job *job);

/*
 * Adds two words for each file that an include may find: the name as written, and the path.
 * The path is empty for a __has_include that finds nothing.
 */
void cudli_headers_list_matches(const struct cudli_job *job, struct cudli_bytes *matches);

/* The toolkit's include folders, then a NULL. */
const char *const *cudli_headers_of_toolkit(const struct cudli_job *job);

/* Adds "#define NAME VALUE" and a line end, for "NAME=VALUE" or "NAME". */
void cudli_headers_add_definition(struct cudli_bytes *text, const char *define);

/* Adds the line that makes what follows line 1 of the file `name`. */
void cudli_headers_add_line_mark(struct cudli_bytes *text, const char *name);

#endif
