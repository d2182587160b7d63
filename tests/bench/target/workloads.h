/* What the parts of bench_workloads share. */
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include "target_bench.h"

#include "base/error.h"

#include <string.h>

#define MIB ((size_t)1 << 20)
#define VALUE(variable) ((cudl_kernel_argument){.value = &(variable), .bytes = sizeof(variable)})
#define USE(which, how) ((cudl_kernel_argument){.buffer = (which), .access = CUDL_BUFFER_##how})

extern cudl_target *target;

/* Pageable memory whose pages exist already. */
void *allocate_pageable(size_t bytes);
void *allocate_locked(size_t bytes);
cudl_device_ptr allocate_device(size_t bytes);
cudl_buffer *buffer_of(void *host, size_t bytes);

cudl_kernel *kernel_of(const char *source, const char *name);

/* Launches with the driver's own call, as a program without cudl would. */
void launch_raw(cudl_kernel *kernel, cudl_dim3 grid, cudl_dim3 block, cudl_stream stream,
                void **values);

void bench_copies(void);
void bench_pipeline(void);
void bench_frames(void);
void bench_sweep(void);
void bench_solver(void);
void bench_blocks(void);

#endif
