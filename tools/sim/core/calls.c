/*
 * What every call goes through: the lock, counting, injected failures, and checks for fork and
 * exit.
 */
#include "state.h"

#include "base/library.h"
#include "base/process.h"
#include "code/fatbin.h"

#include <pthread.h>
#include <time.h>

struct sim_state sim;
_Thread_local struct sim_thread sim_thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static bool forked;
static bool exiting;

/*
 * Runs in a forked child, which has only one thread, so the lock is reset whichever thread held
 * it. ThreadSanitizer would take that for a race.
 */
__attribute__((no_sanitize("thread"))) static void note_fork(void)
{
    forked = sim.initialised;
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

static void note_exit(void)
{
    sim_lock();
    sim_worker_finish();
    exiting = true;
    sim_unlock();
}

static bool has_shut_down(void)
{
    return exiting || cudli_process_is_ending();
}

static void set_up(void)
{
    cudli_process_on_fork(note_fork);
    sim_read_settings();
}

/*
 * At exit, Windows ends the other threads first, perhaps while one of them holds the lock. From
 * then on only one thread runs, so the mutex is not used.
 */
void sim_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    if (sim_thread.lock_depth++ == 0 && !cudli_process_is_ending())
        pthread_mutex_lock(&lock);
    if (!sim_thread.id)
        sim_thread.id = ++sim.last_id;
}

void sim_unlock(void)
{
    SIM_ASSERT_LOCKED();
    if (--sim_thread.lock_depth == 0 && !cudli_process_is_ending())
        pthread_mutex_unlock(&lock);
}

void sim_sleep(void)
{
    SIM_ASSERT_LOCKED();
    const long second = 1000000000;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += second / 1000;
    until.tv_sec += until.tv_nsec / second;
    until.tv_nsec %= second;
    pthread_cond_timedwait(&changed, &lock, &until);
}

void sim_wake(void)
{
    SIM_ASSERT_LOCKED();
    pthread_cond_broadcast(&changed);
}

bool sim_is_exiting(void)
{
    return has_shut_down() || forked;
}

/* The simulator's lock must never be held with the system loader's, so libzstd is loaded now. */
void sim_stay_loaded(void)
{
    char path[CUDLI_PATH_MAX];
    sim_unlock();
    if (cudli_library_path_of(&sim, path))
        cudli_library_open_loaded(path);
    cudli_fatbin_keep_zstd();
    sim_lock();
}

/* Every matching request counts the call. The first that is due decides the code. */
static cudl_status injected_failure(const struct sim_row *row)
{
    cudl_status code = CUDL_SUCCESS;
    size_t kept = 0;
    for (size_t i = 0; i < sim.failure_count; i++) {
        struct sim_failure *failure = &sim.failures[i];
        bool matches = !failure->symbol[0] || sim_row_matches(row, failure->symbol);
        if (matches && failure->countdown <= 1 && code == CUDL_SUCCESS)
            code = failure->code;
        if (!matches || failure->countdown == 0 || --failure->countdown > 0)
            sim.failures[kept++] = *failure;
    }
    sim.failure_count = kept;
    if (code != CUDL_SUCCESS) {
        sim.injected++;
        sim.last_failed = row;
    }
    return code;
}

static cudl_status admit(size_t slot)
{
    const struct sim_row *row = &sim_rows[slot];
    sim.calls[slot]++;
    if (sim_thread.in_callback && !row->before_init)
        return CUDL_ERROR_NOT_PERMITTED;
    if (!sim_thread.in_callback)
        sim_thread.row = row;
    CUDLI_RETURN_ON_ERROR(injected_failure(row));
    if (row->before_init)
        return CUDL_SUCCESS;
    if (forked || !sim.initialised)
        return CUDL_ERROR_NOT_INITIALIZED;
    return has_shut_down() ? CUDL_ERROR_DEINITIALIZED : CUDL_SUCCESS;
}

cudl_status sim_enter(size_t slot)
{
    sim_lock();
    cudl_status status = admit(slot);
    if (status != CUDL_SUCCESS)
        sim_unlock();
    return status;
}

cudl_status sim_leave(cudl_status status)
{
    sim_user_objects_finish();
    sim_worker_finish();
    sim_unlock();
    return status;
}

cudl_status sim_cuInit(unsigned flags)
{
    static cudl_status failure;
    if (forked)
        return CUDL_ERROR_NOT_INITIALIZED;
    if (has_shut_down())
        return CUDL_ERROR_DEINITIALIZED;
    if (flags || sim.bad_settings)
        return CUDL_ERROR_INVALID_VALUE;
    if (!sim.initialised && !failure)
        sim_stay_loaded();
    if (sim.initialised || failure)
        return failure;
    failure = sim_apply_visibility();
    sim.initialised = failure == CUDL_SUCCESS;
    if (sim.initialised)
        atexit(note_exit);
    return failure;
}
