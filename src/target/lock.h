/*
 * A lock for short sections, whose release is a plain store. A pthread mutex takes two atomic
 * operations where this takes one, and the pair would be half the cost of a warm allocation.
 */
#ifndef CUDLI_TARGET_LOCK_H
#define CUDLI_TARGET_LOCK_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct cudli_lock {
    atomic_bool held;
    atomic_bool wanted;    /* the first waiter is asleep */
    pthread_mutex_t queue; /* held by the first waiter; the others sleep on it */
    pthread_mutex_t sleep;
    pthread_cond_t freed;
    unsigned listeners; /* threads in cudli_lock_await(); guarded by the lock itself */
    pthread_cond_t changed;
};

void cudli_lock_init(struct cudli_lock *lock);
void cudli_lock_destroy(struct cudli_lock *lock);
__attribute__((cold)) void cudli_lock_wait(struct cudli_lock *lock);
__attribute__((cold)) void cudli_lock_wake(struct cudli_lock *lock);
__attribute__((cold)) void cudli_lock_broadcast(struct cudli_lock *lock);

/* Drops the lock until cudli_lock_notify(), or for no reason, as a condition variable does. */
void cudli_lock_await(struct cudli_lock *lock);

static inline void cudli_lock(struct cudli_lock *lock)
{
    if (atomic_exchange_explicit(&lock->held, true, memory_order_acquire))
        cudli_lock_wait(lock);
}

static inline void cudli_unlock(struct cudli_lock *lock)
{
    atomic_store_explicit(&lock->held, false, memory_order_release);
    if (atomic_load_explicit(&lock->wanted, memory_order_relaxed))
        cudli_lock_wake(lock);
}

/* Needs the lock. */
static inline void cudli_lock_notify(struct cudli_lock *lock)
{
    if (lock->listeners)
        cudli_lock_broadcast(lock);
}

#endif
