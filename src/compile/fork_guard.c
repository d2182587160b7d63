#include "fork_guard.h"

#include "base/error.h"
#include "base/process.h"

#include <pthread.h>
#include <stdatomic.h>

static atomic_uint threads_in_compilers;
static bool forked_during_compile; /* written only while the child has a single thread */

static void note_fork(void)
{
    forked_during_compile |= threads_in_compilers > 0;
}

static void watch_forks(void)
{
    cudli_process_on_fork(note_fork);
}

bool cudli_fork_guard_enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    if (forked_during_compile)
        return false;
    threads_in_compilers++;
    return true;
}

void cudli_fork_guard_leave(void)
{
    CUDLI_ASSERT(threads_in_compilers > 0);
    threads_in_compilers--;
}
