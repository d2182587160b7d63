/** @file
 * A target: one GPU context with its memory pool, its stream pool and its kernel table.
 *
 * Order. Calls that name no stream behave as if they ran in call order. That includes cudl's other
 * calls, and other libraries' work on the legacy default stream. Name a stream to get concurrency.
 *
 * Threads. Every call works from any thread, whichever context is current, and leaves that context
 * current. Every call is thread-safe, except that nothing may use an object while it is destroyed.
 *
 * Contexts. A target is lost when other code resets its context, or when the GPU has a fault. Its
 * calls then fail and say why, with CUDL_ERROR_CONTEXT_IS_DESTROYED or the fault's code. Calls that
 * describe, release or destroy an object still work, and free host memory only.
 *
 * Forks. In a child forked after the driver was initialised, calls fail and free nothing.
 */
#ifndef CUDL_TARGET_H
#define CUDL_TARGET_H

#include <cudl/device.h>

CUDL_BEGIN_DECLS

/** A place to run kernels. */
typedef struct cudl_target cudl_target;

/** Flags for cudl_target_options. */
enum {
    CUDL_TARGET_DEFAULT = 0,
    CUDL_TARGET_OWN_CONTEXT = 1, /**< Create a context, in place of the device's primary one. */
};

/** How to make a target. cudl keeps no pointer from it. */
typedef struct cudl_target_options {
    size_t size;                /**< sizeof(cudl_target_options). */
    const cudl_device *device;  /**< Default: the best one, as cudl_device_choose() finds it. */
    cudl_context context;       /**< A context to borrow. cudl never destroys it. */
    size_t memory_limit;        /**< The most bytes that the pool may reserve. Default: any. */
    unsigned int flags;         /**< CUDL_TARGET_* flags. */
    unsigned int context_flags; /**< With CUDL_TARGET_OWN_CONTEXT, its cudl_context_flags. */
} cudl_target_options;

/** Make a target, for cudl_target_destroy(). `options` may be NULL. */
CUDL_API cudl_status cudl_target_create(const cudl_target_options *options, cudl_target **target);

/**
 * Wait for a target's work and copy changed buffers to their host arrays. Then free the target with
 * all its memory, streams, events, programs, buffers, completions and threads. A borrowed context
 * stays. NULL is fine.
 *
 * A failure, such as a kernel's fault or results lost to a reset, is reported after everything has
 * been freed. The target stays only if it is on loan from a cudl_target_pool, or if the driver
 * refuses to make its context current.
 */
CUDL_API cudl_status cudl_target_destroy(cudl_target *target);

/** Wait for all dispatches, copies and frees so far, and all work on default and pooled streams. */
CUDL_API cudl_status cudl_target_synchronize(cudl_target *target);

/** What a target runs on. The pointers are the target's, and never change. */
typedef struct cudl_target_info {
    size_t size;             /**< Set to sizeof(cudl_target_info) before the call. */
    const char *name;        /**< The device's name. */
    const char *description; /**< One line: the name, capability, SMs, clock and memory. */
    const cudl_device_properties *properties; /**< The device's properties. */
    cudl_context context;                     /**< To make current for calls outside the target. */
    cudl_device device;                       /**< The device. */
    int compute_units;                        /**< Its SMs. */
} cudl_target_info;

/** Describe a target. */
CUDL_API cudl_status cudl_target_get_info(const cudl_target *target, cudl_target_info *info);

