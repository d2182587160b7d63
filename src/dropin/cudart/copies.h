/* What the copies, the fills and the graph nodes that copy have in common. */
#ifndef CUDLI_CUDART_COPIES_H
#define CUDLI_CUDART_COPIES_H

#include "state.h"

#pragma GCC visibility push(hidden)

/*
 * The driver's form of a copy or fill that a runtime call asks for. A synchronous call passes its
 * default stream, NULL or the per-thread one, as `stream`.
 */
#define CUDLI_RT_ISSUE(stream, async, blocking, nonblocking, ...)  \
    ((async)    ? cudli_rt_table->nonblocking(__VA_ARGS__, stream) \
     : (stream) ? cudli_rt_table->blocking##_ptds(__VA_ARGS__)     \
                : cudli_rt_table->blocking(__VA_ARGS__))

/*
 * Sets one end of a copy to `array` if that is not NULL, and else to linear memory of the type that
 * `kind` implies. Fails if `kind` is unknown, or calls an array host memory.
 */
cudaError_t cudli_rt_set_end(struct cudli_copy_end *end, bool is_source, int kind, cudl_array array,
                             const void *pointer, size_t pitch);

/* Checks a 3-D copy and converts it, from the arrays' elements to bytes. */
cudaError_t cudli_rt_convert_copy(const struct cudaMemcpy3DParms *given, struct cudli_copy3d *copy);

/* The reverse of cudli_rt_convert_copy(). */
cudaError_t cudli_rt_restore_copy(const struct cudli_copy3d *copy, struct cudaMemcpy3DParms *out);

#pragma GCC visibility pop

#endif
