/* Lending a buffer's device address to the program, for work that cudl does not see. */
#include "target/state.h"

#include "base/process.h"

struct borrowing {
    cudl_buffer *buffer;
    cudl_stream stream;
    cudl_device_ptr address;
};

/* Gives equal values for the same stream. The per-thread stream has one handle on all threads. */
static cudl_stream normalised(cudl_stream stream)
{
    static CUDLI_PER_THREAD char this_thread;
    if (stream == CUDL_STREAM_PER_THREAD)
        return (cudl_stream)(void *)&CUDLI_OWN(this_thread);
    return stream == CUDL_STREAM_LEGACY ? NULL : stream;
}

cudl_status cudli_storage_check_loans(const struct cudli_use *use, const cudl_stream *stream)
{
    for (const struct cudli_loan *loan = use->storage->loans; loan; loan = loan->next) {
        bool in_order = stream && normalised(*stream) == loan->stream;
        if (!in_order && ((use->access | loan->access) & CUDL_BUFFER_WRITE) &&
            cudli_ranges_overlap(use->range, loan->buffer->range))
            return cudli_fail(
                CUDL_ERROR_ILLEGAL_STATE,
                "the buffer's address is borrowed on stream %p. Use the buffer on that "
                "stream, or call cudl_buffer_return_address() first.",
                (void *)loan->stream);
    }
    return CUDL_SUCCESS;
}

static cudl_status find_destination(cudl_target *target, cudl_stream handle,
                                    struct cudli_destination *destination)
{
    destination->handle = handle;
    return cudli_stream_find(&target->timeline, handle, &destination->stream,
                             &destination->capture);
}

/* Treats all work on the stream so far as a use of the buffer. */
static cudl_status note_use(cudl_target *target, struct cudli_pin *pin,
                            const struct cudli_destination *destination)
{
    struct cudli_sync_point point;
    destination->stream->users++;
    cudl_status status = cudli_buffers_prepare(target, pin, destination);
    if (status == CUDL_SUCCESS && destination->capture.active) {
        cudli_buffers_commit_captured(pin, destination->capture.id);
    } else if (status == CUDL_SUCCESS) {
        status = cudli_stream_advance(&target->timeline, destination->stream, &point);
        if (status == CUDL_SUCCESS)
            status = cudli_buffers_commit(pin, point, NULL);
    }
    destination->stream->users--;
    return status;
}

static cudl_status lend(struct cudli_pin *pin, void *user)
{
    struct borrowing *borrowing = user;
    struct cudli_storage *storage = borrowing->buffer->storage;
    struct cudli_destination destination;
    if (pin->uses->range.start == pin->uses->range.end)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(find_destination(storage->target, borrowing->stream, &destination));
    struct cudli_loan *loan = malloc(sizeof *loan);
    cudl_status status =
        loan ? note_use(storage->target, pin, &destination) : cudli_fail_host_memory();
    if (status != CUDL_SUCCESS) {
        free(loan);
        return status;
    }
    *loan = (struct cudli_loan){storage->loans, borrowing->buffer, normalised(borrowing->stream),
                                pin->uses->access};
    storage->loans = loan;
    borrowing->address = cudli_buffer_address(borrowing->buffer);
    return CUDL_SUCCESS;
}

cudl_status cudl_buffer_borrow_address(cudl_buffer *buffer, cudl_buffer_access access,
                                       cudl_stream stream, cudl_device_ptr *address)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(address, 0));
    CUDLI_RETURN_ON_ERROR(cudli_buffer_check_access(__func__, access));
    struct borrowing borrowing = {buffer, stream, 0};
    cudl_status status = cudli_buffer_run(buffer, access, __func__, lend, &borrowing);
    *address = borrowing.address;
    return status;
}

static cudl_status take_back(struct cudli_pin *pin, const cudl_buffer *buffer, cudl_stream stream)
{
    cudl_target *target = buffer->storage->target;
    struct cudli_loan **link = &buffer->storage->loans;
    while (*link && ((*link)->buffer != buffer || (*link)->stream != normalised(stream)))
        link = &(*link)->next;
    struct cudli_loan *loan = *link;
    if (!loan)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "the buffer's address is not borrowed on stream %p.", (void *)stream);
    if (!cudli_target_is_lost(target)) {
        struct cudli_destination destination;
        pin->uses->access = loan->access;
        CUDLI_RETURN_ON_ERROR(find_destination(target, stream, &destination));
        CUDLI_RETURN_ON_ERROR(note_use(target, pin, &destination));
    }
    *link = loan->next;
    free(loan);
    return CUDL_SUCCESS;
}

cudl_status cudl_buffer_return_address(cudl_buffer *buffer, cudl_stream stream)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(buffer));
    cudl_target *target = buffer->storage->target;
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_target_enter_to_free(target, __func__, "buffer", &guard));
    struct cudli_pin pin = {&(struct cudli_use){buffer->storage, buffer->range, 0}, 1, false};
    cudli_buffers_pin(target, &pin);
    bool empty = buffer->range.start == buffer->range.end;
    cudl_status status = empty ? CUDL_SUCCESS : take_back(&pin, buffer, stream);
    cudli_buffers_unpin(target, &pin, true);
    return cudli_target_leave(&guard, status);
}
