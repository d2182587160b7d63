/* Checks the structs that callers pass to the calculator, so that the rules need no checks. */
#ifndef CUDLI_OCCUPANCY_INPUTS_H
#define CUDLI_OCCUPANCY_INPUTS_H

#include "arch/arch.h"
#include "base/error.h"

#include <cudl/occupancy.h>

enum {
    CUDLI_MOST_SMS = 1 << 16
};

/* Checked copies of the caller's structs, which may be shorter or longer than this release's. */
struct cudli_occupancy_inputs {
    cudl_architecture sm;
    cudl_kernel_needs needs;
};

/*
 * Copies and checks a public function's inputs. `call` is that function's name, for the error
 * message. A function that takes no block size passes 1.
 */
cudl_status cudli_occupancy_read(const char *call, const cudl_architecture *architecture,
                                 const cudl_kernel_needs *needs, int block_size,
                                 struct cudli_occupancy_inputs *inputs);

/* The active blocks on one SM. The inputs must have passed cudli_occupancy_read(). */
int cudli_occupancy_blocks(const cudl_architecture *sm, const cudl_kernel_needs *needs,
                           int block_size);

static inline cudl_status cudli_occupancy_no_output(const char *call)
{
    return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: the place for the answer is NULL.", call);
}

#endif