/** What a target holds and has done. Sizes are in bytes, each block rounded up to 256. */
typedef struct cudl_target_stats {
    size_t size;                 /**< Set to sizeof(cudl_target_stats) before the call. */
    size_t limit;                /**< The pool's limit, or 0 for none. */
    size_t in_use;               /**< In live blocks, those of buffers and captures included. */
    size_t reserved;             /**< Taken from the driver. */
    size_t peak_in_use;          /**< Since creation or cudl_target_reset_peaks(). */
    size_t peak_reserved;        /**< Since creation or cudl_target_reset_peaks(). */
    size_t held_for_graphs;      /**< Freed, but waiting for cudl_target_release_capture(). */
    size_t blocks;               /**< How many blocks `in_use` counts. */
    size_t streams;              /**< In the stream pool, leased or not. */
    size_t programs;             /**< In the kernel table. */
    uint64_t driver_allocations; /**< Times that the pool grew. This and later counts only rise. */
    uint64_t builds;             /**< Times that a program was compiled or loaded. */
    uint64_t uploads;            /**< Copies of buffers to the device. */
    uint64_t downloads;          /**< Copies of buffers to the host. */
    uint64_t spills;             /**< Times that a buffer gave up its device memory. */
} cudl_target_stats;

/** Get the statistics. */
CUDL_API cudl_status cudl_target_get_stats(cudl_target *target, cudl_target_stats *stats);

/** Start both peaks again from the present values. */
CUDL_API cudl_status cudl_target_reset_peaks(cudl_target *target);

/**
 * Allocate device memory, aligned to 256 bytes, for work queued on `stream` from now on. Another
 * stream must wait for this one before it uses the block. For 0 bytes, the address is 0.
 *
 * `stream` is any stream of the target's context. NULL stands for the legacy default stream and for
 * dispatches that name no stream. NULL, leased and attached streams are the fastest.
 *
 * The call waits for the device only to give memory back to the driver: when the pool would grow
 * past twice its peak use, or when memory is short. It then releases idle memory, other targets'
 * too, and spills buffers, before it fails with CUDL_ERROR_OUT_OF_MEMORY. While `stream` captures a
 * graph, the call does none of that, and the block is tied to the capture.
 */
CUDL_API cudl_status cudl_target_allocate(cudl_target *target, size_t bytes, cudl_stream stream,
                                          cudl_device_ptr *address);

/**
 * Free a block once the work queued on `stream` so far is done. That work must include or follow
 * every use of the block. The call never waits. Unless the stream is attached, it may be destroyed
 * right after.
 *
 * Freeing 0 is fine. A block that is already free, or any other address that this target's
 * cudl_target_allocate() did not return, fails with CUDL_ERROR_INVALID_VALUE.
 */
CUDL_API cudl_status cudl_target_free(cudl_target *target, cudl_device_ptr address,
                                      cudl_stream stream);

/**
 * Copy host memory to the device, after the work on `stream` so far and before its later work. NULL
 * is the legacy default stream. The host memory may be changed as soon as the call returns.
 *
 * A large copy of pageable memory is staged on several threads, which is several times as fast as
 * cudl_memory_upload(). The call is refused on a capturing stream. @since 1.1
 */
CUDL_API cudl_status cudl_target_upload(cudl_target *target, cudl_device_ptr to, const void *from,
                                        size_t bytes, cudl_stream stream);

/** Like cudl_target_upload(), but from the device. It returns when the data has arrived. @since 1.1
 */
CUDL_API cudl_status cudl_target_download(cudl_target *target, void *to, cudl_device_ptr from,
                                          size_t bytes, cudl_stream stream);

/** For cudl_target_release_capture(). */
#define CUDL_EVERY_CAPTURE UINT64_MAX

/**
 * Say that a captured graph will not be launched again. Until this call, the blocks, buffers and
 * programs that the capture used stay in place for the graph, even after they are freed or
 * released.
 *
 * `capture` is the number from cudl_capture_get_status(), or CUDL_EVERY_CAPTURE. Only the latter
 * releases an object that two captures have used. The work on `stream` so far must include or
 * follow the graph's last launch, and all that was queued before the capture on the capture's
 * streams.
 */
CUDL_API cudl_status cudl_target_release_capture(cudl_target *target, uint64_t capture,
                                                 cudl_stream stream);

/**
 * Give unused memory back to the driver until at most `keep` bytes are reserved, as far as the live
 * blocks allow. It waits for pending frees, and spills no buffer.
 */
CUDL_API cudl_status cudl_target_trim(cudl_target *target, size_t keep);

/** Set the most bytes that the pool may reserve, or 0 for no limit, and trim down to it. */
CUDL_API cudl_status cudl_target_set_memory_limit(cudl_target *target, size_t bytes);

