/* A launch, checked and put in the driver's terms, for streams and graphs alike. */
#ifndef CUDLI_DRIVER_LAUNCH_H
#define CUDLI_DRIVER_LAUNCH_H

#include "call.h"

/* It points into itself, so it is never copied. */
struct cudli_launch {
    cudl_launch_config config; /* with the defaults filled in */
    void **extra;              /* the list for packed arguments, or NULL */
    void *extra_items[5];
};

cudl_status cudli_launch_read(const char *call, const cudl_launch_config *config,
                              struct cudli_launch *launch);

/* Reports that the call in `slot` refused a launch, with the limit that it breaks if there is one.
 */
__attribute__((cold)) cudl_status cudli_launch_fail(const char *call, cudl_status status,
                                                    size_t slot, const cudl_launch_config *config);

static inline bool cudli_dim3_equal(cudl_dim3 a, cudl_dim3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

#endif
