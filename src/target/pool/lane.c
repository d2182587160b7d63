/* Telling streams apart, and the life of their lanes. */
#include "target/state.h"

#include "base/process.h"

#include <stdlib.h>

static cudl_status add_lane(cudl_target *target, enum cudli_lane_kind kind,
                            struct cudli_lane **lane)
{
    *lane = calloc(1, sizeof **lane);
    if (!*lane)
        return cudli_fail_host_memory();
    (*lane)->kind = kind;
    (*lane)->next = target->timeline.lanes;
    target->timeline.lanes = *lane;
    return CUDL_SUCCESS;
}

static void make_lasting(cudl_target *target, struct cudli_lane *lane, cudl_stream stream)
{
    lane->stream = stream;
    lane->entry.key = (uintptr_t)stream;
    cudli_hash_table_add(&target->timeline.lasting, &lane->entry);
}

cudl_status cudli_timeline_init(cudl_target *target)
{
    struct cudli_timeline *timeline = &target->timeline;
    cudli_hash_table_init(&timeline->lasting);
    cudli_hash_table_init(&timeline->foreign);
    cudli_hash_table_init(&timeline->marks);
    timeline->finished.target = target;
    struct cudli_lane *legacy;
    CUDLI_RETURN_ON_ERROR(add_lane(target, CUDLI_LANE_LEGACY, &legacy));
    make_lasting(target, legacy, CUDL_STREAM_LEGACY);
    return CUDL_SUCCESS;
}

cudl_status cudli_lane_create(cudl_target *target, enum cudli_lane_kind kind,
                              struct cudli_lane **lane)
{
    cudl_stream stream;
    CUDLI_RETURN_ON_ERROR(
        CUDLI_CALL_AS(NULL, StreamCreate, (&stream, CUDL_STREAM_NON_BLOCKING), "create a stream"));
    cudl_status status = add_lane(target, kind, lane);
    if (status == CUDL_SUCCESS)
        make_lasting(target, *lane, stream);
    else
        target->table->StreamDestroy_v2(stream);
    return status;
}

static cudl_status read_capture(cudl_stream stream, struct cudli_capture *capture)
{
    int state;
    const char *attempt = "tell whether the stream captures";
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL_AS(NULL, StreamIsCapturing, (stream, &state), "%s", attempt));
    capture->active = state != CUDL_STREAM_CAPTURE_STATUS_NONE;
    if (state != CUDL_STREAM_CAPTURE_STATUS_ACTIVE)
        return CUDL_SUCCESS;
    return CUDLI_CALL_AS(NULL, StreamGetCaptureInfo_v3,
                         (stream, &state, &capture->id, NULL, NULL, NULL, NULL), "%s", attempt);
}

/* Gives a new identity a lane: one whose stream has finished, or else a new one. */
static cudl_status adopt(cudl_target *target, enum cudli_lane_kind kind, uint64_t key,
                         struct cudli_lane **found)
{
    struct cudli_lane *lane = target->timeline.lanes;
    for (; lane; lane = lane->next) {
        if (lane->kind != kind || lane->users > 0)
            continue;
        CUDLI_RETURN_ON_ERROR(cudli_lane_refresh(target, lane));
        if (lane->done == lane->clock)
            break;
    }
    if (lane)
        cudli_hash_table_remove(&target->timeline.foreign, &lane->entry);
    else
        CUDLI_RETURN_ON_ERROR(add_lane(target, kind, &lane));
    lane->entry.key = key;
    cudli_hash_table_add(&target->timeline.foreign, &lane->entry);
    *found = lane;
    return CUDL_SUCCESS;
}

static cudl_status check_context(const cudl_target *target, cudl_stream stream)
{
    cudl_context context;
    CUDLI_RETURN_ON_ERROR(
        CUDLI_CALL_AS(NULL, StreamGetCtx, (stream, &context), "find the stream's context"));
    if (context != target->context)
        return cudli_fail(CUDL_ERROR_INVALID_CONTEXT,
                          "stream %p is of another context. Use one of the target's context.",
                          (void *)stream);
    return CUDL_SUCCESS;
}

