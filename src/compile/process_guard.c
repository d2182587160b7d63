#include "process_guard.h"

#include "base/error.h"
#include "base/process.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

static atomic_uint threads_in_compilers;
static atomic_uint finished_compiles;
static atomic_bool exiting;
static bool forked_during_compile; /* written only while the child has a single thread */
static CUDLI_PER_THREAD bool is_in_compiler;

static void note_fork(void)
{
    forked_during_compile |= threads_in_compilers > 0;
}

static void watch_forks(void)
{
    cudli_process_on_fork(note_fork);
}

/* A signal handler may call exit() on the very thread that is compiling. */
static void wait_for_compilers(void)
{
    exiting = true;
    if (forked_during_compile || cudli_process_is_ending())
        return;
    while (threads_in_compilers > (unsigned)CUDLI_OWN(is_in_compiler))
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

/* exit() runs its handlers newest first, so this one must be newer than the library's own. */
void cudli_process_guard_cover_library(void)
{
    atexit(wait_for_compilers);
}

const char *cudli_process_guard_enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    if (forked_during_compile)
        return "this process was forked while another thread was compiling, so the compiler could "
               "wait for ever on that thread's locks. Fork while no compile runs, or call exec() "
               "in "
               "the child.";
    threads_in_compilers++;
    if (exiting) {
        threads_in_compilers--;
        return "the process is exiting, and the compilers have been shut down.";
    }
    CUDLI_OWN(is_in_compiler) = true;
    return NULL;
}

void cudli_process_guard_leave(void)
{
    CUDLI_ASSERT(CUDLI_OWN(is_in_compiler) && threads_in_compilers > 0);
    /* A compiler makes more static objects as it first meets each feature, ever more rarely. */
    unsigned count = ++finished_compiles;
    if ((count & (count - 1)) == 0)
        cudli_process_guard_cover_library();
    CUDLI_OWN(is_in_compiler) = false;
    threads_in_compilers--;
}
