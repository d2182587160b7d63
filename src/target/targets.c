/* The list of all targets, through which one target's idle memory serves another that is short. */
#include "state.h"

/* Held for the whole of a trim, so that no target is destroyed meanwhile. */
static pthread_mutex_t targets_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct cudli_link all_targets = {&all_targets, &all_targets};

void cudli_targets_add(cudl_target *target)
{
    pthread_mutex_lock(&targets_mutex);
    cudli_list_append(&all_targets, &target->link);
    pthread_mutex_unlock(&targets_mutex);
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