/**
 * Lease an idle stream. No one else gets it until cudl_target_release_stream().
 *
 * The stream is the target's, and does not synchronise with the legacy default stream. Fails with
 * CUDL_ERROR_OUT_OF_MEMORY when no stream is idle and none can be created.
 */
CUDL_API cudl_status cudl_target_acquire_stream(cudl_target *target, cudl_stream *stream);

/** End a lease without waiting: the stream may be busy, but not capturing. NULL is fine. */
CUDL_API cudl_status cudl_target_release_stream(cudl_target *target, cudl_stream stream);

/**
 * Promise that a stream of your own lasts until cudl_target_detach_stream(), or until the target is
 * destroyed. Frees and dispatches on it then need no event, and are as fast as on a leased stream.
 *
 * The stream stays yours. While an attached or leased stream captures, calls that must wait for its
 * earlier work fail. Attachments are counted, and the first is refused during a capture. For a
 * default or a leased stream, attaching and detaching do nothing.
 */
CUDL_API cudl_status cudl_target_attach_stream(cudl_target *target, cudl_stream stream);

/**
 * Undo one cudl_target_attach_stream(). The stream may be busy. While the stream captures, the call
 * may fail with CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED. After any other failure the stream is
 * detached.
 */
CUDL_API cudl_status cudl_target_detach_stream(cudl_target *target, cudl_stream stream);

/** Lease an event without timing. The target owns it. Record it before any other use. */
CUDL_API cudl_status cudl_target_acquire_event(cudl_target *target, cudl_event *event);

/** End an event's lease. It may be pending, and streams may still wait for it. NULL is fine. */
CUDL_API cudl_status cudl_target_release_event(cudl_target *target, cudl_event event);

/** Make later work on `waiter` wait, on the device, for the work queued on `producer` so far. */
CUDL_API cudl_status cudl_target_order_streams(cudl_target *target, cudl_stream waiter,
                                               cudl_stream producer);

/** Lends one target for each device, to one borrower at a time. */
typedef struct cudl_target_pool cudl_target_pool;

/**
 * Make a pool of `count` distinct devices or, with a count of 0, of all that allow contexts, the
 * best first. Each target is made on its first loan, from `options`, which may be NULL and may name
 * no device or context.
 */
CUDL_API cudl_status cudl_target_pool_create(const cudl_device *devices, size_t count,
                                             const cudl_target_options *options,
                                             cudl_target_pool **pool);

/** Destroy a pool and its targets. It is refused while one is on loan. NULL is fine. */
CUDL_API cudl_status cudl_target_pool_destroy(cudl_target_pool *pool);

/**
 * Borrow the first free target, waiting for one if need be. Waiters are served in the order that
 * they came. A target whose context was reset is replaced by a new one. A device that has had a
 * fault, or whose target cannot be made, is passed over while another is free; if none is, the call
 * fails with that device's error.
 */
CUDL_API cudl_status cudl_target_pool_acquire(cudl_target_pool *pool, cudl_target **target);

/** Like cudl_target_pool_acquire(), but if no target is free it succeeds at once with NULL. */
CUDL_API cudl_status cudl_target_pool_try_acquire(cudl_target_pool *pool, cudl_target **target);

/** Return a target as it is, with its pending work and all that it holds. NULL is fine. */
CUDL_API cudl_status cudl_target_pool_release(cudl_target_pool *pool, cudl_target *target);

/** The state of a pool. */
typedef struct cudl_target_pool_info {
    size_t size;    /**< Set to sizeof(cudl_target_pool_info) before the call. */
    size_t devices; /**< How many devices the pool has. */
    size_t lent;    /**< How many targets are on loan. */
    size_t waiters; /**< How many threads wait for a target. */
} cudl_target_pool_info;

/** Describe a pool. */
CUDL_API cudl_status cudl_target_pool_get_info(cudl_target_pool *pool, cudl_target_pool_info *info);

CUDL_END_DECLS

#endif
