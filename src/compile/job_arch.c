/* What a job compiles for, and with which toolkit. */
#include "job.h"

#include "base/settings.h"
#include "toolkit/toolkit.h"

#include <cudl/architecture.h>
#include <cudl/context.h>
#include <cudl/device.h>
#include <cudl/loader.h>

#include <string.h>
#include <strings.h>

static cudl_status read_arch(struct cudli_job *job)
{
    const char *text = job->options.arch;
    cudl_architecture parsed = {.size = sizeof parsed};
    if (cudl_architecture_parse(text, &parsed) != CUDL_SUCCESS || parsed.major > 99)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: \"%s\" is no architecture. Write one such as sm_90 or compute_80.",
                          job->caller, text);
    job->architecture = parsed.major * 10 + parsed.minor;
    job->suffix[0] = (char)parsed.suffix;
    job->exact = parsed.suffix != 0;
    if (strncasecmp(text + strspn(text, " \t"), "compute", 7) != 0)
        return CUDL_SUCCESS;
    if (job->options.output == CUDL_CODE_CUBIN)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: %s names PTX. For a cubin, write sm_%d%s.",
                          job->caller, text, job->architecture, job->suffix);
    job->exact = true;
    job->options.output = job->options.output ? job->options.output : CUDL_CODE_PTX;
    return CUDL_SUCCESS;
}

cudl_status cudli_job_find_device(const struct cudli_job *job, cudl_device *device)
{
    cudl_context context = NULL;
    *device = job->options.device ? *job->options.device : 0;
    if (!job->options.device)
        CUDLI_RETURN_ON_ERROR(cudl_context_get_current(&context));
    return context ? cudl_context_get_device(context, device) : CUDL_SUCCESS;
}

static cudl_status ask_gpu(struct cudli_job *job)
{
    cudl_driver_info driver = {.size = sizeof driver};
    cudl_device device;
    int major;
    int minor;
    CUDLI_RETURN_ON_ERROR(cudl_driver_get_info(&driver));
    CUDLI_RETURN_ON_ERROR(cudli_job_find_device(job, &device));
    CUDLI_RETURN_ON_ERROR(
        cudl_device_get_attribute(device, CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major));
    CUDLI_RETURN_ON_ERROR(
        cudl_device_get_attribute(device, CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor));
    job->architecture = major * 10 + minor;
    if (!job->options.driver_version)
        job->options.driver_version = driver.version;
    return CUDL_SUCCESS;
}

cudl_status cudli_job_find_target(struct cudli_job *job)
{
    cudl_status status = job->options.arch ? read_arch(job) : ask_gpu(job);
    if (status != CUDL_SUCCESS && !job->options.arch)
        cudli_set_error("%s: there is no GPU to compile for, so name an architecture. %s",
                        job->caller, cudl_last_error());
    job->exact |= job->options.output == CUDL_CODE_CUBIN;
    return status;
}

void cudli_job_adopt_suffix(struct cudli_job *job, struct cudli_code_target target)
{
    if (target.suffix && job->suffix[0] != 'a' && cudli_ptx_runs_on(target, job->architecture) &&
        cudli_arch_first_cuda(job->architecture, target.suffix))
        job->suffix[0] = target.suffix;
}

/* Relocatable PTX goes to a linker, not to the driver. */
static bool driver_reads_ptx(const struct cudli_job *job)
{
    return job->options.driver_version && !cudli_job_has(job, CUDL_COMPILE_RELOCATABLE);
}

static cudl_toolkit_options describe_search(const struct cudli_job *job, unsigned required,
                                            unsigned wanted)
{
    bool ptx = job->options.output == CUDL_CODE_PTX && driver_reads_ptx(job);
    return (cudl_toolkit_options){
        .size = sizeof(cudl_toolkit_options),
        .root = job->options.toolkit,
        .driver_version = job->options.driver_version,
        .architecture = job->architecture,
        .required = required,
        .skipped = ~(required | wanted),
        .flags = (ptx ? CUDL_TOOLKIT_NEED_PTX : 0) | (job->exact ? CUDL_TOOLKIT_NEED_CUBIN : 0),
    };
}

