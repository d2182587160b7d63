/* The layouts and values of libcudart that cudl relies on. tests/runtime holds them to NVIDIA's. */
#ifndef CUDLI_RUNTIME_ABI_H
#define CUDLI_RUNTIME_ABI_H

#include <stddef.h>

enum {
    CUDLI_RUNTIME_COPY_BY_ADDRESS = 4,          /* cudaMemcpyDefault */
    CUDLI_RUNTIME_INVALID_CONFIGURATION = 9,    /* cudaErrorInvalidConfiguration */
    CUDLI_RUNTIME_INVALID_PITCH = 12,           /* cudaErrorInvalidPitchValue */
    CUDLI_RUNTIME_INVALID_SYMBOL = 13,          /* cudaErrorInvalidSymbol */
    CUDLI_RUNTIME_INVALID_HOST_POINTER = 16,    /* cudaErrorInvalidHostPointer */
    CUDLI_RUNTIME_INVALID_DEVICE_POINTER = 17,  /* cudaErrorInvalidDevicePointer */
    CUDLI_RUNTIME_INVALID_DIRECTION = 21,       /* cudaErrorInvalidMemcpyDirection */
    CUDLI_RUNTIME_INSUFFICIENT_DRIVER = 35,     /* cudaErrorInsufficientDriver */
    CUDLI_RUNTIME_INCOMPATIBLE_CONTEXT = 49,    /* cudaErrorIncompatibleDriverContext */
    CUDLI_RUNTIME_INVALID_DEVICE_FUNCTION = 98, /* cudaErrorInvalidDeviceFunction */
};

/* cudaFuncAttributes. libcudart 11 fills it up to the clusters' fields. */
struct cudli_runtime_function {
    size_t shared_bytes;    /* sharedSizeBytes */
    size_t constant_bytes;  /* constSizeBytes */
    size_t local_bytes;     /* localSizeBytes */
    int max_threads;        /* maxThreadsPerBlock */
    int registers;          /* numRegs */
    int ptx_version;        /* ptxVersion */
    int binary_version;     /* binaryVersion */
    int caches_in_l1;       /* cacheModeCA */
    int max_dynamic_shared; /* maxDynamicSharedSizeBytes */
    int carveout;           /* preferredShmemCarveout */
    int needs_cluster;      /* clusterDimMustBeSet */
    int cluster_width;      /* requiredClusterWidth */
    int cluster_height;     /* requiredClusterHeight */
    int cluster_depth;      /* requiredClusterDepth */
    int cluster_policy;     /* clusterSchedulingPolicyPreference */
    int large_clusters;     /* nonPortableClusterSizeAllowed */
    int rest[16];
};

/* Room for cudaDeviceProp: 728 bytes in libcudart 11, 1032 in 12 and 1008 in 13. */
union cudli_runtime_device {
    unsigned char bytes[1032];
    size_t alignment;
};

/*
 * The fields that every cudaDeviceProp has: cudl's name, NVIDIA's, its size, its offset in
 * libcudart 11 and 12, and its offset in 13.
 */
