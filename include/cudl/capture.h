/** @file
 * Recording a stream's work as a graph, in place of running it.
 *
 * Calls on different streams are thread-safe. The legacy default stream cannot capture.
 */
#ifndef CUDL_CAPTURE_H
#define CUDL_CAPTURE_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/** Which threads are kept from calls that a capture would miss. Mirrors CUstreamCaptureMode. */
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

/** Start to capture. Unless the mode is relaxed, the same thread must end the capture. */
CUDL_API cudl_status cudl_capture_begin(cudl_stream stream, cudl_capture_mode mode);

/** End the capture, even a broken one, and get its graph, for cudl_graph_destroy(). */
CUDL_API cudl_status cudl_capture_end(cudl_stream stream, cudl_graph *graph);

/** Get the status, and an active capture's unique number (else 0). Either may be NULL. */
CUDL_API cudl_status cudl_capture_get_status(cudl_stream stream, cudl_capture_status *status,
                                             uint64_t *id);

/**
 * Borrow an active capture's graph, and the nodes that the stream's next work will run after.
 *
 * The list holds until the next call on the stream. Any output may be NULL. With no active capture,
 * fails with CUDL_ERROR_ILLEGAL_STATE. Needs CUDA 11.3.
 */
CUDL_API cudl_status cudl_capture_get_graph(cudl_stream stream, cudl_graph *graph,
                                            const cudl_graph_node **after, size_t *count);

/** Set the nodes that the stream's next work will run after. Needs CUDA 11.3. */
CUDL_API cudl_status cudl_capture_set_dependencies(cudl_stream stream, const cudl_graph_node *after,
                                                   size_t count);

/** Set which captures restrict the calling thread. `previous` may be NULL. */
CUDL_API cudl_status cudl_capture_set_thread_mode(cudl_capture_mode mode,
                                                  cudl_capture_mode *previous);

CUDL_END_DECLS

#endif
