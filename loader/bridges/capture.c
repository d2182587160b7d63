/* Bridges for stream capture. */
#include "bridges.h"

#include "abi/constants.h"
#include "abi/structs.h"

#include <stdlib.h>

typedef cudl_status info_v1_fn(cudl_stream, void *, uint64_t *);
typedef cudl_status info_v2_fn(cudl_stream, void *, uint64_t *, cudl_graph *,
                               const cudl_graph_node **, size_t *);

static cudl_status info_on_v1(info_v1_fn *older, cudl_stream stream, int *status, uint64_t *id,
                              bool wants_graph)
{
    if (!status)
        return cudli_reject(CUDLI_SLOT(StreamGetCaptureInfo_v2), "no place for the status");
    int found = CUDL_STREAM_CAPTURE_STATUS_NONE;
    uint64_t found_id = 0;
    CUDLI_RETURN_ON_ERROR(older(stream, &found, &found_id));
    bool active = found == CUDL_STREAM_CAPTURE_STATUS_ACTIVE;
    if (active && wants_graph)
        return cudli_refuse(CUDLI_SLOT(StreamGetCaptureInfo_v2),
                            "a request for a capture's graph or dependencies");
    *status = found;
    if (active && id)
        *id = found_id;
    return CUDL_SUCCESS;
}

static cudl_status info_v2(cudl_stream stream, void *status, uint64_t *id, cudl_graph *graph,
                           const cudl_graph_node **nodes, size_t *count)
{
    return info_on_v1(cudli_direct.StreamGetCaptureInfo, stream, status, id,
                      graph || nodes || count);
}

static cudl_status info_v2_ptsz(cudl_stream stream, void *status, uint64_t *id, cudl_graph *graph,
                                const cudl_graph_node **nodes, size_t *count)
{
    return info_on_v1(cudli_direct.StreamGetCaptureInfo_ptsz, stream, status, id,
                      graph || nodes || count);
}

/*
 * At least `count` ordinary edges, or NULL. The caller may hold them for as long as it likes, so a
 * longer array is made once for each power of two, and kept.
 */
static const struct cudli_edge *plain_edges(size_t count)
{
    static struct cudli_edge few[256];
    static struct cudli_edge *_Atomic longer[40];
    if (count <= sizeof few / sizeof *few)
        return few;
    for (size_t power = 0; power < sizeof longer / sizeof *longer; power++) {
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

static cudl_status info_on_v2(info_v2_fn *older, cudl_stream stream, int *status, uint64_t *id,
                              cudl_graph *graph, const cudl_graph_node **nodes,
                              const struct cudli_edge **edges, size_t *count)
{
    if (!edges)
        return older(stream, status, id, graph, nodes, count);
    if (!nodes)
        return cudli_reject(CUDLI_SLOT(StreamGetCaptureInfo_v3), "edges without dependencies");
    size_t own_count = 0;
    count = count ? count : &own_count;
    CUDLI_RETURN_ON_ERROR(older(stream, status, id, graph, nodes, count));
    if (*status != CUDL_STREAM_CAPTURE_STATUS_ACTIVE)
        return CUDL_SUCCESS;
    *edges = plain_edges(*count);
    if (!*edges)
        return cudli_fail_entry(CUDL_ERROR_OUT_OF_MEMORY, "The host has no room for %zu edges.",
                                *count);
    return CUDL_SUCCESS;
}

static cudl_status info_v3(cudl_stream stream, void *status, uint64_t *id, cudl_graph *graph,
                           const cudl_graph_node **nodes, void *edges, size_t *count)
{
    return info_on_v2(cudli_direct.StreamGetCaptureInfo_v2, stream, status, id, graph, nodes, edges,
                      count);
}

static cudl_status info_v3_ptsz(cudl_stream stream, void *status, uint64_t *id, cudl_graph *graph,
                                const cudl_graph_node **nodes, void *edges, size_t *count)
{
    return info_on_v2(cudli_direct.StreamGetCaptureInfo_v2_ptsz, stream, status, id, graph, nodes,
                      edges, count);
}

static cudl_status update_v2(cudl_stream stream, cudl_graph_node *nodes, const void *edges,
                             size_t count, unsigned flags)
{
    CUDLI_RETURN_ON_ERROR(
        cudli_require_plain_edges(CUDLI_SLOT(StreamUpdateCaptureDependencies_v2), edges, count));
    return cudli_direct.StreamUpdateCaptureDependencies(stream, nodes, count, flags);
}

static cudl_status update_v2_ptsz(cudl_stream stream, cudl_graph_node *nodes, const void *edges,
                                  size_t count, unsigned flags)
{
    CUDLI_RETURN_ON_ERROR(
        cudli_require_plain_edges(CUDLI_SLOT(StreamUpdateCaptureDependencies_v2), edges, count));
    return cudli_direct.StreamUpdateCaptureDependencies_ptsz(stream, nodes, count, flags);
}

void cudli_bridge_capture(struct cudli_state *state, cudl_table *table)
{
    if (FILLS(StreamGetCaptureInfo_v2, StreamGetCaptureInfo))
        table->StreamGetCaptureInfo_v2 = info_v2;
    if (FILLS(StreamGetCaptureInfo_v2_ptsz, StreamGetCaptureInfo_ptsz))
        table->StreamGetCaptureInfo_v2_ptsz = info_v2_ptsz;
    if (FILLS(StreamGetCaptureInfo_v3, StreamGetCaptureInfo_v2))
        table->StreamGetCaptureInfo_v3 = info_v3;
    if (FILLS(StreamGetCaptureInfo_v3_ptsz, StreamGetCaptureInfo_v2_ptsz))
        table->StreamGetCaptureInfo_v3_ptsz = info_v3_ptsz;
    if (FILLS(StreamUpdateCaptureDependencies_v2, StreamUpdateCaptureDependencies))
        table->StreamUpdateCaptureDependencies_v2 = update_v2;
    if (FILLS(StreamUpdateCaptureDependencies_v2_ptsz, StreamUpdateCaptureDependencies_ptsz))
        table->StreamUpdateCaptureDependencies_v2_ptsz = update_v2_ptsz;
}
