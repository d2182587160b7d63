/* cudl_compile() and cudl_compile_file(): choose the pipeline for one source. */
#include "arch/targets.h"
#include "base/paths.h"
#include "code/detect.h"
#include "code/ptx_lexer.h"
#include "compile/backends/missing_header.h"
#include "compile/backends/tools.h"
#include "numerics.h"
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

static cudl_status compile_with_nvcc(struct cudli_job *job)
{
    /* nvcc reads headers from folders that only the host compiler knows, so it is never cached. */
    return cudli_pipeline_run(job, (struct cudli_pipeline){NULL, cudli_nvcc_compile});
}

static cudl_status compile_with_nvrtc(struct cudli_job *job)
{
    if (cudli_tool_version(job, CUDL_TOOLKIT_NVRTC) < FIRST_NVRTC_WITH_CUBIN &&
        job->options.output == CUDL_CODE_AUTO)
        job->options.output = CUDL_CODE_PTX;
    char marker[CUDLI_MARKER_SIZE];
    const char *name = cudli_numerics_name_marker(job, marker) ? "nvrtc with marker" : "nvrtc";
    return cudli_pipeline_run(job, (struct cudli_pipeline){name, cudli_nvrtc_compile});
}

/* An NVRTC that came alone, in a wheel or with the program, must not hide a whole toolkit. */
static cudl_status compile_with_nvrtc_and_headers(struct cudli_job *job)
{
    cudl_status status = compile_with_nvrtc(job);
    if (status != CUDL_ERROR_COMPILE_FAILED || !cudli_missing_header_is_nvidias(job))
        return status;
    if (!cudl_toolkit_get_part_path(job->toolkit, CUDL_TOOLKIT_HEADERS) &&
        cudli_job_find_toolkit_if(job, CUDL_TOOLKIT_NVRTC | CUDL_TOOLKIT_HEADERS, 0, NULL, NULL)) {
        cudli_compilation_reset(job->result);
        cudli_dependencies_free(&job->dependencies);
        job->dependencies = (struct cudli_dependencies){0};
        status = compile_with_nvrtc(job);
    }
    if (status == CUDL_ERROR_COMPILE_FAILED)
        cudli_missing_header_name_wheel(job);
    return status;
}

static cudl_status compile_cuda(struct cudli_job *job)
{
    bool nvrtc_allowed = !cudli_job_has(job, CUDL_COMPILE_USE_NVCC);
    cudl_status for_nvrtc = CUDL_SUCCESS;
    char why_no_nvrtc[CUDLI_MESSAGE_SIZE];
    if (nvrtc_allowed) {
        for_nvrtc = cudli_job_find_toolkit(job, CUDL_TOOLKIT_NVRTC, CUDL_TOOLKIT_HEADERS);
        if (!found_none(for_nvrtc))
            return for_nvrtc == CUDL_SUCCESS ? compile_with_nvrtc_and_headers(job) : for_nvrtc;
        snprintf(why_no_nvrtc, sizeof why_no_nvrtc, "%s", cudl_last_error());
    }
    cudl_status for_nvcc = cudli_job_find_toolkit(job, CUDL_TOOLKIT_NVCC, 0);
    if (!found_none(for_nvcc))
        return for_nvcc == CUDL_SUCCESS ? compile_with_nvcc(job) : for_nvcc;

    if (nvrtc_allowed &&
        cudli_job_find_newer_toolkit(job, CUDL_TOOLKIT_NVRTC, CUDL_TOOLKIT_HEADERS))
        return compile_with_nvrtc_and_headers(job);
    if (cudli_job_find_newer_toolkit(job, CUDL_TOOLKIT_NVCC, 0))
        return compile_with_nvcc(job);
    if (nvrtc_allowed && (for_nvcc == CUDL_ERROR_NO_TOOLKIT || for_nvcc == for_nvrtc))
        return cudli_fail(for_nvrtc, "%s", why_no_nvrtc);
    return for_nvcc;
}

static cudl_status assemble_source(struct cudli_job *job)
{
    cudli_numerics_apply(job->inputs[0].code.data, cudli_numerics_of(job), &job->result->image);
    return job->result->image.failed ? cudli_job_out_of_memory(job) : cudli_assemble(job);
}

/* PTX that stays PTX meets no tool that would check its header. */
static cudl_status read_ptx_header(struct cudli_job *job, struct cudli_ptx_header *header)
{
    if (!cudli_ptx_read_header(job->inputs[0].code.data, header))
        return cudli_job_fail(job, CUDL_ERROR_COMPILE_FAILED,
                              "PTX must start with .version and .target");
    if (cudli_ptx_runs_on(header->target, job->architecture))
        return CUDL_SUCCESS;
    cudli_bytes_print(&job->result->log,
                      "%s: error: its .target is sm_" CUDLI_TARGET_FORMAT ", which sm_%d cannot "
                      "run. Make the PTX for sm_%d or below.\n",
                      job->inputs[0].name, CUDLI_TARGET_PARTS(header->target), job->architecture,
                      job->architecture);
    return cudli_job_fail(job, CUDL_ERROR_COMPILE_FAILED, "");
}

static cudl_status compile_ptx(struct cudli_job *job)
{
    if (job->options.output == CUDL_CODE_LTO_IR)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: PTX cannot become LTO-IR. Link it as PTX.",
                          job->caller);
    struct cudli_ptx_header header;
    CUDLI_RETURN_ON_ERROR(read_ptx_header(job, &header));
    cudli_job_adopt_suffix(job, header.target);
    if (job->options.output != CUDL_CODE_PTX)
        cudli_assembler_find(job, cudli_cuda_of_ptx(header.version));
    return cudli_pipeline_run(
        job, (struct cudli_pipeline){job->toolkit ? "ptx 2" : NULL, assemble_source});
}

static cudl_status compile_nvvm_ir(struct cudli_job *job)
{
    CUDLI_RETURN_ON_ERROR(cudli_nvvm_find(job));
    const char *name = job->options.output == CUDL_CODE_PTX ? "nvvm" : "nvvm 2";
    return cudli_pipeline_run(job, (struct cudli_pipeline){name, cudli_nvvm_compile});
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
    return compile_nvvm_ir(job);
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
