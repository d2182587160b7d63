/* What an image declares: its kernels, with their parameters and shapes, and its variables. */
#ifndef CUDLI_CODE_DECLARATIONS_H
#define CUDLI_CODE_DECLARATIONS_H

#include "base/bytes.h"

#include <cudl/types.h>

enum cudli_symbol_kind {
    CUDLI_SYMBOL_KERNEL,
    CUDLI_SYMBOL_DEVICE_FUNCTION,
    CUDLI_SYMBOL_VARIABLE, /* in global or constant memory */
    CUDLI_SYMBOL_SHARED_VARIABLE,
};

struct cudli_parameter {
    size_t offset;
    size_t bytes;
};

struct cudli_symbol {
    char *name;
    enum cudli_symbol_kind kind;
    bool defined;
    bool exported; /* a second definition in a link is an error */
    bool unused;   /* it is declared and never mentioned, so it needs no definition */
    size_t bytes;  /* of a variable, or of all of a kernel's parameters */

    /* Variables. */
    bool managed;
    bool constant;
    char *initial; /* the first `initial_bytes` of its first value; the rest is zeros */
    size_t initial_bytes;

    /* Kernels. */
    struct cudli_parameter *parameters;
    size_t parameter_count;
    int target;           /* the architecture that it was built for */
    unsigned max_threads; /* .maxntid, or 0 for no limit */
    cudl_dim3 block;      /* .reqntid, or zeros if any shape will do */
    cudl_dim3 cluster;    /* .reqnctapercluster, or zeros */
    unsigned max_cluster; /* .maxclusterrank, in blocks, or 0 for no limit */
    bool needs_cluster;   /* .explicitcluster */
    size_t shared_bytes;
    size_t local_bytes;
    int barriers;
    int registers;     /* known for a cubin only */
    int max_registers; /* .maxnreg; known for PTX only */
};

/* Starts zeroed, and owns all that it points to. */
struct cudli_declarations {
    struct cudli_symbol *symbols;
    size_t count;
    size_t capacity;
};

/*
 * Appends the symbols of PTX, of a cubin, or of the entry of a fatbin that a driver would use for
 * `gpu`. Time and memory are linear in the code's size.
 *
 * Fails with CUDL_ERROR_INVALID_IMAGE, with CUDL_ERROR_INVALID_PTX and a message that names the
 * line, or with CUDL_ERROR_NO_BINARY_FOR_GPU. The caller frees `declarations` even then.
 */
cudl_status cudli_declarations_read(struct cudli_view image, int gpu,
                                    struct cudli_declarations *declarations);

void cudli_declarations_free(struct cudli_declarations *declarations);

/* The parts of cudli_declarations_read(). */
cudl_status cudli_declarations_read_ptx(const char *ptx, struct cudli_declarations *declarations);
cudl_status cudli_declarations_read_cubin(struct cudli_view cubin,
                                          struct cudli_declarations *declarations);

/* Appends a zeroed symbol, whose address holds until the next is added. NULL if memory ran out. */
struct cudli_symbol *cudli_declarations_add(struct cudli_declarations *declarations,
                                            enum cudli_symbol_kind kind, struct cudli_view name);

/* Fails with CUDL_ERROR_OUT_OF_MEMORY, for the two readers. */
cudl_status cudli_declarations_fail_memory(void);

#endif
