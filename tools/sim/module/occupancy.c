/* The occupancy calls, answered by cudl's offline calculator. */
#include "code.h"

/* The occupancy calls take a CUkernel in place of a CUfunction from CUDA 12.5. */
static cudl_status get(cudl_function handle, struct sim_function **function)
{
    return sim_release >= 12050 ? sim_function_or_kernel(handle, NULL, function)
                                : sim_function_get(handle, function);
}

struct sim_case {
    cudl_architecture architecture;
    cudl_kernel_needs needs;
};

static int cache_preference(const struct sim_function *function)
{
    const struct sim_settings *settings = &function->settings;
    while (settings && !settings->cache_config)
        settings = settings->inherited;
    return settings ? settings->cache_config : function->object.context->cache_config;
}

static struct sim_case case_of(const struct sim_function *function, size_t shared_bytes)
{
    const struct sim_context *context = function->object.context;
    struct sim_case found = {
        sim.devices[context->device].architecture,
        {
            .size = sizeof found.needs,
            .static_shared =
                (size_t)sim_function_attribute(function, CUDL_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
            .dynamic_shared = shared_bytes,
            .max_dynamic_shared = (size_t)sim_function_attribute(
                function, CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES),
            .registers = sim_function_attribute(function, CUDL_FUNC_ATTRIBUTE_NUM_REGS),
            .barriers = function->code.symbol->barriers,
            .max_block_size =
                sim_function_attribute(function, CUDL_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
            .flags = CUDL_NEEDS_MAX_DYNAMIC_SHARED,
            .carveout = sim_function_attribute(
                function, CUDL_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT),
            .cache_preference = cache_preference(function),
        }};
    found.needs.flags |= found.needs.carveout >= 0 ? CUDL_NEEDS_CARVEOUT : 0;
    found.architecture.sm_count =
        sim_attribute(context->device, CUDL_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    return found;
}

/* As in the driver, the kernel's own limit on its block plays no part. */
int sim_blocks_per_sm(const struct sim_function *function, int block_size, size_t shared_bytes)
{
    struct sim_case asked = case_of(function, shared_bytes);
    int blocks;
    asked.needs.max_block_size = 0;
    return cudl_occupancy_blocks(&asked.architecture, &asked.needs, block_size, &blocks) ==
                   CUDL_SUCCESS
               ? blocks
               : 0;
}

cudl_status sim_cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *blocks, cudl_function handle, int block_size, size_t shared_bytes, unsigned flags)
{
    struct sim_function *function;
    CUDLI_RETURN_ON_ERROR(get(handle, &function));
    if (!blocks || block_size <= 0 || flags > CUDL_OCCUPANCY_DISABLE_CACHING_OVERRIDE)
        return CUDL_ERROR_INVALID_VALUE;
    *blocks = sim_blocks_per_sm(function, block_size, shared_bytes);
    return CUDL_SUCCESS;
}

cudl_status sim_cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, cudl_function handle,
                                                            int block_size, size_t shared_bytes)
{
    return sim_cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, handle, block_size,
                                                                    shared_bytes, 0);
}

static size_t ask_caller(int block_size, void *user)
{
    return (*(cudl_shared_memory_fn *)user)(block_size);
}

cudl_status sim_cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid_size, int *block_size,
                                                          cudl_function handle,
                                                          cudl_shared_memory_fn shared_for_block,
                                                          size_t shared_bytes, int limit,
                                                          unsigned flags)
{
    struct sim_function *function;
    CUDLI_RETURN_ON_ERROR(get(handle, &function));
    if (!grid_size || !block_size || limit < 0 || flags > CUDL_OCCUPANCY_DISABLE_CACHING_OVERRIDE)
        return CUDL_ERROR_INVALID_VALUE;
    struct sim_case asked = case_of(function, shared_bytes);
    cudl_block_search search = {.size = sizeof search,
                                .dynamic_shared = shared_for_block ? ask_caller : NULL,
                                .user = &shared_for_block,
                                .max_block_size = limit};
    cudl_block_choice choice = {.size = sizeof choice};
    CUDLI_RETURN_ON_ERROR(
        cudl_occupancy_best_block_size(&asked.architecture, &asked.needs, &search, &choice));
    *grid_size = choice.min_grid_size;
    *block_size = choice.block_size;
    return CUDL_SUCCESS;
}

cudl_status sim_cuOccupancyMaxPotentialBlockSize(int *grid_size, int *block_size,
                                                 cudl_function handle,
                                                 cudl_shared_memory_fn shared_for_block,
                                                 size_t shared_bytes, int limit)
{
    return sim_cuOccupancyMaxPotentialBlockSizeWithFlags(grid_size, block_size, handle,
                                                         shared_for_block, shared_bytes, limit, 0);
}

