/*
 * Asks the driver for a device's limits, a kernel's needs and its own occupancy figures. No other
 * file in this folder calls the driver, so a program that uses only those links no loader.
 */
#include "abi/constants.h"
#include "abi/structs.h"
#include "base/sized.h"
#include "driver/call.h"
#include "inputs.h"
#include "rules.h"

#include <cudl/device.h>
#include <cudl/module.h>

#include <limits.h>

enum {
    PROBE_COUNT = 5
};

static cudl_status read_device(const char *call, cudl_device device, int attribute, int *value)
{
    cudl_status status = cudli_begin_call()->DeviceGetAttribute(value, attribute, device);
    if (status != CUDL_SUCCESS)
        return cudli_fail_call(status, CUDLI_SLOT(DeviceGetAttribute),
                               "%s: cannot read attribute %d of device %d", call, attribute,
                               device);
    return CUDL_SUCCESS;
}

static cudl_status read_architecture(const char *call, cudl_device device, cudl_architecture *sm)
{
    int major;
    int minor;
    int threads;
    CUDLI_RETURN_ON_ERROR(
        read_device(call, device, CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major));
    CUDLI_RETURN_ON_ERROR(
        read_device(call, device, CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor));
    sm->size = sizeof *sm;
    CUDLI_RETURN_ON_ERROR(cudl_architecture_get(major, minor, sm));
    const struct {
        int attribute;
        int *value;
    } limits[] = {
        {CUDL_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &sm->sm_count},
        {CUDL_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, &threads},
        {CUDL_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, &sm->blocks_per_sm},
        {CUDL_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &sm->threads_per_block},
        {CUDL_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, &sm->registers_per_sm},
        {CUDL_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, &sm->registers_per_block},
        {CUDL_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, &sm->shared_per_sm},
        {CUDL_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, &sm->shared_per_block},
        {CUDL_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &sm->shared_per_block_optin},
        {CUDL_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, &sm->shared_reserved},
    };
    for (size_t i = 0; i < CUDLI_COUNT_OF(limits); i++)
        CUDLI_RETURN_ON_ERROR(read_device(call, device, limits[i].attribute, limits[i].value));
    sm->warps_per_sm = threads / WARP_SIZE;
    /* A device with no opt-in may report 0 for it. */
    sm->shared_per_block_optin = greatest(sm->shared_per_block_optin, sm->shared_per_block);
    if (sm->shared_per_sm_oversized)
        sm->shared_per_sm =
            least(sm->shared_per_sm, sm->shared_per_block_optin + sm->shared_reserved);
    return CUDL_SUCCESS;
}

cudl_status cudl_architecture_get_for_device(cudl_device device, cudl_architecture *architecture)
{
    cudl_architecture own;
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(architecture, "cudl_architecture"));
    cudl_status status = cudli_begin_call()->Init(0);
    if (status != CUDL_SUCCESS)
        return cudli_fail_call(status, CUDLI_SLOT(Init), "%s: cannot start the driver", __func__);
    CUDLI_RETURN_ON_ERROR(read_architecture(__func__, device, &own));
    cudli_sized_write(architecture, &own, sizeof own);
    return CUDL_SUCCESS;
}

static cudl_status current_device(const char *call, cudl_device *device)
{
    cudl_status status = cudli_begin_call()->CtxGetDevice_v2(device, NULL);
    if (status != CUDL_SUCCESS)
        return cudli_fail_call(status, CUDLI_SLOT(CtxGetDevice_v2),
                               "%s: the function's context must be current", call);
    return CUDL_SUCCESS;
}

static cudl_status current_sm_count(const char *call, int *sm_count)
{
    cudl_device device;
    CUDLI_RETURN_ON_ERROR(current_device(call, &device));
    return read_device(call, device, CUDL_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, sm_count);
}

static cudl_status ask_blocks(const char *call, cudl_function function, int block_size,
                              size_t dynamic_shared, unsigned flags, int *blocks)
{
    if (!blocks)
        return cudli_occupancy_no_output(call);
    cudl_status status = cudli_begin_call()->OccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        blocks, function, block_size, dynamic_shared, flags);
    if (status == CUDL_SUCCESS)
        return CUDL_SUCCESS;
    *blocks = 0;
    return cudli_fail_call(status, CUDLI_SLOT(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags),
                           "%s: cannot count blocks of %d threads and %zu dynamic bytes", call,
                           block_size, dynamic_shared);
}

