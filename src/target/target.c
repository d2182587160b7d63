/* The life of a target, and what it tells of itself. */
#include "state.h"

#include <stdio.h>

cudl_status cudli_target_read_options(const cudl_target_options *given,
                                      cudl_target_options *options)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_read(options, sizeof *options, given, "cudl_target_options"));
    bool own = options->flags & CUDL_TARGET_OWN_CONTEXT;
    if (options->flags & ~(unsigned)CUDL_TARGET_OWN_CONTEXT)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "flags 0x%x has an unknown bit.",
                          options->flags);
    if (own && options->context)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "set either context or CUDL_TARGET_OWN_CONTEXT, not both.");
    if (!own && options->context_flags)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "context_flags needs CUDL_TARGET_OWN_CONTEXT.");
    return cudli_check_process();
}

static cudl_status find_device(const cudl_target_options *options, cudl_device *device)
{
    if (!options->context && !options->device)
        return cudl_device_choose(NULL, device);
    if (!options->context) {
        *device = *options->device;
        return CUDL_SUCCESS;
    }
    CUDLI_RETURN_ON_ERROR(cudl_context_get_device(options->context, device));
    if (options->device && *options->device != *device)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "the context is on device %d, not %d.", *device,
                          *options->device);
    return CUDL_SUCCESS;
}

static cudl_status read_device(cudl_target *target)
{
    cudl_device_properties *device = &target->properties;
    device->size = sizeof *device;
    target->architecture.size = sizeof target->architecture;
    CUDLI_RETURN_ON_ERROR(cudl_device_get_properties(target->device, device));
    CUDLI_RETURN_ON_ERROR(cudl_architecture_get_for_device(target->device, &target->architecture));
    snprintf(target->description, sizeof target->description,
             "%s (device %d), compute capability %d.%d, %d SMs at %d MHz, %zu MiB", device->name,
             target->device, device->major, device->minor, device->multiprocessor_count,
             device->clock_khz / 1000, device->total_memory >> 20);
    return CUDL_SUCCESS;
}

static cudl_status take_context(cudl_target *target, const cudl_target_options *options)
{
    target->context = options->context;
    if (options->context)
        return CUDL_SUCCESS;
    bool own = options->flags & CUDL_TARGET_OWN_CONTEXT;
    CUDLI_RETURN_ON_ERROR(
        own ? cudl_context_create(target->device, options->context_flags, &target->context)
            : cudl_context_retain_primary(target->device, &target->context));
    target->tie = own ? CUDLI_CONTEXT_OWN : CUDLI_CONTEXT_PRIMARY;
    return CUDL_SUCCESS;
}

static cudl_status drop_context(cudl_target *target)
{
    if (target->tie == CUDLI_CONTEXT_OWN)
        return cudl_context_destroy(target->context);
    if (target->tie == CUDLI_CONTEXT_PRIMARY)
        return cudl_context_release_primary(target->device);
    return CUDL_SUCCESS;
}

/* Frees all but the context and the struct. With no work done yet, it calls no driver. */
static cudl_status empty(cudl_target *target)
{
    cudl_status status = cudli_timeline_drain(target);
    cudli_buffers_destroy(&target->buffers);
    cudli_keep_failure(&status, cudli_programs_destroy(&target->programs));
    cudli_keep_failure(&status, cudli_pool_destroy(target));
    cudli_keep_failure(&status, cudli_timeline_destroy(target));
    cudli_lock_destroy(&target->lock);
    return status;
}

static cudl_status set_up(cudl_target *target, const cudl_target_options *options)
{
    target->table = cudli_table();
    target->released_end = &target->released;
    cudli_lock_init(&target->lock);
    cudli_pool_init(&target->pool, options->memory_limit);
    cudli_buffers_init(&target->buffers);
    cudli_programs_init(&target->programs);
    CUDLI_RETURN_ON_ERROR(cudli_timeline_init(target));
    CUDLI_RETURN_ON_ERROR(find_device(options, &target->device));
    CUDLI_RETURN_ON_ERROR(read_device(target));
    return take_context(target, options);
}

