/* Stream capture, and the rules on what may happen during one. */
#include "graph.h"

struct sim_capture {
    struct sim_capture *next;
    uint64_t id;
    struct sim_reference graph;
    struct sim_stream *origin;
    uint64_t thread;
    int mode;
    bool invalid;
    bool borrowed; /* the graph is the caller's */
};

static struct sim_capture *captures;

void sim_frontier_clear(struct sim_frontier *frontier)
{
    free(frontier->nodes);
    free(frontier->edges);
    *frontier = (struct sim_frontier){0};
}

static cudl_status extend(struct sim_frontier *frontier, const cudl_graph_node *nodes,
                          const struct cudli_edge *edges, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t place = 0;
        while (place < frontier->count && frontier->nodes[place] != nodes[i])
            place++;
        if (place < frontier->count)
            continue;
        if (!sim_grow(&frontier->nodes, place, sizeof *nodes) ||
            !sim_grow(&frontier->edges, place, sizeof *edges))
            return CUDL_ERROR_OUT_OF_MEMORY;
        frontier->nodes[place] = nodes[i];
        frontier->edges[frontier->count++] = edges ? edges[i] : (struct cudli_edge){0};
    }
    return CUDL_SUCCESS;
}

static cudl_status invalidate(struct sim_capture *capture, cudl_status status)
{
    capture->invalid = true;
    return status;
}

