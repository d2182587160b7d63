/* One thread's part of a staged copy. */
#include "staging.h"

#include <cudl/event.h>
#include <cudl/stream.h>

#include <stdlib.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    LARGEST_PAGE = 64 << 10,
    RAMP_BYTES = 384 << 10, /* each of an upload's first chunks is this much longer than the last */
};

/* Calls the driver unless an earlier call has failed. Yields whether all calls so far worked. */
#define TRY(failure, member, arguments)     \
    ((failure)->status == CUDL_SUCCESS &&   \
     ((failure)->slot = CUDLI_SLOT(member), \
      (failure)->status = cudli_table()->member arguments) == CUDL_SUCCESS)

/*
 * The slots are cudl's own memory, which the driver only locks. Other code may reset the context
 * while a worker fills a slot, and a reset would unmap memory from cuMemHostAlloc.
 */
static void lock_slots(struct cudli_channel *channel)
{
    size_t bytes = 2 * (size_t)CUDLI_SLOT_BYTES;
    channel->memory = channel->memory ? channel->memory : malloc(bytes + LARGEST_PAGE);
    if (!channel->memory)
        return;
    char *slots = channel->memory + -(uintptr_t)channel->memory % LARGEST_PAGE;
    if (cudli_table()->MemHostRegister_v2(slots, bytes, 0) == CUDL_SUCCESS)
        channel->slots = slots;
}

bool cudli_channel_open(struct cudli_channel *channel)
{
    const cudl_table *table = cudli_table();
    cudl_stream stream;
    cudl_event event;
    if (!channel->stream && table->StreamCreate(&stream, CUDL_STREAM_NON_BLOCKING) == CUDL_SUCCESS)
        channel->stream = stream;
    for (size_t i = 0; i < 2; i++)
        if (!channel->copied[i] &&
            table->EventCreate(&event, CUDL_EVENT_DISABLE_TIMING) == CUDL_SUCCESS)
            channel->copied[i] = event;
    if (channel->stream && channel->copied[0] && channel->copied[1] && !channel->slots)
        lock_slots(channel);
    return channel->slots != NULL;
}

cudl_status cudli_channel_close(struct cudli_channel *channel)
{
    cudl_status statuses[4] = {CUDL_SUCCESS};
    if (channel->slots)
        statuses[0] =
            CUDLI_CALL_AS(NULL, MemHostUnregister, (channel->slots), "unlock host memory");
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

/* A part of a copy, and its place in a slot. Its size is 0 when the copy has no part left. */
struct chunk {
    struct cudli_copy copy;
    char *staged;
};

/*
 * Takes the job's next chunk, for slot `slot`. The GPU is slow to use memory that a CPU still has
 * in its own cache, so small chunks move on through the slot and do not reuse its start.
 */
static struct chunk take_chunk(struct cudli_channel *channel, struct cudli_staged_copy *job,
                               size_t slot, size_t bytes)
{
    size_t offset = atomic_fetch_add(&job->next_offset, bytes);
    if (offset >= job->copy.bytes)
        return (struct chunk){0};
    size_t left = job->copy.bytes - offset;
    size_t start = channel->used[slot] + bytes <= CUDLI_SLOT_BYTES ? channel->used[slot] : 0;
    channel->used[slot] = start + bytes;
    return (struct chunk){.copy = {.host = job->copy.host + offset,
                                   .device = job->copy.device + offset,
                                   .bytes = left < bytes ? left : bytes},
                          .staged = channel->slots + slot * CUDLI_SLOT_BYTES + start};
}

static void upload_chunks(struct cudli_channel *channel, struct cudli_staged_copy *job,
                          struct cudli_call_failure *failure)
{
    for (size_t turn = 0;; turn++) {
        /* The bus is idle until a chunk is ready, so the first chunks are short. */
        size_t ramp = (turn + 1) * RAMP_BYTES;
        struct chunk chunk =
            take_chunk(channel, job, turn % 2, ramp < job->chunk_bytes ? ramp : job->chunk_bytes);
        cudl_event copied = channel->copied[turn % 2];
        if (chunk.copy.bytes == 0 || (turn >= 2 && !TRY(failure, EventSynchronize, (copied))))
            return;
        memcpy(chunk.staged, chunk.copy.host, chunk.copy.bytes);
        if (!TRY(failure, MemcpyHtoDAsync_v2,
                 (chunk.copy.device, chunk.staged, chunk.copy.bytes, channel->stream)) ||
            !TRY(failure, EventRecord, (copied, channel->stream)))
            return;
    }
}

/* Each turn asks the GPU for one chunk, and then empties the slot that the turn before filled. */
static void download_chunks(struct cudli_channel *channel, struct cudli_staged_copy *job,
                            struct cudli_call_failure *failure)
{
    struct chunk previous = {0};
    for (size_t turn = 0; turn == 0 || previous.copy.bytes > 0; turn++) {
        struct chunk chunk = take_chunk(channel, job, turn % 2, job->chunk_bytes);
        if (chunk.copy.bytes > 0 &&
            (!TRY(failure, MemcpyDtoHAsync_v2,
                  (chunk.staged, chunk.copy.device, chunk.copy.bytes, channel->stream)) ||
             !TRY(failure, EventRecord, (channel->copied[turn % 2], channel->stream))))
            return;
        if (previous.copy.bytes > 0) {
            if (!TRY(failure, EventSynchronize, (channel->copied[1 - turn % 2])))
                return;
            if (job->past_cache)
                copy_past_cache(previous.copy.host, previous.staged, previous.copy.bytes);
            else
                memcpy(previous.copy.host, previous.staged, previous.copy.bytes);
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
