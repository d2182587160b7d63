/* What the parts of the target's benchmark share. */
#ifndef BENCH_TARGET_H
#define BENCH_TARGET_H

#include "bench.h"

#include <cudl/cudl.h>

extern const cudl_table *driver;

/* Ends the benchmark if the call failed. */
#define MUST(call) must(call, #call)
_Noreturn void give_up(cudl_status status, const char *call);

static inline void must(cudl_status status, const char *call)
{
    if (status != CUDL_SUCCESS)
        give_up(status, call);
}

/* Something to time: `run` does it `count` times. */
struct contender {
    void (*run)(void *user, size_t count);
    void *user;
    double ns; /* the median for one time */
};

/* Times them in turns, each from an idle device, so that drift meets all alike. */
void race(struct contender *contenders, size_t how_many, size_t count);

/* The same with fewer rounds, for work that takes long. */
void race_for(struct contender *contenders, size_t how_many, size_t count, size_t rounds);

/* Ends the benchmark if a result is wrong. */
void expect(bool right, const char *what);

/* Returns a target whose context is current. Without a real GPU, it ends the benchmark as skipped.
 */
cudl_target *start_on_gpu(void);

/* The parts of bench_target. */
void bench_memory(void);
void bench_work(void);
void bench_lock(void);

#endif
