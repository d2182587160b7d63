/* The kernel table. */
#ifndef CUDLI_TARGET_PROGRAM_H
#define CUDLI_TARGET_PROGRAM_H

#include "base/bytes.h"
#include "target/pool/timeline.h"

#include <cudl/occupancy.h>

#include <pthread.h>
#include <stdatomic.h>

/* Only `opted_in` changes once it is listed. */
struct cudl_kernel {
    cudl_program *program;
    cudl_function function;
    cudl_kernel_needs needs; /* as if it had opted in to all shared memory */
    cudl_block_choice best;  /* with no dynamic shared memory */
    atomic_bool opted_in;
    int parameter_count;
    size_t *parameter_sizes;
    cudl_kernel *next;
    char name[];
};

struct cudl_program {
    struct cudli_hash_entry entry; /* the key is a checksum of `content` */
    cudl_target *target;
    struct cudli_bytes content; /* the code and the options */

    /* Guarded by the table's mutex. */
    size_t references;
    bool building;
    cudl_kernel *kernels;

    /* Written only by the thread that builds. */
    cudl_status status;
    struct cudli_bytes failure;
    struct cudli_bytes log;
    cudl_compilation *compilation;
    cudl_module module;

    struct cudli_tickets launches; /* guarded by the target's lock */
};

struct cudli_programs {
    pthread_mutex_t mutex;
    pthread_cond_t built;
    struct cudli_hash_table index;
    size_t unreferenced;
    uint64_t builds;
};

/* What a program is built from. */
struct cudli_program_source {
    cudl_code_kind kind;
    struct cudli_view code;
    cudl_compile_options options;
    bool has_options;
};

void cudli_programs_init(struct cudli_programs *programs);

/* Runs when no one else can. It goes on after a failure. */
cudl_status cudli_programs_destroy(struct cudli_programs *programs);

/* Unloads the programs that have no reference and no pending launch. It needs the guard. */
void cudli_programs_collect(cudl_target *target);

/* Checks the caller's arguments, and writes all that the result depends on into `content`. */
cudl_status cudli_program_describe(cudl_code_kind kind, const void *code, size_t bytes,
                                   const cudl_compile_options *options,
                                   struct cudli_program_source *source,
                                   struct cudli_bytes *content);

/* Compiles and loads, and fills the program's log. It needs the guard. */
cudl_status cudli_program_build(cudl_program *program, struct cudli_program_source *source);

void cudli_kernel_free(cudl_kernel *kernel);

/* Chooses the block and the grid. The grid's x is 0 if there is nothing to run. */
cudl_status cudli_kernel_shape(cudl_kernel *kernel, const cudl_ndrange *range, cudl_dim3 *grid,
                               cudl_dim3 *block);

#endif
