#include "pipeline.h"

#include "arch/targets.h"
#include "base/settings.h"
#include "code/carry.h"
#include "code/detect.h"
#include "code/ptx_lexer.h"
#include "compile/cache/cache.h"
#include "compile/cache/headers.h"
#include "compile/cache/key.h"

#include <string.h>

/* Checks what the compiler will read, and lists in the job's dependencies the files among that. */
static cudl_status inspect_sources(struct cudli_job *job)
{
    for (const struct cudli_input *input = job->inputs; input < job->inputs + job->input_count;
         input++)
        if (input->owned.data && input->kind <= CUDL_CODE_PTX)
            CUDLI_RETURN_ON_ERROR(cudli_job_check_nesting(job, input->name, input->code));
    return job->inputs[0].kind == CUDL_CODE_CUDA ? cudli_headers_follow(job) : CUDL_SUCCESS;
}

/* Relocatable PTX goes to a linker, which may be newer than the driver within a major version. */
static bool is_too_new_for_driver(const struct cudli_job *job, int release)
{
    int driver = job->options.driver_version;
    if (cudli_job_has(job, CUDL_COMPILE_RELOCATABLE))
        return driver && release / 1000 > driver / 1000;
    return driver && release > driver;
}

/* Loading would lower the PTX too. This way it is cached, and also suits programs without cudl. */
static cudl_status lower_for_driver(struct cudli_job *job)
{
    struct cudli_bytes *ptx = &job->result->image;
    struct cudli_ptx_header header;
    if (!cudli_ptx_read_header(cudli_bytes_view(ptx).data, &header) ||
        !is_too_new_for_driver(job, cudli_cuda_of_ptx(header.version)))
        return CUDL_SUCCESS;
    /* Only CUDL_MAX_CUDA can make a real GPU newer than its driver, and loading allows for that. */
    if (job->options.arch &&
        cudli_arch_first_cuda(header.target.architecture, header.target.suffix) >
            job->options.driver_version)
        return cudli_fail(CUDL_ERROR_VERSION_MISMATCH,
                          "%s: %s is PTX for sm_" CUDLI_TARGET_FORMAT
                          ", which a driver of CUDA %d.%d "
                          "does not know. Compile for an earlier architecture.",
                          job->caller, job->inputs[0].name, CUDLI_TARGET_PARTS(header.target),
                          CUDLI_VERSION_PARTS(job->options.driver_version));
    const struct cudli_recipient driver = {
        .release = job->options.driver_version, .gpus = &job->architecture, .gpu_count = 1};
    struct cudli_bytes lowered = {0};
    cudl_status status = cudli_image_carry(cudli_bytes_view(ptx), &driver, &lowered);
    if (status == CUDL_SUCCESS && lowered.size > 0) {
        cudli_bytes_free(ptx);
        cudli_bytes_add(ptx, cudli_view_of(lowered.data));
    }
    cudli_bytes_free(&lowered);
    if (status == CUDL_SUCCESS)
        return CUDL_SUCCESS;
    if (status == CUDL_ERROR_OUT_OF_MEMORY || status == CUDL_ERROR_OUT_OF_HOST_MEMORY)
        return cudli_job_out_of_memory(job);
    return cudli_fail(CUDL_ERROR_VERSION_MISMATCH,
                      "%s: %s is PTX of CUDA %d.%d, which a driver of CUDA %d.%d cannot load, and "
                      "cudl cannot lower it: %s",
                      job->caller, job->inputs[0].name,
                      CUDLI_VERSION_PARTS(cudli_cuda_of_ptx(header.version)),
                      CUDLI_VERSION_PARTS(driver.release), cudl_last_error());
}

static cudl_status run_tools(struct cudli_job *job, struct cudli_pipeline pipeline)
{
    CUDLI_RETURN_ON_ERROR(inspect_sources(job));
    CUDLI_RETURN_ON_ERROR(pipeline.run(job));
    if (job->result->kind == CUDL_CODE_PTX)
        CUDLI_RETURN_ON_ERROR(lower_for_driver(job));
    if (job->result->image.size > 0 || cudli_compilation_is_short(job->result))
        return CUDL_SUCCESS;
    cudli_bytes_print(&job->result->log,
                      "error: %s made no code; an argument may have asked for "
                      "another output than %s\n",
                      job->result->compiler, cudli_code_title(job->result->kind));
    return cudli_job_fail(job, CUDL_ERROR_COMPILE_FAILED, "");
}

