/* Puts cudl's inputs in the terms of NVIDIA's cuda_occupancy.h, the referee and the peer. */
#ifndef TEST_OCCUPANCY_ORACLE_H
#define TEST_OCCUPANCY_ORACLE_H

#include <cudl/occupancy.h>

#include <cuda_occupancy.h>

struct oracle_kernel {
    cudaOccFuncAttributes attributes;
    cudaOccDeviceState state;
};

static inline bool oracle_is_oversized(const cudl_architecture *sm, unsigned flags)
{
    return flags & CUDL_NEEDS_OVERSIZED && sm->shared_per_sm_oversized;
}

/* The header has no oversized mode, so that is given to it as a larger device. */
static inline cudaOccDeviceProp oracle_device(const cudl_architecture *sm, unsigned flags)
{
    bool oversized = oracle_is_oversized(sm, flags);
    return (cudaOccDeviceProp){
        .computeMajor = sm->major,
        .computeMinor = sm->minor,
        .maxThreadsPerBlock = sm->threads_per_block,
        .maxThreadsPerMultiprocessor = sm->warps_per_sm * 32,
        .regsPerBlock = sm->registers_per_block,
        .regsPerMultiprocessor = sm->registers_per_sm,
        .warpSize = 32,
        .sharedMemPerBlock = (size_t)sm->shared_per_block,
        .sharedMemPerMultiprocessor =
            (size_t)(oversized ? sm->shared_per_sm_oversized : sm->shared_per_sm),
        .numSms = sm->sm_count,
        .sharedMemPerBlockOptin =
            (size_t)(oversized ? sm->shared_per_block_oversized : sm->shared_per_block_optin),
        .reservedSharedMemPerBlock = (size_t)sm->shared_reserved,
    };
}

static inline struct oracle_kernel oracle_kernel(const cudl_architecture *sm,
                                                 const cudl_kernel_needs *needs)
{
    bool optin = needs->flags & ~(unsigned)CUDL_NEEDS_CARVEOUT;
    size_t limit = optin ? oracle_device(sm, needs->flags).sharedMemPerBlockOptin
                         : (size_t)sm->shared_per_block;
    size_t room = limit > needs->static_shared ? limit - needs->static_shared : 0;
    struct oracle_kernel kernel = {0};
    kernel.attributes.maxThreadsPerBlock =
        needs->max_block_size ? needs->max_block_size : sm->threads_per_block;
    kernel.attributes.numRegs = needs->registers;
    kernel.attributes.sharedSizeBytes = needs->static_shared;
    kernel.attributes.partitionedGCConfig = (cudaOccPartitionedGCConfig)needs->partitioned_caching;
    kernel.attributes.shmemLimitConfig = optin ? FUNC_SHMEM_LIMIT_OPTIN : FUNC_SHMEM_LIMIT_DEFAULT;
    kernel.attributes.maxDynamicSharedSizeBytes =
        needs->flags & CUDL_NEEDS_MAX_DYNAMIC_SHARED ? needs->max_dynamic_shared : room;
    kernel.attributes.numBlockBarriers = needs->barriers;
    kernel.attributes.virtualResourceCount = needs->virtual_resources;
    kernel.state.cacheConfig = (cudaOccCacheConfig)needs->cache_preference;
    kernel.state.carveoutConfig = needs->flags & CUDL_NEEDS_CARVEOUT ? needs->carveout : -1;
    return kernel;
}

#endif
