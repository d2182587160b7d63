/* One compile or link, from its checked options to its result. */
#ifndef CUDLI_COMPILE_JOB_H
#define CUDLI_COMPILE_JOB_H

#include "compilation.h"
#include "compile/cache/dependencies.h"

#include <cudl/toolkit.h>

struct cudli_input {
    cudl_code_kind kind;
    const char *name;
    struct cudli_view code;  /* a NUL follows text */
    struct cudli_bytes text; /* holds `code` if that is text */
};

struct cudli_job {
    const char *caller;
    cudl_compile_options options; /* `output` and `driver_version` are settled in here */
    struct cudli_input *inputs;
    size_t input_count;
    struct cudli_bytes header_texts; /* words: the options' texts, tidied */

    int architecture;      /* 90 for sm_90 */
    char suffix[2];        /* "a", "f" or "" */
    bool exact;            /* PTX for an earlier architecture will not do */
    cudl_device device;    /* if there is no `options.arch` */
    cudl_toolkit *toolkit; /* NULL for work that needs none */
    char libdevice[CUDLI_PATH_MAX];

    struct cudli_dependencies dependencies;
    cudl_compilation *result;
    char earlier_error[CUDLI_MESSAGE_SIZE];
};

/* Reads and checks the options. The job must be ended whatever this gives. */
cudl_status cudli_job_start(struct cudli_job *job, const char *caller,
                            const cudl_compile_options *options, size_t input_count);

/* Gives `status` back. After a success, no attempt that failed on the way shows as an error. */
cudl_status cudli_job_end(struct cudli_job *job, cudl_status status);

/* Checks one input, and tells its kind if that is CUDL_CODE_AUTO. */
cudl_status cudli_job_set_input(struct cudli_job *job, size_t index, cudl_code_kind kind,
                                const char *name, const void *code, size_t size);

/* Settles the architecture and the driver's version, from the options or else from a GPU. */
cudl_status cudli_job_find_target(struct cudli_job *job);

/* The options' device, else the current context's, else the first. */
cudl_status cudli_job_find_device(const struct cudli_job *job, cudl_device *device);

/* Replaces the job's toolkit by one with the `required` parts, and notes any `wanted` that it has.
 */
cudl_status cudli_job_find_toolkit(struct cudli_job *job, unsigned required, unsigned wanted);

/* Sets the kind of the result, and the name of its architecture. */
void cudli_job_set_form(struct cudli_job *job, cudl_code_kind kind, int architecture);

/*
 * The same, for a compiler whose best architecture for this GPU is `best` (0 for none): a cubin if
 * that is the GPU's own, else PTX. Fails if the options, the GPU or the driver rule that out.
 */
cudl_status cudli_job_choose_form(struct cudli_job *job, cudl_toolkit_part compiler, int best);

/* That, with what the compiler's version is known to support. */
cudl_status cudli_job_choose_form_by_version(struct cudli_job *job, cudl_toolkit_part compiler);

/* Adds such as "NVRTC 12.4" to the result's list of compilers. */
void cudli_job_credit(struct cudli_job *job, const char *title, int version);

/* Fails with the log's first error, or with `reason` if the log has none. */
cudl_status cudli_job_fail(struct cudli_job *job, cudl_status status, const char *reason);

cudl_status cudli_job_out_of_memory(const struct cudli_job *job);

static inline bool cudli_job_has(const struct cudli_job *job, uint64_t flag)
{
    return (job->options.flags & flag) != 0;
}

#endif
