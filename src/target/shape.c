/* From a range of work items to the shapes of a block, a cluster and a grid. */
#include "state.h"

#include <cudl/module.h>

enum {
    PORTABLE_CLUSTER = 8, /* a larger cluster needs an opt-in */
};

/*
 * The block sizes to aim for. Small blocks spread a small range evenly over the SMs. Large blocks
 * keep the block scheduler from being the limit on a large range.
 */
static const int preferred_blocks[CUDLI_BLOCK_CHOICES] = {128, 256, 512};

static const char axes[] = "xyz";

static size_t at_least_one(size_t value)
{
    return value ? value : 1;
}

/* How many parts of `each` cover `count`, which is above 0. It cannot overflow. */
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

/* Checks the dynamic shared memory. The first request above the default opts the kernel in. */
static cudl_status allow_shared(cudl_kernel *kernel, size_t bytes)
{
    const cudl_device_properties *device = &kernel->program->target->properties;
    size_t usual = device->shared_memory_per_block;
    size_t most = device->shared_memory_per_block_optin;
    most = most > usual ? most : usual;
    most -= cudli_least(most, kernel->needs.static_shared);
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
 * range reaches, and the rest along x again. The grid's limits along y and z are small, so those
 * two axes first get as many threads as it takes to stay within the limits.
 */
static void spread(const cudl_device_properties *device, size_t threads, const size_t extent[3],
                   size_t block[3])
{
    size_t need_z = cudli_least(parts(extent[2], (size_t)device->max_grid[2]), threads);
    size_t need_y = cudli_least(parts(extent[1], (size_t)device->max_grid[1]), threads / need_z);
    size_t x = (size_t)device->warp_size;
    while (x > 1 && (x / 2 >= extent[0] || x * need_y * need_z > threads))
        x /= 2;
    block[1] =
        cudli_least(cudli_least(extent[1], threads / (x * need_z)), (size_t)device->max_block[1]);
    block[2] =
        cudli_least(cudli_least(extent[2], threads / (x * block[1])), (size_t)device->max_block[2]);
    block[0] = x * cudli_least(threads / (x * block[1] * block[2]), parts(extent[0], x));
}

static size_t volume(cudl_dim3 shape)
{
    return (size_t)shape.x * shape.y * shape.z;
}

static cudl_dim3 filled_in(cudl_dim3 shape)
{
    return (cudl_dim3){shape.x + !shape.x, shape.y + !shape.y, shape.z + !shape.z};
}

static bool is_given(cudl_dim3 shape)
{
    return shape.x || shape.y || shape.z;
}

static cudl_dim3 narrow(const size_t sizes[3])
{
    return (cudl_dim3){(unsigned)sizes[0], (unsigned)sizes[1], (unsigned)sizes[2]};
}

/* How many blocks of `threads` the device runs at once. */
static cudl_status count_resident(const cudl_kernel *kernel, size_t threads, size_t shared_bytes,
                                  int *blocks)
{
    cudl_kernel_needs needs = kernel->needs;
    needs.dynamic_shared = shared_bytes;
    return cudl_occupancy_resident_blocks(&kernel->program->target->architecture, &needs,
                                          (int)threads, blocks);
}

/*
 * Finds one of the default block sizes: the preferred size, doubled until the device holds enough
 * threads. The first size serves small ranges, and the others need nearly the best occupancy.
 */
static cudl_status plan_block(const cudl_kernel *kernel, const cudl_block_choice *best,
                              size_t shared_bytes, size_t choice, int *threads)
{
    /* Such a kernel's shared arrays are often sized for exactly the block that its bounds name. */
    bool tuned = kernel->has_launch_bounds && kernel->needs.static_shared > 0;
    int64_t most_threads = (int64_t)best->block_size * best->min_grid_size;
    int64_t enough = choice == 0 ? most_threads / 2 : most_threads * 7 / 8;
    for (*threads = preferred_blocks[choice]; !tuned && *threads < best->block_size;
         *threads *= 2) {
        int blocks;
        CUDLI_RETURN_ON_ERROR(count_resident(kernel, (size_t)*threads, shared_bytes, &blocks));
        if ((int64_t)*threads * blocks >= enough)
            return CUDL_SUCCESS;
    }
    *threads = best->block_size;
    return CUDL_SUCCESS;
}

cudl_status cudli_kernel_plan_blocks(cudl_kernel *kernel)
{
    kernel->best.size = sizeof kernel->best;
    if (is_given(kernel->required_block)) {
        kernel->required_block = filled_in(kernel->required_block);
        size_t threads = volume(kernel->required_block);
        kernel->best.block_size = (int)cudli_least(threads, INT32_MAX);
        return count_resident(kernel, (size_t)kernel->best.block_size, 0,
                              &kernel->best.min_grid_size);
    }
    CUDLI_RETURN_ON_ERROR(cudl_occupancy_best_block_size(&kernel->program->target->architecture,
                                                         &kernel->needs, NULL, &kernel->best));
    for (size_t i = 0; i < CUDLI_BLOCK_CHOICES; i++)
        CUDLI_RETURN_ON_ERROR(plan_block(kernel, &kernel->best, 0, i, &kernel->default_blocks[i]));
    return CUDL_SUCCESS;
}

/* The threads that the busiest SM gets. */
static size_t load_of(size_t items, int threads, int sm_count)
{
    return parts(items, (size_t)threads * (size_t)sm_count) * (size_t)threads;
}

/* Returns the largest default size that spreads the items about as evenly as the smallest does. */
static int pick_block(const int sizes[CUDLI_BLOCK_CHOICES], size_t items, int sm_count)
{
    if (items <= (size_t)sizes[0] * (size_t)sm_count)
        return sizes[0];
    size_t evenest = load_of(items, sizes[0], sm_count);
    size_t choice = CUDLI_BLOCK_CHOICES - 1;
    while (choice > 0 && load_of(items, sizes[choice], sm_count) > evenest + evenest / 12)
        choice--;
    return sizes[choice];
}

/* The number of work items, up to a number that is as good as infinite for choosing a block. */
static size_t count_items(const size_t extent[3])
{
    uint64_t items = 1;
    for (size_t axis = 0; axis < 3; axis++)
        items = cudli_least(items * cudli_least(extent[axis], INT32_MAX), INT32_MAX);
    return items;
}

/* Whether blocks of `threads` can cover the range within the grid's limits. */
static bool reaches(const cudl_device_properties *device, size_t threads, const size_t extent[3])
{
    size_t needed = 1;
    for (size_t axis = 0; axis < 3; axis++)
        if (extent[axis] > (size_t)device->max_grid[axis])
            needed *= cudli_least(parts(extent[axis], (size_t)device->max_grid[axis]), threads + 1);
    return needed <= threads;
}

static cudl_status choose_block(const cudl_kernel *kernel, const cudl_ndrange *range,
                                const size_t extent[3], size_t block[3])
{
    const cudl_target *target = kernel->program->target;
    cudl_block_choice best = kernel->best;
    int sizes[CUDLI_BLOCK_CHOICES];
    memcpy(sizes, kernel->default_blocks, sizeof sizes);
    if (range->shared_bytes) {
        cudl_kernel_needs needs = kernel->needs;
        needs.dynamic_shared = range->shared_bytes;
        CUDLI_RETURN_ON_ERROR(
            cudl_occupancy_best_block_size(&target->architecture, &needs, NULL, &best));
        for (size_t i = 0; i < CUDLI_BLOCK_CHOICES; i++)
            CUDLI_RETURN_ON_ERROR(plan_block(kernel, &best, range->shared_bytes, i, &sizes[i]));
    }
    if (best.block_size == 0)
        return cudli_fail(CUDL_ERROR_TOO_LARGE, "no block of kernel %s fits on an SM of %s.",
                          kernel->name, target->properties.name);
    size_t items = count_items(extent);
    int threads = pick_block(sizes, items, target->properties.multiprocessor_count);
    /* A capped grid has no scheduling to save, and a cooperative grid must fit as a whole. */
    bool fills_device = 2 * items > (size_t)best.block_size * (size_t)best.min_grid_size &&
                        (range->flags & (CUDL_NDRANGE_STRIDED | CUDL_NDRANGE_COOPERATIVE));
    if (fills_device || !reaches(&target->properties, (size_t)threads, extent))
        threads = best.block_size;
    block[0] = (size_t)threads;
    block[1] = block[2] = 1;
    if (extent[1] > 1 || extent[2] > 1)
        spread(&target->properties, (size_t)threads, extent, block);
    return CUDL_SUCCESS;
}

/* Settles a block or cluster shape that the caller, the kernel or both may have given. */
static cudl_status agree(const cudl_kernel *kernel, const char *what, cudl_dim3 required,
                         cudl_dim3 given, size_t shape[3])
{
    cudl_dim3 chosen = filled_in(is_given(required) ? required : given);
    cudl_dim3 asked = filled_in(given);
    if (is_given(given) && memcmp(&asked, &chosen, sizeof chosen) != 0)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "kernel %s requires a %s of %u x %u x %u, not %u x %u x %u. Leave the %s "
                          "at 0.",
                          kernel->name, what, chosen.x, chosen.y, chosen.z, asked.x, asked.y,
                          asked.z, what);
    shape[0] = chosen.x;
    shape[1] = chosen.y;
    shape[2] = chosen.z;
    return CUDL_SUCCESS;
}

