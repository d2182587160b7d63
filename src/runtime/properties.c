/* Converts between cudl_device_properties and the three layouts of cudaDeviceProp. */
#include "runtime/call.h"

#include "base/sized.h"

#include <limits.h>
#include <string.h>

/* Room for the cudaDeviceProp of any release. CUDA 11's layout is the start of CUDA 12's. */
union cudli_runtime_device {
    unsigned char bytes[CUDLI_PROP_12_SIZE];
    size_t alignment;
};

_Static_assert(CUDLI_PROP_13_SIZE <= CUDLI_PROP_12_SIZE, "12's cudaDeviceProp is the largest");

/* The fields that every cudaDeviceProp has, by cudl's name and NVIDIA's. */
#define DEVICE_FIELDS(X)                                            \
    X(name, name)                                                   \
    X(uuid, uuid)                                                   \
    X(total_memory, totalGlobalMem)                                 \
    X(constant_memory, totalConstMem)                               \
    X(shared_memory_per_block, sharedMemPerBlock)                   \
    X(shared_memory_per_block_optin, sharedMemPerBlockOptin)        \
    X(shared_memory_per_multiprocessor, sharedMemPerMultiprocessor) \
    X(reserved_shared_memory_per_block, reservedSharedMemPerBlock)  \
    X(l2_cache_size, l2CacheSize)                                   \
    X(max_persisting_l2_cache_size, persistingL2CacheMaxSize)       \
    X(max_pitch, memPitch)                                          \
    X(texture_alignment, textureAlignment)                          \
    X(texture_pitch_alignment, texturePitchAlignment)               \
    X(surface_alignment, surfaceAlignment)                          \
    X(major, major)                                                 \
    X(minor, minor)                                                 \
    X(multiprocessor_count, multiProcessorCount)                    \
    X(warp_size, warpSize)                                          \
    X(max_threads_per_block, maxThreadsPerBlock)                    \
    X(max_threads_per_multiprocessor, maxThreadsPerMultiProcessor)  \
    X(max_blocks_per_multiprocessor, maxBlocksPerMultiProcessor)    \
    X(registers_per_block, regsPerBlock)                            \
    X(registers_per_multiprocessor, regsPerMultiprocessor)          \
    X(max_block, maxThreadsDim)                                     \
    X(max_grid, maxGridSize)                                        \
    X(max_texture_1d, maxTexture1D)                                 \
    X(max_texture_2d, maxTexture2D)                                 \
    X(max_texture_3d, maxTexture3D)                                 \
    X(memory_bus_width, memoryBusWidth)                             \
    X(async_engine_count, asyncEngineCount)                         \
    X(pci_domain, pciDomainID)                                      \
    X(pci_bus, pciBusID)                                            \
    X(pci_device, pciDeviceID)                                      \
    X(multi_gpu_board, isMultiGpuBoard)                             \
    X(multi_gpu_board_group, multiGpuBoardGroupID)                  \
    X(integrated, integrated)                                       \
    X(ecc_enabled, ECCEnabled)                                      \
    X(tcc_driver, tccDriver)                                        \
    X(concurrent_kernels, concurrentKernels)                        \
    X(compute_preemption, computePreemptionSupported)               \
    X(stream_priorities, streamPrioritiesSupported)                 \
    X(global_l1_cache, globalL1CacheSupported)                      \
    X(local_l1_cache, localL1CacheSupported)                        \
    X(unified_addressing, unifiedAddressing)                        \
    X(can_map_host_memory, canMapHostMemory)                        \
    X(managed_memory, managedMemory)                                \
    X(concurrent_managed_access, concurrentManagedAccess)           \
    X(pageable_memory_access, pageableMemoryAccess)                 \
    X(host_native_atomics, hostNativeAtomicSupported)               \
    X(cooperative_launch, cooperativeLaunch)

