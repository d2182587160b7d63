/* Sizes a launch for an H100. It needs no GPU and loads no driver. */
#include <cudl/occupancy.h>

#include <stdio.h>

int main(void)
{
    cudl_architecture gpu = {.size = sizeof gpu};
    cudl_kernel_needs kernel = {.size = sizeof kernel, .registers = 40, .static_shared = 8192};
    cudl_occupancy now = {.size = sizeof now};
    cudl_block_choice best = {.size = sizeof best};
    cudl_occupancy_advice advice = {.size = sizeof advice};
    if (cudl_architecture_parse("H100", &gpu) ||
        cudl_occupancy_calculate(&gpu, &kernel, 256, &now) ||
        cudl_occupancy_best_block_size(&gpu, &kernel, NULL, &best) ||
        cudl_occupancy_advise(&gpu, &kernel, 256, CUDL_CHANGE_REGISTERS, &advice)) {
        fprintf(stderr, "%s\n", cudl_last_error());
        return 1;
    }
    printf("256 threads: %d blocks, %g%%\n", now.blocks, now.percent);
    printf("Best: %d blocks of %d threads\n", best.min_grid_size, best.block_size);
    printf("With %d registers: %g%%\n", advice.registers, advice.percent);
    return 0;
}
