/** @file
 * Events: points in a stream, to wait for and to time. Every call here is thread-safe.
 */
#ifndef CUDL_EVENT_H
#define CUDL_EVENT_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/** Options of an event. Mirrors CUevent_flags. */
typedef enum cudl_event_flags {
    CUDL_EVENT_DEFAULT = 0,
    CUDL_EVENT_BLOCKING_SYNC = 1,
    CUDL_EVENT_DISABLE_TIMING = 2,
    CUDL_EVENT_INTERPROCESS = 4,
} cudl_event_flags;

/**
 * Create an event in the current context, with cudl_event_flags. Free it with cudl_event_destroy().
 *
 * CUDL_EVENT_INTERPROCESS implies CUDL_EVENT_DISABLE_TIMING.
 */
CUDL_API cudl_status cudl_event_create(unsigned int flags, cudl_event *event);

/** Destroy an event. The work that it stands for need not have finished. */
CUDL_API cudl_status cudl_event_destroy(cudl_event event);

/** Make `event` stand for all work that `stream` has been given so far. */
CUDL_API cudl_status cudl_event_record(cudl_event event, cudl_stream stream);

/**
 * Get whether the work that an event stands for has finished. Pending work is not an error, and an
 * event that was never recorded is done.
 */
CUDL_API cudl_status cudl_event_query(cudl_event event, bool *done);

/** Wait until the work that an event stands for has finished. */
CUDL_API cudl_status cudl_event_synchronize(cudl_event event);

/** Get the time between two events. Fails with CUDL_ERROR_NOT_READY if either is still pending. */
CUDL_API cudl_status cudl_event_get_elapsed(cudl_event start, cudl_event end, float *milliseconds);

CUDL_END_DECLS

#endif