cudl_status cudli_job_find_toolkit(struct cudli_job *job, unsigned required, unsigned wanted)
{
    cudl_toolkit_options search = describe_search(job, required, wanted);
    cudl_toolkit_destroy(job->toolkit);
    return cudli_toolkit_find_here(job->caller, &search, &job->toolkit);
}

bool cudli_job_find_toolkit_if(struct cudli_job *job, unsigned required, unsigned wanted,
                               bool (*accept)(const cudl_toolkit *toolkit, const void *user),
                               const void *user)
{
    cudl_toolkit_options search = describe_search(job, required, wanted);
    cudl_toolkit *found = cudli_toolkit_find_if(&search, accept, user);
    if (!found)
        return false;
    cudl_toolkit_destroy(job->toolkit);
    job->toolkit = found;
    return true;
}

bool cudli_job_find_newer_toolkit(struct cudli_job *job, unsigned required, unsigned wanted)
{
    int driver = job->options.driver_version;
    if (!driver || (job->options.output != CUDL_CODE_AUTO && job->options.output != CUDL_CODE_PTX))
        return false;
    job->options.driver_version = 0;
    bool found = cudli_job_find_toolkit_if(job, required, wanted, NULL, NULL);
    job->options.driver_version = driver;
    if (found)
        job->options.output = CUDL_CODE_PTX;
    return found;
}

const char *const *cudli_job_toolkit_includes(const struct cudli_job *job)
{
    static const char *const none[] = {NULL};
    cudl_toolkit_info info = {.size = sizeof info};
    if (!job->toolkit)
        return none;
    cudl_toolkit_get_info(job->toolkit, &info);
    return info.include_folders;
}

void cudli_job_set_form(struct cudli_job *job, cudl_code_kind kind, int architecture)
{
    job->result->kind = kind;
    snprintf(job->result->arch, sizeof job->result->arch, "%s_%d%s",
             kind == CUDL_CODE_CUBIN ? "sm" : "compute", architecture, job->suffix);
}

cudl_status cudli_job_choose_form(struct cudli_job *job, cudl_toolkit_part compiler, int best)
{
    const char *path = cudl_toolkit_get_part_path(job->toolkit, compiler);
    int version = cudl_toolkit_get_part_version(job->toolkit, compiler);
    int driver = job->options.driver_version;
    cudl_ptx_target target = {.size = sizeof target};
    if (best == 0 || (job->exact && best != job->architecture)) {
        cudl_ptx_get_target(job->architecture / 10, job->architecture % 10, &target);
        char since[64] = "";
        if (target.cuda_version)
            snprintf(since, sizeof since, ", which came with CUDA %d.%d",
                     CUDLI_VERSION_PARTS(target.cuda_version));
        return cudli_fail(CUDL_ERROR_VERSION_MISMATCH,
                          "%s: %s is CUDA %d.%d, and cannot compile for sm_%d%s. Install %s "
                          "toolkit.",
                          job->caller, path, CUDLI_VERSION_PARTS(version), job->architecture, since,
                          best ? "a newer" : "an older");
    }
    cudl_code_kind kind = job->options.output;
    if (kind == CUDL_CODE_AUTO)
        kind = best == job->architecture ? CUDL_CODE_CUBIN : CUDL_CODE_PTX;
    /* Lowering changes the version of PTX but not its target, so the driver must know that. */
    while (kind == CUDL_CODE_PTX && driver && !job->exact &&
           cudli_architecture_since(best) > driver && cudli_toolkit_target(version, best - 1))
        best = cudli_toolkit_target(version, best - 1);
    cudli_job_set_form(job, kind, best);
    return CUDL_SUCCESS;
}

cudl_status cudli_job_choose_form_by_version(struct cudli_job *job, cudl_toolkit_part compiler)
{
    int version = cudl_toolkit_get_part_version(job->toolkit, compiler);
    int best = version ? cudli_toolkit_target(version, job->architecture) : job->architecture;
    return cudli_job_choose_form(job, compiler, best);
}
