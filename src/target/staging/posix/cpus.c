#include "target/staging/cpus.h"

#include "base/error.h"
#include "base/files.h"

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

/* Reads up to two numbers from the start of a file. A number that is missing, or "max", gives 0. */
static void read_numbers(const char *folder, const char *name, long long numbers[2])
{
    char path[CUDLI_PATH_MAX];
    char line[64] = "";
    int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = length < (int)sizeof path ? cudli_file_open(path, "r") : NULL;
    if (file && !fgets(line, sizeof line, file))
        line[0] = '\0';
    if (file)
        fclose(file);
    char *end;
    numbers[0] = strtoll(line, &end, 10);
    numbers[1] = strtoll(end, NULL, 10);
}

/* Version 2 has the quota and the period in one file, and version 1 in two. */
static unsigned quota_of(const char *folder)
{
    long long quota[2];
    read_numbers(folder, "cpu.max", quota);
    if (quota[0] <= 0) {
        long long period[2];
        read_numbers(folder, "cpu.cfs_quota_us", quota);
        read_numbers(folder, "cpu.cfs_period_us", period);
        quota[1] = period[0];
    }
    if (quota[0] <= 0 || quota[1] <= 0 || quota[0] / quota[1] > INT_MAX)
        return 0;
    return quota[0] < quota[1] ? 1 : (unsigned)(quota[0] / quota[1]);
}

/* 0 stands for no limit. */
static unsigned tighter(unsigned first, unsigned second)
{
    return first && (!second || first < second) ? first : second;
}

/* A group is also bound by the quota of each group above it. */
static unsigned quota_along(const char *mount, const char *controllers, const char *group)
{
    char folder[CUDLI_PATH_MAX];
    unsigned cpus = 0;
    if (snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, group) >= (int)sizeof folder)
        return 0;
    char *group_start = folder + strlen(folder) - strlen(group);
    for (char *cut = group_start + strlen(group); cut; cut = strrchr(group_start, '/')) {
        *cut = '\0';
        cpus = tighter(cpus, quota_of(folder));
    }
    return cpus;
}

/* Each line is "ID:CONTROLLERS:GROUP". Version 2 has no controllers. */
unsigned cudli_cgroup_cpus(const char *membership, const char *mount)
{
    FILE *file = cudli_file_open(membership, "r");
    if (!file)
        return 0;
    unsigned cpus = 0;
    char line[CUDLI_PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        if (!*controllers || strstr(controllers, "cpu"))
            cpus = tighter(cpus, quota_along(mount, controllers, group));
    }
    fclose(file);
    return cpus;
}

unsigned cudli_usable_cpus(void)
{
    cpu_set_t mask[8]; /* Linux supports up to 8,192 CPUs */
    unsigned cpus = 1;
    if (sched_getaffinity(0, sizeof mask, mask) == 0)
        cpus = (unsigned)CPU_COUNT_S(sizeof mask, mask);
    return tighter(cpus, cudli_cgroup_cpus("/proc/self/cgroup", "/sys/fs/cgroup"));
}

/* A fault that the thread causes itself must still reach the program's handler. */
bool cudli_start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *user)
{
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool started = pthread_create(thread, NULL, run, user) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}
