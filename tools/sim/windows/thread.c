#include "../thread.h"

#include "base/windows/system.h"

/*
 * Never detach a thread that may be ending: winpthreads gives its record to the next new thread,
 * whose thread-local data the old one then destroys.
 */
void cudli_thread_join_briefly(pthread_t thread)
{
    if (WaitForSingleObject(pthread_gethandle(thread), 1000) == WAIT_OBJECT_0)
        pthread_join(thread, NULL);
}
