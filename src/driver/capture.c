#include "graph.h"

cudl_status cudl_capture_begin(cudl_stream stream, cudl_capture_mode mode)
{
    cudl_status status = CUDLI_CALL(StreamBeginCapture_v2, (stream, mode),
                                    "capture stream %p in mode %d", (void *)stream, (int)mode);
    if (status != CUDL_SUCCESS && (!stream || stream == CUDL_STREAM_LEGACY))
        cudli_set_error("%s The legacy default stream cannot capture; create a stream.",
                        cudl_last_error());
    return status;
}

cudl_status cudl_capture_end(cudl_stream stream, cudl_graph *graph)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(graph, NULL));
    return CUDLI_CALL(StreamEndCapture, (stream, graph), "end the capture of stream %p",
                      (void *)stream);
}

cudl_status cudl_capture_get_status(cudl_stream stream, cudl_capture_status *status, uint64_t *id)
{
    cudl_capture_status found = CUDL_STREAM_CAPTURE_STATUS_NONE;
    uint64_t found_id = 0;
    cudl_status result =
        CUDLI_CALL(StreamGetCaptureInfo_v3, (stream, &found, &found_id, NULL, NULL, NULL, NULL),
                   "ask about the capture of stream %p", (void *)stream);
    CUDLI_OPTIONAL_OUTPUT(status, found);
    CUDLI_OPTIONAL_OUTPUT(id, found == CUDL_STREAM_CAPTURE_STATUS_ACTIVE ? found_id : 0);
    return result;
}

cudl_status cudl_capture_get_graph(cudl_stream stream, cudl_graph *graph,
                                   const cudl_graph_node **after, size_t *count)
{
    CUDLI_OPTIONAL_OUTPUT(graph, NULL);
    CUDLI_OPTIONAL_OUTPUT(after, NULL);
    CUDLI_OPTIONAL_OUTPUT(count, 0);
    cudl_capture_status status = CUDL_STREAM_CAPTURE_STATUS_NONE;
    cudl_graph found = NULL;
    const cudl_graph_node *nodes = NULL;
    const struct cudli_edge *edges = NULL; /* unless it is asked for, an unusual edge is an error */
    size_t length = 0;
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL(StreamGetCaptureInfo_v3,
                                     (stream, &status, NULL, &found, &nodes, &edges, &length),
                                     "ask about the capture of stream %p", (void *)stream));
    if (status != CUDL_STREAM_CAPTURE_STATUS_ACTIVE)
        return cudli_fail(CUDL_ERROR_ILLEGAL_STATE, "%s: stream %p has no active capture.",
                          __func__, (void *)stream);
    CUDLI_OPTIONAL_OUTPUT(graph, found);
    CUDLI_OPTIONAL_OUTPUT(after, nodes);
    CUDLI_OPTIONAL_OUTPUT(count, length);
    return CUDL_SUCCESS;
}

cudl_status cudl_capture_set_dependencies(cudl_stream stream, const cudl_graph_node *after,
                                          size_t count)
{
    CUDLI_RETURN_ON_ERROR(cudli_require_nodes(__func__, after, count));
    return CUDLI_CALL(
        StreamUpdateCaptureDependencies_v2,
        (stream, (cudl_graph_node *)after, NULL, count, CUDL_STREAM_SET_CAPTURE_DEPENDENCIES),
        "set the dependencies of stream %p", (void *)stream);
}

cudl_status cudl_capture_set_thread_mode(cudl_capture_mode mode, cudl_capture_mode *previous)
{
    CUDLI_OPTIONAL_OUTPUT(previous, CUDL_STREAM_CAPTURE_MODE_GLOBAL);
    CUDLI_RETURN_ON_ERROR(cudli_start(__func__));
    cudl_capture_mode exchanged = mode;
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL(ThreadExchangeStreamCaptureMode, (&exchanged),
                                     "set the thread's mode to %d", (int)mode));
    CUDLI_OPTIONAL_OUTPUT(previous, exchanged);
    return CUDL_SUCCESS;
}
