/* Choosing a linker for several inputs, and checking that it kept their kernels. */
#include "base/settings.h"
#include "base/sized.h"
#include "code/code.h"
#include "compile/backends/tools.h"
#include "compile/name_set.h"
#include "pipeline.h"

#include <cudl/loader.h>

#include <string.h>

enum {
    MOST_INPUTS = 1 << 20
};

static cudl_status fail_lost(struct cudli_job *job, const char *kernel)
{
    cudli_bytes_print(&job->result->log,
                      "error: the link left %s%s. Compile each input as relocatable, and list the "
                      "kernels of NVVM IR in @llvm.used.\n",
                      kernel ? "out the kernel " : "no kernel", kernel ? kernel : "");
    return cudli_job_fail(job, CUDL_ERROR_LINK_FAILED, "");
}

static bool prunes_on_purpose(const struct cudli_job *job)
{
    for (size_t i = 0; i < job->options.argument_count; i++)
        if (strstr(job->options.arguments[i], "-kernels-used"))
            return true;
    return false;
}

/* Both linkers can succeed and leave a kernel out. */
static cudl_status check_kernels(struct cudli_job *job)
{
    struct cudli_bytes expected = {0};
    struct cudli_bytes present = {0};
    struct cudli_name_set kept = {0};
    for (size_t i = 0; i < job->options.expression_count; i++)
        cudli_string_list_add(&expected, "", job->options.expressions[i]);
    for (size_t i = 0; i < job->input_count && !prunes_on_purpose(job); i++)
        cudli_code_list_kernels(job->inputs[i].kind, job->inputs[i].code, &expected);
    cudli_code_list_kernels(job->result->kind, cudli_bytes_view(&job->result->image), &present);
    for (const char *name = NULL; (name = cudli_string_list_next(&present, name));)
        cudli_name_set_add(&kept, 'k', cudli_view_of(name));
    const char *lost = cudli_string_list_next(&expected, NULL);
    while (lost && cudli_name_set_has(&kept, 'k', cudli_view_of(lost)))
        lost = cudli_string_list_next(&expected, lost);
    cudl_status status = CUDL_SUCCESS;
    if (expected.failed || present.failed || kept.names.failed || job->result->image.failed)
        status = cudli_job_out_of_memory(job);
    else if (lost || kept.count == 0)
        status = fail_lost(job, lost);
    cudli_bytes_free(&expected);
    cudli_bytes_free(&present);
    cudli_name_set_free(&kept);
    return status;
}

static cudl_status link_with_nvjitlink(struct cudli_job *job)
{
    int version = cudli_tool_version(job, CUDL_TOOLKIT_NVJITLINK);
    for (const struct cudli_input *input = job->inputs; input < job->inputs + job->input_count;
         input++) {
        int needed = input->kind == CUDL_CODE_PTX ? cudli_ptx_needs(input->code.data) : 0;
        if (needed > version)
            return cudli_fail(CUDL_ERROR_VERSION_MISMATCH,
                              "%s: %s is PTX of CUDA %d.%d, and nvJitLink is only %d.%d. Install "
                              "one as new as the compiler.",
                              job->caller, input->name, CUDLI_VERSION_PARTS(needed),
                              CUDLI_VERSION_PARTS(version));
    }
    CUDLI_RETURN_ON_ERROR(cudli_job_choose_form_by_version(job, CUDL_TOOLKIT_NVJITLINK));
    CUDLI_RETURN_ON_ERROR(cudli_nvjitlink_link(job, job->inputs, job->input_count, true));
    return check_kernels(job);
}

static cudl_status link_in_driver(struct cudli_job *job)
{
    CUDLI_RETURN_ON_ERROR(cudli_driver_link(job, job->inputs, job->input_count));
    /* The simulator keeps every kernel, in a cubin that has no table of symbols. */
    cudl_driver_info driver = {.size = sizeof driver};
    CUDLI_RETURN_ON_ERROR(cudl_driver_get_info(&driver));
    return driver.simulated ? CUDL_SUCCESS : check_kernels(job);
}

/* What the job asks for that the driver's linker cannot do, or NULL. */
static const char *beyond_the_driver(const struct cudli_job *job)
{
    for (size_t i = 0; i < job->input_count; i++)
        if (job->inputs[i].kind == CUDL_CODE_LTO_IR)
            return "LTO-IR";
    if (job->options.output == CUDL_CODE_PTX)
        return "PTX as the output";
    return job->options.argument_count ? "arguments" : NULL;
}

