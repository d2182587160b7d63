/*
 * Buffers, and the storage behind them.
 *
 * A storage is a host array, its device memory, and a record of which side is current for each
 * byte. A buffer is a range of a storage: all of it, or for a view a part.
 *
 * A thread pins the storages that it works on, all at once. No other thread uses or spills a pinned
 * storage, so the thread can release the lock to copy or to wait. (Host memory that the driver has
 * pinned is called page-locked here.)
 *
 * Unless a comment says otherwise, the caller holds the target's lock and has pinned the storage.
 * Functions that return a status also need a guard.
 */
#ifndef CUDLI_TARGET_BUFFER_BUFFER_H
#define CUDLI_TARGET_BUFFER_BUFFER_H

#include "overlap.h"
#include "range_set.h"
#include "target/list.h"
#include "target/pool/timeline.h"
#include "target/staging/staging.h"

#include <cudl/buffer.h>

struct cudl_buffer {
    struct cudli_storage *storage;
    struct cudli_range range;
    struct cudli_link link; /* of a view, in its storage's list */
};

/*
 * A copy that runs in the background. Its range still counts as stale on the receiving side, until
 * cudli_transfer_finish() has seen the copy succeed.
 */
struct cudli_transfer {
    bool active;
    bool to_host;
    struct cudli_range range;
    struct cudli_staged_copy *job;    /* NULL for a download to page-locked memory */
    struct cudli_pooled_event *event; /* follows that download, or else precedes the job */
};

/* A device address that the program has borrowed. */
struct cudli_loan {
    struct cudli_loan *next;
    const cudl_buffer *buffer;
    cudl_stream stream; /* for comparing only; NULL for the legacy stream */
    unsigned access;
};

struct cudli_storage {
    struct cudli_link link; /* in one of the lists of cudli_buffers */
    cudl_target *target;
    bool pinned;
    bool temporary; /* has no host array of the program's; `host` is cudl's, and made on demand */
    bool abandoned; /* a destroy failed, so the program may have freed the host array */
    char *host;
    size_t bytes;
    struct cudli_block *block; /* NULL unless the storage is resident */

    /* No byte is in both sets. With no block, every byte is in `device_stale`. */
    struct cudli_range_set host_stale;
    struct cudli_range_set device_stale;

    struct cudli_sync_point written;          /* the last write to the block */
    struct cudli_sync_set readers;            /* the reads since that write */
    struct cudli_pooled_event *written_event; /* follows `written` closely; may be NULL */
    struct cudli_pooled_event *upload_event; /* follows the last upload that reads the array late */
    struct cudli_transfer transfer;
    struct cudli_loan *loans;

    /* A captured graph uses the block, and may be launched at any time without cudl's knowledge. */
    bool in_graph;
    struct cudli_range_set graph_writes;

    /* For choosing what to spill. Times count the uses of all the target's buffers. */
    uint64_t last_use;
    uint64_t reuse_gap;   /* the longest time between two uses */
    uint64_t skip_search; /* the search for victims that found this storage to be of no help */
    struct cudli_storage *next_victim;

    struct cudli_host_array array; /* registered unless `temporary` or empty */
    struct cudli_link views;
    cudl_buffer whole;
};

struct cudli_buffers {
    struct cudli_link spillable; /* resident storages, the least recently used first */
    struct cudli_link fixed;     /* resident, but borrowed, in a graph or abandoned */
    struct cudli_link absent;    /* with no device memory */
    unsigned pins;               /* threads that have a pin */
    unsigned exclusive_waiters;  /* threads that have an exclusive pin, or wait for one */
    uint64_t now;
    uint64_t searches;

    struct cudli_stream_state *upload_stream;   /* for prefetches */
    struct cudli_stream_state *download_stream; /* never waits for a kernel */
    struct cudli_stream_state *async_stream;    /* for downloads that wait for their kernel */
    struct cudli_stream_state *join_stream; /* only waits, so that one sync point covers several */
    uint64_t uploads, downloads, spills;
};

