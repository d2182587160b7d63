/* The properties record is read attribute by attribute, which every driver answers alike. */
#include "call.h"

#define FROM(field, attribute)                                                     \
    {                                                                              \
        offsetof(cudl_device_properties, field), CUDL_DEVICE_ATTRIBUTE_##attribute \
    }

struct source {
    uint16_t offset;
    uint16_t attribute;
};

static const struct source sizes[] = {
    FROM(constant_memory, TOTAL_CONSTANT_MEMORY),
    FROM(shared_memory_per_block, MAX_SHARED_MEMORY_PER_BLOCK),
    FROM(shared_memory_per_block_optin, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
    FROM(shared_memory_per_multiprocessor, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
    FROM(reserved_shared_memory_per_block, RESERVED_SHARED_MEMORY_PER_BLOCK),
    FROM(l2_cache_size, L2_CACHE_SIZE),
    FROM(max_persisting_l2_cache_size, MAX_PERSISTING_L2_CACHE_SIZE),
    FROM(max_pitch, MAX_PITCH),
    FROM(texture_alignment, TEXTURE_ALIGNMENT),
    FROM(texture_pitch_alignment, TEXTURE_PITCH_ALIGNMENT),
    FROM(surface_alignment, SURFACE_ALIGNMENT),
};

static const struct source numbers[] = {
    FROM(major, COMPUTE_CAPABILITY_MAJOR),
    FROM(minor, COMPUTE_CAPABILITY_MINOR),
    FROM(multiprocessor_count, MULTIPROCESSOR_COUNT),
    FROM(warp_size, WARP_SIZE),
    FROM(max_threads_per_block, MAX_THREADS_PER_BLOCK),
    FROM(max_threads_per_multiprocessor, MAX_THREADS_PER_MULTIPROCESSOR),
    FROM(max_blocks_per_multiprocessor, MAX_BLOCKS_PER_MULTIPROCESSOR),
    FROM(registers_per_block, MAX_REGISTERS_PER_BLOCK),
    FROM(registers_per_multiprocessor, MAX_REGISTERS_PER_MULTIPROCESSOR),
    FROM(max_block[0], MAX_BLOCK_DIM_X),
    FROM(max_block[1], MAX_BLOCK_DIM_Y),
    FROM(max_block[2], MAX_BLOCK_DIM_Z),
    FROM(max_grid[0], MAX_GRID_DIM_X),
    FROM(max_grid[1], MAX_GRID_DIM_Y),
    FROM(max_grid[2], MAX_GRID_DIM_Z),
    FROM(max_texture_1d, MAXIMUM_TEXTURE1D_WIDTH),
    FROM(max_texture_2d[0], MAXIMUM_TEXTURE2D_WIDTH),
    FROM(max_texture_2d[1], MAXIMUM_TEXTURE2D_HEIGHT),
    FROM(max_texture_3d[0], MAXIMUM_TEXTURE3D_WIDTH),
    FROM(max_texture_3d[1], MAXIMUM_TEXTURE3D_HEIGHT),
    FROM(max_texture_3d[2], MAXIMUM_TEXTURE3D_DEPTH),
    FROM(clock_khz, CLOCK_RATE),
    FROM(memory_clock_khz, MEMORY_CLOCK_RATE),
    FROM(memory_bus_width, GLOBAL_MEMORY_BUS_WIDTH),
    FROM(async_engine_count, ASYNC_ENGINE_COUNT),
    FROM(single_to_double_ratio, SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO),
    FROM(compute_mode, COMPUTE_MODE),
    FROM(pci_domain, PCI_DOMAIN_ID),
    FROM(pci_bus, PCI_BUS_ID),
    FROM(pci_device, PCI_DEVICE_ID),
    FROM(multi_gpu_board, MULTI_GPU_BOARD),
    FROM(multi_gpu_board_group, MULTI_GPU_BOARD_GROUP_ID),
    FROM(integrated, INTEGRATED),
    FROM(ecc_enabled, ECC_ENABLED),
    FROM(tcc_driver, TCC_DRIVER),
    FROM(kernel_timeout, KERNEL_EXEC_TIMEOUT),
    FROM(concurrent_kernels, CONCURRENT_KERNELS),
    FROM(compute_preemption, COMPUTE_PREEMPTION_SUPPORTED),
    FROM(stream_priorities, STREAM_PRIORITIES_SUPPORTED),
    FROM(global_l1_cache, GLOBAL_L1_CACHE_SUPPORTED),
    FROM(local_l1_cache, LOCAL_L1_CACHE_SUPPORTED),
    FROM(unified_addressing, UNIFIED_ADDRESSING),
    FROM(can_map_host_memory, CAN_MAP_HOST_MEMORY),
    FROM(managed_memory, MANAGED_MEMORY),
    FROM(concurrent_managed_access, CONCURRENT_MANAGED_ACCESS),
    FROM(pageable_memory_access, PAGEABLE_MEMORY_ACCESS),
    FROM(host_native_atomics, HOST_NATIVE_ATOMIC_SUPPORTED),
    FROM(cooperative_launch, COOPERATIVE_LAUNCH),
    FROM(cluster_launch, CLUSTER_LAUNCH),
    FROM(memory_pools, MEMORY_POOLS_SUPPORTED),
    FROM(virtual_memory, VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED),
};

static cudl_status read_attributes(const char *call, cudl_device device, char *record)
{
    int value;
    for (size_t i = 0; i < CUDLI_COUNT_OF(sizes); i++) {
        CUDLI_RETURN_ON_ERROR(cudli_device_read(call, device, sizes[i].attribute, &value));
        memcpy(record + sizes[i].offset, &(size_t){(unsigned)value}, sizeof(size_t));
    }
    for (size_t i = 0; i < CUDLI_COUNT_OF(numbers); i++) {
        CUDLI_RETURN_ON_ERROR(cudli_device_read(call, device, numbers[i].attribute, &value));
        memcpy(record + numbers[i].offset, &value, sizeof value);
    }
    return CUDL_SUCCESS;
}

cudl_status cudl_device_get_properties(cudl_device device, cudl_device_properties *properties)
{
    CUDLI_RETURN_ON_ERROR(
        cudli_error_prefix(__func__, cudli_sized_clear(properties, "cudl_device_properties")));
    CUDLI_RETURN_ON_ERROR(cudli_start_device(__func__, device));
    cudl_device_properties own = {0};
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL(DeviceGetName, (own.name, (int)sizeof own.name - 1, device),
                                     "read the name of device %d", device));
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL(DeviceTotalMem_v2, (&own.total_memory, device),
                                     "read the memory size of device %d", device));
    cudl_status status = cudli_begin_call()->DeviceGetUuid_v2(&own.uuid, device);
    if (status != CUDL_SUCCESS && status != CUDL_ERROR_NOT_SUPPORTED)
        return cudli_fail_call(status, CUDLI_SLOT(DeviceGetUuid_v2),
                               "%s: cannot read the UUID of device %d", __func__, device);
    CUDLI_RETURN_ON_ERROR(read_attributes(__func__, device, (char *)&own));
    cudli_sized_write(properties, &own, sizeof own);
    return CUDL_SUCCESS;
}
