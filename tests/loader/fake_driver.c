/* The least that passes for a driver. Built with another FAKE_* it is the stub, or no driver. */
#include <stdlib.h>

int cuDriverGetVersion(int *version);
int cuInit(unsigned flags);
int cuDeviceGetCount(int *count);

static int setting(const char *name, int otherwise)
{
    const char *value = getenv(name);
    return value ? (int)strtol(value, NULL, 10) : otherwise;
}

#ifndef FAKE_OTHER
int cuDriverGetVersion(int *version)
{
#ifdef FAKE_STUB
    (void)version;
    return 34;
#else
    *version = setting("FAKE_VERSION", 12040);
    return 0;
#endif
}
#endif

int cuInit(unsigned flags)
{
    return flags ? 1 : setting("FAKE_INIT", 0);
}

int cuDeviceGetCount(int *count)
{
    *count = setting("FAKE_DEVICES", 1);
    return 0;
}
