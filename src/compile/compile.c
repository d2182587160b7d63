/* Choosing the route for one source. */
#include "base/paths.h"
#include "code/code.h"
#include "compile/backends/tools.h"
#include "pipeline.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_NVRTC_WITH_CUBIN = 11010
};

static bool found_none(cudl_status status)
{
    return status == CUDL_ERROR_NO_TOOLKIT || status == CUDL_ERROR_VERSION_MISMATCH;
}

/* nvcc reads the host compiler's headers, from folders that only that compiler knows: no cache. */
static const struct cudli_pipeline through_nvcc = {NULL, cudli_nvcc_compile};

static cudl_status fall_back_on_nvcc(struct cudli_job *job, cudl_status for_nvrtc)
{
    char reason[CUDLI_MESSAGE_SIZE];
    snprintf(reason, sizeof reason, "%s", cudl_last_error());
    cudl_status status = cudli_job_find_toolkit(job, CUDL_TOOLKIT_NVCC, 0);
    if (status == CUDL_SUCCESS)
        return cudli_pipeline_run(job, through_nvcc);
    if (status == CUDL_ERROR_NO_TOOLKIT || status == for_nvrtc)
        return cudli_fail(for_nvrtc, "%s", reason);
    return status;
}

static cudl_status compile_cuda(struct cudli_job *job)
{
    if (cudli_job_has(job, CUDL_COMPILE_USE_NVCC)) {
        CUDLI_RETURN_ON_ERROR(cudli_job_find_toolkit(job, CUDL_TOOLKIT_NVCC, 0));
        return cudli_pipeline_run(job, through_nvcc);
    }
    cudl_status status = cudli_job_find_toolkit(job, CUDL_TOOLKIT_NVRTC, CUDL_TOOLKIT_HEADERS);
    if (status != CUDL_SUCCESS)
        return found_none(status) ? fall_back_on_nvcc(job, status) : status;
    if (cudli_tool_version(job, CUDL_TOOLKIT_NVRTC) < FIRST_NVRTC_WITH_CUBIN &&
        job->options.output == CUDL_CODE_AUTO)
        job->options.output = CUDL_CODE_PTX;
    return cudli_pipeline_run(job, (struct cudli_pipeline){"nvrtc", cudli_nvrtc_compile});
}

static cudl_status assemble_source(struct cudli_job *job)
{
    if (cudli_ptx_needs(job->inputs[0].code.data) == 0)
        return cudli_job_fail(job, CUDL_ERROR_COMPILE_FAILED, "PTX must start with .version");
    /* PTX that stays as it is meets no tool that would notice. */
    int target = cudli_ptx_target(job->inputs[0].code.data);
    if (target > job->architecture) {
        cudli_bytes_print(&job->result->log,
                          "%s: error: its .target is sm_%d, which sm_%d cannot run. Make the PTX "
                          "for sm_%d or below.\n",
                          job->inputs[0].name, target, job->architecture, job->architecture);
        return cudli_job_fail(job, CUDL_ERROR_COMPILE_FAILED, "");
    }
    cudli_bytes_add(&job->result->image, job->inputs[0].code);
    return cudli_assemble(job);
}

static cudl_status compile_ptx(struct cudli_job *job)
{
    if (job->options.output == CUDL_CODE_LTO_IR)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: PTX cannot become LTO-IR. Link it as PTX.",
                          job->caller);
    static const unsigned assemblers[] = {CUDL_TOOLKIT_NVJITLINK, CUDL_TOOLKIT_NVCC,
                                          CUDL_TOOLKIT_LIBDEVICE};
    size_t next = cudli_job_has(job, CUDL_COMPILE_RELOCATABLE) ? 1 : 0;
    while (job->options.output != CUDL_CODE_PTX && !job->toolkit &&
           next < sizeof assemblers / sizeof *assemblers) {
        cudl_status status = cudli_job_find_toolkit(job, assemblers[next++], 0);
        if (status != CUDL_SUCCESS && !found_none(status))
            return status;
    }
    return cudli_pipeline_run(job,
                            (struct cudli_pipeline){job->toolkit ? "ptx" : NULL, assemble_source});
}