cudl_status sim_cuOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, cudl_function handle,
                                                        int blocks, int block_size)
{
    struct sim_function *function;
    CUDLI_RETURN_ON_ERROR(get(handle, &function));
    struct sim_case asked = case_of(function, 0);
    /* Up to CUDA 13.0 the driver forgets what the system reserves in each block. */
    if (sim_release <= 13000)
        asked.architecture.shared_reserved = 0;
    return cudl_occupancy_max_dynamic_shared(&asked.architecture, &asked.needs, block_size, blocks,
                                             bytes);
}

static int largest_cluster(const struct sim_function *function, int mode)
{
    int portable = sim.devices[function->code.device].architecture.portable_cluster_size;
    if (mode == SIM_MODE_DEFAULT &&
        sim_function_attribute(function, CUDL_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED))
        mode = SIM_MODE_NON_PORTABLE;
    return mode == SIM_MODE_NON_PORTABLE ? 2 * portable : portable;
}

cudl_status sim_cluster_check(const struct sim_function *function, cudl_dim3 grid,
                              struct sim_launch_options *options)
{
    cudl_dim3 *cluster = &options->cluster;
    cudl_dim3 required = {
        (unsigned)sim_function_attribute(function, CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
        (unsigned)sim_function_attribute(function, CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
        (unsigned)sim_function_attribute(function, CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
    if (sim_same_shape(*cluster, (cudl_dim3){0}))
        *cluster = required;
    if (sim_same_shape(*cluster, (cudl_dim3){0}))
        return (function->code.symbol->needs_cluster && !options->in_graph) ||
                       options->prefers_cluster
                   ? CUDL_ERROR_INVALID_CLUSTER_SIZE
                   : CUDL_SUCCESS;
    if (!sim_attribute(function->object.context->device, CUDL_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH))
        return CUDL_ERROR_INVALID_CLUSTER_SIZE;
    unsigned most = function->code.symbol->max_cluster;
    bool valid =
        sim_volume(*cluster) && (!most || sim_volume(*cluster) <= most) &&
        sim_volume(*cluster) <= (uint64_t)largest_cluster(function, options->cluster_mode) &&
        (!required.x || sim_same_shape(*cluster, required)) && grid.x % cluster->x == 0 &&
        grid.y % cluster->y == 0 && grid.z % cluster->z == 0;
    return valid ? CUDL_SUCCESS : CUDL_ERROR_INVALID_CLUSTER_SIZE;
}

static cudl_status count_clusters(const struct sim_function *function,
                                  const struct cudli_launch_config *config, int size, int *count)
{
    uint64_t threads = sim_volume(config->block);
    if (!threads || threads > INT32_MAX)
        return CUDL_ERROR_INVALID_VALUE;
    struct sim_case asked = case_of(function, config->shared_bytes);
    cudl_cluster_occupancy occupancy = {.size = sizeof occupancy};
    int blocks = sim_blocks_per_sm(function, (int)threads, config->shared_bytes);
    if (blocks)
        CUDLI_RETURN_ON_ERROR(
            cudl_occupancy_clusters(&asked.architecture, blocks, size, NULL, 0, &occupancy));
    *count = occupancy.clusters;
    return CUDL_SUCCESS;
}

cudl_status sim_cuOccupancyMaxActiveClusters(int *count, cudl_function handle, const void *given)
{
    const struct cudli_launch_config *config = given;
    struct sim_function *function;
    struct sim_launch_options options;
    CUDLI_RETURN_ON_ERROR(get(handle, &function));
    CUDLI_RETURN_ON_ERROR(sim_launch_attributes(count ? config : NULL, &options));
    CUDLI_RETURN_ON_ERROR(sim_cluster_check(function, config->grid, &options));
    return options.cluster.x
               ? count_clusters(function, config, (int)sim_volume(options.cluster), count)
               : CUDL_ERROR_INVALID_CLUSTER_SIZE;
}

cudl_status sim_cuOccupancyMaxPotentialClusterSize(int *size, cudl_function handle,
                                                   const void *config)
{
    struct sim_function *function;
    struct sim_launch_options options;
    int count = 0;
    CUDLI_RETURN_ON_ERROR(get(handle, &function));
    CUDLI_RETURN_ON_ERROR(sim_launch_attributes(size ? config : NULL, &options));
    if (!options.cluster.x)
        CUDLI_RETURN_ON_ERROR(sim_cluster_check(function, (cudl_dim3){0}, &options));
    int largest = largest_cluster(function, options.cluster_mode);
    if (largest)
        CUDLI_RETURN_ON_ERROR(count_clusters(function, config, largest, &count));
    *size = count ? largest : 0;
    return CUDL_SUCCESS;
}
