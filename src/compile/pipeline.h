/* Takes a job's result from the disk cache, or else runs the job's tools and stores the result. */
#ifndef CUDLI_COMPILE_PIPELINE_H
#define CUDLI_COMPILE_PIPELINE_H

#include "job.h"

/* One sequence of tools, such as libnvvm followed by an assembler. */
struct cudli_pipeline {
    /*
     * Part of the cache key, or NULL if the results are never cached. Change the name when the same
     * job would get a different result, so that entries from earlier releases stop matching.
     */
    const char *name;
    cudl_status (*run)(struct cudli_job *job);
};

/* The job's inputs, architecture and tools must be settled, because the key is made from them. */
cudl_status cudli_pipeline_run(struct cudli_job *job, struct cudli_pipeline pipeline);

#endif
