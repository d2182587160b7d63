/** @file
 * Streams: queues of work that run in order.
 *
 * A context has two kinds of default stream: CUDL_STREAM_LEGACY, which NULL also stands for, and
 * CUDL_STREAM_PER_THREAD. These handles refer to the current context's streams. Every call here is
 * thread-safe.
 */
#ifndef CUDL_STREAM_H
#define CUDL_STREAM_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/** The default stream that waits for, and holds up, all blocking streams of its context. */
#define CUDL_STREAM_LEGACY ((cudl_stream)1)

/** The calling thread's own default stream. */
#define CUDL_STREAM_PER_THREAD ((cudl_stream)2)

/** Whether a stream synchronises with the legacy default stream. Mirrors CUstream_flags. */
typedef enum cudl_stream_flags {
    CUDL_STREAM_DEFAULT = 0,
    CUDL_STREAM_NON_BLOCKING = 1,
} cudl_stream_flags;

/** What a stream waits for. Mirrors CUstreamWaitValue_flags. */
typedef enum cudl_wait_value_flags {
    CUDL_STREAM_WAIT_VALUE_GEQ = 0,
    CUDL_STREAM_WAIT_VALUE_EQ = 1,
    CUDL_STREAM_WAIT_VALUE_AND = 2,
    CUDL_STREAM_WAIT_VALUE_NOR = 3,
    CUDL_STREAM_WAIT_VALUE_FLUSH = 1073741824,
} cudl_wait_value_flags;

/** How a stream writes a value. Mirrors CUstreamWriteValue_flags. */
typedef enum cudl_write_value_flags {
    CUDL_STREAM_WRITE_VALUE_DEFAULT = 0,
    CUDL_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER = 1,
} cudl_write_value_flags;

/**
 * Create a stream in the current context, with cudl_stream_flags. Free it with
 * cudl_stream_destroy().
 *
 * The usual `priority` is 0. The driver clamps it to cudl_context_get_priority_range().
 */
CUDL_API cudl_status cudl_stream_create(unsigned int flags, int priority, cudl_stream *stream);

/** Destroy a stream. Its pending work still runs. */
CUDL_API cudl_status cudl_stream_destroy(cudl_stream stream);

/** Wait for all of a stream's work. */
CUDL_API cudl_status cudl_stream_synchronize(cudl_stream stream);

/** Get whether all of a stream's work has finished. Pending work is not an error. */
CUDL_API cudl_status cudl_stream_query(cudl_stream stream, bool *done);

/** Get a stream's cudl_stream_flags. */
CUDL_API cudl_status cudl_stream_get_flags(cudl_stream stream, unsigned int *flags);

/** Get a stream's priority, after clamping. */
CUDL_API cudl_status cudl_stream_get_priority(cudl_stream stream, int *priority);

/** Get the context that a stream belongs to. */
CUDL_API cudl_status cudl_stream_get_context(cudl_stream stream, cudl_context *context);

/** Make later work on `stream` wait for the latest record of `event`. The caller does not wait. */
CUDL_API cudl_status cudl_stream_wait_event(cudl_stream stream, cudl_event event);

/**
 * Call `function` on a thread of the driver, in stream order. The function is not called if earlier
 * work in the context has failed.
 */
CUDL_API cudl_status cudl_stream_add_host_function(cudl_stream stream, cudl_host_fn function,
                                                   void *user);

/**
 * Call `callback` on a thread of the driver, in stream order, even if earlier work in the context
 * has failed. A callback cannot be captured into a graph.
 */
CUDL_API cudl_status cudl_stream_add_callback(cudl_stream stream, cudl_stream_callback callback,
                                              void *user);

/**
 * Make later work on `stream` wait until the 32-bit value at `address` compares with `value` as the
 * cudl_wait_value_flags say.
 *
 * Needs CUDL_FEATURE_STREAM_VALUES_32, which before CUDA 11.7 an administrator must switch on.
 */
CUDL_API cudl_status cudl_stream_wait_value32(cudl_stream stream, cudl_device_ptr address,
                                              uint32_t value, unsigned int flags);

/** cudl_stream_wait_value32() for a 64-bit value. Needs CUDL_FEATURE_STREAM_VALUES_64. */
CUDL_API cudl_status cudl_stream_wait_value64(cudl_stream stream, cudl_device_ptr address,
                                              uint64_t value, unsigned int flags);

/**
 * Write a 32-bit value in stream order, with cudl_write_value_flags. Needs
 * CUDL_FEATURE_STREAM_VALUES_32.
 */
CUDL_API cudl_status cudl_stream_write_value32(cudl_stream stream, cudl_device_ptr address,
                                               uint32_t value, unsigned int flags);

/** cudl_stream_write_value32() for a 64-bit value. Needs CUDL_FEATURE_STREAM_VALUES_64. */
CUDL_API cudl_status cudl_stream_write_value64(cudl_stream stream, cudl_device_ptr address,
                                               uint64_t value, unsigned int flags);

CUDL_END_DECLS

#endif