/* The dependencies were noted before the tools ran. If they still hold, the tools saw the same. */
static void check_nothing_changed(struct cudli_job *job, struct cudli_pipeline pipeline,
                                  struct cudli_view key)
{
    struct cudli_dependencies *dependencies = &job->dependencies;
    struct cudli_bytes key_now = {0};
    cudli_key_build(job, pipeline.name, &key_now);
    cudli_dependencies_sort(dependencies);
    if (dependencies->stored.failed || dependencies->watched.failed ||
        cudli_compilation_is_short(job->result))
        cudli_dependencies_forbid_caching(dependencies, "the host", "ran out of memory");
    else if (!cudli_view_equal(key, cudli_bytes_view(&key_now)) ||
             !cudli_dependencies_hold(cudli_bytes_view(&dependencies->stored)) ||
             !cudli_dependencies_hold(cudli_bytes_view(&dependencies->watched)))
        cudli_dependencies_forbid_caching(dependencies, "a file or a folder",
                                          "changed during the compile");
    cudli_bytes_free(&key_now);
}

static cudl_status run_and_store(struct cudli_job *job, struct cudli_pipeline pipeline,
                                 const struct cudli_cache *cache, struct cudli_view key)
{
    const char *name = job->inputs[0].name;
    const char *uncacheable = job->dependencies.uncacheable;
    CUDLI_RETURN_ON_ERROR(run_tools(job, pipeline));
    if (!uncacheable[0])
        check_nothing_changed(job, pipeline, key);
    if (uncacheable[0]) {
        cudli_log(CUDL_LOG_INFO, "%s is not cached: %s.", name, uncacheable);
        return CUDL_SUCCESS;
    }
    int error = cudli_cache_store(cache, key, cudli_bytes_view(&job->dependencies.stored), name,
                                  job->result);
    if (error)
        cudli_log(CUDL_LOG_WARNING, "%s is not cached: cannot write in %s: %s.", name,
                  cache->folder, strerror(error));
    return CUDL_SUCCESS;
}

static cudl_status load_or_run(struct cudli_job *job, struct cudli_pipeline pipeline,
                               const struct cudli_cache *cache)
{
    struct cudli_bytes key = {0};
    cudli_key_build(job, pipeline.name, &key);
    cudl_status status = CUDL_SUCCESS;
    if (job->dependencies.uncacheable[0] ||
        !cudli_cache_load(cache, cudli_bytes_view(&key), job->result))
        status = run_and_store(job, pipeline, cache, cudli_bytes_view(&key));
    cudli_bytes_free(&key);
    return status;
}

/* A setting that is not understood must not pass in silence, nor stop the compile. */
static void warn_of_setting(struct cudli_job *job, const char *name, const char *value,
                            const char *problem)
{
    cudli_log(CUDL_LOG_WARNING, "%s \"%s\" %s.", name, value, problem);
    cudli_bytes_print(&job->result->log, "warning: %s \"%s\" %s.\n", name, value, problem);
}

cudl_status cudli_pipeline_run(struct cudli_job *job, struct cudli_pipeline pipeline)
{
    CUDLI_ASSERT(job->input_count > 0 && job->architecture > 0);
    if (!pipeline.name || cudli_job_has(job, CUDL_COMPILE_NO_CACHE))
        return run_tools(job, pipeline);
    struct cudli_cache cache = {.limit = job->options.cache_limit};
    bool limit_understood = cache.limit > 0 || cudli_cache_read_limit(&cache.limit);
    bool on = cache.limit > 0 && cudli_cache_find_folder(job->options.cache_folder, cache.folder);
    cudl_status status = on ? load_or_run(job, pipeline, &cache) : run_tools(job, pipeline);
    if (!limit_understood)
        warn_of_setting(job, "CUDL_CACHE_LIMIT", cudli_setting("CUDL_CACHE_LIMIT"),
                        "is neither a size such as 512M nor \"off\", so the limit stays at 1G");
    if (cache.folder[0] == '~')
        warn_of_setting(job, "the cache's folder", cache.folder,
                        "names no home that cudl knows, so nothing is cached. Give a full path");
    return status;
}
