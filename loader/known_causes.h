/* Driver errors that point to one cause, whatever else the system shows. */
#ifndef CUDLI_KNOWN_CAUSES_H
#define CUDLI_KNOWN_CAUSES_H

#include <cudl/diagnosis.h>

struct cudli_known_cause {
    cudl_status first; /* the range of codes */
    cudl_status last;
    cudl_problem problem;
    const char *cause; /* a sentence with no full stop */
    const char *advice;
};

/* The cause of an error from cuInit or from creating a context. NULL if it has no single cause. */
const struct cudli_known_cause *cudli_known_cause_of(cudl_status status);

#endif
