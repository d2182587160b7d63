/* The execution target beside the driver's own calls and, through with-torch, PyTorch's allocator.
 */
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

void race(struct contender *contenders, size_t how_many, size_t count)
{
    static double samples[MOST_CONTENDERS][ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t turn = 0; turn < how_many; turn++) {
            size_t i = (turn + round) % how_many;
            contenders[i].run(contenders[i].user, count / 10);
            MUST(driver->CtxSynchronize());
            uint64_t start = cudli_clock_ns();
            contenders[i].run(contenders[i].user, count);
            samples[i][round] = (double)(cudli_clock_ns() - start) / (double)count;
        }
    }
    for (size_t i = 0; i < how_many; i++)
        contenders[i].ns = bench_median(samples[i], ROUNDS);
}

int main(void)
{
    cudl_driver_info info = {.size = sizeof info};
    cudl_target *target;
    if (cudl_driver_get_info(&info) || info.simulated || cudl_target_create(NULL, &target)) {
        printf("skipped: this benchmark needs a real GPU\n");
        return SKIPPED;
    }
    cudl_target_info facts = {.size = sizeof facts};
    MUST(cudl_table_get(sizeof *driver, &driver));
    MUST(cudl_target_get_info(target, &facts));
    MUST(cudl_context_set_current(facts.context));
    printf("%s\n", facts.description);
    bench_memory();
    bench_work();
    MUST(cudl_target_destroy(target));
    return 0;
}
