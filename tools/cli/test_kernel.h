/* Proves a GPU by running a small kernel on it. */
#ifndef CLI_TEST_KERNEL_H
#define CLI_TEST_KERNEL_H

#include <cudl/status.h>

struct trial {
    char device_name[256];
    bool right; /* the kernel's every result was */
};

/* Fails if a driver call does, and leaves nothing behind either way. */
cudl_status trial_run(int ordinal, struct trial *trial);

#endif
