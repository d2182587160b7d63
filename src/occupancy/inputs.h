/* Checking what callers hand to the calculator. */
#ifndef CUDLI_OCCUPANCY_INPUTS_H
#define CUDLI_OCCUPANCY_INPUTS_H

#include "arch/arch.h"
#include "base/error.h"

#include <cudl/occupancy.h>

enum {
    CUDLI_MOST_SMS = 1 << 16
};

/* Checked copies, at this cudl's sizes. */
struct cudli_occupancy_inputs {
    cudl_architecture sm;
    cudl_kernel_needs needs;
};

/* `call` starts the message. A call with no block size passes 1. */
cudl_status cudli_occupancy_read(const char *call, const cudl_architecture *architecture,
                                 const cudl_kernel_needs *needs, int block_size,
                                 struct cudli_occupancy_inputs *inputs);

/* The active blocks, for inputs that have been checked. */
int cudli_occupancy_blocks(const cudl_architecture *sm, const cudl_kernel_needs *needs,
                           int block_size);

static inline cudl_status cudli_occupancy_no_output(const char *call)
{
    return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: the place for the answer is NULL.", call);
}

#endif
