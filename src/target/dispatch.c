/* One dispatch: checking its arguments, readying its buffers, and launching it. */
#include "state.h"

#include <cudl/launch.h>

enum {
    USUAL_ARGUMENTS = 32, /* more go on the heap */
    MOST_ARGUMENTS = 32768,
    KNOWN_FLAGS = CUDL_NDRANGE_ASYNC | CUDL_NDRANGE_STRIDED | CUDL_NDRANGE_COOPERATIVE,
    /*
     * A dispatch that writes this much of a host array records an event at once. The download can
     * then overlap with later kernels on the same stream, and the event costs little beside it.
     */
    LEAST_WRITE_WITH_EVENT = 4 << 20,
};

struct dispatch {
    struct cudli_context_guard guard;
    cudl_kernel *kernel;
    cudl_ndrange range;
    struct cudli_shape shape;
    const cudl_kernel_argument *arguments;
    size_t count;
    void **values;              /* a pointer to each argument, for the driver */
    cudl_device_ptr *addresses; /* what `values` points to for a buffer */
    struct cudli_pin pin;
    struct cudli_destination destination;
    bool waits; /* the call waits for the kernel */
    bool wants_event;
    struct cudli_pooled_event *event;
};

static cudl_status check_form(const cudl_target *target, const cudl_kernel_argument *argument,
                              size_t index)
{
    const char *fault = NULL;
    if (argument->reserved)
        fault = "has a reserved field that is not 0";
    else if (!argument->buffer && (!argument->value || !argument->bytes || argument->access))
        fault = "is neither a value with its bytes, nor a buffer with its access";
    else if (argument->buffer && (argument->value || argument->bytes))
        fault = "has both a buffer and a value. Set only one";
    else if (argument->buffer &&
             (argument->access < CUDL_BUFFER_READ || argument->access > CUDL_BUFFER_READ_WRITE))
        fault = "needs an access of CUDL_BUFFER_READ, _WRITE or _READ_WRITE";
    else if (argument->buffer && argument->buffer->storage->target != target)
        fault = "is a buffer of another target";
    if (fault)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "argument %zu %s.", index, fault);
    return CUDL_SUCCESS;
}

static void add_use(struct dispatch *dispatch, const cudl_buffer *buffer, unsigned access)
{
    size_t bytes = buffer->range.end - buffer->range.start;
    if (bytes == 0)
        return;
    dispatch->pin.uses[dispatch->pin.count++] =
        (struct cudli_use){buffer->storage, buffer->range, access};
    dispatch->wants_event |= (access & CUDL_BUFFER_WRITE) && bytes >= LEAST_WRITE_WITH_EVENT &&
                             !buffer->storage->temporary;
}

static cudl_status read_arguments(struct dispatch *dispatch)
{
    const cudl_kernel *kernel = dispatch->kernel;
    bool known = kernel->parameter_count >= 0;
    if (known && dispatch->count != (size_t)kernel->parameter_count)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "kernel %s takes %d arguments, not %zu.",
                          kernel->name, kernel->parameter_count, dispatch->count);
    for (size_t i = 0; i < dispatch->count; i++) {
        const cudl_kernel_argument *argument = &dispatch->arguments[i];
        CUDLI_RETURN_ON_ERROR(check_form(dispatch->guard.target, argument, i));
        size_t bytes = argument->buffer ? sizeof *dispatch->addresses : argument->bytes;
        if (known && bytes != kernel->parameter_sizes[i])
            return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                              "argument %zu of kernel %s takes %zu bytes, but the %s has %zu.", i,
                              kernel->name, kernel->parameter_sizes[i],
                              argument->buffer ? "buffer's address" : "value", bytes);
        dispatch->values[i] = argument->buffer ? &dispatch->addresses[i] : (void *)argument->value;
        if (argument->buffer)
            add_use(dispatch, argument->buffer, argument->access);
    }
    return CUDL_SUCCESS;
}

/*
 * A dispatch that names no stream runs on the target's default stream. One that names the legacy
 * stream must also follow the program's blocking streams, so it runs on the legacy stream itself.
 */
static cudl_stream launch_stream(const struct dispatch *dispatch)
{
    return dispatch->range.stream ? dispatch->range.stream : dispatch->destination.stream->handle;
}

