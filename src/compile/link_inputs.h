/* Looks inside the inputs of a link: PTX, cubins, and the fatbins in objects and archives. */
#ifndef CUDLI_COMPILE_LINK_INPUTS_H
#define CUDLI_COMPILE_LINK_INPUTS_H

#include "job.h"

/* What the inputs hold for the job's architecture. Starts zeroed. */
struct cudli_link_survey {
    /* A string list with two strings for each kernel: its name, then its input's name. */
    struct cudli_bytes kernels;
    int release;              /* the oldest CUDA release whose linker reads all PTX and cubins */
    const char *newest_input; /* the name of the input that needs that release */
    size_t lto_modules;       /* how many modules are LTO-IR */
    int lto_major;            /* the newest major CUDA version among those, or 0 if unknown */
};

/*
 * Fills `survey`, whose `kernels` the caller frees. Also writes the job's numeric flags into any
 * PTX among the inputs, and takes over an `a` or `f` suffix from code for the job's architecture.
 */
cudl_status cudli_link_survey_inputs(struct cudli_job *job, struct cudli_link_survey *survey);

/* Appends the name of each kernel that PTX or a cubin defines to the string list `names`. */
void cudli_link_list_kernels(struct cudli_view code, struct cudli_bytes *names);

#endif
