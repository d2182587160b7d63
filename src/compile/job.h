/*
 * A job is one call of cudl_compile() or cudl_compile_link(): its checked options, its inputs, the
 * tools chosen for it and its result. docs/internals/compile-pipeline.md follows one through.
 */
#ifndef CUDLI_COMPILE_JOB_H
#define CUDLI_COMPILE_JOB_H

#include "code/target.h"
#include "compilation.h"
#include "compile/cache/dependencies.h"

#include <cudl/toolkit.h>

struct cudli_input {
    cudl_code_kind kind;
    const char *name;
    struct cudli_view code;   /* if the input is text, a NUL follows it */
    struct cudli_bytes owned; /* holds `code`, unless that is still the caller's memory */
};

struct cudli_job {
    const char *caller; /* the public function, which starts every error message */
    /* The user's options. `output` and `driver_version` are filled in as they become known. */
    cudl_compile_options options;
    struct cudli_input *inputs;
    size_t input_count;
    struct cudli_bytes header_texts; /* a string list: the headers in memory, as clean text */
    bool has_unclean_header;         /* on disk, in a form that NVRTC cannot read */
    bool reaches_libcudacxx;         /* an include may find one of the <cuda/std/...> headers */

    int architecture; /* 90 for sm_90 */
    char suffix[2];   /* "a" for sm_90a, "f" for sm_100f, or "" */
    bool exact;       /* whether PTX for an earlier architecture is ruled out */

    cudl_toolkit *toolkit;          /* NULL if the job needs none */
    char libdevice[CUDLI_PATH_MAX]; /* the file to link NVVM IR with, or "" */
    char ptxas[CUDLI_PATH_MAX];     /* the program that assembles PTX, or "" */

    bool uses_libraries; /* it is between cudli_process_guard_enter() and _leave() */

    const struct cudli_link_survey *survey; /* for a link: what its inputs hold */
    struct cudli_dependencies dependencies;
    cudl_compilation *result;
};

/* What a public function asks cudli_job_run() to do. */
struct cudli_job_request {
    const char *caller;
    const cudl_compile_options *options; /* as the user gave them; may be NULL */
    size_t input_count;
    size_t source_bytes; /* sizes the stack; an estimate will do */
    cudl_status (*work)(struct cudli_job *job, const void *user);
    const void *user;
};

/* ---- job_run.c ---- */

/*
 * Makes a job and calls the request's `work`, on a stack that is large enough for the compilers.
 * `*compilation` gets the result after a success, and the log after a compile or link error. It is
 * not written otherwise. `compilation` itself may be NULL.
 */
cudl_status cudli_job_run(const struct cudli_job_request *request, cudl_compilation **compilation);

/* Whether any thread of the process is inside cudli_job_run(). */
bool cudli_job_any_running(void);

/* ---- job.c ---- */

/* Reads and checks the options. Call cudli_job_free() afterwards, even after a failure. */
cudl_status cudli_job_init(struct cudli_job *job, const struct cudli_job_request *request);
void cudli_job_free(struct cudli_job *job);

/* Checks one input and cleans its text. Detects the input's kind if `kind` is CUDL_CODE_AUTO. */
cudl_status cudli_job_set_input(struct cudli_job *job, size_t index, cudl_code_kind kind,
                                const char *name, const void *code, size_t size);

/* Fails with CUDL_ERROR_TOO_LARGE if the brackets of the source or header `name` nest too deep. */
cudl_status cudli_job_check_nesting(const struct cudli_job *job, const char *name,
                                    struct cudli_view text);

/* Adds a tool, such as "NVRTC 12.4", to the result's list of compilers. 0 leaves the version out.
 */
void cudli_job_credit(struct cudli_job *job, const char *title, int version);

/* Fails with the first error in the result's log. If the log is empty, `reason` becomes that. */
cudl_status cudli_job_fail(struct cudli_job *job, cudl_status status, const char *reason);

cudl_status cudli_job_out_of_memory(const struct cudli_job *job);

static inline bool cudli_job_has(const struct cudli_job *job, uint64_t flag)
{
    return (job->options.flags & flag) != 0;
}

/* ---- job_arch.c ---- */

/* Sets the architecture and the driver version from the options, or else from the job's GPU. */
cudl_status cudli_job_find_target(struct cudli_job *job);

/* Makes the job one for sm_90a if it is for sm_90 and `target` is sm_90a, and likewise for `f`. */
void cudli_job_adopt_suffix(struct cudli_job *job, struct cudli_code_target target);

/* The job's GPU: the options' device, else that of the caller's context, else the first. */
cudl_status cudli_job_find_device(const struct cudli_job *job, cudl_device *device);

/*
 * Replaces the job's toolkit by one that has the `required` parts and suits the architecture and
 * the driver. The search also looks up the `wanted` parts, and no others.
 */
cudl_status cudli_job_find_toolkit(struct cudli_job *job, unsigned required, unsigned wanted);

/* Searches as cudli_job_find_toolkit() does, among the toolkits that `accept` returns true for. If
 * there is none, the job keeps the toolkit that it had. */
bool cudli_job_find_toolkit_if(struct cudli_job *job, unsigned required, unsigned wanted,
                               bool (*accept)(const cudl_toolkit *toolkit, const void *user),
                               const void *user);

/*
 * For use after cudli_job_find_toolkit() has failed with CUDL_ERROR_VERSION_MISMATCH. Takes a
 * toolkit that is too new for the driver, and makes the job's output PTX, which the pipeline
 * lowers. Returns false if there is no such toolkit, or if the options ask for another output.
 */
bool cudli_job_find_newer_toolkit(struct cudli_job *job, unsigned required, unsigned wanted);

/* The include folders of the job's toolkit, followed by a NULL. */
const char *const *cudli_job_toolkit_includes(const struct cudli_job *job);

/* Sets the kind of the result, and the name of its architecture. */
void cudli_job_set_form(struct cudli_job *job, cudl_code_kind kind, int architecture);

/*
 * Decides between a cubin and PTX, and calls cudli_job_set_form(). `best` is the highest
 * architecture up to the job's that `compiler` supports, or 0 if there is none. Fails if no form
 * satisfies both the options and the GPU.
 */
cudl_status cudli_job_choose_form(struct cudli_job *job, cudl_toolkit_part compiler, int best);

/*
 * Calls cudli_job_choose_form() with the best architecture that this version of the compiler
 * supports, according to cudl's table.
 */
cudl_status cudli_job_choose_form_by_version(struct cudli_job *job, cudl_toolkit_part compiler);

#endif
