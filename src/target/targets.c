/* The list of all targets, through which they share default streams and idle memory. */
#include "state.h"

/* Held for the whole of a trim, so that no target is destroyed meanwhile. */
static pthread_mutex_t targets_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct cudli_link all_targets = {&all_targets, &all_targets};

/* A context keeps its handle across a reset, so the other target must also be from after the last.
 */
static cudl_status find_default_stream(const cudl_target *target,
                                       struct cudli_default_stream **found)
{
    *found = NULL;
    for (struct cudli_link *link = all_targets.next; link != &all_targets; link = link->next) {
        const cudl_target *other = CUDLI_OWNER_OF(link, cudl_target, link);
        cudl_status status = other->context == target->context ? cudli_context_watch_probe(other)
                                                               : CUDL_ERROR_CONTEXT_IS_DESTROYED;
        if (status == CUDL_ERROR_CONTEXT_IS_DESTROYED)
            continue;
        if (status != CUDL_SUCCESS)
            return cudli_fail(status, "cannot check another target's context: %s.",
                              cudl_status_name(status));
        *found = other->default_stream;
        break;
    }
    return CUDL_SUCCESS;
}

static cudl_status take_default_stream(cudl_target *target)
{
    struct cudli_default_stream *stream;
    CUDLI_RETURN_ON_ERROR(find_default_stream(target, &stream));
    if (!stream) {
        stream = calloc(1, sizeof *stream);
        if (!stream)
            return cudli_fail_host_memory();
        cudl_status status =
            CUDLI_CALL_AS(NULL, StreamCreate, (&stream->handle, 0), "create a stream");
        if (status != CUDL_SUCCESS) {
            free(stream);
            return status;
        }
    }
    stream->references++;
    target->default_stream = stream;
    cudli_lock(&target->timeline.lock);
    cudl_status status = cudli_timeline_start(&target->timeline, target->context, stream->handle);
    cudli_unlock(&target->timeline.lock);
    return status;
}

cudl_status cudli_targets_add(cudl_target *target)
{
    pthread_mutex_lock(&targets_mutex);
    cudl_status status = take_default_stream(target);
    if (status == CUDL_SUCCESS)
        cudli_list_append(&all_targets, &target->link);
    pthread_mutex_unlock(&targets_mutex);
    return status;
}

cudl_status cudli_targets_drop_default_stream(cudl_target *target, bool context_exists)
{
    struct cudli_default_stream *stream = target->default_stream;
    target->default_stream = NULL;
    pthread_mutex_lock(&targets_mutex);
    bool was_last = stream && --stream->references == 0;
    pthread_mutex_unlock(&targets_mutex);
    if (!was_last)
        return CUDL_SUCCESS;
    cudl_status status = CUDL_SUCCESS;
    if (context_exists)
        status = CUDLI_CALL_AS(NULL, StreamDestroy_v2, (stream->handle), "free a stream");
    free(stream);
    return status;
}

void cudli_targets_remove(cudl_target *target)
{
    pthread_mutex_lock(&targets_mutex);
    cudli_list_remove(&target->link);
    pthread_mutex_unlock(&targets_mutex);
}

/* A failure counts as nothing released. The other target's own calls will report it. */
static bool trim_other(cudl_target *other)
{
    struct cudli_context_guard guard;
    if (cudli_context_guard_enter(other, "cudl_target_trim", "target", &guard) != CUDL_SUCCESS)
        return false;
    bool unloaded = cudli_programs_unload_unused(other);
    cudli_lock(&other->timeline.lock);
    uint64_t reserved = other->pool.reserved;
    cudl_status status = cudli_pool_trim(&other->pool, other->pool.in_use);
    bool released = other->pool.reserved < reserved;
    cudli_target_leave(&guard, status);
    return unloaded || released;
}

bool cudli_targets_trim_others(cudl_target *target)
{
    bool released = false;
    cudli_unlock(&target->timeline.lock);
    pthread_mutex_lock(&targets_mutex);
    for (struct cudli_link *link = all_targets.next; link != &all_targets; link = link->next) {
        cudl_target *other = CUDLI_OWNER_OF(link, cudl_target, link);
        if (other != target && other->device == target->device)
            released |= trim_other(other);
    }
    pthread_mutex_unlock(&targets_mutex);
    cudli_lock(&target->timeline.lock);
    return released;
}
