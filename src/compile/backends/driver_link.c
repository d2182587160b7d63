/* Linking with the driver's linker, which needs a GPU and a context. */
#include "base/settings.h"
#include "tools.h"

#include <cudl/loader.h>
#include <cudl/module.h>

/* How the driver numbers sm_90a and sm_100f. */
enum {
    TARGET_SPECIFIC = 0x10000,
    TARGET_FAMILY = 0x20000,
};

static cudl_status link_here(struct cudli_job *job, const struct cudli_input *inputs, size_t count)
{
    cudl_jit_options options = {
        .size = sizeof options,
        .flags = cudli_job_has(job, CUDL_COMPILE_LINE_INFO) ? CUDL_JIT_FLAG_LINE_INFO : 0,
        .target = (unsigned)job->architecture + (job->suffix[0] == 'a') * TARGET_SPECIFIC +
                  (job->suffix[0] == 'f') * TARGET_FAMILY,
    };
    cudl_linker *linker;
    CUDLI_RETURN_ON_ERROR(cudl_linker_create(&options, &linker));
    cudl_status status = CUDL_SUCCESS;
    for (size_t i = 0; status == CUDL_SUCCESS && i < count; i++)
        status = cudl_linker_add(linker, inputs[i].kind, inputs[i].code.data, inputs[i].code.size,
                                 inputs[i].name);
    const void *cubin = NULL;
    size_t size = 0;
    cudl_jit_log *log = NULL;
    if (status == CUDL_SUCCESS)
        status = cudl_linker_link(linker, &cubin, &size, &log);
    cudli_bytes_add(&job->result->image, (struct cudli_view){cubin, size});
    const char *errors = cudl_jit_log_get_errors(log);
    if (errors[0])
        cudli_bytes_print(&job->result->log, "%s\n", errors);
    cudl_jit_log_destroy(log);
    cudl_linker_destroy(linker);
    if (status == CUDL_SUCCESS || status == CUDL_ERROR_OUT_OF_HOST_MEMORY)
        return status;
    return cudli_job_fail(job, CUDL_ERROR_LINK_FAILED, cudl_last_error());
}

static cudl_status link_in_primary(struct cudli_job *job, const struct cudli_input *inputs,
                                   size_t count)
{
    cudl_device device;
    cudl_context context;
    CUDLI_RETURN_ON_ERROR(cudli_job_find_device(job, &device));
    CUDLI_RETURN_ON_ERROR(cudl_context_retain_primary(device, &context));
    cudl_status status = cudl_context_push(context);
    if (status == CUDL_SUCCESS) {
        status = link_here(job, inputs, count);
        cudl_context_pop(&context);
    }
    cudl_context_release_primary(device);
    return status;
}

cudl_status cudli_driver_link(struct cudli_job *job, const struct cudli_input *inputs, size_t count)
{
    cudl_driver_info driver = {.size = sizeof driver};
    cudl_context current;
    CUDLI_RETURN_ON_ERROR(cudl_driver_get_info(&driver));
    CUDLI_RETURN_ON_ERROR(cudl_context_get_current(&current));
    int wanted = job->options.driver_version;
    if (wanted && wanted / 1000 < driver.version / 1000)
        return cudli_fail(
            CUDL_ERROR_VERSION_MISMATCH,
            "%s: only this machine's driver could make the cubin, and a driver of CUDA "
            "%d.%d cannot load those of CUDA %d.%d. Install a CUDA %d toolkit.",
            job->caller, CUDLI_VERSION_PARTS(wanted), CUDLI_VERSION_PARTS(driver.version),
            wanted / 1000);
    cudli_dependencies_forbid_caching(&job->dependencies, "the driver", "has a cache of its own");
    cudli_job_credit(job, driver.simulated ? "simulated driver" : "driver", driver.version);
    cudli_job_set_form(job, CUDL_CODE_CUBIN, job->architecture);
    return current ? link_here(job, inputs, count) : link_in_primary(job, inputs, count);
}
