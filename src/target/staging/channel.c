/* One thread's part of a staged copy. */
#include "staging.h"

#include <cudl/event.h>
#include <cudl/stream.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Calls the driver unless an earlier call has failed. Yields whether all calls so far worked. */
#define TRY(failure, member, arguments)     \
    ((failure)->status == CUDL_SUCCESS &&   \
     ((failure)->slot = CUDLI_SLOT(member), \
      (failure)->status = cudli_table()->member arguments) == CUDL_SUCCESS)

bool cudli_channel_open(struct cudli_channel *channel)
{
    const cudl_table *table = cudli_table();
    void *slots;
    cudl_stream stream;
    cudl_event event;
    if (!channel->stream && table->StreamCreate(&stream, CUDL_STREAM_NON_BLOCKING) == CUDL_SUCCESS)
        channel->stream = stream;
    for (size_t i = 0; i < 2; i++)
        if (!channel->copied[i] &&
            table->EventCreate(&event, CUDL_EVENT_DISABLE_TIMING) == CUDL_SUCCESS)
            channel->copied[i] = event;
    if (channel->stream && channel->copied[0] && channel->copied[1] && !channel->slots &&
        table->MemHostAlloc(&slots, 2 * (size_t)CUDLI_SLOT_BYTES, 0) == CUDL_SUCCESS)
        channel->slots = slots;
    return channel->slots != NULL;
}

cudl_status cudli_channel_close(struct cudli_channel *channel)
{
    cudl_status statuses[4] = {CUDL_SUCCESS};
    if (channel->slots)
        statuses[0] = CUDLI_CALL_AS(NULL, MemFreeHost, (channel->slots), "free page-locked memory");
    if (channel->stream)
        statuses[1] = CUDLI_CALL_AS(NULL, StreamDestroy_v2, (channel->stream), "free a stream");
    for (size_t i = 0; i < 2; i++)
        if (channel->copied[i])
            statuses[2 + i] =
                CUDLI_CALL_AS(NULL, EventDestroy_v2, (channel->copied[i]), "free an event");
    for (size_t i = CUDLI_COUNT_OF(statuses); i-- > 0;)
        if (statuses[i] != CUDL_SUCCESS)
            return statuses[i];
    return CUDL_SUCCESS;
}

/*
 * An ordinary store first reads the cache line that it changes. A non-temporal store does not,
 * which saves a third of the memory traffic. memcpy() uses such stores only for far larger blocks.
 */
static void copy_past_cache(char *to, const char *from, size_t bytes)
{
    size_t done = 0;
#ifdef __SSE2__
    const size_t line = 64;
    done = -(uintptr_t)to % line < bytes ? -(uintptr_t)to % line : bytes;
    memcpy(to, from, done);
    for (; bytes - done >= line; done += line)
        for (size_t at = done; at < done + line; at += sizeof(__m128i))
            _mm_stream_si128((void *)(to + at), _mm_loadu_si128((const void *)(from + at)));
    _mm_sfence();
#endif
    memcpy(to + done, from + done, bytes - done);
}

/* Takes the job's next chunk. Its size is 0 when none is left. */
static struct cudli_copy take_chunk(struct cudli_staged_copy *job)
{
    size_t offset = atomic_fetch_add(&job->next_offset, job->chunk_bytes);
    if (offset >= job->copy.bytes)
        return (struct cudli_copy){0};
    size_t left = job->copy.bytes - offset;
    return (struct cudli_copy){.host = job->copy.host + offset,
                               .device = job->copy.device + offset,
                               .bytes = left < job->chunk_bytes ? left : job->chunk_bytes};
}

static void upload_chunks(struct cudli_channel *channel, struct cudli_staged_copy *job,
                          struct cudli_call_failure *failure)
{
    for (size_t turn = 0;; turn++) {
        char *slot = channel->slots + turn % 2 * CUDLI_SLOT_BYTES;
        cudl_event copied = channel->copied[turn % 2];
        struct cudli_copy chunk = take_chunk(job);
        if (chunk.bytes == 0 || (turn >= 2 && !TRY(failure, EventSynchronize, (copied))))
            return;
        memcpy(slot, chunk.host, chunk.bytes);
        if (!TRY(failure, MemcpyHtoDAsync_v2, (chunk.device, slot, chunk.bytes, channel->stream)) ||
            !TRY(failure, EventRecord, (copied, channel->stream)))
            return;
    }
}

/* Each turn asks the GPU for one chunk, and then empties the slot that the turn before asked for.
 */
static void download_chunks(struct cudli_channel *channel, struct cudli_staged_copy *job,
                            struct cudli_call_failure *failure)
{
    struct cudli_copy previous = {0};
    for (size_t turn = 0; turn == 0 || previous.bytes > 0; turn++) {
        size_t now = turn % 2;
        size_t other = 1 - now;
        struct cudli_copy chunk = take_chunk(job);
        char *slot = channel->slots + now * CUDLI_SLOT_BYTES;
        if (chunk.bytes > 0 &&
            (!TRY(failure, MemcpyDtoHAsync_v2,
                  (slot, chunk.device, chunk.bytes, channel->stream)) ||
             !TRY(failure, EventRecord, (channel->copied[now], channel->stream))))
            return;
        if (previous.bytes > 0) {
            if (!TRY(failure, EventSynchronize, (channel->copied[other])))
                return;
            const char *arrived = channel->slots + other * CUDLI_SLOT_BYTES;
            if (job->past_cache)
                copy_past_cache(previous.host, arrived, previous.bytes);
            else
                memcpy(previous.host, arrived, previous.bytes);
        }
        previous = chunk;
    }
}

struct cudli_call_failure cudli_channel_copy(struct cudli_channel *channel,
                                             struct cudli_staged_copy *job)
{
    struct cudli_call_failure failure = {CUDL_SUCCESS, 0};
    if (job->copy.to_host) {
        download_chunks(channel, job, &failure);
    } else {
        upload_chunks(channel, job, &failure);
        (void)TRY(&failure, StreamSynchronize, (channel->stream));
    }
    /* Copies that are already queued must not outlive the job, or meet the next user's data. */
    if (failure.status != CUDL_SUCCESS)
        cudli_table()->StreamSynchronize(channel->stream);
    return failure;
}

cudl_status cudli_copy_async(const struct cudli_copy *copy, cudl_stream stream)
{
    if (copy->to_host)
        return CUDLI_CALL_AS(NULL, MemcpyDtoHAsync_v2,
                             (copy->host, copy->device, copy->bytes, stream), "download %zu bytes",
                             copy->bytes);
    return CUDLI_CALL_AS(NULL, MemcpyHtoDAsync_v2, (copy->device, copy->host, copy->bytes, stream),
                         "upload %zu bytes", copy->bytes);
}

cudl_status cudli_copy_and_wait(const struct cudli_copy *copy, cudl_stream stream)
{
    CUDLI_RETURN_ON_ERROR(cudli_copy_async(copy, stream));
    cudl_status status = CUDLI_CALL_AS(NULL, StreamSynchronize, (stream), "wait for a copy");
    /* The caller may free either side next, so a second attempt is made to outwait the copy. */
    if (status != CUDL_SUCCESS)
        cudli_table()->StreamSynchronize(stream);
    return status;
}
