/* A program that uses cudl's own API. */
#ifdef VENDORED
#include "cudl.h"
#else
#include <cudl/cudl.h>
#endif

#include <stdio.h>

int main(void)
{
    const cudl_table *cu;
    cudl_driver_info driver = {.size = sizeof driver};
    int count = 0;
    if (cudl_driver_get_info(&driver) || cudl_table_get(sizeof *cu, &cu) || cu->Init(0) ||
        cu->DeviceGetCount(&count)) {
        printf("no GPU: %s\n", cudl_last_error());
        return 1;
    }
    printf("CUDA %d with %d devices\n", driver.version, count);
    return 0;
}