static cudl_status create(const cudl_target_options *given, cudl_target **target)
{
    cudl_target_options options;
    CUDLI_RETURN_ON_ERROR(cudli_target_read_options(given, &options));
    cudl_target *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return cudli_fail_host_memory();
    cudl_status status = set_up(fresh, &options);
    if (status == CUDL_SUCCESS) {
        *target = fresh;
    } else {
        empty(fresh);
        free(fresh);
    }
    return status;
}

cudl_status cudl_target_create(const cudl_target_options *options, cudl_target **target)
{
    if (!target)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: target is NULL.", __func__);
    *target = NULL;
    return cudli_error_prefix(__func__, create(options, target));
}

cudl_status cudl_target_destroy(cudl_target *target)
{
    if (!target)
        return CUDL_SUCCESS;
    if (target->pooled)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: the target is on loan. Use cudl_target_pool_release().", __func__);
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter(target, __func__, "target", &guard));
    cudl_status status = cudli_context_guard_leave(&guard, empty(target));
    cudli_keep_failure(&status, cudli_error_prefix(__func__, drop_context(target)));
    free(target);
    return status;
}

/* Needs the lock. Callers queue their own work on the reservoir's streams, unknown to the clock. */
static cudl_status wait_for_lanes(cudl_target *target)
{
    for (struct cudli_lane *lane = target->timeline.lanes; lane; lane = lane->next) {
        lane->clock += lane->kind == CUDLI_LANE_RESERVOIR;
        CUDLI_RETURN_ON_ERROR(cudli_ticket_wait(target, cudli_lane_now(lane)));
    }
    return CUDL_SUCCESS;
}

cudl_status cudl_target_synchronize(cudl_target *target)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter(target, __func__, "target", &guard));
    cudli_lock(&target->lock);
    cudl_status status = wait_for_lanes(target);
    cudli_unlock(&target->lock);
    if (status == CUDL_SUCCESS)
        cudli_programs_collect(target);
    return cudli_context_guard_leave(&guard, status);
}

cudl_status cudl_target_get_info(const cudl_target *target, cudl_target_info *info)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(info, "cudl_target_info"));
    CUDLI_RETURN_ON_ERROR(cudli_target_check(target, __func__, "target"));
    cudl_target_info own = {
        .name = target->properties.name,
        .description = target->description,
        .properties = &target->properties,
        .context = target->context,
        .device = target->device,
        .compute_units = target->properties.multiprocessor_count,
    };
    cudli_sized_write(info, &own, sizeof own);
    return CUDL_SUCCESS;
}

cudl_status cudl_target_get_stats(cudl_target *target, cudl_target_stats *stats)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(stats, "cudl_target_stats"));
    CUDLI_RETURN_ON_ERROR(cudli_target_check(target, __func__, "target"));
    const struct cudli_pool *pool = &target->pool;
    pthread_mutex_lock(&target->programs.mutex);
    cudli_lock(&target->lock);
    cudl_target_stats own = {
        .limit = pool->limit,
        .in_use = pool->in_use,
        .reserved = pool->reserved,
        .peak_in_use = pool->peak_in_use,
        .peak_reserved = pool->peak_reserved,
        .held_for_graphs = pool->held_bytes,
        .blocks = pool->taken.count,
        .streams = target->reservoir_size,
        .programs = target->programs.index.count,
        .driver_allocations = pool->growths,
        .builds = target->programs.builds,
        .uploads = target->buffers.uploads,
        .downloads = target->buffers.downloads,
        .spills = target->buffers.spills,
    };
    cudli_unlock(&target->lock);
    pthread_mutex_unlock(&target->programs.mutex);
    cudli_sized_write(stats, &own, sizeof own);
    return CUDL_SUCCESS;
}

cudl_status cudl_target_reset_peaks(cudl_target *target)
{
    CUDLI_RETURN_ON_ERROR(cudli_target_check(target, __func__, "target"));
    cudli_lock(&target->lock);
    target->pool.peak_in_use = target->pool.in_use;
    target->pool.peak_reserved = target->pool.reserved;
    cudli_unlock(&target->lock);
    return CUDL_SUCCESS;
}
