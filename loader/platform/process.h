/* The process, its threads and its clock. Locks are plain pthread ones on every system. */
#ifndef CUDLI_PLATFORM_PROCESS_H
#define CUDLI_PLATFORM_PROCESS_H

#include <stdint.h>

/* NULL if unset, and in a set-user-ID program. Library code calls cudli_setting() instead. */
const char *cudli_process_getenv(const char *name);

long cudli_process_id(void);
long cudli_thread_id(void);

/* Runs `handler` in each child that fork() makes, for as long as this copy of cudl is loaded. */
void cudli_process_on_fork(void (*handler)(void));

/* A steady clock, in nanoseconds. */
uint64_t cudli_clock_ns(void);

#endif
