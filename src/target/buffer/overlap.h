/*
 * Finds buffers that share host memory, across all targets of the process.
 *
 * Each buffer has its own device memory. If a kernel wrote one of two overlapping buffers, the
 * other would go stale, or its write-back would undo the change. So a buffer that kernels write
 * must overlap no other buffer. Buffers that kernels only read may overlap freely.
 */
#ifndef CUDLI_TARGET_BUFFER_OVERLAP_H
#define CUDLI_TARGET_BUFFER_OVERLAP_H

#include <cudl/status.h>

#include <stdbool.h>
#include <stdint.h>

/* A buffer's host array, as a node of an interval tree. */
struct cudli_host_array {
    uintptr_t start;
    uintptr_t end;
    bool written;           /* changes only while its buffer is pinned */
    uintptr_t furthest_end; /* in the subtree of this node */
    struct cudli_host_array *children[2];
};

/* Registers an array of at least one byte. Fails if it overlaps an array that kernels write. */
cudl_status cudli_host_array_add(struct cudli_host_array *array, const void *host, size_t bytes);

/* Notes that a kernel is about to write the array. Fails if it overlaps any other array. */
cudl_status cudli_host_array_mark_written(struct cudli_host_array *array);

void cudli_host_array_remove(struct cudli_host_array *array);

#endif
