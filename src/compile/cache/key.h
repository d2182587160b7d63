/* The key of a job: all that can change its result, apart from the files that it depends on. */
#ifndef CUDLI_COMPILE_CACHE_KEY_H
#define CUDLI_COMPILE_CACHE_KEY_H

#include "compile/job.h"

/* Loads no compiler. Sets the job's doubt if something that matters cannot be put in a key. */
void cudli_key_build(struct cudli_job *job, const char *route, struct cudli_bytes *key);

#endif
