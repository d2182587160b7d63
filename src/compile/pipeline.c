#include "pipeline.h"

#include "code/code.h"
#include "compile/cache/cache.h"
#include "compile/cache/headers.h"
#include "compile/cache/key.h"

static cudl_status run(struct cudli_job *job, struct cudli_route route)
{
    CUDLI_RETURN_ON_ERROR(route.run(job));
    if (job->result->image.size > 0 || cudli_compilation_is_short(job->result))
        return CUDL_SUCCESS;
    cudli_bytes_print(&job->result->log,
                      "error: %s made no code; an argument may have asked for "
                      "another output than %s\n",
                      job->result->compiler, cudli_code_title(job->result->kind));
    return cudli_job_fail(job, CUDL_ERROR_COMPILE_FAILED, "");
}

/* Everything was noted before the tools ran. If it still holds, that is what they saw. */
static void store(struct cudli_job *job, struct cudli_route route, const struct cudli_cache *cache,
                  struct cudli_view key)
{
    struct cudli_dependencies *dependencies = &job->dependencies;
    struct cudli_bytes key_now = {0};
    cudli_key_build(job, route.name, &key_now);
    if (dependencies->stored.failed || dependencies->watched.failed ||
        cudli_compilation_is_short(job->result))
        cudli_dependencies_doubt(dependencies, "the host", "ran out of memory");
    else if (!cudli_view_equal(key, cudli_bytes_view(&key_now)) ||
             !cudli_dependencies_hold(cudli_bytes_view(&dependencies->stored)) ||
             !cudli_dependencies_hold(cudli_bytes_view(&dependencies->watched)))
        cudli_dependencies_doubt(dependencies, "a file or a folder", "changed during the compile");
    cudli_bytes_free(&key_now);
    if (!dependencies->doubt[0])
        cudli_cache_store(cache, key, cudli_bytes_view(&dependencies->stored), job->inputs[0].name,
                          job->result);
}

static cudl_status run_and_store(struct cudli_job *job, struct cudli_route route,
                                 const struct cudli_cache *cache, struct cudli_view key)
{
    const char *doubt = job->dependencies.doubt;
    if (!doubt[0] && job->inputs[0].kind == CUDL_CODE_CUDA)
        cudli_headers_follow(job);
    CUDLI_RETURN_ON_ERROR(run(job, route));
    if (!doubt[0])
        store(job, route, cache, key);
    if (doubt[0])
        cudli_log(CUDL_LOG_INFO, "%s is not cached: %s.", job->inputs[0].name, doubt);
    return CUDL_SUCCESS;
}

cudl_status cudli_route_take(struct cudli_job *job, struct cudli_route route)
{
    struct cudli_cache cache;
    if (!route.name || cudli_job_has(job, CUDL_COMPILE_NO_CACHE) ||
        !cudli_cache_open(job->options.cache_folder, job->options.cache_limit, &cache))
        return run(job, route);
    struct cudli_bytes key = {0};
    cudli_key_build(job, route.name, &key);
    cudl_status status = CUDL_SUCCESS;
    if (job->dependencies.doubt[0] ||
        !cudli_cache_load(&cache, cudli_bytes_view(&key), job->result))
        status = run_and_store(job, route, &cache, cudli_bytes_view(&key));
    cudli_bytes_free(&key);
    return status;
}

cudl_status cudli_route_finish(struct cudli_job *job, cudl_status status,
                               cudl_compilation **compilation)
{
    if (status == CUDL_SUCCESS && cudli_compilation_is_short(job->result))
        status = cudli_job_out_of_memory(job);
    bool refused = status == CUDL_ERROR_COMPILE_FAILED || status == CUDL_ERROR_LINK_FAILED;
    if (refused) {
        cudli_bytes_free(&job->result->image);
        cudli_bytes_free(&job->result->names);
        job->result->kind = CUDL_CODE_AUTO;
    }
    if (refused || status == CUDL_SUCCESS) {
        *compilation = job->result;
        job->result = NULL;
    }
    return cudli_job_end(job, status);
}
