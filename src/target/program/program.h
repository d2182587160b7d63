/*
 * The kernel table: builds, programs and kernels.
 *
 * A build is compiled code, found by its source and options. A program is a build that is loaded as
 * a module. Programs of a build that has no variables are indistinguishable, so all callers share
 * one. If the build has variables, each caller gets a program, and so a set of variables, of its
 * own.
 *
 * cuModuleUnload waits for all work in the context. A program that is released therefore stays
 * loaded until a call that may wait anyway.
 */
#ifndef CUDLI_TARGET_PROGRAM_PROGRAM_H
#define CUDLI_TARGET_PROGRAM_PROGRAM_H

#include "base/bytes.h"
#include "code/declarations.h"
#include "code/name_table.h"
#include "target/list.h"
#include "target/pool/timeline.h"

#include <cudl/dispatch.h>
#include <cudl/occupancy.h>

#include <stdatomic.h>

/* The default block size is one of this many, chosen by the size of the range. */
enum {
    CUDLI_BLOCK_CHOICES = 3
};

/* Only `opted_in` and `last_launch` change after the kernel is in its program's table. */
struct cudl_kernel {
    struct cudli_hash_entry entry; /* the key is a checksum of `name` */
    cudl_program *program;
    cudl_function function;
    cudl_kernel_needs needs; /* as if the kernel had opted in to all shared memory */
    cudl_block_choice best;  /* the block of best occupancy, with no dynamic shared memory */
    int default_blocks[CUDLI_BLOCK_CHOICES]; /* smallest first */
    bool has_launch_bounds;
    cudl_dim3 required_block;   /* zeros if any shape will do */
    cudl_dim3 required_cluster; /* likewise */
    bool needs_cluster;         /* the kernel must be launched in clusters */
    atomic_bool opted_in;       /* to more dynamic shared memory than the default */
    int parameter_count;        /* -1 if neither the image nor the driver tells */
    size_t *parameter_sizes;
    struct cudli_sync_point last_launch; /* guarded by the target's lock */
    char name[];
};

/* Only `references` and `shared` change once `building` is false. */
struct cudli_build {
    struct cudli_hash_entry entry; /* the key is a checksum of `code` and `identity` */
    cudl_code_kind kind;
    struct cudli_bytes code;
    /* The options that differ from the defaults. If the code may read files, also its image. */
    struct cudli_bytes identity;
    bool has_options;

    cudl_compilation *compilation; /* NULL if the code goes straight to the driver */
    struct cudli_view image;
    struct cudli_declarations declarations;
    struct cudli_name_table kernel_symbols; /* indices into `declarations` */
    bool has_variables;

    /* Guarded by the table's mutex. */
    bool building;
    size_t references;    /* one for each program */
    cudl_program *shared; /* the only program, if the build has no variables */
};

struct cudl_program {
    cudl_target *target;

    /* Guarded by the table's mutex. */
    struct cudli_link link;
    size_t references;
    struct cudli_hash_table kernels;
    bool captured;    /* a captured graph holds one of the references */
    uint64_t capture; /* that capture's id, or CUDLI_SEVERAL_CAPTURES */

    /* Written only by the thread that creates the program. */
    struct cudli_build *build; /* NULL if the program did not build */
    cudl_status status;
    struct cudli_bytes failure;
    struct cudli_bytes log;
    cudl_module module;

    struct cudli_sync_set launches; /* guarded by the target's lock */
};

struct cudli_programs {
    pthread_mutex_t mutex;
    pthread_cond_t built;
    struct cudli_hash_table builds;
    struct cudli_link referenced; /* programs with references, but in no graph */
    struct cudli_link captured;   /* programs that a captured graph launches */
    struct cudli_link draining;   /* programs with no reference, and launches that may be pending */
    struct cudli_link unused;     /* programs that only wait to be unloaded */
    size_t count;                 /* of the programs in the first three lists */
    size_t unused_count;
    uint64_t loads;
};

void cudli_programs_init(struct cudli_programs *programs);

/* Frees all programs, and goes on after a failure. Modules are unloaded if the context exists. */
cudl_status cudli_programs_destroy(struct cudli_programs *programs, bool context_exists);

/* Drops a reference. The caller holds the table's mutex, and has a guard unless the target is lost.
 */
void cudli_program_drop(cudl_program *program);

/* Takes a reference to a program that may have none. The caller holds the table's mutex. */
void cudli_program_hold(cudl_program *program);

/*
 * Unloads the programs that have no reference and no pending launch, which may wait for the device.
 * Tells whether there were any. The caller has a guard and holds no lock.
 */
bool cudli_programs_unload_unused(cudl_target *target);

/*
 * Like cudli_programs_unload_unused(), but only when many programs have piled up, so that it takes
 * constant amortised time.
 */
void cudli_programs_limit_unused(cudl_target *target);

/* Keeps a program loaded for a captured graph, until cudli_programs_untie(). Takes locks. */
void cudli_program_tie(cudl_program *program, uint64_t capture);

/*
 * Drops the references that the graph of `capture` holds. The graph is no longer in use after
 * `released`. The caller has a guard and holds no lock.
 */
cudl_status cudli_programs_untie(cudl_target *target, uint64_t capture,
                                 struct cudli_sync_point released);

/* Names the kernels whose launches are not known to have completed. Needs the table's mutex. */
void cudli_programs_name_pending(cudl_target *target, char *text, size_t size);

/* Checks the caller's arguments, and makes a build that has its code and identity but no image. */
cudl_status cudli_build_create(cudl_code_kind kind, const void *code, size_t bytes,
                               const cudl_compile_options *options, struct cudli_build **build);
void cudli_build_free(struct cudli_build *build);

/* Whether the result may depend on a file, such as a header, which may have changed. */
bool cudli_build_reads_files(const struct cudli_build *build, const cudl_compile_options *options);

/* Provides the build's image, unless it has one. A failure's messages go to the program's log. */
cudl_status cudli_build_compile(struct cudli_build *build, const cudl_compile_options *options,
                                cudl_program *program);

/* Reads the image's declarations. An image that cudl cannot read counts as having variables. */
void cudli_build_read_declarations(struct cudli_build *build, const cudl_target *target);

/* Loads the build's image as the program's module, and fills the program's log. Needs a guard. */
cudl_status cudli_build_load(const struct cudli_build *build, cudl_program *program);

/* Frees the program's kernels. */
void cudli_kernels_destroy(cudl_program *program);

#endif
