#include "report.h"

static int within(uint64_t value, int last)
{
    return value < (uint64_t)last ? (int)value : last;
}

struct curve curve_along(const struct report *report, enum axis axis)
{
    const cudl_architecture *sm = &report->sm;
    const cudl_kernel_needs *needs = &report->needs;
    if (axis == AXIS_BLOCK_SIZE) {
        int last = sm->threads_per_block;
        return (struct curve){
            "Threads per block", 32, last, last / 8, 1, within((uint64_t)report->block_size, last)};
    }
    if (axis == AXIS_REGISTERS) {
        int last = sm->registers_per_thread;
        return (struct curve){"Registers per thread", 1, last,
                              last > 128 ? 32 : 16,   1, within((uint64_t)needs->registers, last)};
    }
    int last = needs->flags & (CUDL_NEEDS_OPTIN | CUDL_NEEDS_OVERSIZED) ? sm->shared_per_block_optin
                                                                        : sm->shared_per_block;
    if (needs->flags & CUDL_NEEDS_OVERSIZED && sm->shared_per_block_oversized)
        last = sm->shared_per_block_oversized;
    int tick = 2048;
    while (tick * 8 < last)
        tick *= 2;
    return (struct curve){"Shared memory per block (KiB)",
                          sm->shared_unit,
                          last,
                          tick,
                          1024,
                          within((uint64_t)needs->static_shared + needs->dynamic_shared, last)};
}

double curve_percent(const struct report *report, enum axis axis, int value)
{
    cudl_kernel_needs needs = report->needs;
    if (axis == AXIS_REGISTERS)
        needs.registers = value;
    if (axis == AXIS_SHARED) {
        needs.static_shared = 0;
        needs.dynamic_shared = (size_t)value;
    }
    cudl_occupancy occupancy = {.size = sizeof occupancy};
    int block_size = axis == AXIS_BLOCK_SIZE ? value : report->block_size;
    return cudl_occupancy_calculate(&report->sm, &needs, block_size, &occupancy) == CUDL_SUCCESS
               ? occupancy.percent
               : 0;
}
