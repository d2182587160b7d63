/** @file
 * Marking the part of a program that a profiler should record.
 *
 * Both calls are thread-safe, need a current context, and do nothing without a profiler.
 */
#ifndef CUDL_PROFILER_H
#define CUDL_PROFILER_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/** Start profiling the current context. */
CUDL_API cudl_status cudl_profiler_start(void);

/** Stop profiling the current context. */
CUDL_API cudl_status cudl_profiler_stop(void);

CUDL_END_DECLS

#endif
