/* Streams, the default ones too, and host functions. */
#include "graph/graph.h"
#include "memory/memory.h"

static void release(void *object)
{
    sim_capture_leave(object);
}

static struct sim_stream *create(struct sim_context *context)
{
    struct sim_stream *stream = sim_object_new(SIM_STREAM, sizeof *stream, context, release);
    if (stream)
        stream->hints = SIM_DEFAULT_HINTS;
    return stream;
}

/* The legacy stream for a `thread` of 0. */
static cudl_status default_stream(uint64_t thread, struct sim_stream **found)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_current(&context));
    struct sim_stream *stream;
    for (size_t i = 0; (stream = sim_object_next(SIM_STREAM, &i));)
        if (stream->object.internal && stream->object.context == context &&
            stream->thread == thread)
            break;
    if (!stream)
        stream = create(context);
    if (!stream)
        return CUDL_ERROR_OUT_OF_MEMORY;
    stream->object.internal = true;
    stream->legacy = !thread;
    stream->thread = thread;
    *found = stream;
    return CUDL_SUCCESS;
}

cudl_status sim_stream_find(cudl_stream handle, struct sim_stream **stream)
{
    if (handle == CUDL_STREAM_PER_THREAD || (!handle && sim_thread.row->per_thread))
        return default_stream(sim_thread.id, stream);
    if (handle == CUDL_STREAM_LEGACY || !handle)
        return default_stream(0, stream);
    *stream = sim_object_find(SIM_STREAM, handle);
    return *stream ? CUDL_SUCCESS : CUDL_ERROR_INVALID_HANDLE;
}

cudl_status sim_stream_get(cudl_stream handle, struct sim_stream **stream)
{
    CUDLI_RETURN_ON_ERROR(sim_stream_find(handle, stream));
    CUDLI_RETURN_ON_ERROR((*stream)->object.context->fault);
    return sim_capture_check_stream(*stream);
}

cudl_status sim_submit(struct sim_stream *stream, struct sim_work *work)
{
    return stream->capture ? sim_capture_add(stream, work) : sim_enqueue(stream, work);
}

cudl_status sim_stream_new(struct sim_context *context, unsigned flags, int priority,
                           cudl_stream *handle)
{
    if (!handle || flags > CUDL_STREAM_NON_BLOCKING)
        return CUDL_ERROR_INVALID_VALUE;
    struct sim_stream *stream = create(context);
    if (!stream)
        return CUDL_ERROR_OUT_OF_MEMORY;
    stream->flags = flags;
    if (priority < 0)
        stream->hints.priority =
            priority < SIM_GREATEST_PRIORITY ? SIM_GREATEST_PRIORITY : priority;
    *handle = stream->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuStreamCreateWithPriority(cudl_stream *handle, unsigned flags, int priority)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_current(&context));
    return sim_stream_new(context, flags, priority, handle);
}

cudl_status sim_cuStreamCreate(cudl_stream *handle, unsigned flags)
{
    return sim_cuStreamCreateWithPriority(handle, flags, 0);
}

cudl_status sim_cuStreamDestroy_v2(cudl_stream handle)
{
    return sim_object_destroy(SIM_STREAM, handle, CUDL_ERROR_INVALID_HANDLE);
}

static cudl_status query(const void *output, cudl_stream handle, struct sim_stream **stream)
{
    CUDLI_RETURN_ON_ERROR(sim_stream_find(handle, stream));
    return output ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuStreamGetFlags(cudl_stream handle, unsigned *flags)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(query(flags, handle, &stream));
    *flags = stream->flags;
    return CUDL_SUCCESS;
}

cudl_status sim_cuStreamGetPriority(cudl_stream handle, int *priority)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(query(priority, handle, &stream));
    *priority = stream->hints.priority;
    return CUDL_SUCCESS;
}

cudl_status sim_cuStreamGetId(cudl_stream handle, unsigned long long *id)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(query(id, handle, &stream));
    *id = stream->object.id;
    return CUDL_SUCCESS;
}

cudl_status sim_cuStreamGetDevice(cudl_stream handle, cudl_device *device)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(query(device, handle, &stream));
    CUDLI_RETURN_ON_ERROR(sim_capture_forbid(stream));
    *device = stream->object.context->device;
    return CUDL_SUCCESS;
}

cudl_status sim_cuStreamGetCtx(cudl_stream handle, cudl_context *context)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(query(context, handle, &stream));
    if (stream->object.context->green && sim_release >= 12050 && sim_release < 13000)
        return CUDL_ERROR_NOT_SUPPORTED;
    *context = stream->object.context->object.handle;
    return CUDL_SUCCESS;
}

/* A green context's stream also names the primary context of its device. */
cudl_status sim_cuStreamGetCtx_v2(cudl_stream handle, cudl_context *context,
                                  cudl_green_context *green)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(query(context ? (void *)context : green, handle, &stream));
    const struct sim_context *owner = stream->object.context;
    SIM_GIVE(green, owner->green ? owner->object.handle : NULL);
    SIM_GIVE(context, (owner->green ? sim.devices[owner->device].primary : owner)->object.handle);
    return CUDL_SUCCESS;
}

cudl_status sim_cuStreamGetGreenCtx(cudl_stream handle, cudl_green_context *green)
{
    return sim_cuStreamGetCtx_v2(handle, NULL, green);
}

static cudl_status point_of(cudl_stream handle, struct sim_sync_point *point)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(sim_stream_get(handle, &stream));
    CUDLI_RETURN_ON_ERROR(sim_capture_forbid(stream));
    CUDLI_RETURN_ON_ERROR(sim_capture_check_unsafe());
    *point = sim_stream_point(stream);
    return CUDL_SUCCESS;
}

cudl_status sim_cuStreamQuery(cudl_stream handle)
{
    struct sim_sync_point point;
    CUDLI_RETURN_ON_ERROR(point_of(handle, &point));
    return sim_poll(point);
}

cudl_status sim_cuStreamSynchronize(cudl_stream handle)
{
    struct sim_sync_point point;
    CUDLI_RETURN_ON_ERROR(point_of(handle, &point));
    CUDLI_RETURN_ON_ERROR(sim_wait(point));
    sim_pools_settle();
    return CUDL_SUCCESS;
}

cudl_status sim_cuLaunchHostFunc_v2(cudl_stream handle, cudl_host_fn function, void *user,
                                    unsigned mode)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(sim_stream_get(handle, &stream));
    if (!function || mode > CUDL_HOST_TASK_SPINWAIT)
        return CUDL_ERROR_INVALID_VALUE;
    return sim_submit(stream, &(struct sim_work){.type = CUDL_GRAPH_NODE_TYPE_HOST,
                                                 .host = {.function = function, .user = user}});
}

cudl_status sim_cuLaunchHostFunc(cudl_stream handle, cudl_host_fn function, void *user)
{
    return sim_cuLaunchHostFunc_v2(handle, function, user, CUDL_HOST_TASK_BLOCKING);
}

cudl_status sim_cuStreamAddCallback(cudl_stream handle, cudl_stream_callback callback, void *user,
                                    unsigned flags)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(sim_stream_get(handle, &stream));
    if (!callback || flags)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(sim_capture_forbid(stream));
    return sim_enqueue(
        stream, &(struct sim_work){.type = CUDL_GRAPH_NODE_TYPE_HOST,
                                   .host = {.callback = callback, .stream = handle, .user = user}});
}