static cudl_status call_driver(const struct dispatch *dispatch)
{
    const struct cudli_shape *shape = &dispatch->shape;
    bool cooperative = dispatch->range.flags & CUDL_NDRANGE_COOPERATIVE;
    if (!cooperative && !shape->cluster.x) {
        cudl_status status = dispatch->guard.target->timeline.table->LaunchKernel(
            dispatch->kernel->function, shape->grid.x, shape->grid.y, shape->grid.z, shape->block.x,
            shape->block.y, shape->block.z, (unsigned)dispatch->range.shared_bytes,
            launch_stream(dispatch), dispatch->values, NULL);
        return status == CUDL_SUCCESS ? status
                                      : cudli_fail_call(status, CUDLI_SLOT(LaunchKernel),
                                                        "cannot launch %s", dispatch->kernel->name);
    }
    cudl_launch_config config = {.size = sizeof config,
                                 .function = dispatch->kernel->function,
                                 .grid = shape->grid,
                                 .block = shape->block,
                                 .cluster = shape->cluster,
                                 .flags = cooperative ? CUDL_LAUNCH_COOPERATIVE : 0,
                                 .shared_bytes = dispatch->range.shared_bytes,
                                 .arguments = dispatch->values};
    cudl_status status = cudl_launch(&config, launch_stream(dispatch));
    return status == CUDL_SUCCESS ? status
                                  : cudli_fail(status, "cannot launch %s: %s",
                                               dispatch->kernel->name, cudl_last_error());
}

/* Releases the lock around the driver's call, which waits when the stream's queue is full. */
static cudl_status launch(struct dispatch *dispatch)
{
    cudl_target *target = dispatch->guard.target;
    for (size_t i = 0; i < dispatch->count; i++)
        if (dispatch->arguments[i].buffer)
            dispatch->addresses[i] = cudli_buffer_address(dispatch->arguments[i].buffer);
    for (bool made_room = true;;) {
        cudli_unlock(&target->timeline.lock);
        cudl_status status = call_driver(dispatch);
        cudli_lock(&target->timeline.lock);
        if (status != CUDL_ERROR_OUT_OF_MEMORY || dispatch->destination.capture.active ||
            !made_room)
            return status;
        CUDLI_RETURN_ON_ERROR(cudli_context_guard_relax(&dispatch->guard));
        made_room = cudli_buffers_make_room(target, dispatch->pin.count > 0);
    }
}

/* Notes the launch in the stream, the buffers and the program. */
static cudl_status commit(struct dispatch *dispatch)
{
    struct cudli_timeline *timeline = &dispatch->guard.target->timeline;
    struct cudli_sync_point point;
    cudl_status status = cudli_stream_commit(timeline, dispatch->destination.stream, &point,
                                             dispatch->wants_event ? &dispatch->event : NULL);
    /* With no event, the commit waited for the stream's handle, which the legacy stream is not. */
    if (!point.stream && dispatch->range.stream == CUDL_STREAM_LEGACY) {
        cudli_unlock(&timeline->lock);
        status =
            CUDLI_CALL_AS(NULL, StreamSynchronize, (CUDL_STREAM_LEGACY), "wait for the stream");
        cudli_lock(&timeline->lock);
    }
    dispatch->kernel->last_launch = point;
    cudli_keep_failure(&status, cudli_buffers_commit(&dispatch->pin, point, dispatch->event));
    cudli_keep_failure(&status,
                       cudli_sync_set_add(timeline, &dispatch->kernel->program->launches, point));
    return status;
}

static cudl_status prepare_and_launch(struct dispatch *dispatch)
{
    const struct cudli_destination *destination = &dispatch->destination;
    if (dispatch->pin.count > 0 &&
        (destination->capture.active ||
         !cudli_buffers_are_ready(&dispatch->pin, destination->stream))) {
        CUDLI_RETURN_ON_ERROR(cudli_context_guard_relax(&dispatch->guard));
        CUDLI_RETURN_ON_ERROR(
            cudli_buffers_prepare(dispatch->guard.target, &dispatch->pin, destination));
    }
    CUDLI_RETURN_ON_ERROR(launch(dispatch));
    if (!destination->capture.active)
        return commit(dispatch);
    cudli_buffers_commit_captured(&dispatch->pin, destination->capture.id);
    return CUDL_SUCCESS;
}

/* The caller holds the lock and the pin. */
static cudl_status submit(struct dispatch *dispatch, bool has_completion)
{
    struct cudli_timeline *timeline = &dispatch->guard.target->timeline;
    struct cudli_destination *destination = &dispatch->destination;
    cudl_stream handle = destination->handle = dispatch->range.stream;
    /* Finding an external stream's state may poll events. */
    if (handle && !cudli_hash_table_find(&timeline->persistent, (uintptr_t)handle))
        CUDLI_RETURN_ON_ERROR(cudli_context_guard_relax(&dispatch->guard));
    CUDLI_RETURN_ON_ERROR(
        cudli_stream_find(timeline, handle, &destination->stream, &destination->capture));
    if (destination->capture.active && (dispatch->waits || has_completion))
        return cudli_fail(CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                          "a captured dispatch has not run yet, so it takes no completion and no "
                          "wait. Set CUDL_NDRANGE_ASYNC.");
    destination->stream->users++;
    cudl_status status = prepare_and_launch(dispatch);
    destination->stream->users--;
    return status;
}

