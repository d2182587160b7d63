/* One dispatch: its arguments, its stream, what it must wait for, and what it leaves behind. */
#include "state.h"

enum {
    USUAL_ARGUMENTS = 32, /* more go on the heap */
    MOST_ARGUMENTS = 32768,
    KNOWN_FLAGS = CUDL_NDRANGE_ASYNC | CUDL_NDRANGE_STRIDED,
};

struct dispatch {
    cudl_target *target;
    cudl_kernel *kernel;
    cudl_ndrange range;
    cudl_dim3 grid;
    cudl_dim3 block;
    void **values;
    struct cudli_claim claim;
    struct cudli_lane *lane;
    bool capturing;
    bool wants_mark;
    cudli_mark *mark;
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
    else if (argument->buffer && argument->buffer->target != target)
        fault = "is a buffer of another target";
    if (fault)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "argument %zu %s.", index, fault);
    return CUDL_SUCCESS;
}

static void add_use(struct cudli_claim *claim, cudl_buffer *buffer, unsigned access)
{
    size_t i = 0;
    while (i < claim->count && claim->uses[i].buffer != buffer)
        i++;
    if (i == claim->count)
        claim->uses[claim->count++] = (struct cudli_use){buffer, 0};
    claim->uses[i].access |= access;
}

static cudl_status read_arguments(struct dispatch *dispatch, const cudl_kernel_argument *arguments,
                                  size_t count)
{
    const cudl_kernel *kernel = dispatch->kernel;
    bool known = kernel->parameter_count >= 0;
    if (known && count != (size_t)kernel->parameter_count)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "kernel %s takes %d arguments, not %zu.",
                          kernel->name, kernel->parameter_count, count);
    for (size_t i = 0; i < count; i++) {
        cudl_buffer *buffer = arguments[i].buffer;
        CUDLI_RETURN_ON_ERROR(check_form(dispatch->target, &arguments[i], i));
        size_t bytes = buffer ? sizeof buffer->address : arguments[i].bytes;
        if (known && bytes != kernel->parameter_sizes[i])
            return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                              "argument %zu of kernel %s takes %zu bytes, but the %s has %zu.", i,
                              kernel->name, kernel->parameter_sizes[i],
                              buffer ? "buffer's address" : "value", bytes);
        dispatch->values[i] = buffer ? (void *)&buffer->address : (void *)arguments[i].value;
        if (buffer && buffer->bytes > 0)
            add_use(&dispatch->claim, buffer, arguments[i].access);
    }
    return CUDL_SUCCESS;
}

static bool is_work_lane(const cudl_target *target, const struct cudli_lane *lane)
{
    return lane && lane->kind == CUDLI_LANE_PRIVATE && lane != target->joins;
}

/*
 * The lane of work that this dispatch must wait for anyway, where waiting is free. An input that
 * was only uploaded is no reason, or all the kernels that share it would run one after another.
 */
static struct cudli_lane *lane_to_follow(const struct dispatch *dispatch)
{
    struct cudli_lane *producer = NULL;
    struct cudli_lane *uploader = NULL;
    bool writes = false;
    for (size_t i = 0; i < dispatch->claim.count; i++) {
        struct cudli_use use = dispatch->claim.uses[i];
        struct cudli_lane *lane = use.buffer->written.lane;
        writes |= use.access != CUDL_BUFFER_READ;
        if (!is_work_lane(dispatch->target, lane))
            continue;
        bool pending = !cudli_ticket_done(use.buffer->written);
        if (use.access != CUDL_BUFFER_READ && (pending || lane->done == lane->clock))
            return lane;
        if (pending && !use.buffer->host_current)
            producer = lane;
        else
            uploader = lane;
    }
    return producer || writes ? producer : uploader;
}

/* An idle private lane, else a new one, else each in turn. */
static cudl_status spare_lane(cudl_target *target, struct cudli_lane **lane)
{
    for (size_t i = 0; i < target->work_count; i++) {
        *lane = target->work[i];
        CUDLI_RETURN_ON_ERROR(cudli_lane_refresh(target, *lane));
        if ((*lane)->done == (*lane)->clock && (*lane)->users == 0)
            return CUDL_SUCCESS;
    }
    if (target->work_count < CUDLI_WORK_LANES) {
        cudl_status status = cudli_lane_create(target, CUDLI_LANE_PRIVATE, lane);
        if (status == CUDL_SUCCESS)
            target->work[target->work_count++] = *lane;
        if (status != CUDL_ERROR_OUT_OF_MEMORY || target->work_count == 0)
            return status;
    }
    *lane = target->work[target->work_turn++ % target->work_count];
    return CUDL_SUCCESS;
}

