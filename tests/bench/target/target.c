/* The target's own calls, beside the driver's and, through with-torch, PyTorch's allocator. */
#include "target_bench.h"

int main(void)
{
    cudl_target *target = start_on_gpu();
    bench_memory();
    bench_work();
    bench_lock();
    MUST(cudl_target_destroy(target));
    return 0;
}