#define FIELD(own, theirs)                    \
    {offsetof(cudl_device_properties, own),   \
     sizeof((cudl_device_properties){0}.own), \
     CUDLI_PROP_13_SIZE_##theirs,             \
     {CUDLI_PROP_12_OFFSET_##theirs, CUDLI_PROP_13_OFFSET_##theirs}},

/* A field's two sizes differ only where cudl has a size_t and NVIDIA has an int. */
static const struct field {
    uint16_t own_offset;
    uint16_t own_size;
    uint16_t size;
    uint16_t offsets[2];
} fields[] = {DEVICE_FIELDS(FIELD)};

#define ATTRIBUTE(own, attribute, since)                                                \
    {                                                                                   \
        offsetof(cudl_device_properties, own), CUDL_DEVICE_ATTRIBUTE_##attribute, since \
    }

/* The fields that some cudaDeviceProp lacks, and the first driver that knows each one's attribute.
 */
static const struct {
    uint16_t own_offset;
    uint16_t attribute;
    uint16_t since;
} attributes[] = {
    ATTRIBUTE(clock_khz, CLOCK_RATE, 0),
    ATTRIBUTE(memory_clock_khz, MEMORY_CLOCK_RATE, 0),
    ATTRIBUTE(single_to_double_ratio, SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 0),
    ATTRIBUTE(compute_mode, COMPUTE_MODE, 0),
    ATTRIBUTE(kernel_timeout, KERNEL_EXEC_TIMEOUT, 0),
    ATTRIBUTE(virtual_memory, VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 0),
    ATTRIBUTE(memory_pools, MEMORY_POOLS_SUPPORTED, 11020),
    ATTRIBUTE(cluster_launch, CLUSTER_LAUNCH, 11080),
};

static const struct field *const fields_end = fields + CUDLI_COUNT_OF(fields);

static void read_fields(int major, const union cudli_runtime_device *theirs,
                        cudl_device_properties *own)
{
    for (const struct field *field = fields; field < fields_end; field++) {
        const unsigned char *from = theirs->bytes + field->offsets[major >= 13];
        char *to = (char *)own + field->own_offset;
        if (field->size == field->own_size) {
            memcpy(to, from, field->size);
        } else {
            unsigned narrow;
            memcpy(&narrow, from, sizeof narrow);
            memcpy(to, &(size_t){narrow}, sizeof(size_t));
        }
    }
    own->name[sizeof own->name - 1] = '\0';
}

static void write_fields(int major, const cudl_device_properties *own,
                         union cudli_runtime_device *theirs)
{
    for (const struct field *field = fields; field < fields_end; field++) {
        const char *from = (const char *)own + field->own_offset;
        unsigned char *to = theirs->bytes + field->offsets[major >= 13];
        if (field->size == field->own_size) {
            memcpy(to, from, field->size);
        } else {
            size_t wide;
            memcpy(&wide, from, sizeof wide);
            memcpy(to, &(int){wide < INT_MAX ? (int)wide : INT_MAX}, sizeof(int));
        }
    }
}

/*
 * Returns libcudart's code. An attribute that the driver is too old to know stays 0, and is not
 * asked for: the refusal would replace the program's last error, such as that of a failed launch.
 */
static int read_attributes(const cudl_runtime *runtime, cudl_device device,
                           cudl_device_properties *own)
{
    int driver = 0;
    runtime->table.DriverGetVersion(&driver);
    for (size_t i = 0; i < CUDLI_COUNT_OF(attributes) && attributes[i].since <= driver; i++) {
        int value = 0;
        int code = runtime->table.DeviceGetAttribute(&value, attributes[i].attribute, device);
        if (code == CUDL_ERROR_INVALID_VALUE)
            cudli_runtime_forget(runtime, code);
        else if (code)
            return code;
        else
            memcpy((char *)own + attributes[i].own_offset, &value, sizeof value);
    }
    return 0;
}

cudl_status cudl_runtime_device_get_properties(const cudl_runtime *runtime, cudl_device device,
                                               cudl_device_properties *properties)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(properties, "cudl_device_properties"));
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(runtime));
    union cudli_runtime_device theirs = {0};
    cudl_device_properties own = {.size = sizeof own};
    /* libcudart 12 keeps the plain name for the layout of 11. */
    cudl_status status =
        runtime->major == 12
            ? CUDLI_RUNTIME_CALL(runtime, GetDeviceProperties_v2, (&theirs, device))
            : CUDLI_RUNTIME_CALL(runtime, GetDeviceProperties, (&theirs, device));
    if (status == CUDL_SUCCESS)
        status = cudli_runtime_check(runtime, read_attributes(runtime, device, &own), __func__,
                                     "cudaDeviceGetAttribute");
    if (status != CUDL_SUCCESS)
        return cudli_fail(status, "%s It asked about device %d.", cudl_last_error(), device);
    read_fields(runtime->major, &theirs, &own);
    cudli_sized_write(properties, &own, sizeof own);
    return CUDL_SUCCESS;
}

cudl_status cudl_runtime_device_choose(const cudl_runtime *runtime,
                                       const cudl_device_properties *wanted, cudl_device *device)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(device));
    *device = -1;
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(runtime));
    cudl_device_properties own;
    CUDLI_RETURN_ON_ERROR(cudli_sized_read(&own, sizeof own, wanted, "cudl_device_properties"));
    own.name[sizeof own.name - 1] = '\0';
    if (own.major == 0) {
        /* This is how libcudart is told that any capability will do. */
        own.major = -1;
        own.minor = -1;
    }
    union cudli_runtime_device theirs = {0};
    write_fields(runtime->major, &own, &theirs);
    cudl_device chosen;
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_CALL(runtime, ChooseDevice, (&chosen, &theirs)));
    *device = chosen;
    return CUDL_SUCCESS;
}