#define CUDLI_RUNTIME_DEVICE_FIELDS(X)                                           \
    X(name, name, 256, 0, 0)                                                     \
    X(uuid, uuid, 16, 256, 256)                                                  \
    X(total_memory, totalGlobalMem, 8, 288, 288)                                 \
    X(constant_memory, totalConstMem, 8, 352, 352)                               \
    X(shared_memory_per_block, sharedMemPerBlock, 8, 296, 296)                   \
    X(shared_memory_per_block_optin, sharedMemPerBlockOptin, 8, 696, 672)        \
    X(shared_memory_per_multiprocessor, sharedMemPerMultiprocessor, 8, 640, 624) \
    X(reserved_shared_memory_per_block, reservedSharedMemPerBlock, 8, 720, 696)  \
    X(l2_cache_size, l2CacheSize, 4, 616, 596)                                   \
    X(max_persisting_l2_cache_size, persistingL2CacheMaxSize, 4, 620, 600)       \
    X(max_pitch, memPitch, 8, 312, 312)                                          \
    X(texture_alignment, textureAlignment, 8, 368, 368)                          \
    X(texture_pitch_alignment, texturePitchAlignment, 8, 376, 376)               \
    X(surface_alignment, surfaceAlignment, 8, 568, 552)                          \
    X(major, major, 4, 360, 360)                                                 \
    X(minor, minor, 4, 364, 364)                                                 \
    X(multiprocessor_count, multiProcessorCount, 4, 388, 384)                    \
    X(warp_size, warpSize, 4, 308, 308)                                          \
    X(max_threads_per_block, maxThreadsPerBlock, 4, 320, 320)                    \
    X(max_threads_per_multiprocessor, maxThreadsPerMultiProcessor, 4, 624, 604)  \
    X(max_blocks_per_multiprocessor, maxBlocksPerMultiProcessor, 4, 712, 688)    \
    X(registers_per_block, regsPerBlock, 4, 304, 304)                            \
    X(registers_per_multiprocessor, regsPerMultiprocessor, 4, 648, 632)          \
    X(max_block, maxThreadsDim, 12, 324, 324)                                    \
    X(max_grid, maxGridSize, 12, 336, 336)                                       \
    X(max_texture_1d, maxTexture1D, 4, 408, 396)                                 \
    X(max_texture_2d, maxTexture2D, 8, 420, 404)                                 \
    X(max_texture_3d, maxTexture3D, 12, 456, 440)                                \
    X(memory_bus_width, memoryBusWidth, 4, 612, 592)                             \
    X(async_engine_count, asyncEngineCount, 4, 600, 584)                         \
    X(pci_domain, pciDomainID, 4, 592, 576)                                      \
    X(pci_bus, pciBusID, 4, 584, 568)                                            \
    X(pci_device, pciDeviceID, 4, 588, 572)                                      \
    X(multi_gpu_board, isMultiGpuBoard, 4, 656, 640)                             \
    X(multi_gpu_board_group, multiGpuBoardGroupID, 4, 660, 644)                  \
    X(integrated, integrated, 4, 396, 388)                                       \
    X(ecc_enabled, ECCEnabled, 4, 580, 564)                                      \
    X(tcc_driver, tccDriver, 4, 596, 580)                                        \
    X(concurrent_kernels, concurrentKernels, 4, 576, 560)                        \
    X(compute_preemption, computePreemptionSupported, 4, 680, 660)               \
    X(stream_priorities, streamPrioritiesSupported, 4, 628, 608)                 \
    X(global_l1_cache, globalL1CacheSupported, 4, 632, 612)                      \
    X(local_l1_cache, localL1CacheSupported, 4, 636, 616)                        \
    X(unified_addressing, unifiedAddressing, 4, 604, 588)                        \
    X(can_map_host_memory, canMapHostMemory, 4, 400, 392)                        \
    X(managed_memory, managedMemory, 4, 652, 636)                                \
    X(concurrent_managed_access, concurrentManagedAccess, 4, 676, 656)           \
    X(pageable_memory_access, pageableMemoryAccess, 4, 672, 652)                 \
    X(host_native_atomics, hostNativeAtomicSupported, 4, 664, 648)               \
    X(cooperative_launch, cooperativeLaunch, 4, 688, 668)

/* The fields that some cudaDeviceProp lacks, each with its CUDL_DEVICE_ATTRIBUTE_ and NVIDIA's. */
#define CUDLI_RUNTIME_DEVICE_ATTRIBUTES(X)                                   \
    X(clock_khz, CLOCK_RATE, cudaDevAttrClockRate)                           \
    X(memory_clock_khz, MEMORY_CLOCK_RATE, cudaDevAttrMemoryClockRate)       \
    X(single_to_double_ratio, SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO,         \
      cudaDevAttrSingleToDoublePrecisionPerfRatio)                           \
    X(compute_mode, COMPUTE_MODE, cudaDevAttrComputeMode)                    \
    X(kernel_timeout, KERNEL_EXEC_TIMEOUT, cudaDevAttrKernelExecTimeout)     \
    X(cluster_launch, CLUSTER_LAUNCH, cudaDevAttrClusterLaunch)              \
    X(memory_pools, MEMORY_POOLS_SUPPORTED, cudaDevAttrMemoryPoolsSupported) \
    X(virtual_memory, VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,                   \
      CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED)

#endif