static cudl_status read_function(const char *call, cudl_function function, cudl_kernel_needs *needs)
{
    int static_shared;
    int max_dynamic_shared;
    int caches_globals;
    int preference;
    const struct {
        int attribute;
        int *value;
    } fields[] = {
        {CUDL_FUNC_ATTRIBUTE_NUM_REGS, &needs->registers},
        {CUDL_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &needs->max_block_size},
        {CUDL_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, &static_shared},
        {CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, &max_dynamic_shared},
        {CUDL_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, &needs->carveout},
        {CUDL_FUNC_ATTRIBUTE_CACHE_MODE_CA, &caches_globals},
    };
    for (size_t i = 0; i < CUDLI_COUNT_OF(fields); i++) {
        cudl_status status =
            cudli_begin_call()->FuncGetAttribute(fields[i].value, fields[i].attribute, function);
        if (status != CUDL_SUCCESS)
            return cudli_fail_call(status, CUDLI_SLOT(FuncGetAttribute),
                                   "%s: cannot read attribute %d of the function", call,
                                   fields[i].attribute);
    }
    needs->static_shared = (size_t)static_shared;
    needs->max_dynamic_shared = (size_t)max_dynamic_shared;
    needs->flags = CUDL_NEEDS_MAX_DYNAMIC_SHARED | CUDL_NEEDS_CARVEOUT;
    cudl_status status = cudli_begin_call()->CtxGetCacheConfig(&preference);
    if (status != CUDL_SUCCESS)
        return cudli_fail_call(status, CUDLI_SLOT(CtxGetCacheConfig),
                               "%s: cannot read the context's cache preference", call);
    needs->cache_preference = (cudl_l1_preference)preference;
    needs->partitioned_caching = caches_globals ? CUDL_PARTITIONED_ON : CUDL_PARTITIONED_OFF;
    return CUDL_SUCCESS;
}

/* The driver's count of blocks of one thread, at each of a few amounts of dynamic shared memory. */
struct probes {
    size_t dynamic_shared[PROBE_COUNT];
    int blocks[PROBE_COUNT];
};

/* Sets the barriers that explain the first probe. Returns whether the needs then explain them all.
 */
static bool explain_probes(const struct probes *probes, const cudl_architecture *sm,
                           cudl_kernel_needs *needs)
{
    needs->barriers = 0;
    int most = probes->blocks[0];
    if (sm->flags & CUDL_ARCHITECTURE_BARRIERS_LIMIT && most > 0 &&
        most < cudli_occupancy_blocks(sm, needs, 1))
        needs->barriers = sm->barriers_per_sm / most;
    cudl_kernel_needs probed = *needs;
    for (size_t i = 0; i < PROBE_COUNT; i++) {
        probed.dynamic_shared = probes->dynamic_shared[i];
        if (cudli_occupancy_blocks(sm, &probed, 1) != probes->blocks[i])
            return false;
    }
    return true;
}

/*
 * No attribute reports a kernel's barriers or its own cache preference, so both are inferred from
 * the driver's answers. The smallest block is used because warps and registers limit it least.
 */
static cudl_status infer_hidden_needs(const char *call, cudl_function function,
                                      const cudl_architecture *sm, cudl_kernel_needs *needs)
{
    struct cudli_occupancy_inputs checked;
    CUDLI_RETURN_ON_ERROR(cudli_occupancy_read(call, sm, needs, 1, &checked));
    struct probes probes;
    for (size_t i = 0; i < PROBE_COUNT; i++) {
        probes.dynamic_shared[i] = i ? needs->max_dynamic_shared >> (i - 1) : 0;
        CUDLI_RETURN_ON_ERROR(
            ask_blocks(call, function, 1, probes.dynamic_shared[i], 0, &probes.blocks[i]));
    }
    /* The context's preference is tried first, and again last so that it stays if none fits. */
    const cudl_l1_preference preferences[] = {
        needs->cache_preference,       CUDL_FUNC_CACHE_PREFER_L1, CUDL_FUNC_CACHE_PREFER_EQUAL,
        CUDL_FUNC_CACHE_PREFER_SHARED, needs->cache_preference,
    };
    for (size_t i = 0; i < CUDLI_COUNT_OF(preferences); i++) {
        needs->cache_preference = preferences[i];
        if (explain_probes(&probes, sm, needs))
            break;
    }
    return CUDL_SUCCESS;
}

cudl_status cudl_occupancy_query_needs(cudl_function function, cudl_kernel_needs *needs)
{
    cudl_device device;
    cudl_architecture sm;
    cudl_kernel_needs own = {.size = sizeof own};
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(needs, "cudl_kernel_needs"));
    CUDLI_RETURN_ON_ERROR(current_device(__func__, &device));
    CUDLI_RETURN_ON_ERROR(read_architecture(__func__, device, &sm));
    CUDLI_RETURN_ON_ERROR(read_function(__func__, function, &own));
    CUDLI_RETURN_ON_ERROR(infer_hidden_needs(__func__, function, &sm, &own));
    cudli_sized_write(needs, &own, sizeof own);
    return CUDL_SUCCESS;
}

