/** @file
 * Stream capture: recording the work given to a stream as a graph, in place of running it.
 *
 * Calls on different streams are thread-safe. The legacy default stream cannot be captured.
 */
#ifndef CUDL_CAPTURE_H
#define CUDL_CAPTURE_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/**
 * Which threads may not make unsafe calls, such as an allocation, during a capture: all, only the
 * capturing thread, or none. Mirrors CUstreamCaptureMode.
 */
typedef enum cudl_capture_mode {
    CUDL_STREAM_CAPTURE_MODE_GLOBAL = 0,
    CUDL_STREAM_CAPTURE_MODE_THREAD_LOCAL = 1,
    CUDL_STREAM_CAPTURE_MODE_RELAXED = 2,
} cudl_capture_mode;

/** Whether a stream captures. Mirrors CUstreamCaptureStatus. */
typedef enum cudl_capture_status {
    CUDL_STREAM_CAPTURE_STATUS_NONE = 0,
    CUDL_STREAM_CAPTURE_STATUS_ACTIVE = 1,
    CUDL_STREAM_CAPTURE_STATUS_INVALIDATED = 2,
} cudl_capture_status;

/** Start to capture a stream. Unless the mode is relaxed, the same thread must end the capture. */
CUDL_API cudl_status cudl_capture_begin(cudl_stream stream, cudl_capture_mode mode);

/**
 * End a capture and return its graph, which the caller frees with cudl_graph_destroy().
 *
 * A capture that was invalidated also ends, but the call fails and returns no graph.
 */
CUDL_API cudl_status cudl_capture_end(cudl_stream stream, cudl_graph *graph);

/**
 * Get whether a stream is capturing, and the unique ID of its active capture, or 0 if it has none.
 * Either output may be NULL.
 */
CUDL_API cudl_status cudl_capture_get_status(cudl_stream stream, cudl_capture_status *status,
                                             uint64_t *id);

/**
 * Get the graph of an active capture, and the nodes that the stream's next work will depend on.
 *
 * The driver owns both, and the list is valid until the next call on the stream. Any output may be
 * NULL. Fails with CUDL_ERROR_ILLEGAL_STATE if the stream has no active capture. Needs CUDA 11.3.
 */
CUDL_API cudl_status cudl_capture_get_graph(cudl_stream stream, cudl_graph *graph,
                                            const cudl_graph_node **after, size_t *count);

/** Set the nodes that a capturing stream's next work will depend on. Needs CUDA 11.3. */
CUDL_API cudl_status cudl_capture_set_dependencies(cudl_stream stream, const cudl_graph_node *after,
                                                   size_t count);

/**
 * Set which captures forbid unsafe calls on the calling thread. `previous` receives the thread's
 * former mode, and may be NULL.
 */
CUDL_API cudl_status cudl_capture_set_thread_mode(cudl_capture_mode mode,
                                                  cudl_capture_mode *previous);

CUDL_END_DECLS

#endif
