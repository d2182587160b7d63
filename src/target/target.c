/* Creating, destroying and describing a target. */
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
    target->context_kind = own ? CUDLI_CONTEXT_OWN : CUDLI_CONTEXT_PRIMARY;
    return CUDL_SUCCESS;
}

static cudl_status drop_context(cudl_target *target)
{
    if (target->context_kind == CUDLI_CONTEXT_OWN)
        return cudl_context_destroy(target->context);
    if (target->context_kind == CUDLI_CONTEXT_PRIMARY)
        return cudl_context_release_primary(target->device);
    return CUDL_SUCCESS;
}

static void init(cudl_target *target, const cudl_target_options *options)
{
    cudli_timeline_init(&target->timeline, cudli_table());
    cudli_pool_init(&target->pool, &target->timeline);
    target->pool.limit = options->memory_limit;
    cudli_list_init(&target->completions);
    cudli_list_init(&target->spare_completions);
    cudli_buffers_init(&target->buffers);
    cudli_programs_init(&target->programs);
    cudli_staging_init(&target->staging);
}

/* Waits for the target's work, and writes changed buffers back. Needs a guard. */
static cudl_status finish_work(cudl_target *target)
{
    cudli_lock(&target->timeline.lock);
    cudli_timeline_end_captures(&target->timeline);
    cudl_status status = cudli_buffers_write_back(target);
    cudli_keep_failure(&status, cudli_timeline_drain(&target->timeline));
    cudli_unlock(&target->timeline.lock);
    return status;
}

/* Frees all that init() made and that was added since. With `context_exists`, it needs a guard. */
static cudl_status free_parts(cudl_target *target, bool context_exists)
{
    cudl_status status = cudli_staging_destroy(&target->staging, context_exists);
    cudli_buffers_destroy(&target->buffers);
    cudli_completions_destroy(target);
    cudli_keep_failure(&status, cudli_programs_destroy(&target->programs, context_exists));
    cudli_keep_failure(&status, cudli_pool_destroy(&target->pool, context_exists));
    cudli_keep_failure(&status, cudli_timeline_destroy(&target->timeline, context_exists));
    cudli_keep_failure(&status, cudli_targets_drop_default_stream(target, context_exists));
    if (context_exists)
        cudli_keep_failure(&status, cudli_context_watch_stop(target));
    return status;
}

/* Makes the driver's objects that every target has. A failure leaves none. */
static cudl_status start(cudl_target *target, const char *call)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_open(target, call, &guard));
    cudl_status status = cudli_context_watch_start(target);
    if (status == CUDL_SUCCESS)
        status = cudli_targets_add(target);
    if (status != CUDL_SUCCESS) {
        cudli_targets_drop_default_stream(target, true);
        cudli_context_watch_stop(target);
    }
    return cudli_context_guard_leave(&guard, status);
}

static cudl_status find_context(cudl_target *target, const cudl_target_options *options)
{
    CUDLI_RETURN_ON_ERROR(find_device(options, &target->device));
    CUDLI_RETURN_ON_ERROR(read_device(target));
    cudl_status status = take_context(target, options);
    if (status == CUDL_ERROR_OUT_OF_MEMORY) {
        cudli_lock(&target->timeline.lock);
        bool released = cudli_targets_trim_others(target);
        cudli_unlock(&target->timeline.lock);
        if (released)
            status = take_context(target, options);
    }
    target->pool.device_bytes = target->properties.total_memory;
    target->pool.device_name = target->properties.name;
    target->staging.context = target->context;
    return status;
}

cudl_status cudl_target_create(const cudl_target_options *options, cudl_target **target)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(target, NULL));
    cudl_target_options own;
    CUDLI_RETURN_ON_ERROR(cudli_error_prefix(__func__, cudli_target_read_options(options, &own)));
    cudl_target *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return cudli_error_prefix(__func__, cudli_fail_host_memory());
    init(fresh, &own);
    struct cudli_context_guard unopened = {.target = fresh, .call = __func__};
    cudl_status status = cudli_context_guard_explain(&unopened, find_context(fresh, &own));
    if (status == CUDL_SUCCESS)
        status = start(fresh, __func__);
    if (status != CUDL_SUCCESS) {
        free_parts(fresh, false);
        drop_context(fresh);
        free(fresh);
        return status;
    }
    *target = fresh;
    return CUDL_SUCCESS;
}

