/** @file
 * Where cudl's messages go. Without a callback or CUDL_TRACE, they go nowhere.
 */
#ifndef CUDL_LOG_H
#define CUDL_LOG_H

#include <cudl/types.h>

CUDL_BEGIN_DECLS

/** How much a message matters. */
typedef enum cudl_log_level {
    CUDL_LOG_WARNING = 1, /**< The work goes on, but a result is a guess or a feature is off. */
    CUDL_LOG_INFO = 2,    /**< A choice that cudl made, such as which driver to load. */
    CUDL_LOG_TRACE = 3,   /**< One driver call, if tracing is on. */
} cudl_log_level;

/** Receives one line, with no newline, on the thread that caused it. It must not call cudl. */
typedef void (*cudl_log_fn)(cudl_log_level level, const char *message, void *user);

/**
 * Send messages to `callback`, or with NULL, stop.
 *
 * Thread-safe. A message that another thread is already logging may still reach the old callback.
 * A plugin removes its callback before it is unloaded.
 */
CUDL_API void cudl_log_set_callback(cudl_log_fn callback, void *user);

CUDL_END_DECLS

#endif
