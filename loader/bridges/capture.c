/* Bridges for stream capture. */
#include "bridges.h"

#include <stdlib.h>

cudl_status cudli_require_no_capture(cudl_stream stream, bool per_thread)
{
    int capture = CUDL_STREAM_CAPTURE_STATUS_NONE;
    CUDLI_RETURN_ON_ERROR(
        CUDLI_VARIANT(cudli_direct, StreamIsCapturing, per_thread)(stream, &capture));
    if (capture != CUDL_STREAM_CAPTURE_STATUS_NONE)
        return cudli_fail_entry(CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                                "This call cannot be captured into a graph.");
    return CUDL_SUCCESS;
}

cudl_status cudli_bridge_get_capture_info_v2(cudl_stream stream, void *status, uint64_t *id,
                                             cudl_graph *graph, const cudl_graph_node **nodes,
                                             size_t *count, bool per_thread)
{
    const size_t slot = CUDLI_SLOT(StreamGetCaptureInfo_v2);
    if (!status)
        return cudli_reject(slot, "no place for the status");
    int found = CUDL_STREAM_CAPTURE_STATUS_NONE;
    uint64_t found_id = 0;
    CUDLI_RETURN_ON_ERROR(
        CUDLI_VARIANT(cudli_direct, StreamGetCaptureInfo, per_thread)(stream, &found, &found_id));
    bool active = found == CUDL_STREAM_CAPTURE_STATUS_ACTIVE;
    if (active && (graph || nodes || count))
        return cudli_refuse(slot, "a request for a capture's graph or dependencies");
    *(int *)status = found;
    if (active && id)
        *id = found_id;
    return CUDL_SUCCESS;
}

/*
 * Returns an array of at least `count` ordinary edges, or NULL if there is no memory. The driver's
 * caller never frees such an array, so one is allocated for each power of two, and kept.
 */
static const struct cudli_edge *plain_edges(size_t count)
{
    static struct cudli_edge few[256];
    static struct cudli_edge *_Atomic longer[40];
    if (count <= CUDLI_COUNT_OF(few))
        return few;
    for (size_t power = 0; power < CUDLI_COUNT_OF(longer); power++) {
        if (count > (size_t)1 << power)
            continue;
        struct cudli_edge *none = NULL;
        struct cudli_edge *fresh = longer[power] ? NULL : calloc((size_t)1 << power, sizeof *fresh);
        if (!atomic_compare_exchange_strong(&longer[power], &none, fresh))
            free(fresh);
        return longer[power];
    }
    return NULL;
}

cudl_status cudli_bridge_get_capture_info_v3(cudl_stream stream, void *status, uint64_t *id,
                                             cudl_graph *graph, const cudl_graph_node **nodes,
                                             void *edges_out, size_t *count, bool per_thread)
{
    const struct cudli_edge **edges = edges_out;
    if (edges && !nodes)
        return cudli_reject(CUDLI_SLOT(StreamGetCaptureInfo_v3), "edges without dependencies");
    size_t own_count = 0;
    if (edges && !count)
        count = &own_count;
    CUDLI_RETURN_ON_ERROR(CUDLI_VARIANT(cudli_direct, StreamGetCaptureInfo_v2,
                                        per_thread)(stream, status, id, graph, nodes, count));
    if (!edges || *(const int *)status != CUDL_STREAM_CAPTURE_STATUS_ACTIVE)
        return CUDL_SUCCESS;
    *edges = plain_edges(*count);
    if (!*edges)
        return cudli_fail_entry(CUDL_ERROR_OUT_OF_MEMORY, "The host has no room for %zu edges.",
                                *count);
    return CUDL_SUCCESS;
}

cudl_status cudli_bridge_update_capture(cudl_stream stream, cudl_graph_node *nodes,
                                        const void *edges, size_t count, unsigned flags,
                                        bool per_thread)
{
    CUDLI_RETURN_ON_ERROR(
        cudli_require_plain_edges(CUDLI_SLOT(StreamUpdateCaptureDependencies_v2), edges, count));
    return CUDLI_VARIANT(cudli_direct, StreamUpdateCaptureDependencies, per_thread)(stream, nodes,
                                                                                    count, flags);
}
