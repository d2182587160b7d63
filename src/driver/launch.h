/* Checks a cudl_launch_config and explains failed launches, for streams and for graph nodes. */
#ifndef CUDLI_DRIVER_LAUNCH_H
#define CUDLI_DRIVER_LAUNCH_H

#include "call.h"

/* A checked launch. `extra` points into the struct itself, so the struct must not be copied. */
struct cudli_launch {
    cudl_launch_config config; /* with the defaults filled in */
    void **extra;              /* cuLaunchKernel's list for packed arguments, or NULL */
    void *extra_items[5];
};

/* Checks `config`, applies its defaults, and fills in `launch`. */
cudl_status cudli_launch_read(const char *call, const cudl_launch_config *config,
                              struct cudli_launch *launch);

/*
 * Refuses packed arguments that do not fill the kernel's parameters. The driver would launch the
 * kernel with whatever the rest happens to hold.
 */
cudl_status cudli_launch_require_whole(const char *call, const cudl_launch_config *config);

/*
 * Reports that the driver call in `slot` failed a launch with `status`, and returns `status`. If
 * the launch breaks a limit of its kernel or device, the message names the limit.
 */
__attribute__((cold)) cudl_status cudli_launch_fail(const char *call, cudl_status status,
                                                    size_t slot, const cudl_launch_config *config);

/* Clusters came with cuLaunchKernelEx. The bridge for that call cannot launch them. */
static inline bool cudli_driver_has_clusters(void)
{
    return cudli_slot_native(CUDLI_SLOT(LaunchKernelEx));
}

static inline bool cudli_dim3_equal(cudl_dim3 a, cudl_dim3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

#endif
