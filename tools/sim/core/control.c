/* What <cudl/sim.h> offers. */
#include "memory/memory.h"
#include "module/code.h"
#include "stream/work.h"

SIM_EXPORT int cudl_sim_version(void);
SIM_EXPORT const cudl_sim *cudl_sim_control(void);

static cudl_status set_kernel(const char *name, cudl_sim_kernel_fn body, void *user)
{
    if (!name)
        return CUDL_ERROR_INVALID_VALUE;
    sim_lock();
    return sim_leave(sim_body_set(name, body, user));
}

static cudl_status fail(const char *symbol, uint64_t nth, cudl_status code)
{
    struct sim_failure failure = {.countdown = nth, .code = code};
    if (code == CUDL_SUCCESS)
        return CUDL_ERROR_INVALID_VALUE;
    if (symbol && !sim_symbol_exists(symbol))
        return CUDL_ERROR_NOT_FOUND;
    if (symbol)
        memcpy(failure.symbol, symbol, strlen(symbol) + 1);
    sim_lock();
    if (sim.failure_count == SIM_MAX_FAILURES)
        return sim_leave(CUDL_ERROR_TOO_LARGE);
    sim.failures[sim.failure_count++] = failure;
    return sim_leave(CUDL_SUCCESS);
}

static void clear_failures(void)
{
    sim_lock();
    sim.failure_count = 0;
    for (size_t i = 0; i < SIM_MAX_DEVICES; i++)
        sim.devices[i].fault = CUDL_SUCCESS;
    sim_unlock();
}

static const char *last_failed(void)
{
    sim_lock();
    const struct sim_row *row = sim.last_failed;
    sim_unlock();
    return row ? row->symbol : "";
}

static const char *last_call(void)
{
    return sim_thread.row ? sim_thread.row->symbol : "";
}

static uint64_t calls(const char *symbol)
{
    uint64_t total = 0;
    sim_lock();
    for (size_t slot = 0; slot < SIM_ROW_COUNT; slot++)
        if (sim.calls[slot] && (!symbol || sim_row_matches(&sim_rows[slot], symbol)))
            total += sim.calls[slot];
    sim_unlock();
    return total;
}

static uint64_t count_objects(cudl_sim_counter counter)
{
    static const cudl_sim_counter counters[SIM_KIND_COUNT] = {
        [SIM_STREAM] = CUDL_SIM_STREAMS,       [SIM_EVENT] = CUDL_SIM_EVENTS,
        [SIM_MODULE] = CUDL_SIM_MODULES,       [SIM_LINKER] = CUDL_SIM_LINKERS,
        [SIM_GRAPH] = CUDL_SIM_GRAPHS,         [SIM_EXEC] = CUDL_SIM_GRAPH_EXECS,
        [SIM_POOL] = CUDL_SIM_POOLS,           [SIM_RESERVATION] = CUDL_SIM_MAPPINGS,
        [SIM_PHYSICAL] = CUDL_SIM_ALLOCATIONS, [SIM_MULTICAST] = CUDL_SIM_ALLOCATIONS,
        [SIM_MIPMAP] = CUDL_SIM_ARRAYS,        [SIM_ARRAY] = CUDL_SIM_ARRAYS,
        [SIM_TEXTURE] = CUDL_SIM_TEXTURES,     [SIM_SURFACE] = CUDL_SIM_TEXTURES,
        [SIM_LIBRARY] = CUDL_SIM_MODULES,
    };
    uint64_t total = sim_regions_count(counter);
    for (enum sim_kind kind = 0; kind < SIM_KIND_COUNT; kind++) {
        const struct sim_object *object;
        for (size_t i = 0; counters[kind] == counter && (object = sim_object_next(kind, &i));)
            total += !object->internal;
    }
    return total;
}

static uint64_t count_contexts(bool only_profiling)
{
    uint64_t total = 0;
    const struct sim_context *context;
    for (size_t i = 0; (context = sim_object_next(SIM_CONTEXT, &i));)
        total += context->alive && (context->profiling || !only_profiling);
    return total;
}

