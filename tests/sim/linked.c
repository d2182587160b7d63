/* A program linked with the driver itself, as -lcuda does. It prints the devices that it finds or,
 * given a name, which library dlopen() finds by that name. */
#include <stddef.h>
#include <stdio.h>

int cuInit(unsigned flags);
int cuDriverGetVersion(int *version);
int cuDeviceGetCount(int *count);
int cuDeviceGetName(char *name, int size, int device);
int cuDeviceTotalMem_v2(size_t *bytes, int device);

#ifndef _WIN32
#include <dlfcn.h>

static const char *open_by_name(const char *name)
{
    void *driver = dlopen(name, RTLD_NOW);
    if (!driver)
        return dlerror();
    return dlsym(driver, "cuInit") == dlsym(RTLD_NEXT, "cuInit") ? "the linked driver"
                                                                 : "another driver";
}
#endif

int main(int argc, char **argv)
{
#ifdef _WIN32
    (void)argc;
    (void)argv;
#else
    if (argc > 1)
        return puts(open_by_name(argv[1])) < 0;
#endif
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
