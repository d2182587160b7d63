/* A program linked with the driver itself, as -lcuda does. It prints what it finds. */
#include <stddef.h>
#include <stdio.h>

int cuInit(unsigned flags);
int cuDriverGetVersion(int *version);
int cuDeviceGetCount(int *count);
int cuDeviceGetName(char *name, int size, int device);
int cuDeviceTotalMem_v2(size_t *bytes, int device);

int main(void)
{
    int version = 0;
    int count = 0;
    cuDriverGetVersion(&version);
    int status = cuInit(0);
    cuDeviceGetCount(&count);
    printf("%d %d\n", version, status);
    for (int device = 0; device < count; device++) {
        char name[64] = "";
        size_t bytes = 0;
        status = cuDeviceGetName(name, sizeof name, device);
        cuDeviceTotalMem_v2(&bytes, device);
        printf("%d %s %zu\n", status, name, bytes);
    }
    return 0;
}