/* The driver's objects went with the context, and their handles may now be someone else's. */
static cudl_status destroy_lost(cudl_target *target, const char *call, bool was_reset)
{
    cudli_targets_remove(target);
    cudl_status status = cudli_target_fail_lost(target);
    if (cudli_buffers_have_unsaved(&target->buffers))
        cudli_set_error("%s Results that only the device held are lost.", cudl_last_error());
    else if (status == CUDL_ERROR_CONTEXT_IS_DESTROYED)
        status = CUDL_SUCCESS;
    free_parts(target, false);
    /* A reset leaves the references to a primary context as they were. */
    if (!was_reset || target->context_kind == CUDLI_CONTEXT_PRIMARY)
        cudli_keep_failure(&status, drop_context(target));
    free(target);
    return cudli_error_prefix(call, status);
}

cudl_status cudl_target_destroy(cudl_target *target)
{
    if (!target)
        return CUDL_SUCCESS;
    if (target->pooled)
        return CUDLI_INVALID(__func__, "the target is on loan. Use cudl_target_pool_release().");
    CUDLI_RETURN_ON_ERROR(cudli_target_check(target, __func__, "target"));
    cudl_status checked = cudli_error_prefix(__func__, cudli_target_check_context(target));
    if (checked != CUDL_SUCCESS && !cudli_target_is_lost(target))
        return checked;
    /* A sticky error may have been followed by a reset, so the driver is asked again. */
    cudl_status probed = checked == CUDL_SUCCESS ? checked : cudli_context_watch_probe(target);
    if (probed != CUDL_SUCCESS)
        return destroy_lost(target, __func__, probed == CUDL_ERROR_CONTEXT_IS_DESTROYED);

    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_open(target, __func__, &guard));
    cudli_targets_remove(target);
    cudl_status status = cudli_context_guard_explain(&guard, finish_work(target));
    /* The first failure says the most: after a sticky error, every free fails too. */
    char first_failure[CUDLI_MESSAGE_SIZE];
    snprintf(first_failure, sizeof first_failure, "%s", cudl_last_error());
    cudl_status freed = free_parts(target, true);
    cudli_context_guard_leave(&guard, CUDL_SUCCESS);
    cudli_keep_failure(&freed, drop_context(target));
    free(target);
    if (status != CUDL_SUCCESS)
        return cudli_fail(status, "%s", first_failure);
    return cudli_error_prefix(__func__, freed);
}

/* The program queues work of its own on pooled streams, so those are waited for up to now. */
static cudl_status wait_for_streams(struct cudli_timeline *timeline)
{
    for (struct cudli_stream_state *stream = timeline->streams; stream; stream = stream->next) {
        stream->submitted_seq += stream->kind == CUDLI_STREAM_POOLED;
        CUDLI_RETURN_ON_ERROR(cudli_sync_point_wait(timeline, cudli_stream_now(stream)));
    }
    return CUDL_SUCCESS;
}

cudl_status cudl_target_synchronize(cudl_target *target)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_target_enter(target, __func__, "target", &guard));
    /* The default stream's event also follows the program's work on the legacy stream. */
    target->timeline.default_stream->submitted_seq++;
    cudl_status status = wait_for_streams(&target->timeline);
    cudli_unlock(&target->timeline.lock);
    if (status == CUDL_SUCCESS) {
        cudli_staging_wait_idle(&target->staging);
        cudli_programs_unload_unused(target);
    }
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
    cudli_lock(&target->timeline.lock);
    cudl_target_stats own = {
        .limit = pool->limit,
        .in_use = pool->in_use,
        .reserved = pool->reserved,
        .peak_in_use = pool->peak_in_use,
        .peak_reserved = pool->peak_reserved,
        .held_for_graphs = pool->graph_owned_bytes,
        .blocks = pool->taken.count,
        .streams = target->pooled_streams,
        .programs = target->programs.count,
        .driver_allocations = pool->growths,
        .builds = target->programs.loads,
        .uploads = target->buffers.uploads,
        .downloads = target->buffers.downloads,
        .spills = target->buffers.spills,
    };
    cudli_unlock(&target->timeline.lock);
    pthread_mutex_unlock(&target->programs.mutex);
    cudli_sized_write(stats, &own, sizeof own);
    return CUDL_SUCCESS;
}

cudl_status cudl_target_reset_peaks(cudl_target *target)
{
    CUDLI_RETURN_ON_ERROR(cudli_target_check(target, __func__, "target"));
    cudli_lock(&target->timeline.lock);
    target->pool.peak_in_use = target->pool.in_use;
    target->pool.peak_reserved = target->pool.reserved;
    cudli_unlock(&target->timeline.lock);
    return CUDL_SUCCESS;
}
