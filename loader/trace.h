/* CUDL_TRACE: a second table, whose entries call the first and then log the call. */
#ifndef CUDLI_TRACE_H
#define CUDLI_TRACE_H

#include "driver.h"

#include <stdarg.h>

#if CUDL_WITH_TRACE
/* Fills and returns the tracing table. Only the thread that publishes may call this. */
const cudl_table *cudli_traced_table(void);
#else
static inline const cudl_table *cudli_traced_table(void)
{
    return &cudli_direct;
}
#endif

/* Generated. Points each slot at a wrapper that calls cudli_trace_call(). */
void cudli_fill_traced(cudl_table *table);

/* A call of any library that has just returned. */
struct cudli_traced_call {
    const char *symbol;
    const char *via; /* the export that served a bridged call, or NULL */
    uint64_t start;  /* by cudli_clock_ns() */
    int result;
    const char *result_name;
};

/* Logs one line. `kinds` has a letter for each argument; generator/emit.py chooses the letters. */
void cudli_trace_log(const struct cudli_traced_call *call, const char *kinds, va_list *arguments);

/* Logs a finished driver call, and returns `status`. See cudli_trace_log() for `kinds`. */
cudl_status cudli_trace_call(size_t slot, uint64_t start, cudl_status status, const char *kinds,
                             ...);

#endif
