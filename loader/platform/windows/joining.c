#include "platform/joining.h"

#include "platform/windows/system.h"

void cudli_thread_join_briefly(pthread_t thread)
{
    WaitForSingleObject(pthread_gethandle(thread), 1000);
    pthread_detach(thread);
}