cudl_status cudl_occupancy_query_blocks(cudl_function function, int block_size,
                                        size_t dynamic_shared, unsigned flags, int *blocks)
{
    return ask_blocks(__func__, function, block_size, dynamic_shared, flags, blocks);
}

cudl_status cudl_occupancy_query_resident_blocks(cudl_function function, int block_size,
                                                 size_t dynamic_shared, int *blocks)
{
    int sm_count;
    int each;
    if (!blocks)
        return cudli_occupancy_no_output(__func__);
    *blocks = 0;
    CUDLI_RETURN_ON_ERROR(current_sm_count(__func__, &sm_count));
    CUDLI_RETURN_ON_ERROR(ask_blocks(__func__, function, block_size, dynamic_shared, 0, &each));
    *blocks = each * sm_count;
    return CUDL_SUCCESS;
}

cudl_status cudl_occupancy_query_block_size(cudl_function function, size_t dynamic_shared,
                                            cudl_shared_memory_fn shared_for_block,
                                            int max_block_size, cudl_block_choice *choice)
{
    int sm_count;
    cudl_block_choice best = {0};
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(choice, "cudl_block_choice"));
    CUDLI_RETURN_ON_ERROR(current_sm_count(__func__, &sm_count));
    cudl_status status = cudli_begin_call()->OccupancyMaxPotentialBlockSizeWithFlags(
        &best.min_grid_size, &best.block_size, function, shared_for_block, dynamic_shared,
        max_block_size, 0);
    if (status != CUDL_SUCCESS)
        return cudli_fail_call(status, CUDLI_SLOT(OccupancyMaxPotentialBlockSizeWithFlags),
                               "%s: cannot search for a block size", __func__);
    best.blocks = best.min_grid_size / sm_count;
    cudli_sized_write(choice, &best, sizeof best);
    return CUDL_SUCCESS;
}

/* Clears the answer, and describes a launch of one block. */
static cudl_status start_cluster_query(const char *call, int block_size, size_t dynamic_shared,
                                       struct cudli_launch_config *launch, int *answer)
{
    if (!answer)
        return cudli_occupancy_no_output(call);
    *answer = 0;
    if (block_size < 1 || dynamic_shared > UINT_MAX)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: no launch has blocks of %d threads and %zu dynamic bytes.", call,
                          block_size, dynamic_shared);
    *launch = (struct cudli_launch_config){
        .grid = {1, 1, 1},
        .block = {(unsigned)block_size, 1, 1},
        .shared_bytes = (unsigned)dynamic_shared,
    };
    return CUDL_SUCCESS;
}

cudl_status cudl_occupancy_query_clusters(cudl_function function, int block_size,
                                          size_t dynamic_shared, cudl_dim3 cluster, int *clusters)
{
    struct cudli_launch_config launch;
    CUDLI_RETURN_ON_ERROR(
        start_cluster_query(__func__, block_size, dynamic_shared, &launch, clusters));
    struct cudli_launch_attribute shape = {.id = CUDL_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    shape.cluster = (cudl_dim3){cluster.x ? cluster.x : 1, cluster.y ? cluster.y : 1,
                                cluster.z ? cluster.z : 1};
    launch.grid = shape.cluster;
    launch.attributes = &shape;
    launch.attribute_count = 1;
    cudl_status status =
        cudli_begin_call()->OccupancyMaxActiveClusters(clusters, function, &launch);
    if (status == CUDL_SUCCESS)
        return CUDL_SUCCESS;
    *clusters = 0;
    return cudli_fail_call(status, CUDLI_SLOT(OccupancyMaxActiveClusters),
                           "%s: cannot count clusters of %u x %u x %u blocks", __func__,
                           shape.cluster.x, shape.cluster.y, shape.cluster.z);
}

cudl_status cudl_occupancy_query_cluster_size(cudl_function function, int block_size,
                                              size_t dynamic_shared, int *cluster_size)
{
    struct cudli_launch_config launch;
    CUDLI_RETURN_ON_ERROR(
        start_cluster_query(__func__, block_size, dynamic_shared, &launch, cluster_size));
    cudl_status status =
        cudli_begin_call()->OccupancyMaxPotentialClusterSize(cluster_size, function, &launch);
    if (status == CUDL_SUCCESS)
        return CUDL_SUCCESS;
    *cluster_size = 0;
    return cudli_fail_call(status, CUDLI_SLOT(OccupancyMaxPotentialClusterSize),
                           "%s: cannot find the largest cluster", __func__);
}
