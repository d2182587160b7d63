/* Waiting for a thread's end, which runs destructors that may need a lock of the waiter's. */
#ifndef SIM_THREAD_H
#define SIM_THREAD_H

#include <pthread.h>

/* Joins the thread if it ends within a second, and gives it up otherwise. */
void cudli_thread_join_briefly(pthread_t thread);

#endif