static uint64_t count_locked(cudl_sim_counter counter)
{
    uint64_t total = 0;
    switch (counter) {
    case CUDL_SIM_OBJECTS:
        for (counter = CUDL_SIM_ALLOCATIONS; counter <= CUDL_SIM_TEXTURES; counter++)
            total += count_objects(counter);
        return total + count_contexts(false);
    case CUDL_SIM_CONTEXTS:
    case CUDL_SIM_PROFILING:
        return count_contexts(counter == CUDL_SIM_PROFILING);
    case CUDL_SIM_DEVICE_BYTES:
    case CUDL_SIM_PRIMARY_RETAINS:
        for (int i = 0; i < sim.device_count; i++)
            total += counter == CUDL_SIM_DEVICE_BYTES ? sim.devices[i].used_bytes
                                                      : sim.devices[i].retains;
        return total;
    case CUDL_SIM_PENDING:
        return sim_pending_count();
    case CUDL_SIM_LAUNCHES:
        return sim.launches;
    case CUDL_SIM_UPLOADS:
        return sim.uploads;
    case CUDL_SIM_DOWNLOADS:
        return sim.downloads;
    case CUDL_SIM_BLOCKED_CALLS:
        return sim.blocked_calls;
    case CUDL_SIM_INJECTED:
        return sim.injected;
    case CUDL_SIM_FREED_IN_USE:
        return sim.freed_in_use;
    case CUDL_SIM_BAD_ACCESSES:
        return sim.bad_accesses;
    default:
        return count_objects(counter);
    }
}

static uint64_t count(cudl_sim_counter counter)
{
    sim_lock();
    uint64_t total = count_locked(counter);
    sim_unlock();
    return total;
}

static cudl_status set_memory(cudl_device device, uint64_t bytes)
{
    sim_lock();
    cudl_status status =
        bytes > SIM_MAX_MEMORY ? CUDL_ERROR_INVALID_VALUE : sim_check_device(device);
    if (status == CUDL_SUCCESS)
        sim.devices[device].total_bytes = bytes;
    return sim_leave(status);
}

static cudl_status set_attribute(cudl_device device, int attribute, int value)
{
    if (attribute <= 0 || attribute >= SIM_ATTRIBUTE_COUNT)
        return CUDL_ERROR_INVALID_VALUE;
    sim_lock();
    cudl_status status = sim_check_device(device);
    if (status == CUDL_SUCCESS)
        sim.devices[device].attributes[attribute] = value;
    return sim_leave(status);
}

static cudl_status set_name(cudl_device device, const char *name)
{
    sim_lock();
    cudl_status status = name ? sim_check_device(device) : CUDL_ERROR_INVALID_VALUE;
    if (status == CUDL_SUCCESS)
        sim_device_set_name(&sim.devices[device], name);
    return sim_leave(status);
}

static void set_progress(cudl_sim_progress progress)
{
    sim_lock();
    sim_progress_set(progress);
    sim_unlock();
}

static size_t step(cudl_stream handle, size_t most)
{
    if (sim_thread.in_callback)
        return 0;
    sim_lock();
    struct sim_stream *stream = NULL;
    size_t ran = 0;
    if (!handle)
        ran = sim_step((struct sim_sync_point){.last = UINT64_MAX}, most);
    else if (sim_stream_find(handle, &stream) == CUDL_SUCCESS)
        ran = sim_step(sim_stream_point(stream), most);
    sim_unlock();
    return ran;
}

int cudl_sim_version(void)
{
    return sim_release;
}

const cudl_sim *cudl_sim_control(void)
{
    static const cudl_sim table = {
        .size = sizeof table,
        .set_kernel = set_kernel,
        .inject = fail,
        .clear_failures = clear_failures,
        .last_failed = last_failed,
        .last_call = last_call,
        .calls = calls,
        .count = count,
        .set_memory = set_memory,
        .set_attribute = set_attribute,
        .set_name = set_name,
        .set_progress = set_progress,
        .step = step,
    };
    sim_lock();
    sim_stay_loaded();
    sim_unlock();
    return &table;
}
