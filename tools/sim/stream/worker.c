/* The thread that runs eager work, whose effect the host can observe without a driver call. */
#include "work.h"

#include "thread.h"

static pthread_t thread;
static bool unjoined; /* `thread` is the worker, and no one waits for its end yet */
static bool running;

static bool is_wanted(void)
{
    return unjoined && pthread_equal(thread, pthread_self());
}

static void *worker(void *unused)
{
    sim_lock();
    while (is_wanted() && sim_run_eager())
        continue;
    if (is_wanted())
        running = false;
    sim_unlock();
    return unused;
}

/* If no thread can be had, the work still runs at the next wait. */
void sim_worker_start(void)
{
    if (running)
        return;
    if (unjoined)
        cudli_thread_join_briefly(thread);
    running = unjoined = pthread_create(&thread, NULL, worker, NULL) == 0;
}

/*
 * A program that has waited for its work may exit at once, and must leave no thread behind: Wine
 * can end one while it holds the system loader's lock, and the process then dies of SIGKILL.
 */
void sim_worker_finish(void)
{
    if (!unjoined || sim_thread.lock_depth > 1 || sim_thread.in_callback || sim_is_exiting() ||
        sim_has_eager())
        return;
    pthread_t last = thread;
    running = unjoined = false;
    sim_wake();
    sim_unlock();
    cudli_thread_join_briefly(last);
    sim_lock();
}