static cudl_status check_block(const cudl_kernel *kernel, cudl_dim3 given, size_t block[3])
{
    const cudl_device_properties *device = &kernel->program->target->properties;
    CUDLI_RETURN_ON_ERROR(agree(kernel, "block", kernel->required_block, given, block));
    for (size_t axis = 0; axis < 3; axis++)
        if (block[axis] > (size_t)device->max_block[axis])
            return cudli_fail(CUDL_ERROR_TOO_LARGE,
                              "the block has %zu threads along %c, and %s allows %d.", block[axis],
                              axes[axis], device->name, device->max_block[axis]);
    size_t threads = block[0] * block[1] * block[2];
    if (threads > (size_t)kernel->needs.max_block_size)
        return cudli_fail(CUDL_ERROR_TOO_LARGE,
                          "the block has %zu threads, and kernel %s allows %d.", threads,
                          kernel->name, kernel->needs.max_block_size);
    return CUDL_SUCCESS;
}

/* A kernel that must run in clusters, but names no shape, gets clusters of one block. */
static cudl_status choose_cluster(const cudl_kernel *kernel, cudl_dim3 given, size_t cluster[3],
                                  struct cudli_shape *shape)
{
    CUDLI_RETURN_ON_ERROR(agree(kernel, "cluster", kernel->required_cluster, given, cluster));
    if (!is_given(kernel->required_cluster) && (is_given(given) || kernel->needs_cluster))
        shape->cluster = narrow(cluster);
    bool portable = true;
    for (size_t axis = 0; axis < 3; axis++)
        portable = portable && cluster[axis] <= PORTABLE_CLUSTER;
    if (portable && volume(narrow(cluster)) <= PORTABLE_CLUSTER)
        return CUDL_SUCCESS;
    return cudl_function_set_attribute(kernel->function,
                                       CUDL_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
}

/* How many clusters the device runs at once. Without clusters, each block counts as one. */
static cudl_status count_clusters(const cudl_kernel *kernel, size_t shared_bytes,
                                  const size_t block[3], const size_t cluster[3], int *clusters)
{
    size_t threads = block[0] * block[1] * block[2];
    if (cluster[0] > 1 || cluster[1] > 1 || cluster[2] > 1)
        return cudl_occupancy_query_clusters(kernel->function, (int)threads, shared_bytes,
                                             narrow(cluster), clusters);
    *clusters = kernel->best.min_grid_size;
    if (!shared_bytes && threads == (size_t)kernel->best.block_size)
        return CUDL_SUCCESS;
    return count_resident(kernel, threads, shared_bytes, clusters);
}

/* Caps a strided grid at what runs at once, and checks a cooperative one. `grid` is in clusters. */
static cudl_status fit_device(const cudl_kernel *kernel, const cudl_ndrange *range,
                              const size_t block[3], const size_t cluster[3], size_t grid[3])
{
    int resident;
    CUDLI_RETURN_ON_ERROR(count_clusters(kernel, range->shared_bytes, block, cluster, &resident));
    size_t left = at_least_one((size_t)resident);
    for (size_t axis = 0; axis < 3; axis++) {
        if (grid[axis] > left && !(range->flags & CUDL_NDRANGE_STRIDED))
            return cudli_fail(CUDL_ERROR_TOO_LARGE,
                              "all blocks of a cooperative dispatch must run at once, and %s holds "
                              "%zu blocks of kernel %s. Use a smaller range, or stride and set "
                              "CUDL_NDRANGE_STRIDED.",
                              kernel->program->target->properties.name,
                              (size_t)resident * volume(narrow(cluster)), kernel->name);
        grid[axis] = cudli_least(grid[axis], left);
        left /= at_least_one(grid[axis]);
    }
    return CUDL_SUCCESS;
}

static cudl_status choose_grid(const cudl_kernel *kernel, const cudl_ndrange *range,
                               const size_t extent[3], const size_t block[3],
                               const size_t cluster[3], size_t grid[3])
{
    const cudl_device_properties *device = &kernel->program->target->properties;
    for (size_t axis = 0; axis < 3; axis++)
        grid[axis] = parts(extent[axis], block[axis] * cluster[axis]);
    if (range->flags & (CUDL_NDRANGE_STRIDED | CUDL_NDRANGE_COOPERATIVE))
        CUDLI_RETURN_ON_ERROR(fit_device(kernel, range, block, cluster, grid));
    for (size_t axis = 0; axis < 3; axis++) {
        if (__builtin_mul_overflow(grid[axis], cluster[axis], &grid[axis]))
            grid[axis] = SIZE_MAX;
        if (grid[axis] > (size_t)device->max_grid[axis])
            return cudli_fail(
                CUDL_ERROR_TOO_LARGE,
                "%zu items along %c need %zu blocks of %zu threads, and %s allows %d. "
                "Split the range, or stride and set CUDL_NDRANGE_STRIDED.",
                extent[axis], axes[axis], grid[axis], block[axis], device->name,
                device->max_grid[axis]);
    }
    return CUDL_SUCCESS;
}

cudl_status cudli_kernel_shape(cudl_kernel *kernel, const cudl_ndrange *range,
                               struct cudli_shape *shape)
{
    size_t extent[3];
    size_t block[3];
    size_t cluster[3] = {1, 1, 1};
    size_t grid[3];
    *shape = (struct cudli_shape){0};
    CUDLI_RETURN_ON_ERROR(read_extent(range, extent));
    if (!extent[0] || !extent[1] || !extent[2])
        return CUDL_SUCCESS;
    if (range->shared_bytes)
        CUDLI_RETURN_ON_ERROR(allow_shared(kernel, range->shared_bytes));
    if (is_given(range->block) || is_given(kernel->required_block))
        CUDLI_RETURN_ON_ERROR(check_block(kernel, range->block, block));
    else
        CUDLI_RETURN_ON_ERROR(choose_block(kernel, range, extent, block));
    if (is_given(range->cluster) || is_given(kernel->required_cluster) || kernel->needs_cluster)
        CUDLI_RETURN_ON_ERROR(choose_cluster(kernel, range->cluster, cluster, shape));
    CUDLI_RETURN_ON_ERROR(choose_grid(kernel, range, extent, block, cluster, grid));
    shape->grid = narrow(grid);
    shape->block = narrow(block);
    return CUDL_SUCCESS;
}
