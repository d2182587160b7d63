/* Driver-API code that knows nothing of cudl. */
#include <stdio.h>

int cuInit(unsigned flags);
int cuDriverGetVersion(int *version);
int cuDeviceGetCount(int *count);

int main(void)
{
    int version = 0;
    int count = 0;
    int status = cuInit(0);
    if (status == 0)
        status = cuDriverGetVersion(&version) | cuDeviceGetCount(&count);
    printf("status %d, version %d, count %d\n", status, version, count);
    return status != 0;
}
