/* The table whose entries log each call. */
#ifndef CUDLI_TRACE_H
#define CUDLI_TRACE_H

#include "driver.h"

#include <stdarg.h>

#if CUDL_WITH_TRACE
/* Fills the table. Only the thread that publishes may call this. */
const cudl_table *cudli_traced_table(void);
#else
static inline const cudl_table *cudli_traced_table(void)
{
    return &cudli_direct;
}
#endif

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

/* Logs a finished driver call and gives back `status`. `kinds` has a letter for each argument. */
cudl_status cudli_trace_call(size_t slot, uint64_t start, cudl_status status, const char *kinds,
                             ...);

#endif
