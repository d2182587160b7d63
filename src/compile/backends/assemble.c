/* From PTX to a cubin: with nvJitLink, else ptxas, else the driver. */
#include "base/paths.h"
#include "base/settings.h"
#include "code/code.h"
#include "compile/arguments.h"
#include "compile/subprocess.h"
#include "toolkit/toolkit.h"
#include "tools.h"

#include <string.h>

static bool wants_object(const struct cudli_job *job)
{
    return cudli_job_has(job, CUDL_COMPILE_RELOCATABLE);
}

/* nvJitLink only makes whole programs. */
static bool uses_nvjitlink(const struct cudli_job *job)
{
    return job->toolkit && cudl_toolkit_get_part_path(job->toolkit, CUDL_TOOLKIT_NVJITLINK) &&
           !wants_object(job);
}

bool cudli_ptxas_find(const struct cudli_job *job, char path[CUDLI_PATH_MAX])
{
    if (!job->toolkit || uses_nvjitlink(job))
        return false;
    /* The wheels of CUDA 11 and 12 ship ptxas with libdevice, and no nvcc. */
    const char *nvcc = cudl_toolkit_get_part_path(job->toolkit, CUDL_TOOLKIT_NVCC);
    const char *libdevice = cudl_toolkit_get_part_path(job->toolkit, CUDL_TOOLKIT_LIBDEVICE);
    struct cudli_file_info info;
    path[0] = '\0';
    if (nvcc)
        cudli_path_format(path, "%.*sptxas%s", (int)(cudli_path_name(nvcc) - nvcc), nvcc,
                          cudli_program_suffix);
    else if (libdevice)
        cudli_path_format(path, "%s/../../bin/ptxas%s", libdevice, cudli_program_suffix);
    return cudli_file_info(path, &info) == 0;
}

static int version_of_assembler(const struct cudli_job *job)
{
    if (uses_nvjitlink(job))
        return cudl_toolkit_get_part_version(job->toolkit, CUDL_TOOLKIT_NVJITLINK);
    cudl_toolkit_info info = {.size = sizeof info};
    cudl_toolkit_get_info(job->toolkit, &info);
    return info.version;
}

static cudl_status run_ptxas(struct cudli_job *job, const char *folder)
{
    char ptxas[CUDLI_PATH_MAX];
    char input[CUDLI_PATH_MAX];
    char product[CUDLI_PATH_MAX];
    cudl_compilation *result = job->result;
    CUDLI_RETURN_ON_ERROR(cudli_tool_write(job, folder, "input.ptx", &result->image, input));
    cudli_bytes_free(&result->image);
    cudli_ptxas_find(job, ptxas);
    cudli_path_format(product, "%s/product", folder);
    struct cudli_bytes arguments = {0};
    cudli_string_list_add(&arguments, "", ptxas);
    cudli_string_list_add(&arguments, "", input);
    cudli_string_list_add(&arguments, "--gpu-name=", result->arch);
    cudli_string_list_add(&arguments, "--output-file=", product);
    cudli_arguments_add_flags(job, CUDLI_DIALECT_PTXAS, &arguments);
    if (job->inputs[0].kind == CUDL_CODE_PTX)
        cudli_arguments_add_given(job, &arguments);
    cudli_job_credit(job, "ptxas", version_of_assembler(job));
    cudl_status status = cudli_tool_run(job, &arguments, folder, product, &result->image);
    cudli_bytes_free(&arguments);
    cudli_tool_name_ptx(job, input, job->inputs[0].name);
    return status == CUDL_ERROR_COMPILE_FAILED ? cudli_job_fail(job, status, "") : status;
}

static cudl_status link_alone(struct cudli_job *job, bool in_driver)
{
    struct cudli_bytes ptx = job->result->image;
    struct cudli_input input = {CUDL_CODE_PTX, job->inputs[0].name, cudli_bytes_view(&ptx), {0}};
    job->result->image = (struct cudli_bytes){0};
    cudl_status status =
        in_driver ? cudli_driver_link(job, &input, 1)
                  : cudli_nvjitlink_link(job, &input, 1, job->inputs[0].kind == CUDL_CODE_PTX);
    cudli_bytes_free(&ptx);
    if (status == CUDL_ERROR_LINK_FAILED)
        return cudli_job_fail(job, CUDL_ERROR_COMPILE_FAILED, "");
    return status;
}

/* The PTX stays, for the driver to compile when it loads it. `found` is an unfit assembler's
 * version, or 0. */
static cudl_status keep_ptx(struct cudli_job *job, int needed, int found)
{
    int driver = job->options.driver_version;
    if (driver && needed > driver && !wants_object(job))
        return cudli_fail(CUDL_ERROR_VERSION_MISMATCH,
                          "%s: %s is PTX of CUDA %d.%d, which a driver of CUDA %d.%d cannot load. "
                          "Update the NVIDIA driver, or make the PTX with an older toolkit.",
                          job->caller, job->inputs[0].name, CUDLI_VERSION_PARTS(needed),
                          CUDLI_VERSION_PARTS(driver));
    if (job->options.output != CUDL_CODE_CUBIN) {
        cudli_job_set_form(job, CUDL_CODE_PTX, job->architecture);
        return CUDL_SUCCESS;
    }
    cudl_status status = wants_object(job) ? CUDL_ERROR_NO_DEVICE : link_alone(job, true);
    if (status != CUDL_ERROR_NO_DEVICE && status != CUDL_ERROR_NO_DRIVER)
        return status;
    if (found && found < needed)
        return cudli_fail(CUDL_ERROR_VERSION_MISMATCH,
                          "%s: %s is PTX of CUDA %d.%d, and the assembler is only %d.%d. Install "
                          "one as new as the compiler.",
                          job->caller, job->inputs[0].name, CUDLI_VERSION_PARTS(needed),
                          CUDLI_VERSION_PARTS(found));
    return cudli_fail(CUDL_ERROR_NO_TOOLKIT,
                      "%s: no tool here makes a cubin for sm_%d from %s. Install %s, from CUDA "
                      "%d.%d or later.",
                      job->caller, job->architecture, job->inputs[0].name,
                      wants_object(job) ? "ptxas" : "nvJitLink or ptxas",
                      CUDLI_VERSION_PARTS(needed));
}

cudl_status cudli_assemble(struct cudli_job *job)
{
    char ptxas[CUDLI_PATH_MAX];
    int needed = cudli_ptx_needs(cudli_bytes_view(&job->result->image).data);
    cudl_code_kind output = job->options.output;
    bool wanted = output == CUDL_CODE_CUBIN || (output == CUDL_CODE_AUTO && !wants_object(job));
    if (!wanted || cudli_job_has(job, CUDL_COMPILE_USE_DRIVER_LINKER) ||
        (!uses_nvjitlink(job) && !cudli_ptxas_find(job, ptxas)))
        return keep_ptx(job, needed, 0);
    int version = version_of_assembler(job);
    if (version &&
        (version < needed || cudli_toolkit_target(version, job->architecture) != job->architecture))
        return keep_ptx(job, needed, version);
    cudli_job_set_form(job, CUDL_CODE_CUBIN, job->architecture);
    return uses_nvjitlink(job) ? link_alone(job, false) : cudli_tool_in_scratch(job, run_ptxas);
}
