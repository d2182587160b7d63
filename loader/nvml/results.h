/* cudl's own names and meanings for NVML's result codes. */
#ifndef CUDLI_NVML_RESULTS_H
#define CUDLI_NVML_RESULTS_H

#include <string.h>

/* Generated. Returns the code's name, then a NUL and its meaning; or NULL for an unknown code. */
const char *cudli_nvml_result_text(int code);

static inline const char *cudli_nvml_result_meaning(int code)
{
    const char *name = cudli_nvml_result_text(code);
    return name ? name + strlen(name) + 1 : "an unknown error";
}

#endif