static cudl_status find_foreign(cudl_target *target, cudl_stream stream, bool capturing,
                                struct cudli_lane **lane)
{
    static CUDLI_PER_THREAD char this_thread;
    bool sure = cudli_slot_available(CUDLI_SLOT(StreamGetId)) && !capturing;
    unsigned long long key =
        stream == CUDL_STREAM_PER_THREAD ? (uintptr_t)&CUDLI_OWN(this_thread) : (uintptr_t)stream;
    if (sure) {
        CUDLI_RETURN_ON_ERROR(
            CUDLI_CALL_AS(NULL, StreamGetId, (stream, &key), "identify the stream"));
        key |= UINT64_C(1) << 63; /* apart from every address */
    }
    *lane = cudli_hash_table_find(&target->timeline.foreign, key);
    if (!capturing && (!*lane || !sure))
        CUDLI_RETURN_ON_ERROR(check_context(target, stream));
    if (!*lane)
        CUDLI_RETURN_ON_ERROR(
            adopt(target, sure ? CUDLI_LANE_FOREIGN : CUDLI_LANE_UNSURE, key, lane));
    (*lane)->stream = stream;
    if (sure || capturing || (*lane)->done == (*lane)->clock)
        return CUDL_SUCCESS;
    /* This may be a new stream under an old handle. If it is the old one, the wait is free. */
    return CUDLI_CALL_AS(NULL, StreamWaitEvent, (stream, (*lane)->newest->event, 0),
                         "order the stream after its handle's earlier work");
}

cudl_status cudli_lane_find(cudl_target *target, cudl_stream stream, struct cudli_lane **lane,
                            struct cudli_capture *capture)
{
    stream = stream ? stream : CUDL_STREAM_LEGACY;
    *capture = (struct cudli_capture){false, CUDL_EVERY_CAPTURE};
    if (stream != CUDL_STREAM_LEGACY)
        CUDLI_RETURN_ON_ERROR(read_capture(stream, capture));
    *lane = cudli_hash_table_find(&target->timeline.lasting, (uintptr_t)stream);
    return *lane ? CUDL_SUCCESS : find_foreign(target, stream, capture->active, lane);
}

static bool owns_stream(const struct cudli_lane *lane)
{
    return lane->kind == CUDLI_LANE_PRIVATE || lane->kind == CUDLI_LANE_RESERVOIR;
}

/* A capture that is left open would restrict its thread for good. */
static void abandon_capture(const cudl_table *table, cudl_stream stream)
{
    int state = CUDL_STREAM_CAPTURE_STATUS_NONE;
    cudl_graph graph = NULL;
    table->StreamIsCapturing(stream, &state);
    if (state != CUDL_STREAM_CAPTURE_STATUS_NONE)
        table->StreamEndCapture(stream, &graph);
    if (graph)
        table->GraphDestroy(graph);
}

static cudl_status drain_lane(const cudl_target *target, const struct cudli_lane *lane)
{
    const char *attempt = "wait for pending work";
    if (!owns_stream(lane)) {
        if (lane->done == lane->clock)
            return CUDL_SUCCESS;
        if (lane->newest && lane->newest->covers.tick == lane->clock)
            return CUDLI_CALL_AS(NULL, EventSynchronize, (lane->newest->event), "%s", attempt);
        bool capturing; /* a wait would break the caller's capture */
        CUDLI_RETURN_ON_ERROR(cudli_lane_captures(target, lane, &capturing));
        if (capturing)
            return cudli_fail(CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                              "a capture kept the work of stream %p from being waited for.",
                              (void *)lane->stream);
    }
    return CUDLI_CALL_AS(NULL, StreamSynchronize, (lane->stream), "%s", attempt);
}

cudl_status cudli_timeline_drain(cudl_target *target)
{
    cudl_status status = CUDL_SUCCESS;
    for (struct cudli_lane *lane = target->timeline.lanes; lane; lane = lane->next)
        if (lane->leased)
            abandon_capture(target->table, lane->stream);
    for (struct cudli_lane *lane = target->timeline.lanes; lane; lane = lane->next)
        cudli_keep_failure(&status, drain_lane(target, lane));
    return status;
}

cudl_status cudli_timeline_destroy(cudl_target *target)
{
    struct cudli_timeline *timeline = &target->timeline;
    cudl_status status = CUDL_SUCCESS;
    for (cudli_mark *mark = cudli_hash_table_next(&timeline->marks, NULL), *next; mark;
         mark = next) {
        next = cudli_hash_table_next(&timeline->marks, mark);
        cudli_keep_failure(&status,
                           CUDLI_CALL_AS(NULL, EventDestroy_v2, (mark->event), "free an event"));
        free(mark);
    }
    for (struct cudli_lane *lane = timeline->lanes, *next; lane; lane = next) {
        next = lane->next;
        if (owns_stream(lane))
            cudli_keep_failure(
                &status, CUDLI_CALL_AS(NULL, StreamDestroy_v2, (lane->stream), "free a stream"));
        free(lane);
    }
    cudli_hash_table_destroy(&timeline->marks);
    cudli_hash_table_destroy(&timeline->foreign);
    cudli_hash_table_destroy(&timeline->lasting);
    return status;
}
