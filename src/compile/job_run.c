/* The life of a job: a stack to run on, the work, and handing the result to the caller. */
#include "job.h"

#include "numerics.h"
#include "toolkit/large_stack.h"

#include <stdatomic.h>
#include <string.h>

/*
 * NVRTC takes about 3 kB of stack for each level of brackets, and several hundred bytes for each
 * operator of a long expression. So the stack grows with the source.
 */
enum {
    USUAL_STACK_MIB = 512,
    SMALLEST_STACK_MIB = 64, /* still enough for CUDL_COMPILE_NESTING_LIMIT */
    LARGEST_STACK_MIB = 16384,
    SOURCE_BYTES_PER_STACK_MIB = 512,
};

struct job_run {
    const struct cudli_job_request *request;
    cudl_compilation **compilation;
    cudl_status status;
};

static atomic_uint running_jobs;

bool cudli_job_any_running(void)
{
    return running_jobs > 0;
}

static void hand_over_result(struct cudli_job *job, cudl_status status,
                             cudl_compilation **compilation)
{
    bool only_log = status == CUDL_ERROR_COMPILE_FAILED || status == CUDL_ERROR_LINK_FAILED;
    if (only_log) {
        cudli_bytes_free(&job->result->image);
        cudli_bytes_free(&job->result->names);
        job->result->kind = CUDL_CODE_AUTO;
    }
    if (only_log || status == CUDL_SUCCESS) {
        *compilation = job->result;
        job->result = NULL;
    }
}

static void run_job(void *user)
{
    struct job_run *run = user;
    char earlier_error[CUDLI_MESSAGE_SIZE];
    snprintf(earlier_error, sizeof earlier_error, "%s", cudl_last_error());
    struct cudli_job job;
    cudl_status status = cudli_job_init(&job, run->request);
    if (status == CUDL_SUCCESS)
        status = run->request->work(&job, run->request->user);
    if (status == CUDL_SUCCESS && job.result->kind == CUDL_CODE_PTX)
        cudli_numerics_note(&job.result->image, cudli_numerics_of(&job));
    if (status == CUDL_SUCCESS && cudli_compilation_is_short(job.result))
        status = cudli_job_out_of_memory(&job);
    if (run->compilation)
        hand_over_result(&job, status, run->compilation);
    cudli_job_free(&job);
    /* A job that succeeds may have tried other tools first. Their failures are not the caller's. */
    if (status == CUDL_SUCCESS && strcmp(cudl_last_error(), earlier_error) != 0)
        cudli_set_error("%s", earlier_error);
    run->status = status;
}

cudl_status cudli_job_run(const struct cudli_job_request *request, cudl_compilation **compilation)
{
    struct job_run run = {request, compilation, CUDL_SUCCESS};
    size_t stack_mib = USUAL_STACK_MIB + request->source_bytes / SOURCE_BYTES_PER_STACK_MIB;
    if (stack_mib > LARGEST_STACK_MIB)
        stack_mib = LARGEST_STACK_MIB;
    running_jobs++;
    while (stack_mib >= SMALLEST_STACK_MIB && !cudli_call_on_stack(stack_mib << 20, run_job, &run))
        stack_mib /= 2;
    running_jobs--;
    if (stack_mib < SMALLEST_STACK_MIB)
        return cudli_fail(CUDL_ERROR_OUT_OF_HOST_MEMORY,
                          "%s: the process has no address space left for the compiler's stack of "
                          "%d MiB. Raise its limit (ulimit -v).",
                          request->caller, SMALLEST_STACK_MIB);
    return run.status;
}
