/* The pool's lock beside a pthread mutex, with many threads that allocate from one pool. */
#include "target_bench.h"

#include "target/pool/lock.h"

enum {
    THREADS = 16,
    SECTIONS = 40000,
    LINES = 8, /* about as many cache lines as an allocation changes */
};

static struct cudli_lock own_lock;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile uint64_t lines[LINES][8];

struct share {
    bool own;
    size_t sections;
};

static void *contend(void *user)
{
    const struct share *share = user;
    for (size_t i = 0; i < share->sections; i++) {
        if (share->own)
            cudli_lock(&own_lock);
        else
            pthread_mutex_lock(&mutex);
        for (size_t line = 0; line < LINES; line++)
            lines[line][0]++;
        if (share->own)
            cudli_unlock(&own_lock);
        else
            pthread_mutex_unlock(&mutex);
    }
    return NULL;
}

static void run_threads(void *own, size_t count)
{
    pthread_t threads[THREADS];
    struct share share = {*(bool *)own, count / THREADS};
    uint64_t before = lines[0][0];
    for (size_t i = 0; i < THREADS; i++)
        expect(pthread_create(&threads[i], NULL, contend, &share) == 0, "a thread did not start");
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    expect(lines[0][0] - before == share.sections * THREADS, "the lock let two threads in");
}

void bench_lock(void)
{
    bool own[] = {true, false};
    struct contender both[] = {{run_threads, &own[0], 0}, {run_threads, &own[1], 0}};
    cudli_lock_init(&own_lock);
    race_for(both, 2, SECTIONS, 11);
    cudli_lock_destroy(&own_lock);
    bench_report("the pool's lock, with 16 threads", "ns", both[0].ns, "pthread mutex", both[1].ns,
                 1 / 1.5);
}
