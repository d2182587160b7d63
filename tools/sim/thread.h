/*
 * Joins a thread without risking a deadlock. A thread that ends runs destructors, and they may
 * need a lock that the joining thread holds, such as the system loader's.
 */
#ifndef SIM_THREAD_H
#define SIM_THREAD_H

#include <pthread.h>

/* Joins the thread if it ends within a second, and detaches it otherwise. */
void cudli_thread_join_briefly(pthread_t thread);

#endif
