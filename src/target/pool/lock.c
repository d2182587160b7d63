#include "lock.h"

#include <time.h>

enum {
    SPINS = 2000,
    NAP_NS = 200000,
    SECOND_NS = 1000000000,
};

void cudli_lock_init(struct cudli_lock *lock)
{
    atomic_init(&lock->held, false);
    atomic_init(&lock->wanted, false);
    pthread_mutex_init(&lock->queue, NULL);
    pthread_mutex_init(&lock->sleep, NULL);
    pthread_cond_init(&lock->freed, NULL);
    pthread_cond_init(&lock->changed, NULL);
    lock->listeners = 0;
}

void cudli_lock_destroy(struct cudli_lock *lock)
{
    pthread_cond_destroy(&lock->changed);
    pthread_cond_destroy(&lock->freed);
    pthread_mutex_destroy(&lock->sleep);
    pthread_mutex_destroy(&lock->queue);
}

static bool spin(struct cudli_lock *lock)
{
    for (int i = 0; i < SPINS; i++)
        if (!atomic_load_explicit(&lock->held, memory_order_relaxed) &&
            !atomic_exchange_explicit(&lock->held, true, memory_order_acquire))
            return true;
    return false;
}

/* cudli_unlock() has no fence, so it can miss `wanted`. The time limit makes that harmless. */
static void nap(struct cudli_lock *lock)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + NAP_NS) / SECOND_NS;
    until.tv_nsec = (until.tv_nsec + NAP_NS) % SECOND_NS;

    pthread_mutex_lock(&lock->sleep);
    atomic_store(&lock->wanted, true);
    int timed_out = 0;
    while (!timed_out && atomic_load(&lock->wanted) && atomic_load(&lock->held))
        timed_out = pthread_cond_timedwait(&lock->freed, &lock->sleep, &until);
    atomic_store(&lock->wanted, false);
    pthread_mutex_unlock(&lock->sleep);
}

void cudli_lock_contend(struct cudli_lock *lock)
{
    pthread_mutex_lock(&lock->queue);
    while (!spin(lock))
        nap(lock);
    pthread_mutex_unlock(&lock->queue);
}

void cudli_lock_wake(struct cudli_lock *lock)
{
    pthread_mutex_lock(&lock->sleep);
    atomic_store(&lock->wanted, false);
    pthread_cond_signal(&lock->freed);
    pthread_mutex_unlock(&lock->sleep);
}

void cudli_lock_wait(struct cudli_lock *lock)
{
    CUDLI_ASSERT_LOCKED(lock);
    lock->listeners++;
    pthread_mutex_lock(&lock->sleep);
    atomic_store(&lock->held, false);
    pthread_cond_signal(&lock->freed);
    pthread_cond_wait(&lock->changed, &lock->sleep);
    pthread_mutex_unlock(&lock->sleep);
    cudli_lock(lock);
    lock->listeners--;
}

void cudli_lock_broadcast(struct cudli_lock *lock)
{
    pthread_mutex_lock(&lock->sleep);
    pthread_cond_broadcast(&lock->changed);
    pthread_mutex_unlock(&lock->sleep);
}
