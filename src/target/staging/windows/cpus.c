#include "target/staging/cpus.h"

#include <windows.h>

unsigned cudli_usable_cpus(void)
{
    DWORD_PTR process = 0;
    DWORD_PTR system;
    if (!GetProcessAffinityMask(GetCurrentProcess(), &process, &system) || !process)
        return 1;
    return (unsigned)__builtin_popcountll(process);
}

bool cudli_start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *user)
{
    return pthread_create(thread, NULL, run, user) == 0;
}
