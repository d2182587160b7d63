/* Starting a benchmark, and timing contenders in turns. */
#include "target_bench.h"

enum {
    ROUNDS = 51,
    MOST_CONTENDERS = 8,
    SKIPPED = 77,
};

const cudl_table *driver;

void give_up(cudl_status status, const char *call)
{
    fprintf(stderr, "%s gave %s. %s\n", call, cudl_status_name(status), cudl_last_error());
    exit(1);
}

void expect(bool right, const char *what)
{
    if (right)
        return;
    fprintf(stderr, "WRONG RESULT: %s\n", what);
    exit(1);
}

void race_for(struct contender *contenders, size_t how_many, size_t count, size_t rounds)
{
    static double samples[MOST_CONTENDERS][ROUNDS];
    rounds = rounds < ROUNDS ? rounds : ROUNDS;
    for (size_t round = 0; round < rounds; round++) {
        for (size_t turn = 0; turn < how_many; turn++) {
            size_t i = (turn + round) % how_many;
            contenders[i].run(contenders[i].user, round == 0 && count < 10 ? 1 : count / 10);
            MUST(driver->CtxSynchronize());
            uint64_t start = cudli_clock_ns();
            contenders[i].run(contenders[i].user, count);
            samples[i][round] = (double)(cudli_clock_ns() - start) / (double)count;
        }
    }
    for (size_t i = 0; i < how_many; i++)
        contenders[i].ns = bench_median(samples[i], rounds);
}

void race(struct contender *contenders, size_t how_many, size_t count)
{
    race_for(contenders, how_many, count, ROUNDS);
}

cudl_target *start_on_gpu(void)
{
    cudl_driver_info info = {.size = sizeof info};
    cudl_target *target;
    if (cudl_driver_get_info(&info) || info.simulated || cudl_target_create(NULL, &target)) {
        printf("skipped: this benchmark needs a real GPU\n");
        exit(SKIPPED);
    }
    cudl_target_info facts = {.size = sizeof facts};
    MUST(cudl_table_get(sizeof *driver, &driver));
    MUST(cudl_target_get_info(target, &facts));
    MUST(cudl_context_set_current(facts.context));
    setvbuf(stdout, NULL, _IONBF, 0);
    printf("%s\n", facts.description);
    return target;
}
