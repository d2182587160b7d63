/* Replaces dlsym() as GPU sharing tools do, and reports no devices. */
#include <dlfcn.h>
#include <string.h>

static int count_none(int *count)
{
    *count = 0;
    return 0;
}

void *dlsym(void *restrict handle, const char *restrict name)
{
    union {
        void *address;
        void *(*lookup)(void *, const char *);
        int (*count)(int *);
    } entry = {.count = count_none};
    if (strcmp(name, "cuDeviceGetCount") == 0)
        return entry.address;
    entry.address = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    return entry.lookup(handle, name);
}
