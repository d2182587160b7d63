/* Recording, polling and waiting for the ticks of lanes. */
#include "target/state.h"

#include <stdlib.h>

static cudl_status record(cudl_target *target, struct cudli_lane *lane, uint64_t tick,
                          cudli_mark **mark)
{
    CUDLI_RETURN_ON_ERROR(cudli_mark_take(target, mark));
    (*mark)->covers = (struct cudli_ticket){lane, tick};
    cudl_status status =
        CUDLI_CALL_AS(NULL, EventRecord, ((*mark)->event, lane->stream), "record an event");
    if (status != CUDL_SUCCESS)
        cudli_mark_drop(*mark);
    return status;
}

static void set_newest(struct cudli_lane *lane, cudli_mark *mark)
{
    cudli_mark_drop(lane->newest);
    lane->newest = mark;
}

cudl_status cudli_lane_tick(cudl_target *target, struct cudli_lane *lane, bool marked,
                            struct cudli_ticket *ticket)
{
    if (marked || cudli_lane_is_foreign(lane)) {
        cudli_mark *mark;
        CUDLI_RETURN_ON_ERROR(record(target, lane, lane->clock + 1, &mark));
        set_newest(lane, mark);
    }
    lane->clock++;
    *ticket = cudli_lane_now(lane);
    return CUDL_SUCCESS;
}

static cudl_status tick_with_mark(cudl_target *target, struct cudli_lane *lane,
                                  struct cudli_ticket *ticket, cudli_mark **mark)
{
    /* The caller's own work may follow unseen, so here a mark cannot be deferred. */
    if (lane->kind != CUDLI_LANE_PRIVATE) {
        CUDLI_RETURN_ON_ERROR(cudli_lane_tick(target, lane, mark != NULL, ticket));
        if (mark) {
            *mark = lane->newest;
            (*mark)->references++;
        }
        return CUDL_SUCCESS;
    }
    if (mark)
        CUDLI_RETURN_ON_ERROR(cudli_mark_take(target, mark));
    *ticket = (struct cudli_ticket){lane, ++lane->clock};
    if (mark) {
        (*mark)->covers = *ticket;
        (*mark)->deferred = true;
        lane->deferred = *mark;
    }
    return CUDL_SUCCESS;
}

cudl_status cudli_lane_commit(cudl_target *target, struct cudli_lane *lane,
                              struct cudli_ticket *ticket, cudli_mark **mark)
{
    if (tick_with_mark(target, lane, ticket, mark) == CUDL_SUCCESS)
        return CUDL_SUCCESS;
    *ticket = (struct cudli_ticket){lane, lane->done};
    if (mark)
        *mark = &target->timeline.finished;
    return cudli_lane_wait(target, lane);
}

cudl_status cudli_lane_captures(const cudl_target *target, const struct cudli_lane *lane,
                                bool *capturing)
{
    int state = CUDL_STREAM_CAPTURE_STATUS_NONE;
    cudl_status status = target->table->StreamIsCapturing(lane->stream, &state);
    /* The legacy stream gives this code while a stream that it would wait for captures. */
    *capturing =
        status == CUDL_ERROR_STREAM_CAPTURE_IMPLICIT || state != CUDL_STREAM_CAPTURE_STATUS_NONE;
    return CUDLI_EXPLAIN(*capturing ? CUDL_SUCCESS : status, StreamIsCapturing,
                         "tell whether a stream captures");
}

/*
 * Another thread may start a capture between our look and our record, and then the event stands for
 * no real work. If that capture is still on, a second look finds it; if not, the event is invalid.
 */
static cudl_status was_captured(const cudl_target *target, const cudli_mark *mark, bool *captured)
{
    CUDLI_RETURN_ON_ERROR(cudli_lane_captures(target, mark->covers.lane, captured));
    if (*captured)
        return CUDL_SUCCESS;
    cudl_status status = target->table->EventQuery(mark->event);
    *captured = status == CUDL_ERROR_INVALID_VALUE || status == CUDL_ERROR_CAPTURED_EVENT;
    if (*captured || status == CUDL_ERROR_NOT_READY)
        return CUDL_SUCCESS;
    return CUDLI_EXPLAIN(status, EventQuery, "poll pending work");
}

static bool covers(const cudli_mark *mark, struct cudli_ticket ticket)
{
    return mark && mark->covers.tick >= ticket.tick;
}

