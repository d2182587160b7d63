/* The table whose entries log each call. */
#ifndef CUDLI_TRACE_H
#define CUDLI_TRACE_H

#include "driver.h"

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

/* Logs a finished call and gives back `status`. `kinds` has a letter for each argument. */
cudl_status cudli_trace_call(size_t slot, uint64_t start, cudl_status status, const char *kinds,
                             ...);

#endif
