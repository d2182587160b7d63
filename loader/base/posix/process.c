#include "base/process.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

const char *cudli_process_getenv(const char *name)
{
    return secure_getenv(name);
}

long cudli_process_id(void)
{
    return getpid();
}

long cudli_thread_id(void)
{
    return syscall(SYS_gettid);
}

void cudli_process_on_fork(void (*handler)(void))
{
    pthread_atfork(NULL, NULL, handler);
}

uint64_t cudli_clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