/* One access to a range of a storage. */
struct cudli_use {
    struct cudli_storage *storage;
    struct cudli_range range;
    unsigned access; /* a cudl_buffer_access */
};

/* The uses of one call. Several may name the same storage. */
struct cudli_pin {
    struct cudli_use *uses;
    size_t count;
    bool exclusive; /* no other thread has a pin meanwhile */
};

/* Setting up and freeing the buffers needs neither the lock nor a pin. */
void cudli_buffers_init(struct cudli_buffers *buffers);
void cudli_buffers_destroy(struct cudli_buffers *buffers);

/* Whether only the device holds some changes. Only for a target that no other thread uses. */
bool cudli_buffers_have_unsaved(const struct cudli_buffers *buffers);

/* Copies every buffer's changes to its host array, and goes on after a failure. Needs no pin. */
cudl_status cudli_buffers_write_back(cudl_target *target);

/* Waits until the storages are free, and pins them. A thread has one pin at a time. */
void cudli_buffers_pin(cudl_target *target, struct cudli_pin *pin);

/* With `used`, the storages become the most recently used. */
void cudli_buffers_unpin(cudl_target *target, struct cudli_pin *pin, bool used);

/* Moves a storage to the end of the list that its state calls for. */
void cudli_storage_refile(struct cudli_storage *storage);

/* Creates the streams that resident storages need. Once the device is full, that may be too late.
 */
cudl_status cudli_buffers_create_streams(cudl_target *target);

/*
 * Gives every storage of the pin device memory that `stream` may use. It may release the pin and
 * take it again. With `capturing`, the memory must be idle, and nothing is spilled.
 */
cudl_status cudli_buffers_place(cudl_target *target, struct cudli_pin *pin,
                                struct cudli_stream_state *stream, bool capturing);

/* Spills buffers until a block can be had, or returns NULL. The caller has no pin. */
cudl_status cudli_buffers_give_way(cudl_target *target, struct cudli_stream_state *stream,
                                   uint64_t size, struct cudli_block **block);

/*
 * For a driver call that ran out of memory: releases idle memory, or else spills a buffer. Tells
 * whether that freed any memory. `has_pin` is whether the calling thread has a pin.
 */
bool cudli_buffers_make_room(cudl_target *target, bool has_pin);

/*
 * Chooses storages whose spilling helps to find `size` contiguous bytes, and pins them. Returns a
 * chain through `next_victim`, or NULL. `incoming` is the storage that needs the room, or NULL.
 * `search` is a number from `buffers.searches` that stays the same while one request is served.
 */
struct cudli_storage *cudli_buffers_choose_victims(cudl_target *target, uint64_t size,
                                                   const struct cudli_storage *incoming,
                                                   uint64_t search);

/* Saves what only the device has, waits for all uses, and frees the device memory. */
cudl_status cudli_storage_spill(struct cudli_storage *storage);

/* Frees the device memory once its pending uses are over, without waiting for them if possible. */
cudl_status cudli_storage_free_block(struct cudli_storage *storage);

/* Gives a temporary storage a zeroed host array, unless it has one. */
cudl_status cudli_storage_need_host(struct cudli_storage *storage);

/* Makes later work on `stream` wait for the earlier uses that conflict with `access`. */
cudl_status cudli_storage_order(struct cudli_storage *storage, unsigned access,
                                struct cudli_stream_state *stream);

/* Waits on the host for all earlier uses of the block. */
cudl_status cudli_storage_wait_for_uses(struct cudli_storage *storage);

/* Notes a write to the block that follows all earlier uses. Takes over the reference to `event`. */
void cudli_storage_set_written(struct cudli_storage *storage, struct cudli_sync_point point,
                               struct cudli_pooled_event *event);

/*
 * Makes a range of a resident storage current for later work on `stream`. With `in_background`, a
 * staged upload is left running as the storage's transfer.
 */
