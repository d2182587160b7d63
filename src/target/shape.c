/* From a range of work items to a block and a grid. */
#include "state.h"

#include <cudl/module.h>

static const char axes[] = "xyz";

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t at_least_one(size_t value)
{
    return value ? value : 1;
}

/* Rounds up, for a `count` above 0, without overflow. */
static size_t parts(size_t count, size_t each)
{
    return count <= each ? 1 : (count - 1) / at_least_one(each) + 1;
}

static cudl_status read_extent(const cudl_ndrange *range, size_t extent[3])
{
    size_t dimensions = at_least_one(range->dimensions);
    if (dimensions > 3)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "dimensions is %zu. Pass 1, 2 or 3.",
                          dimensions);
    for (size_t axis = 0; axis < 3; axis++) {
        extent[axis] = axis < dimensions ? range->extent[axis] : 1;
        if (axis >= dimensions && range->extent[axis] > 1)
            return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                              "the extent along %c is %zu, but dimensions is %zu. Set it to %zu.",
                              axes[axis], range->extent[axis], dimensions, axis + 1);
    }
    return CUDL_SUCCESS;
}

/* Checks dynamic shared memory, and opts the kernel in the first time that it needs to. */
static cudl_status allow_shared(cudl_kernel *kernel, size_t bytes)
{
    const cudl_device_properties *device = &kernel->program->target->properties;
    size_t usual = device->shared_memory_per_block;
    size_t most = device->shared_memory_per_block_optin;
    most = most > usual ? most : usual;
    most -= least(most, kernel->needs.static_shared);
    if (bytes > most)
        return cudli_fail(CUDL_ERROR_TOO_LARGE,
                          "shared_bytes is %zu, and on %s kernel %s can have %zu.", bytes,
                          device->name, kernel->name, most);
    if (kernel->needs.static_shared + bytes <= usual || atomic_load(&kernel->opted_in))
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(cudl_function_set_attribute(
        kernel->function, CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)most));
    atomic_store(&kernel->opted_in, true);
    return CUDL_SUCCESS;
}

/*
 * Shapes a block of at most `threads`: a warp along x for coalescing, then y and z as far as the
 * range reaches, and the rest along x again. Those two axes first get what their grid limits need.
 */
static void spread(const cudl_device_properties *device, size_t threads, const size_t extent[3],
                   size_t block[3])
{
    size_t need_z = least(parts(extent[2], (size_t)device->max_grid[2]), threads);
    size_t need_y = least(parts(extent[1], (size_t)device->max_grid[1]), threads / need_z);
    size_t x = (size_t)device->warp_size;
    while (x > 1 && (x / 2 >= extent[0] || x * need_y * need_z > threads))
        x /= 2;
    block[1] = least(least(extent[1], threads / (x * need_z)), (size_t)device->max_block[1]);
    block[2] = least(least(extent[2], threads / (x * block[1])), (size_t)device->max_block[2]);
    block[0] = x * least(threads / (x * block[1] * block[2]), parts(extent[0], x));
}

static cudl_status choose_block(const cudl_kernel *kernel, size_t shared_bytes,
                                const size_t extent[3], size_t block[3])
{
    const cudl_target *target = kernel->program->target;
    cudl_block_choice best = kernel->best;
    if (shared_bytes) {
        cudl_kernel_needs needs = kernel->needs;
        needs.dynamic_shared = shared_bytes;
        CUDLI_RETURN_ON_ERROR(
            cudl_occupancy_best_block_size(&target->architecture, &needs, NULL, &best));
    }
    if (best.block_size == 0)
        return cudli_fail(CUDL_ERROR_TOO_LARGE, "no block of kernel %s fits on an SM of %s.",
                          kernel->name, target->properties.name);
    block[0] = (size_t)best.block_size;
    block[1] = block[2] = 1;
    if (extent[1] > 1 || extent[2] > 1)
        spread(&target->properties, (size_t)best.block_size, extent, block);
    return CUDL_SUCCESS;
}