/* The caller holds the lock. `completion` may be NULL. */
static cudl_status run_locked(struct dispatch *dispatch, cudl_completion *completion)
{
    cudl_target *target = dispatch->guard.target;
    bool pins = dispatch->pin.count > 0;
    if (pins)
        cudli_buffers_pin(target, &dispatch->pin);
    cudl_status status = submit(dispatch, completion != NULL);
    if (pins)
        cudli_buffers_unpin(target, &dispatch->pin, true);
    if (status == CUDL_SUCCESS && dispatch->waits)
        status = cudli_event_synchronize(&target->timeline, dispatch->event);
    if (completion)
        completion->event = dispatch->event;
    else if (dispatch->event)
        cudli_event_drop(&target->timeline, dispatch->event);
    return status;
}

static cudl_status run(struct dispatch *dispatch, cudl_completion **completion)
{
    cudl_target *target = dispatch->guard.target;
    dispatch->waits = !completion && !(dispatch->range.flags & CUDL_NDRANGE_ASYNC);
    dispatch->wants_event = completion || dispatch->waits;
    CUDLI_RETURN_ON_ERROR(read_arguments(dispatch));
    CUDLI_RETURN_ON_ERROR(cudli_kernel_shape(dispatch->kernel, &dispatch->range, &dispatch->shape));
    if (dispatch->waits)
        CUDLI_RETURN_ON_ERROR(cudli_context_guard_relax(&dispatch->guard));

    cudli_lock(&target->timeline.lock);
    cudl_completion *fresh = completion ? cudli_completion_create(target) : NULL;
    cudl_status status = completion && !fresh ? cudli_fail_host_memory() : CUDL_SUCCESS;
    if (status == CUDL_SUCCESS && dispatch->shape.grid.x > 0)
        status = run_locked(dispatch, fresh);
    cudli_unlock(&target->timeline.lock);
    if (status != CUDL_SUCCESS) {
        cudl_completion_release(fresh);
        return status;
    }
    if (completion)
        *completion = fresh;
    if (dispatch->destination.capture.active)
        cudli_program_tie(dispatch->kernel->program, dispatch->destination.capture.id);
    return CUDL_SUCCESS;
}

static cudl_status read_range(const cudl_ndrange *range, cudl_ndrange *own)
{
    if (!range)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "range is NULL.");
    if (range->size == sizeof *own)
        *own = *range;
    else
        CUDLI_RETURN_ON_ERROR(cudli_sized_read(own, sizeof *own, range, "cudl_ndrange"));
    if ((own->flags & ~(unsigned)KNOWN_FLAGS) || own->reserved || own->reserved2)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "the range has an unknown flag (0x%x), or a reserved field is not 0.",
                          own->flags);
    return CUDL_SUCCESS;
}

static cudl_status run_with_arrays(struct dispatch *dispatch, cudl_completion **completion)
{
    size_t count = dispatch->count;
    if (count > 0 && !dispatch->arguments)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "arguments is NULL, but count is %zu.", count);
    if (count > MOST_ARGUMENTS)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "no kernel takes %zu arguments.", count);
    if (count <= USUAL_ARGUMENTS)
        return run(dispatch, completion);
    dispatch->values = malloc(count * sizeof *dispatch->values);
    dispatch->addresses = malloc(count * sizeof *dispatch->addresses);
    dispatch->pin.uses = malloc(count * sizeof *dispatch->pin.uses);
    cudl_status status = dispatch->values && dispatch->addresses && dispatch->pin.uses
                             ? run(dispatch, completion)
                             : cudli_fail_host_memory();
    free(dispatch->values);
    free(dispatch->addresses);
    free(dispatch->pin.uses);
    return status;
}

cudl_status cudl_kernel_ndrange(cudl_kernel *kernel, const cudl_ndrange *range,
                                const cudl_kernel_argument *arguments, size_t count,
                                cudl_completion **completion)
{
    CUDLI_OPTIONAL_OUTPUT(completion, NULL);
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(kernel));
    void *values[USUAL_ARGUMENTS];
    cudl_device_ptr addresses[USUAL_ARGUMENTS];
    struct cudli_use uses[USUAL_ARGUMENTS];
    struct dispatch dispatch = {.kernel = kernel,
                                .arguments = arguments,
                                .count = count,
                                .values = values,
                                .addresses = addresses,
                                .pin.uses = uses};
    /* A launch harms no capture, so the capture mode is relaxed only if more has to be done. */
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter_strict(kernel->program->target, __func__,
                                                           "kernel", &dispatch.guard));
    cudl_status status = read_range(range, &dispatch.range);
    if (status == CUDL_SUCCESS)
        status = run_with_arrays(&dispatch, completion);
    return cudli_context_guard_leave(&dispatch.guard, status);
}
