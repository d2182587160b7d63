/* Timing for benchmarks. Each prints its ratios in one format, which tools/bench collects. */
#ifndef TEST_BENCH_H
#define TEST_BENCH_H

#include "base/process.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static inline int bench_order(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline double bench_median(double *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, bench_order);
    return samples[count / 2];
}

/*
 * Prints cudl's figure beside a peer's, with a verdict. `most` is the goal for cudl / peer, so 0.5
 * means twice as fast. A figure of 0 comes from a run that failed, and meets no goal.
 */
static inline void bench_report(const char *what, const char *unit, double own,
                                const char *peer_name, double peer, double most)
{
    printf("%s: cudl %.4g %s, %s %.4g %s, ratio %.3f (goal: at most %.3f) %s\n", what, own, unit,
           peer_name, peer, unit, own / peer, most,
           own > 0 && own / peer <= most ? "met" : "MISSED");
}

#endif