cudl_status sim_capture_check_unsafe(void)
{
    cudl_status status = CUDL_SUCCESS;
    int mode = sim_thread.capture_mode;
    for (struct sim_capture *capture = captures;
         capture && mode != CUDL_STREAM_CAPTURE_MODE_RELAXED; capture = capture->next) {
        bool own =
            capture->thread == sim_thread.id && capture->mode != CUDL_STREAM_CAPTURE_MODE_RELAXED;
        if (own || (capture->mode == CUDL_STREAM_CAPTURE_MODE_GLOBAL &&
                    mode == CUDL_STREAM_CAPTURE_MODE_GLOBAL))
            status = invalidate(capture, CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return status;
}

/* A capture that holds a stream which the legacy stream would wait for, or NULL. */
static struct sim_capture *behind_legacy(const struct sim_stream *legacy)
{
    const struct sim_stream *stream;
    for (size_t i = 0; captures && legacy->legacy && (stream = sim_object_next(SIM_STREAM, &i));)
        if (stream->capture && stream->object.context == legacy->object.context &&
            !(stream->flags & CUDL_STREAM_NON_BLOCKING))
            return stream->capture;
    return NULL;
}

cudl_status sim_capture_check_stream(const struct sim_stream *stream)
{
    struct sim_capture *capture = behind_legacy(stream);
    if (capture)
        return invalidate(capture, CUDL_ERROR_STREAM_CAPTURE_IMPLICIT);
    return stream->capture && stream->capture->invalid ? CUDL_ERROR_STREAM_CAPTURE_INVALIDATED
                                                       : CUDL_SUCCESS;
}

static struct sim_capture *capture_of(const struct sim_event *event)
{
    struct sim_capture *capture = captures;
    while (capture && capture->id != event->capture)
        capture = capture->next;
    return capture;
}

cudl_status sim_capture_check_event(const struct sim_event *event)
{
    if (capture_of(event))
        return invalidate(capture_of(event), CUDL_ERROR_CAPTURED_EVENT);
    return event->capture ? CUDL_ERROR_INVALID_VALUE : CUDL_SUCCESS;
}

cudl_status sim_capture_check_work(const struct sim_stream *stream, cudl_status status)
{
    return stream->capture && status != CUDL_SUCCESS ? invalidate(stream->capture, status) : status;
}

cudl_status sim_capture_forbid(const struct sim_stream *stream)
{
    return stream->capture ? invalidate(stream->capture, CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED)
                           : CUDL_SUCCESS;
}

cudl_status sim_capture_forbid_context(const struct sim_context *context)
{
    cudl_status status = CUDL_SUCCESS;
    for (struct sim_capture *capture = captures; capture; capture = capture->next)
        if (capture->origin->object.context == context)
            status = invalidate(capture, CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return status;
}

struct sim_graph *sim_capture_graph(const struct sim_stream *stream)
{
    return sim_object_follow(SIM_GRAPH, stream->capture->graph);
}

cudl_status sim_capture_add(struct sim_stream *stream, struct sim_work *work)
{
    struct sim_frontier *frontier = &stream->frontier;
    cudl_graph_node node;
    cudl_status status = sim_node_add(stream->capture->graph.handle, frontier->nodes,
                                      frontier->edges, frontier->count, work, &node);
    frontier->count = 0;
    if (status == CUDL_SUCCESS)
        status = extend(frontier, &node, NULL, 1);
    return status == CUDL_SUCCESS ? status : invalidate(stream->capture, status);
}

cudl_status sim_capture_record(struct sim_event *event, const struct sim_stream *stream)
{
    event->capture = stream->capture->id;
    event->frontier.count = 0;
    return extend(&event->frontier, stream->frontier.nodes, NULL, stream->frontier.count);
}

cudl_status sim_capture_wait(const struct sim_event *event, struct sim_stream *stream)
{
    struct sim_capture *capture = capture_of(event);
    if (!event->capture)
        return event->point.last ? invalidate(stream->capture, CUDL_ERROR_STREAM_CAPTURE_ISOLATION)
                                 : CUDL_SUCCESS;
    if (!capture)
        return CUDL_ERROR_INVALID_VALUE;
    if (stream->legacy)
        return invalidate(capture, CUDL_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (stream->capture && stream->capture != capture)
        return invalidate(capture, invalidate(stream->capture, CUDL_ERROR_STREAM_CAPTURE_MERGE));
    stream->capture = capture;
    return extend(&stream->frontier, event->frontier.nodes, NULL, event->frontier.count);
}

/* Hands the graph to the program, or else destroys it. */
static void finish(struct sim_capture *capture, bool keep)
{
    struct sim_stream *stream;
    capture->origin->capture = NULL;
    for (size_t i = 0; (stream = sim_object_next(SIM_STREAM, &i));) {
        if (stream->capture == capture || stream == capture->origin) {
            stream->capture = NULL;
            sim_frontier_clear(&stream->frontier);
        }
    }
    struct sim_graph *graph = sim_object_follow(SIM_GRAPH, capture->graph);
    if (keep || capture->borrowed)
        graph->object.internal = false;
    else
        sim_object_delete(graph);
    struct sim_capture **link = &captures;
    while (*link != capture)
        link = &(*link)->next;
    *link = capture->next;
    free(capture);
}

void sim_capture_leave(struct sim_stream *stream)
{
    if (stream->capture && stream->capture->origin == stream)
        finish(stream->capture, false);
    sim_frontier_clear(&stream->frontier);
}

static cudl_status begin(cudl_stream handle, struct sim_graph *borrowed, int mode,
                         struct sim_stream **stream)
{
    CUDLI_RETURN_ON_ERROR(sim_stream_find(handle, stream));
    if (mode < 0 || mode > CUDL_STREAM_CAPTURE_MODE_RELAXED)
        return CUDL_ERROR_INVALID_VALUE;
    if ((*stream)->legacy)
        return CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if ((*stream)->capture)
        return CUDL_ERROR_ILLEGAL_STATE;
    struct sim_capture *capture = malloc(sizeof *capture);
    struct sim_graph *graph = borrowed || !capture ? borrowed : sim_graph_new();
    if (!capture || !graph) {
        free(capture);
        return CUDL_ERROR_OUT_OF_MEMORY;
    }
    graph->object.internal = true;
    *capture = (struct sim_capture){.next = captures,
                                    .id = ++sim.last_id,
                                    .graph = sim_refer(graph),
                                    .origin = *stream,
                                    .thread = sim_thread.id,
                                    .mode = mode,
                                    .borrowed = borrowed != NULL};
    (*stream)->capture = captures = capture;
    return CUDL_SUCCESS;
}

cudl_status sim_cuStreamBeginCapture_v2(cudl_stream handle, int mode)
{
    struct sim_stream *stream;
    return begin(handle, NULL, mode, &stream);
}

cudl_status sim_cuStreamBeginCapture(cudl_stream handle)
{
    return sim_cuStreamBeginCapture_v2(handle, CUDL_STREAM_CAPTURE_MODE_RELAXED);
}

static cudl_status check_nodes(const struct sim_graph *graph, const cudl_graph_node *nodes,
                               size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct sim_node *node = nodes ? sim_object_find(SIM_NODE, nodes[i]) : NULL;
        if (!node || node->graph != graph)
            return CUDL_ERROR_INVALID_VALUE;
    }
    return CUDL_SUCCESS;
}

cudl_status sim_cuStreamBeginCaptureToGraph(cudl_stream handle, cudl_graph graph_handle,
                                            const cudl_graph_node *nodes, const void *edges,
                                            size_t count, int mode)
{
    struct sim_stream *stream;
    struct sim_graph *graph = sim_object_find(SIM_GRAPH, graph_handle);
    if (!graph || graph->object.internal)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(check_nodes(graph, nodes, count));
    CUDLI_RETURN_ON_ERROR(begin(handle, graph, mode, &stream));
    return extend(&stream->frontier, nodes, edges, count);
}

/* Whether a stream that joined the capture ends in a node that nothing has waited for. */
static bool is_unjoined(const struct sim_capture *capture, const struct sim_graph *graph)
{
    const struct sim_stream *stream;
    for (size_t place = 0; (stream = sim_object_next(SIM_STREAM, &place));) {
        for (size_t i = 0; stream->capture == capture && i < stream->frontier.count; i++) {
            bool joined = false;
            for (size_t k = 0; k < capture->origin->frontier.count; k++)
                joined |= capture->origin->frontier.nodes[k] == stream->frontier.nodes[i];
            for (size_t k = 0; !joined && k < graph->link_count; k++)
                joined = graph->links[k].from->object.handle == stream->frontier.nodes[i];
            if (!joined)
                return true;
        }
    }
    return false;
}

cudl_status sim_cuStreamEndCapture(cudl_stream handle, cudl_graph *graph)
{
    struct sim_stream *stream;
    SIM_GIVE(graph, NULL);
    CUDLI_RETURN_ON_ERROR(sim_stream_find(handle, &stream));
    struct sim_capture *capture = stream->capture;
    if (!capture)
        return CUDL_ERROR_ILLEGAL_STATE;
    if (capture->origin != stream)
        return invalidate(capture, CUDL_ERROR_STREAM_CAPTURE_UNMATCHED);
    cudl_status status = CUDL_SUCCESS;
    if (capture->mode != CUDL_STREAM_CAPTURE_MODE_RELAXED && capture->thread != sim_thread.id)
        status = CUDL_ERROR_STREAM_CAPTURE_WRONG_THREAD;
    else if (capture->invalid)
        status = CUDL_ERROR_STREAM_CAPTURE_INVALIDATED;
    else if (is_unjoined(capture, sim_object_follow(SIM_GRAPH, capture->graph)))
        status = CUDL_ERROR_STREAM_CAPTURE_UNJOINED;
    else
        SIM_GIVE(graph, capture->graph.handle);
    finish(capture, graph && status == CUDL_SUCCESS);
    return status;
}

cudl_status sim_cuStreamGetCaptureInfo_v3(cudl_stream handle, void *status, uint64_t *id,
                                          cudl_graph *graph, const cudl_graph_node **nodes,
                                          void *edges, size_t *count)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(sim_stream_find(handle, &stream));
    CUDLI_RETURN_ON_ERROR(stream->object.context->fault);
    if (!status || (edges && !nodes))
        return CUDL_ERROR_INVALID_VALUE;
    if (behind_legacy(stream))
        return CUDL_ERROR_STREAM_CAPTURE_IMPLICIT;
    const struct sim_capture *capture = stream->capture;
    if (!capture || capture->invalid) {
        *(int *)status =
            capture ? CUDL_STREAM_CAPTURE_STATUS_INVALIDATED : CUDL_STREAM_CAPTURE_STATUS_NONE;
        return CUDL_SUCCESS;
    }
    for (size_t i = 0; nodes && !edges && i < stream->frontier.count; i++)
        if (!sim_edge_is_plain(&stream->frontier.edges[i]))
            return CUDL_ERROR_LOSSY_QUERY;
    *(int *)status = CUDL_STREAM_CAPTURE_STATUS_ACTIVE;
    SIM_GIVE(id, capture->id);
    SIM_GIVE(graph, capture->graph.handle);
    SIM_GIVE(nodes, stream->frontier.nodes);
    SIM_GIVE((const struct cudli_edge **)edges, stream->frontier.edges);
    SIM_GIVE(count, stream->frontier.count);
    return CUDL_SUCCESS;
}

cudl_status sim_cuStreamGetCaptureInfo_v2(cudl_stream handle, void *status, uint64_t *id,
                                          cudl_graph *graph, const cudl_graph_node **nodes,
                                          size_t *count)
{
    return sim_cuStreamGetCaptureInfo_v3(handle, status, id, graph, nodes, NULL, count);
}

cudl_status sim_cuStreamGetCaptureInfo(cudl_stream handle, void *status, uint64_t *id)
{
    return sim_cuStreamGetCaptureInfo_v2(handle, status, id, NULL, NULL, NULL);
}

cudl_status sim_cuStreamIsCapturing(cudl_stream handle, void *status)
{
    return sim_cuStreamGetCaptureInfo(handle, status, NULL);
}

cudl_status sim_cuStreamUpdateCaptureDependencies_v2(cudl_stream handle, cudl_graph_node *nodes,
                                                     const void *edges, size_t count,
                                                     unsigned flags)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(sim_stream_get(handle, &stream));
    if (flags > CUDL_STREAM_SET_CAPTURE_DEPENDENCIES)
        return CUDL_ERROR_INVALID_VALUE;
    if (!stream->capture)
        return CUDL_ERROR_ILLEGAL_STATE;
    CUDLI_RETURN_ON_ERROR(check_nodes(sim_capture_graph(stream), nodes, count));
    if (flags == CUDL_STREAM_SET_CAPTURE_DEPENDENCIES) {
        /* `nodes` may be the very array that a query gave out. */
        struct sim_frontier old = stream->frontier;
        stream->frontier = (struct sim_frontier){0};
        cudl_status status = extend(&stream->frontier, nodes, edges, count);
        sim_frontier_clear(&old);
        return status;
    }
    return extend(&stream->frontier, nodes, edges, count);
}

cudl_status sim_cuStreamUpdateCaptureDependencies(cudl_stream handle, cudl_graph_node *nodes,
                                                  size_t count, unsigned flags)
{
    return sim_cuStreamUpdateCaptureDependencies_v2(handle, nodes, NULL, count, flags);
}

cudl_status sim_cuThreadExchangeStreamCaptureMode(void *given)
{
    int *mode = given;
    if (!mode || *mode < 0 || *mode > CUDL_STREAM_CAPTURE_MODE_RELAXED)
        return CUDL_ERROR_INVALID_VALUE;
    int before = sim_thread.capture_mode;
    sim_thread.capture_mode = *mode;
    *mode = before;
    return CUDL_SUCCESS;
}
