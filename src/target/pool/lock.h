/*
 * A lock for short sections, with a condition variable.
 *
 * Under contention, only the first waiter spins and the others queue behind it, and releasing is a
 * plain store. With 8 or more threads on one pool, that is at least twice as fast as a pthread
 * mutex, whose every release wakes a thread. tests/bench/target/lock.c measures the two.
 */
#ifndef CUDLI_TARGET_POOL_LOCK_H
#define CUDLI_TARGET_POOL_LOCK_H

#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct cudli_lock {
    atomic_bool held;
    atomic_bool wanted;    /* the first waiter is asleep */
    pthread_mutex_t queue; /* held by the first waiter; the other waiters sleep on this mutex */
    pthread_mutex_t sleep; /* goes with both condition variables */
    pthread_cond_t freed;
    unsigned listeners; /* threads in cudli_lock_wait(); guarded by the lock itself */
    pthread_cond_t changed;
    pthread_t holder; /* kept only in builds with assertions */
};

/* States that the calling thread holds `lock`. */
#define CUDLI_ASSERT_LOCKED(lock) \
    CUDLI_ASSERT((lock)->held &&pthread_equal((lock)->holder, pthread_self()))

void cudli_lock_init(struct cudli_lock *lock);
void cudli_lock_destroy(struct cudli_lock *lock);

/* The slow paths of the three inline functions. */
__attribute__((cold)) void cudli_lock_contend(struct cudli_lock *lock);
__attribute__((cold)) void cudli_lock_wake(struct cudli_lock *lock);
__attribute__((cold)) void cudli_lock_broadcast(struct cudli_lock *lock);

/* Releases the lock until cudli_lock_notify() or a spurious wake-up, and then takes it again. */
void cudli_lock_wait(struct cudli_lock *lock);

static inline void cudli_lock(struct cudli_lock *lock)
{
    if (atomic_exchange_explicit(&lock->held, true, memory_order_acquire))
        cudli_lock_contend(lock);
    if (CUDL_WITH_ASSERTIONS)
        lock->holder = pthread_self();
}

static inline void cudli_unlock(struct cudli_lock *lock)
{
    CUDLI_ASSERT_LOCKED(lock);
    atomic_store_explicit(&lock->held, false, memory_order_release);
    if (atomic_load_explicit(&lock->wanted, memory_order_relaxed))
        cudli_lock_wake(lock);
}

/* Wakes every thread that is in cudli_lock_wait(). */
static inline void cudli_lock_notify(struct cudli_lock *lock)
{
    CUDLI_ASSERT_LOCKED(lock);
    if (lock->listeners)
        cudli_lock_broadcast(lock);
}

#endif
