/* Checks that a GPU works, by running a small kernel on it. */
#ifndef CLI_TEST_KERNEL_H
#define CLI_TEST_KERNEL_H

#include <cudl/status.h>

struct test_kernel_result {
    char device_name[256];
    bool right; /* every value that the kernel wrote was as expected */
};

/* Runs the kernel in a context of its own, which it then destroys. Fails if a driver call fails. */
cudl_status test_kernel_run(int ordinal, struct test_kernel_result *result);

#endif
