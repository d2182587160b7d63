/* Taking a job through its tools, or its result from the cache. */
#ifndef CUDLI_COMPILE_PIPELINE_H
#define CUDLI_COMPILE_PIPELINE_H

#include "job.h"

struct cudli_route {
    const char *name; /* part of the key; NULL if the results are never cached */
    cudl_status (*run)(struct cudli_job *job);
};

cudl_status cudli_route_take(struct cudli_job *job, struct cudli_route route);

/* Ends a job that gave `status`, and hands over the result if there is one to see. */
cudl_status cudli_route_finish(struct cudli_job *job, cudl_status status,
                               cudl_compilation **compilation);

#endif