cudl_status cudli_ticket_reach(cudl_target *target, struct cudli_ticket ticket, bool *reached)
{
    struct cudli_lane *lane = ticket.lane;
    *reached = cudli_ticket_done(ticket) || covers(lane->newest, ticket);
    if (*reached)
        return CUDL_SUCCESS;
    bool shared = lane->kind != CUDLI_LANE_PRIVATE;
    bool captured = false;
    if (shared)
        CUDLI_RETURN_ON_ERROR(cudli_lane_captures(target, lane, &captured));
    if (captured)
        return CUDL_SUCCESS;

    cudli_mark *mark;
    CUDLI_RETURN_ON_ERROR(record(target, lane, lane->clock, &mark));
    cudl_status status = shared ? was_captured(target, mark, &captured) : CUDL_SUCCESS;
    *reached = status == CUDL_SUCCESS && !captured;
    if (*reached)
        set_newest(lane, mark);
    else
        cudli_mark_drop(mark);
    return status;
}

cudl_status cudli_lane_refresh(cudl_target *target, struct cudli_lane *lane)
{
    while (lane->done < lane->clock) {
        bool ready;
        if (!lane->polled) {
            CUDLI_RETURN_ON_ERROR(
                cudli_ticket_reach(target, (struct cudli_ticket){lane, lane->done + 1}, &ready));
            if (!ready)
                break;
            lane->polled = lane->newest;
            lane->polled->references++;
        }
        CUDLI_RETURN_ON_ERROR(cudli_mark_poll(lane->polled, &ready));
        if (!ready)
            break;
        cudli_mark_drop(lane->polled);
        lane->polled = NULL;
    }
    return CUDL_SUCCESS;
}

cudl_status cudli_timeline_refresh(cudl_target *target)
{
    for (struct cudli_lane *lane = target->timeline.lanes; lane; lane = lane->next)
        CUDLI_RETURN_ON_ERROR(cudli_lane_refresh(target, lane));
    return CUDL_SUCCESS;
}

/* The earliest mark that covers a pending ticket. */
static cudl_status mark_for(cudl_target *target, struct cudli_ticket ticket, cudli_mark **mark)
{
    bool reached;
    CUDLI_RETURN_ON_ERROR(cudli_ticket_reach(target, ticket, &reached));
    if (!reached)
        return cudli_fail(CUDL_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                          "cannot wait for the earlier work of stream %p during a capture. End the "
                          "capture, or call cudl_target_synchronize() before it starts.",
                          (void *)ticket.lane->stream);
    *mark = covers(ticket.lane->polled, ticket) ? ticket.lane->polled : ticket.lane->newest;
    return CUDL_SUCCESS;
}

cudl_status cudli_ticket_order_across(cudl_target *target, struct cudli_ticket ticket,
                                      struct cudli_lane *lane)
{
    cudli_mark *mark;
    CUDLI_RETURN_ON_ERROR(mark_for(target, ticket, &mark));
    return CUDLI_CALL_AS(NULL, StreamWaitEvent, (lane->stream, mark->event, 0),
                         "make one stream wait for another");
}

cudl_status cudli_ticket_wait(cudl_target *target, struct cudli_ticket ticket)
{
    if (cudli_ticket_done(ticket))
        return CUDL_SUCCESS;
    cudli_mark *mark;
    CUDLI_RETURN_ON_ERROR(mark_for(target, ticket, &mark));
    return cudli_mark_wait(mark);
}

cudl_status cudli_tickets_reserve(struct cudli_tickets *tickets, struct cudli_lane *lane)
{
    for (size_t i = 0; i < tickets->count; i++)
        if (tickets->items[i].lane == lane)
            return CUDL_SUCCESS;
    if (tickets->count == tickets->capacity) {
        size_t capacity = 2 * tickets->capacity + 1;
        struct cudli_ticket *items = realloc(tickets->items, capacity * sizeof *items);
        if (!items)
            return cudli_fail_host_memory();
        tickets->items = items;
        tickets->capacity = capacity;
    }
    tickets->items[tickets->count++] = (struct cudli_ticket){lane, 0};
    return CUDL_SUCCESS;
}

void cudli_tickets_put(struct cudli_tickets *tickets, struct cudli_ticket ticket)
{
    for (size_t i = 0; i < tickets->count; i++)
        if (tickets->items[i].lane == ticket.lane && tickets->items[i].tick < ticket.tick)
            tickets->items[i].tick = ticket.tick;
}

bool cudli_tickets_done(const struct cudli_tickets *tickets)
{
    for (size_t i = 0; i < tickets->count; i++)
        if (!cudli_ticket_done(tickets->items[i]))
            return false;
    return true;
}
