/* A job's cache key: everything that can change its result, except the files that it reads. */
#ifndef CUDLI_COMPILE_CACHE_KEY_H
#define CUDLI_COMPILE_CACHE_KEY_H

#include "compile/job.h"

/*
 * Appends the key to `key`, without loading a compiler. Marks the job as uncacheable if something
 * that affects the result cannot be put in a key.
 */
void cudli_key_build(struct cudli_job *job, const char *pipeline, struct cudli_bytes *key);

#endif
