/*
 * Who must wait for whom. A lane is a stream with a clock, which ticks for each free, copy and
 * launch, and a ticket names one tick. A mark is an event that covers a lane's ticks so far.
 *
 * Where the stream is known to last, a mark is recorded only once someone else needs the ticket.
 * A foreign stream may be destroyed at any time, so there every tick is marked at once, and the
 * handle is used only within the call that passed it.
 *
 * Every function needs the target's lock. All but the inline ones also need its guard.
 */
#ifndef CUDLI_TARGET_POOL_TIMELINE_H
#define CUDLI_TARGET_POOL_TIMELINE_H

#include "bins.h"

#include <cudl/dispatch.h>

/* A mark. The one that follows a dispatch is also its completion. */
struct cudl_completion {
    struct cudli_hash_entry entry; /* the key is the event */
    cudl_target *target;
    cudl_event event;
    struct cudli_ticket covers;
    unsigned references;
    bool deferred; /* its event is not recorded yet */
    bool leased;   /* to the caller, as a plain event */
    struct cudl_completion *next_spare;
};
typedef struct cudl_completion cudli_mark;

enum cudli_lane_kind {
    CUDLI_LANE_PRIVATE,   /* only the target queues work on it */
    CUDLI_LANE_RESERVOIR, /* the target's, but its holder may start a capture at any time */
    CUDLI_LANE_LEGACY,
    CUDLI_LANE_ATTACHED, /* the caller's, and promised to last until it is detached */
    CUDLI_LANE_FOREIGN,  /* known by the driver's id */
    CUDLI_LANE_UNSURE,   /* foreign, and known only by a handle that may have been recycled */
};

/* Lanes live as long as the target. A finished foreign one is given to another stream. */
struct cudli_lane {
    struct cudli_hash_entry entry;
    cudl_stream stream;
    enum cudli_lane_kind kind;
    unsigned users; /* calls that hold it while the lock is dropped */
    bool leased;
    uint64_t clock;
    uint64_t done;        /* every tick up to this is known to be over */
    uint64_t owed;        /* a hidden tick that some parked block had no room to note */
    cudli_mark *newest;   /* covers the most */
    cudli_mark *polled;   /* kept until it is over, so that a busy lane still shows progress */
    cudli_mark *deferred; /* to be recorded before the next work, if anyone still holds it */
    struct cudli_lane *next;
    struct cudli_lane *next_released;
    struct {
        size_t count;
        enum cudli_lane_kind former_kind;
        uint64_t former_key;
    } attached;
    struct cudli_bins bins[2]; /* blocks freed on it, small and large */
};

struct cudli_timeline {
    struct cudli_hash_table lasting; /* lanes by handle */
    struct cudli_hash_table foreign; /* lanes by identity */
    struct cudli_lane *lanes; /* all; a new one goes first, so a walk survives dropping the lock */
    struct cudli_hash_table marks;
    cudli_mark *spare_marks;
    cudli_mark finished; /* has no event, and stands for work that is already over */
};

/* The latest ticket of each lane that uses something. */
struct cudli_tickets {
    struct cudli_ticket *items;
    size_t count;
    size_t capacity;
};

/* Whether a stream captures, and which capture that is; CUDL_EVERY_CAPTURE if it is broken. */
struct cudli_capture {
    bool active;
    uint64_t id;
};

cudl_status cudli_timeline_init(cudl_target *target);

/* These two run when no one else can, without the lock. They go on after a failure. */
cudl_status cudli_timeline_drain(cudl_target *target);
cudl_status cudli_timeline_destroy(cudl_target *target);

/* Gives a mark with one reference. */
cudl_status cudli_mark_take(cudl_target *target, cudli_mark **mark);
void cudli_mark_drop(cudli_mark *mark);
cudl_status cudli_mark_record(cudli_mark *mark); /* if it was deferred */
cudl_status cudli_mark_poll(cudli_mark *mark, bool *done);
cudl_status cudli_mark_wait(cudli_mark *mark); /* drops the lock meanwhile */

/* Makes a lane with a new stream. */
cudl_status cudli_lane_create(cudl_target *target, enum cudli_lane_kind kind,
                              struct cudli_lane **lane);

/* Finds the lane of a caller's stream. It may go to another if the lock is dropped with no user. */
cudl_status cudli_lane_find(cudl_target *target, cudl_stream stream, struct cudli_lane **lane,
                            struct cudli_capture *capture);

/* Ticks, and with `marked` or on a foreign lane records a mark. After a failure nothing changed. */
cudl_status cudli_lane_tick(cudl_target *target, struct cudli_lane *lane, bool marked,
                            struct cudli_ticket *ticket);

/*
 * The same after work was queued, which cannot be undone: if no mark can be had, it drops the lock
 * and waits for the stream. `mark` may be NULL; otherwise it gets a reference. On a private lane
 * that mark is deferred, since many are given up unused and a record costs a tenth of a launch.
 */
cudl_status cudli_lane_commit(cudl_target *target, struct cudli_lane *lane,
                              struct cudli_ticket *ticket, cudli_mark **mark);

/* For a lane that is not foreign: whether a capture keeps its stream from being waited for. */
cudl_status cudli_lane_captures(const cudl_target *target, const struct cudli_lane *lane,
                                bool *capturing);

/* Brings `done` up to date without waiting. */
cudl_status cudli_lane_refresh(cudl_target *target, struct cudli_lane *lane);
cudl_status cudli_timeline_refresh(cudl_target *target); /* for every lane */

/* Whether the ticket can be waited for, which it cannot if it has no mark and its lane captures. */
cudl_status cudli_ticket_reach(cudl_target *target, struct cudli_ticket ticket, bool *reached);

/* The part of cudli_ticket_order() for a pending ticket of another lane. */
cudl_status cudli_ticket_order_across(cudl_target *target, struct cudli_ticket ticket,
                                      struct cudli_lane *lane);

/* Waits for the ticket on the host, and drops the lock meanwhile. */
cudl_status cudli_ticket_wait(cudl_target *target, struct cudli_ticket ticket);

/* Gives `lane` a place in the set, so that cudli_tickets_put() cannot fail. */
cudl_status cudli_tickets_reserve(struct cudli_tickets *tickets, struct cudli_lane *lane);
void cudli_tickets_put(struct cudli_tickets *tickets, struct cudli_ticket ticket);
bool cudli_tickets_done(const struct cudli_tickets *tickets);

static inline bool cudli_lane_is_foreign(const struct cudli_lane *lane)
{
    return lane->kind == CUDLI_LANE_FOREIGN || lane->kind == CUDLI_LANE_UNSURE;
}

static inline bool cudli_ticket_done(struct cudli_ticket ticket)
{
    return !ticket.lane || ticket.tick <= ticket.lane->done;
}

/* Makes later work on `lane` wait for the ticket, on the device. It needs the guard. */
static inline cudl_status cudli_ticket_order(cudl_target *target, struct cudli_ticket ticket,
                                             struct cudli_lane *lane)
{
    if (ticket.lane == lane || cudli_ticket_done(ticket))
        return CUDL_SUCCESS;
    return cudli_ticket_order_across(target, ticket, lane);
}

static inline struct cudli_ticket cudli_lane_now(struct cudli_lane *lane)
{
    return (struct cudli_ticket){lane, lane->clock};
}

#endif