static cudl_status compile(struct cudli_job *job, cudl_code_kind kind, const void *source,
                           size_t size)
{
    const char *name = job->options.name && job->options.name[0] ? job->options.name : "source";
    CUDLI_RETURN_ON_ERROR(cudli_job_set_input(job, 0, kind, name, source, size));
    kind = job->inputs[0].kind;
    if (kind == CUDL_CODE_AUTO || kind > CUDL_CODE_PTX)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: %s is %s, not CUDA C, NVVM IR or PTX.",
                          job->caller, name, cudli_code_title(kind));
    if (kind != CUDL_CODE_CUDA && job->options.expression_count > 0)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: expressions are for CUDA C. The names in %s are lowered already.",
                          job->caller, cudli_code_title(kind));
    CUDLI_RETURN_ON_ERROR(cudli_job_find_target(job));
    if (kind == CUDL_CODE_CUDA)
        return compile_cuda(job);
    if (kind == CUDL_CODE_PTX)
        return compile_ptx(job);
    CUDLI_RETURN_ON_ERROR(cudli_nvvm_find(job));
    return cudli_pipeline_run(job, (struct cudli_pipeline){"nvvm", cudli_nvvm_compile});
}

struct source {
    cudl_code_kind kind;
    const void *code;
    size_t size;
};

static cudl_status compile_memory(struct cudli_job *job, const void *user)
{
    const struct source *source = user;
    return compile(job, source->kind, source->code, source->size);
}

cudl_status cudl_compile(cudl_code_kind kind, const void *source, size_t bytes,
                         const cudl_compile_options *options, cudl_compilation **compilation)
{
    if (!compilation)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: `compilation` is NULL.", __func__);
    *compilation = NULL;
    const struct cudli_job_request request = {
        .caller = __func__,
        .options = options,
        .input_count = 1,
        .source_bytes = bytes || !source ? bytes : strnlen(source, CUDL_COMPILE_INPUT_LIMIT),
        .work = compile_memory,
        .user = &(struct source){kind, source, bytes},
    };
    return cudli_job_run(&request, compilation);
}

static cudl_status read_source(const char *caller, const char *path, char **bytes, size_t *size)
{
    struct cudli_file_info info;
    int error = cudli_file_info(path, &info);
    if (!error)
        error = info.size > CUDL_COMPILE_INPUT_LIMIT
                    ? EFBIG
                    : cudli_file_read(path, CUDL_COMPILE_INPUT_LIMIT, bytes, size);
    if (error == EFBIG)
        return cudli_fail(CUDL_ERROR_TOO_LARGE,
                          "%s: %s is over the limit of 256 MiB. Split it, and link the parts.",
                          caller, path);
    if (error)
        return cudli_fail(CUDL_ERROR_IO, "%s: cannot read %s: %s.", caller, path, strerror(error));
    return CUDL_SUCCESS;
}

static cudl_status compile_file(struct cudli_job *job, const void *path)
{
    char *bytes = NULL;
    size_t size = 0;
    if (!job->options.name)
        job->options.name = path;
    CUDLI_RETURN_ON_ERROR(read_source(job->caller, path, &bytes, &size));
    cudl_status status = compile(job, cudli_code_kind_of_name(path), bytes, size);
    free(bytes);
    return status;
}

cudl_status cudl_compile_file(const char *path, const cudl_compile_options *options,
                              cudl_compilation **compilation)
{
    if (compilation)
        *compilation = NULL;
    if (!path || !compilation)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: the path or `compilation` is NULL.",
                          __func__);
    struct cudli_file_info file;
    const struct cudli_job_request request = {
        .caller = __func__,
        .options = options,
        .input_count = 1,
        .source_bytes = cudli_file_info(path, &file) == 0 ? file.size : 0,
        .work = compile_file,
        .user = path,
    };
    return cudli_job_run(&request, compilation);
}