cudl_status cudli_storage_upload(struct cudli_storage *storage, struct cudli_range range,
                                 struct cudli_stream_state *stream, bool in_background);

/* Makes a range of the host array current. With `in_background`, it only starts on that. */
cudl_status cudli_storage_download(struct cudli_storage *storage, struct cudli_range range,
                                   bool in_background);

/* Copies a range of the block to any host memory, after the last write, and waits for the copy. */
cudl_status cudli_storage_copy_out(struct cudli_storage *storage, struct cudli_range range,
                                   char *host);

/* Waits for the storage's transfer, if it has one. After a failure the range stays stale. */
cudl_status cudli_transfer_finish(struct cudli_storage *storage);

/* Stops a staged transfer part of the way. It calls no driver function. */
void cudli_transfer_cancel(struct cudli_storage *storage);

/* Waits until no copy reads or writes the host array any more. */
cudl_status cudli_storage_release_host(struct cudli_storage *storage);

/* Where device work on buffers is about to be queued. */
struct cudli_destination {
    cudl_stream handle; /* as the program passed it */
    struct cudli_stream_state *stream;
    struct cudli_capture capture;
};

/*
 * Whether work on `stream`, which is not capturing, may use the pin's ranges just as they are. This
 * is the usual case, and cudli_buffers_prepare() can then be skipped.
 */
bool cudli_buffers_are_ready(const struct cudli_pin *pin, const struct cudli_stream_state *stream);

/*
 * Readies the pin's uses for work that is about to be queued: it places, uploads and orders them.
 * All that can fail happens here, before the work is queued.
 */
cudl_status cudli_buffers_prepare(cudl_target *target, struct cudli_pin *pin,
                                  const struct cudli_destination *destination);

/* Notes that the prepared work was queued, and ends at `point`. `event` follows it, or is NULL. */
cudl_status cudli_buffers_commit(const struct cudli_pin *pin, struct cudli_sync_point point,
                                 struct cudli_pooled_event *event);

/* Notes that the prepared work was captured into a graph. */
void cudli_buffers_commit_captured(const struct cudli_pin *pin, uint64_t capture);

/* For a storage that is in a graph: assumes that the graph has run on every stream that cudl knows.
 */
cudl_status cudli_storage_follow_graph(struct cudli_storage *storage);

/*
 * The two steps of releasing a capture, before and after the pool unties its blocks. The caller has
 * an exclusive pin. `stream` follows the graph's last launch, and `released` is on that stream.
 */
cudl_status cudli_buffers_prepare_untie(cudl_target *target, uint64_t capture,
                                        struct cudli_stream_state *stream);
void cudli_buffers_untie(cudl_target *target, struct cudli_sync_point released);

/*
 * Fails if the use conflicts with an address that the program has borrowed. `stream` points to the
 * stream of a use on the device, and is NULL for a use on the host.
 */
cudl_status cudli_storage_check_loans(const struct cudli_use *use, const cudl_stream *stream);

/* Checks an argument of type cudl_buffer_access. */
cudl_status cudli_buffer_check_access(const char *call, cudl_buffer_access access);

/* Runs `body` on a buffer, inside a guard and with the lock and a pin. The caller has none of them.
 */
cudl_status cudli_buffer_run(cudl_buffer *buffer, unsigned access, const char *call,
                             cudl_status (*body)(struct cudli_pin *pin, void *user), void *user);

static inline struct cudli_storage *cudli_storage_at(struct cudli_link *link)
{
    return CUDLI_OWNER_OF(link, struct cudli_storage, link);
}

/* The device address of a buffer, or 0 if the buffer is empty. Otherwise it must be resident. */
static inline cudl_device_ptr cudli_buffer_address(const cudl_buffer *buffer)
{
    bool empty = buffer->range.start == buffer->range.end;
    return empty ? 0 : buffer->storage->block->entry.key + buffer->range.start;
}

#endif
