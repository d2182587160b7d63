/*
 * Makes the numeric flags hold where NVIDIA's tools would drop them.
 *
 * PTX: no assembler has an option for flushing or for approximation, and the driver's compiler has
 * none against fusing either. So cudl writes the flags into the instructions themselves.
 *
 * LTO-IR: the linker applies its own options, and forgets those of the compile. So cudl puts a
 * marker, an unused variable whose name holds the flags, into each module that is compiled with
 * any.
 */
#ifndef CUDLI_COMPILE_NUMERICS_H
#define CUDLI_COMPILE_NUMERICS_H

#include "job.h"

enum {
    CUDLI_NUMERIC_FLAGS = CUDL_COMPILE_FLUSH_TO_ZERO | CUDL_COMPILE_FAST_DIVISION |
                          CUDL_COMPILE_FAST_SQRT | CUDL_COMPILE_NO_FMA,
    CUDLI_MARKER_SIZE = 48,
};

#define CUDLI_MARKER_PREFIX "cudl_numerics_"

static inline unsigned cudli_numerics_of(const struct cudli_job *job)
{
    return (unsigned)job->options.flags & CUDLI_NUMERIC_FLAGS;
}

/* Appends `ptx` with `flags` written into its instructions. Line numbers stay as they were. */
void cudli_numerics_apply(const char *ptx, unsigned flags, struct cudli_bytes *result);

/*
 * Appends a comment to PTX that was made with `flags`. cudli_numerics_apply() then leaves those
 * flags alone, so that a division which the source asked to be exact stays exact.
 */
void cudli_numerics_note(struct cudli_bytes *ptx, unsigned flags);

/* Names the marker of the job's source. Returns false if the job makes no LTO-IR that needs one. */
bool cudli_numerics_name_marker(const struct cudli_job *job, char name[CUDLI_MARKER_SIZE]);

/* Appends the marker's definition in CUDA C, if the job needs one. */
void cudli_numerics_add_marker(const struct cudli_job *job, struct cudli_bytes *source);

/* The markers in a linked cubin or PTX. */
struct cudli_markers {
    size_t count;
    unsigned in_any; /* the flags that some marker has */
    unsigned in_all; /* the flags that every marker has */
};

struct cudli_markers cudli_numerics_find_markers(struct cudli_view image);

#endif