/* Needs the lock. */
static cudl_status choose_lane(struct dispatch *dispatch)
{
    cudl_target *target = dispatch->target;
    if (!dispatch->range.stream) {
        dispatch->lane = dispatch->claim.count ? lane_to_follow(dispatch) : target->work[0];
        return dispatch->lane ? CUDL_SUCCESS : spare_lane(target, &dispatch->lane);
    }
    struct cudli_capture capture;
    CUDLI_RETURN_ON_ERROR(
        cudli_lane_find(target, dispatch->range.stream, &dispatch->lane, &capture));
    dispatch->capturing = capture.active;
    if (capture.active && (dispatch->claim.count > 0 || dispatch->wants_mark))
        return cudli_fail(CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                          "a capturing stream takes no buffer, no completion and no wait. Pass "
                          "addresses from cudl_target_allocate(), and set CUDL_NDRANGE_ASYNC.");
    return CUDL_SUCCESS;
}

static cudl_status bring_buffers(struct dispatch *dispatch)
{
    CUDLI_RETURN_ON_ERROR(cudli_buffers_place(dispatch->target, &dispatch->claim, dispatch->lane));
    for (size_t i = 0; i < dispatch->claim.count; i++) {
        struct cudli_use use = dispatch->claim.uses[i];
        if ((use.access & CUDL_BUFFER_READ) && !use.buffer->device_current)
            CUDLI_RETURN_ON_ERROR(cudli_buffer_upload(use.buffer, dispatch->lane));
    }
    return CUDL_SUCCESS;
}

static bool buffers_are_there(const struct cudli_claim *claim)
{
    for (size_t i = 0; i < claim->count; i++)
        if (!claim->uses[i].buffer->device_current)
            return false;
    return true;
}

/* Needs the lock. Does all that can fail, so that a launch is always followed by its record. */
static cudl_status prepare(struct dispatch *dispatch)
{
    CUDLI_RETURN_ON_ERROR(cudli_mark_record(dispatch->lane->deferred));
    if (!buffers_are_there(&dispatch->claim))
        CUDLI_RETURN_ON_ERROR(bring_buffers(dispatch));
    for (size_t i = 0; i < dispatch->claim.count; i++) {
        struct cudli_use use = dispatch->claim.uses[i];
        CUDLI_RETURN_ON_ERROR(cudli_buffer_order(use.buffer, use.access, dispatch->lane));
        if (use.access == CUDL_BUFFER_READ)
            CUDLI_RETURN_ON_ERROR(cudli_tickets_reserve(&use.buffer->readers, dispatch->lane));
    }
    return cudli_tickets_reserve(&dispatch->kernel->program->launches, dispatch->lane);
}

/* Needs the lock. */
static cudl_status record_launch(struct dispatch *dispatch)
{
    struct cudli_ticket ticket;
    cudl_status status = cudli_lane_commit(dispatch->target, dispatch->lane, &ticket,
                                           dispatch->wants_mark ? &dispatch->mark : NULL);
    cudli_tickets_put(&dispatch->kernel->program->launches, ticket);
    for (size_t i = 0; i < dispatch->claim.count; i++) {
        cudl_buffer *buffer = dispatch->claim.uses[i].buffer;
        if (dispatch->claim.uses[i].access == CUDL_BUFFER_READ) {
            cudli_tickets_put(&buffer->readers, ticket);
            continue;
        }
        buffer->written = ticket;
        buffer->readers.count = 0;
        buffer->device_current = true;
        buffer->host_current = false;
    }
    return status;
}

/* Needs the lock, and drops it meanwhile, since a full queue makes the driver wait. */
static cudl_status launch(struct dispatch *dispatch)
{
    cudl_target *target = dispatch->target;
    cudl_stream stream = dispatch->lane->stream;
    cudl_dim3 grid = dispatch->grid;
    cudl_dim3 block = dispatch->block;
    cudl_status status;
    do {
        cudli_unlock(&target->lock);
        status = target->table->LaunchKernel(
            dispatch->kernel->function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
            (unsigned)dispatch->range.shared_bytes, stream, dispatch->values, NULL);
        cudli_lock(&target->lock);
    } while (status == CUDL_ERROR_OUT_OF_MEMORY && !dispatch->capturing &&
             cudli_buffers_make_room(target, dispatch->claim.count > 0));
    if (status != CUDL_SUCCESS)
        return cudli_fail_call(status, CUDLI_SLOT(LaunchKernel), "cannot launch %s",
                               dispatch->kernel->name);
    return dispatch->capturing ? CUDL_SUCCESS : record_launch(dispatch);
}