static cudl_status check_block(const cudl_kernel *kernel, size_t block[3])
{
    const cudl_device_properties *device = &kernel->program->target->properties;
    for (size_t axis = 0; axis < 3; axis++) {
        block[axis] = at_least_one(block[axis]);
        if (block[axis] > (size_t)device->max_block[axis])
            return cudli_fail(CUDL_ERROR_TOO_LARGE,
                              "the block has %zu threads along %c, and %s allows %d.", block[axis],
                              axes[axis], device->name, device->max_block[axis]);
    }
    size_t threads = block[0] * block[1] * block[2];
    if (threads > (size_t)kernel->needs.max_block_size)
        return cudli_fail(CUDL_ERROR_TOO_LARGE,
                          "the block has %zu threads, and kernel %s allows %d.", threads,
                          kernel->name, kernel->needs.max_block_size);
    return CUDL_SUCCESS;
}

static cudl_status cap_grid(const cudl_kernel *kernel, size_t shared_bytes, const size_t block[3],
                            size_t grid[3])
{
    int threads = (int)(block[0] * block[1] * block[2]);
    int resident = kernel->best.min_grid_size;
    if (shared_bytes || threads != kernel->best.block_size) {
        cudl_kernel_needs needs = kernel->needs;
        needs.dynamic_shared = shared_bytes;
        CUDLI_RETURN_ON_ERROR(cudl_occupancy_resident_blocks(&kernel->program->target->architecture,
                                                             &needs, threads, &resident));
    }
    size_t left = at_least_one((size_t)resident);
    for (size_t axis = 0; axis < 3; axis++) {
        grid[axis] = least(grid[axis], left);
        left /= at_least_one(grid[axis]);
    }
    return CUDL_SUCCESS;
}

static cudl_status choose_grid(const cudl_kernel *kernel, const cudl_ndrange *range,
                               const size_t extent[3], const size_t block[3], size_t grid[3])
{
    const cudl_device_properties *device = &kernel->program->target->properties;
    for (size_t axis = 0; axis < 3; axis++)
        grid[axis] = parts(extent[axis], block[axis]);
    if (range->flags & CUDL_NDRANGE_STRIDED)
        CUDLI_RETURN_ON_ERROR(cap_grid(kernel, range->shared_bytes, block, grid));
    for (size_t axis = 0; axis < 3; axis++)
        if (grid[axis] > (size_t)device->max_grid[axis])
            return cudli_fail(
                CUDL_ERROR_TOO_LARGE,
                "%zu items along %c need %zu blocks of %zu threads, and %s allows %d. "
                "Split the range, or stride and set CUDL_NDRANGE_STRIDED.",
                extent[axis], axes[axis], grid[axis], block[axis], device->name,
                device->max_grid[axis]);
    return CUDL_SUCCESS;
}

static cudl_dim3 narrow(const size_t sizes[3])
{
    return (cudl_dim3){(unsigned)sizes[0], (unsigned)sizes[1], (unsigned)sizes[2]};
}

cudl_status cudli_kernel_shape(cudl_kernel *kernel, const cudl_ndrange *range, cudl_dim3 *grid,
                               cudl_dim3 *block)
{
    size_t extent[3];
    size_t threads[3] = {range->block.x, range->block.y, range->block.z};
    size_t blocks[3];
    *grid = *block = (cudl_dim3){0};
    CUDLI_RETURN_ON_ERROR(read_extent(range, extent));
    if (!extent[0] || !extent[1] || !extent[2])
        return CUDL_SUCCESS;
    if (range->shared_bytes)
        CUDLI_RETURN_ON_ERROR(allow_shared(kernel, range->shared_bytes));
    if (threads[0] || threads[1] || threads[2])
        CUDLI_RETURN_ON_ERROR(check_block(kernel, threads));
    else
        CUDLI_RETURN_ON_ERROR(choose_block(kernel, range->shared_bytes, extent, threads));
    CUDLI_RETURN_ON_ERROR(choose_grid(kernel, range, extent, threads, blocks));
    *grid = narrow(blocks);
    *block = narrow(threads);
    return CUDL_SUCCESS;
}