/* The nvJitLink beside the NVRTC that cudl_compile() takes is sure to read what that makes. */
static cudl_status find_nvjitlink(struct cudli_job *job)
{
    if (cudli_job_find_toolkit(job, CUDL_TOOLKIT_NVRTC, CUDL_TOOLKIT_NVJITLINK) == CUDL_SUCCESS &&
        cudl_toolkit_get_part_path(job->toolkit, CUDL_TOOLKIT_NVJITLINK))
        return CUDL_SUCCESS;
    return cudli_job_find_toolkit(job, CUDL_TOOLKIT_NVJITLINK, 0);
}

static cudl_status link_inputs(struct cudli_job *job)
{
    const struct cudli_pipeline in_driver = {NULL, link_in_driver};
    const char *beyond = beyond_the_driver(job);
    if (cudli_job_has(job, CUDL_COMPILE_USE_DRIVER_LINKER)) {
        if (beyond)
            return cudli_fail(CUDL_ERROR_NOT_SUPPORTED,
                              "%s: the driver's linker cannot take %s. Use nvJitLink.", job->caller,
                              beyond);
        return cudli_pipeline_run(job, in_driver);
    }
    cudl_status status = find_nvjitlink(job);
    if (status == CUDL_SUCCESS)
        return cudli_pipeline_run(job, (struct cudli_pipeline){"link", link_with_nvjitlink});
    if (beyond || (status != CUDL_ERROR_NO_TOOLKIT && status != CUDL_ERROR_VERSION_MISMATCH))
        return status;
    char reason[CUDLI_MESSAGE_SIZE];
    snprintf(reason, sizeof reason, "%s", cudl_last_error());
    cudl_status linked = cudli_pipeline_run(job, in_driver);
    if (linked == CUDL_ERROR_NO_DRIVER || linked == CUDL_ERROR_NO_DEVICE)
        return cudli_fail(status, "%s", reason);
    return linked;
}

static cudl_status read_inputs(struct cudli_job *job, const cudl_compile_input *inputs)
{
    for (size_t i = 0; i < job->input_count; i++) {
        cudl_compile_input input;
        CUDLI_RETURN_ON_ERROR(cudli_sized_read(
            &input, sizeof input, (const char *)inputs + i * inputs->size, "cudl_compile_input"));
        const char *name = input.name ? input.name : "input";
        CUDLI_RETURN_ON_ERROR(
            cudli_job_set_input(job, i, input.kind, name, input.code, input.code_bytes));
        if (job->inputs[i].kind < CUDL_CODE_PTX)
            return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                              "%s: %s is %s. Compile it first, as relocatable.", job->caller, name,
                              cudli_code_title(job->inputs[i].kind));
    }
    if (job->options.output == CUDL_CODE_LTO_IR || cudli_job_has(job, CUDL_COMPILE_RELOCATABLE))
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: a link makes a whole program, not an input for another link.",
                          job->caller);
    CUDLI_RETURN_ON_ERROR(cudli_job_find_target(job));
    job->exact = true;
    return CUDL_SUCCESS;
}

static cudl_status read_and_link(struct cudli_job *job, const void *inputs)
{
    CUDLI_RETURN_ON_ERROR(read_inputs(job, inputs));
    CUDLI_RETURN_ON_ERROR(link_inputs(job));
    /* The expressions of a link are lowered already, so each is its own name. */
    for (size_t i = 0; i < 2 * job->options.expression_count; i++)
        cudli_string_list_add(&job->result->names, "", job->options.expressions[i / 2]);
    return CUDL_SUCCESS;
}

cudl_status cudl_compile_link(const cudl_compile_input *inputs, size_t count,
                              const cudl_compile_options *options, cudl_compilation **compilation)
{
    if (compilation)
        *compilation = NULL;
    if (!compilation || !inputs || count == 0 || count > MOST_INPUTS)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: give from 1 to %d inputs, and a place for the compilation.",
                          __func__, MOST_INPUTS);
    const struct cudli_job_request request = {
        .caller = __func__,
        .options = options,
        .input_count = count,
        .work = read_and_link,
        .user = inputs,
    };
    return cudli_job_run(&request, compilation);
}