static cudl_status submit(struct dispatch *dispatch)
{
    cudl_target *target = dispatch->target;
    bool claims = dispatch->claim.count > 0;
    cudli_lock(&target->lock);
    if (claims)
        cudli_buffers_claim(target, &dispatch->claim);
    cudl_status status = choose_lane(dispatch);
    if (status == CUDL_SUCCESS) {
        dispatch->lane->users++;
        status = prepare(dispatch);
        if (status == CUDL_SUCCESS)
            status = launch(dispatch);
        dispatch->lane->users--;
    }
    if (claims)
        cudli_buffers_unclaim(target, &dispatch->claim, true);
    cudli_unlock(&target->lock);
    return status;
}

static cudl_status run(struct dispatch *dispatch, const cudl_kernel_argument *arguments,
                       size_t count, cudl_completion **completion)
{
    CUDLI_RETURN_ON_ERROR(read_arguments(dispatch, arguments, count));
    CUDLI_RETURN_ON_ERROR(
        cudli_kernel_shape(dispatch->kernel, &dispatch->range, &dispatch->grid, &dispatch->block));
    dispatch->wants_mark = completion || !(dispatch->range.flags & CUDL_NDRANGE_ASYNC);
    dispatch->mark = &dispatch->target->timeline.finished;
    if (dispatch->grid.x > 0)
        CUDLI_RETURN_ON_ERROR(submit(dispatch));
    if (completion)
        *completion = dispatch->mark;
    if (completion || !dispatch->wants_mark)
        return CUDL_SUCCESS;
    cudli_lock(&dispatch->target->lock);
    cudl_status status = cudli_mark_wait(dispatch->mark);
    cudli_mark_drop(dispatch->mark);
    cudli_unlock(&dispatch->target->lock);
    return status;
}

static cudl_status read_range(const cudl_ndrange *range, cudl_ndrange *own)
{
    if (!range)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "range is NULL.");
    if (range->size == sizeof *own)
        *own = *range;
    else
        CUDLI_RETURN_ON_ERROR(cudli_sized_read(own, sizeof *own, range, "cudl_ndrange"));
    if ((own->flags & ~(unsigned)KNOWN_FLAGS) || own->reserved)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "the range has an unknown flag (0x%x), or `reserved` is not 0.",
                          own->flags);
    return CUDL_SUCCESS;
}

static cudl_status ndrange(cudl_kernel *kernel, const cudl_ndrange *range,
                           const cudl_kernel_argument *arguments, size_t count,
                           cudl_completion **completion)
{
    if (count > 0 && !arguments)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "arguments is NULL, but count is %zu.", count);
    if (count > MOST_ARGUMENTS)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "no kernel takes %zu arguments.", count);
    void *values[USUAL_ARGUMENTS];
    struct cudli_use uses[USUAL_ARGUMENTS];
    struct dispatch dispatch = {
        .target = kernel->program->target, .kernel = kernel, .values = values, .claim.uses = uses};
    CUDLI_RETURN_ON_ERROR(read_range(range, &dispatch.range));
    if (count <= USUAL_ARGUMENTS)
        return run(&dispatch, arguments, count, completion);

    dispatch.values = malloc(count * sizeof *values);
    dispatch.claim.uses = malloc(count * sizeof *uses);
    cudl_status status = dispatch.values && dispatch.claim.uses
                             ? run(&dispatch, arguments, count, completion)
                             : cudli_fail_host_memory();
    free(dispatch.values);
    free(dispatch.claim.uses);
    return status;
}

cudl_status cudl_kernel_ndrange(cudl_kernel *kernel, const cudl_ndrange *range,
                                const cudl_kernel_argument *arguments, size_t count,
                                cudl_completion **completion)
{
    if (completion)
        *completion = NULL;
    if (!kernel)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: kernel is NULL.", __func__);
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(
        cudli_context_guard_enter(kernel->program->target, __func__, "kernel", &guard));
    return cudli_context_guard_leave(&guard, ndrange(kernel, range, arguments, count, completion));
}
