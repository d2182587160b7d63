/* A plugin that uses the driver. It is linked with the drop-in, or with -lcuda. */
#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

int cuInit(unsigned flags);
int cuDeviceGetCount(int *count);
int cuLogsCurrent(unsigned *iterator, unsigned flags);
int plugin_run(void);

/* Gives 0 if all went well. */
int plugin_run(void)
{
#ifdef PLUGIN_LINKS_DRIVER
    /* The plugin that exports variables captures these calls, with or without cudl. No other may.
     */
    int (*function)(unsigned) = cuInit;
    void *address;
    Dl_info owner;
    memcpy(&address, &function, sizeof address);
    if (!dladdr(address, &owner))
        return -1;
    if (!strstr(owner.dli_fname, "libcuda.so"))
        return strstr(owner.dli_fname, "clash") ? 0 : -2;
#else
    /* Missing or wrong, so that the thread's error message is in use when the plugin goes. */
    if (cuLogsCurrent(NULL, 0) == 0)
        return -3;
#endif
    int count = 0;
    return cuInit(0) || cuDeviceGetCount(&count) || count < 1;
}
