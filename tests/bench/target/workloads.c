/*
 * Whole workloads on the target, beside hand-written driver code and, through with-peers, CuPy and
 * PyTorch. Every result is checked. Arguments name the parts to run; with none, all run.
 */
#include "workloads.h"

/* So that a raw launch does not pay for cudl_kernel_get_info(). */
#include "target/program/program.h"

cudl_target *target;

void *allocate_pageable(size_t bytes)
{
    void *memory = malloc(bytes);
    MUST(memory ? CUDL_SUCCESS : CUDL_ERROR_OUT_OF_HOST_MEMORY);
    return memset(memory, 1, bytes);
}

void *allocate_locked(size_t bytes)
{
    void *memory;
    MUST(driver->MemHostAlloc(&memory, bytes, 0));
    return memory;
}

cudl_device_ptr allocate_device(size_t bytes)
{
    cudl_device_ptr address;
    MUST(cudl_target_allocate(target, bytes, NULL, &address));
    return address;
}

cudl_buffer *buffer_of(void *host, size_t bytes)
{
    cudl_buffer *buffer;
    MUST(host ? cudl_buffer_create(target, host, bytes, &buffer)
              : cudl_buffer_create_temporary(target, bytes, &buffer));
    return buffer;
}

cudl_kernel *kernel_of(const char *source, const char *name)
{
    cudl_program *program;
    cudl_kernel *kernel;
    MUST(cudl_program_create(target, CUDL_CODE_CUDA, source, 0, NULL, &program));
    MUST(cudl_program_get_kernel(program, name, &kernel));
    return kernel;
}

void launch_raw(cudl_kernel *kernel, cudl_dim3 grid, cudl_dim3 block, cudl_stream stream,
                void **values)
{
    MUST(driver->LaunchKernel(kernel->function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                              0, stream, values, NULL));
}

int main(int count, char **names)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {
        {"copies", bench_copies}, {"pipeline", bench_pipeline}, {"frames", bench_frames},
        {"sweep", bench_sweep},   {"solver", bench_solver},     {"blocks", bench_blocks},
    };
    cudl_target *keeper = start_on_gpu();
    int ran = 0;
    for (size_t i = 0; i < CUDLI_COUNT_OF(parts); i++) {
        bool wanted = count == 1;
        for (int name = 1; name < count; name++)
            wanted |= strcmp(names[name], parts[i].name) == 0;
        if (!wanted)
            continue;
        MUST(cudl_target_create(NULL, &target));
        parts[i].run();
        MUST(cudl_target_destroy(target));
        ran++;
    }
    MUST(cudl_target_destroy(keeper));
    if (ran < count - 1)
        fprintf(stderr, "the parts are copies, pipeline, frames, sweep, solver and blocks\n");
    return ran < count - 1 ? 2 : 0;
}
