/* The process, its threads and its clock. Locks are plain pthread ones on every system. */
#ifndef CUDLI_BASE_PROCESS_H
#define CUDLI_BASE_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

/*
 * getenv(), but NULL in a set-user-ID program. For cudl's own variables, call cudli_setting(),
 * which also obeys cudl_environment_ignore().
 */
const char *cudli_process_getenv(const char *name);

long cudli_process_id(void);
long cudli_thread_id(void);

/*
 * Declare a thread-local variable with CUDLI_PER_THREAD, and use it as CUDLI_OWN(variable).
 *
 * On Windows, GCC emulates _Thread_local with a slot that it never frees, so a host would abort on
 * loading a plugin for the 1,089th time. These macros use the storage that Windows gives each DLL.
 */
#ifdef _WIN32
#define CUDLI_PER_THREAD __attribute__((section(".tls$CUDL")))
#define CUDLI_OWN(variable) (*(__typeof__(variable) *)cudli_thread_copy(&(variable)))
void *cudli_thread_copy(void *original);
#else
#define CUDLI_PER_THREAD _Thread_local
#define CUDLI_OWN(variable) (variable)
#endif

/* Runs `handler` in each child that fork() makes, for as long as this copy of cudl is loaded. */
void cudli_process_on_fork(void (*handler)(void));

/*
 * Whether the process is exiting and the system has ended every other thread, whatever locks they
 * held. Windows does that before it runs the destructors of DLLs.
 */
#ifdef _WIN32
bool cudli_process_is_ending(void);
#else
#define cudli_process_is_ending() false
#endif

/* A steady clock, in nanoseconds. */
uint64_t cudli_clock_ns(void);

#endif
