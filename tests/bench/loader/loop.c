/* Calls the driver `count` times. Built once for each way of reaching it, each as a module. */
#if defined(THROUGH_TABLE)
#include <cudl/table.h>
#elif defined(THROUGH_FFNVCODEC)
#include <ffnvcodec/dynlink_loader.h>
#else
int cuDeviceGetCount(int *count);
#endif

void loop(long count);

/* Where a loop falls in a cache line moves its time by more than a loader does. */
#ifndef __clang__
#pragma GCC optimize("align-loops=64")
#endif

void loop(long count)
{
    int devices;
#if defined(THROUGH_TABLE)
    const cudl_table *cu;
    cudl_table_get(sizeof *cu, &cu);
    while (count-- > 0)
        cu->DeviceGetCount(&devices);
#elif defined(THROUGH_FFNVCODEC)
    static CudaFunctions *cu;
    if (!cu && cuda_load_functions(&cu, NULL) != 0)
        abort();
    while (count-- > 0)
        cu->cuDeviceGetCount(&devices);
#else
    while (count-- > 0)
        cuDeviceGetCount(&devices);
#endif
}
