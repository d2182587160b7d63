/* What the operating system allows the staging threads. */
#ifndef CUDLI_TARGET_STAGING_CPUS_H
#define CUDLI_TARGET_STAGING_CPUS_H

#include <pthread.h>
#include <stdbool.h>

/* How many threads can run at once, by this thread's affinity mask and the process's CPU quota. */
unsigned cudli_usable_cpus(void);

/*
 * The CPU quota in whole CPUs, at least 1, or 0 if there is none. `membership` is a file such as
 * /proc/self/cgroup, and `mount` is where the cgroup file systems are. Linux only.
 */
unsigned cudli_cgroup_cpus(const char *membership, const char *mount);

/* Starts a thread that receives none of the program's signals. Returns false if that fails. */
bool cudli_start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *user);

#endif
