/* Follows a source's includes as NVRTC does, to learn every file that can change its code. */
#ifndef CUDLI_COMPILE_CACHE_HEADERS_H
#define CUDLI_COMPILE_CACHE_HEADERS_H

#include "compile/job.h"

/*
 * Adds those files to the job's dependencies, or marks the job as uncacheable. Fails only if the
 * brackets of a header nest too deep.
 */
cudl_status cudli_headers_follow(struct cudli_job *job);

/*
 * Appends two strings to the list `matches` for each file that an include may find: the name as
 * written, and the file's path. The path is empty for a __has_include that finds nothing.
 */
void cudli_headers_list_matches(const struct cudli_job *job, struct cudli_bytes *matches);

#endif
