/* Device attributes. */
#include "base/error.h"
#include "memory/memory.h"

#include <stdio.h>

/* Every attribute of an H100 80GB HBM3, by number, as driver 580 gave it. */
/* clang-format off */
static const int h100[SIM_ATTRIBUTE_COUNT] = {
    /*   0 */ 0, 1024, 1024, 1024, 64, 2147483647, 65535, 65535,
    /*   8 */ 49152, 65536, 32, 2147483647, 65536, 1980000, 512, 1,
    /*  16 */ 132, 0, 0, 1, 0, 131072, 131072, 65536,
    /*  24 */ 16384, 16384, 16384, 32768, 32768, 2048, 512, 1,
    /*  32 */ 1, 0, 6, 0, 2619000, 5120, 52428800, 2048,
    /*  40 */ 3, 1, 32768, 2048, 1, 32768, 32768, 8192,
    /*  48 */ 8192, 32768, 0, 32, 32768, 32768, 2046, 32768,
    /*  56 */ 131072, 65536, 16384, 16384, 16384, 32768, 2048, 32768,
    /*  64 */ 32768, 2048, 32768, 32768, 2046, 268435456, 131072, 65000,
    /*  72 */ 2097120, 32768, 32768, 9, 0, 32768, 1, 1,
    /*  80 */ 1, 233472, 65536, 1, 0, 0, 0, 2,
    /*  88 */ 0, 1, 1, 1, 0, 0, 0, 1,
    /*  96 */ 1, 232448, 0, 1, 0, 0, 1, 1,
    /* 104 */ 0, 0, 32, 1, 32768000, 134217728, 1, 1024,
    /* 112 */ 1, 1, 1, 1, 1, 1, 100, 9,
    /* 120 */ 1, 1, 1, 1, 1, 1, 4, 1,
    /* 128 */ 1, 1, 0, -1, 0, 0, 0, 0,
    /* 136 */ 0, 0, 0, 590352606, 381751518, 1, 1, 0,
    /* 144 */ 1, 1, 0, 0,
};
/* clang-format on */

static void take_limits(int *attributes, const cudl_architecture *architecture)
{
    attributes[CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = architecture->major;
    attributes[CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = architecture->minor;
    attributes[CUDL_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = architecture->sm_count;
    attributes[CUDL_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = architecture->threads_per_block;
    attributes[CUDL_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X] = architecture->threads_per_block;
    attributes[CUDL_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y] = architecture->threads_per_block;
    attributes[CUDL_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] =
        architecture->warps_per_sm * 32;
    attributes[CUDL_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR] = architecture->blocks_per_sm;
    attributes[CUDL_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK] = architecture->registers_per_block;
    attributes[CUDL_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR] =
        architecture->registers_per_sm;
    attributes[CUDL_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK] = architecture->shared_per_block;
    attributes[CUDL_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] =
        architecture->shared_per_block_optin;
    attributes[CUDL_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR] =
        architecture->shared_per_sm;
    attributes[CUDL_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK] =
        architecture->shared_reserved;
    attributes[CUDL_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH] = architecture->portable_cluster_size > 0;
}

bool sim_device_describe(struct sim_device *device, const char *text)
{
    static const struct {
        int attribute;
        int major;
    } first_in[] = {
        {CUDL_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 6},
        {CUDL_DEVICE_ATTRIBUTE_COOPERATIVE_MULTI_DEVICE_LAUNCH, 6},
        {CUDL_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 6},
        {CUDL_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED, 6},
        {CUDL_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 6},
        {CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR, 7},
        {CUDL_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED, 8},
        {CUDL_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE, 8},
        {CUDL_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE, 8},
        {CUDL_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED, 9},
        {CUDL_DEVICE_ATTRIBUTE_UNIFIED_FUNCTION_POINTERS, 9},
    };
    cudl_architecture *architecture = &device->architecture;
    architecture->size = sizeof *architecture;
    if (cudl_architecture_parse(text, architecture) != CUDL_SUCCESS)
        return false;
    if (!architecture->sm_count)
        architecture->sm_count = h100[CUDL_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT];
    memcpy(device->attributes, h100, sizeof h100);
    take_limits(device->attributes, architecture);
    for (size_t i = 0; i < CUDLI_COUNT_OF(first_in); i++)
        if (architecture->major < first_in[i].major)
            device->attributes[first_in[i].attribute] = 0;
    if (architecture->major < 9)
        device->attributes[CUDL_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT] = 1;
    device->attributes[CUDL_DEVICE_ATTRIBUTE_PCI_BUS_ID] = device->number + 1;
    device->attributes[CUDL_DEVICE_ATTRIBUTE_PCI_DEVICE_ID] = 0;
    char name[32];
    snprintf(name, sizeof name, "sm_%d%d GPU", architecture->major, architecture->minor);
    sim_device_set_name(device, architecture->card ? architecture->card : name);
    return true;
}

int sim_attribute(cudl_device device, int attribute)
{
    SIM_ASSERT_LOCKED();
    return sim.devices[device].attributes[attribute];
}

int sim_capability(cudl_device device)
{
    return sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
           sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

cudl_status sim_cuDeviceGetAttribute(int *value, int attribute, cudl_device device)
{
    if (!value)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(sim_check_device(device));
    CUDLI_RETURN_ON_ERROR(
        sim_check_enumerator(CUDLI_KIND_DEVICE_ATTRIBUTE, attribute, 1,
                             CUDL_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK));
    *value = sim_attribute(device, attribute);
    return CUDL_SUCCESS;
}

cudl_status sim_cuDeviceGetTexture1DLinearMaxWidth(size_t *width, int format, unsigned channels,
                                                   cudl_device device)
{
    CUDLI_RETURN_ON_ERROR(sim_check_device(device));
    CUDLI_RETURN_ON_ERROR(width ? sim_check_format(format, channels) : CUDL_ERROR_INVALID_VALUE);
    /* An H200 takes 2^30 elements or 4 GiB, whichever is less. The attribute is for 16-byte ones.
     */
    size_t element = cudli_element_bytes(format, channels);
    *width = (size_t)sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH) *
             16 / (element > 4 ? element : 4);
    return CUDL_SUCCESS;
}

/* CUdevprop is a struct of these attributes, all of them ints. */
cudl_status sim_cuDeviceGetProperties(void *properties, cudl_device device)
{
    static const int members[] = {
        CUDL_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        CUDL_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
        CUDL_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
        CUDL_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
        CUDL_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
        CUDL_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
        CUDL_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
        CUDL_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK,
        CUDL_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY,
        CUDL_DEVICE_ATTRIBUTE_WARP_SIZE,
        CUDL_DEVICE_ATTRIBUTE_MAX_PITCH,
        CUDL_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK,
        CUDL_DEVICE_ATTRIBUTE_CLOCK_RATE,
        CUDL_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT,
    };
    CUDLI_RETURN_ON_ERROR(properties ? sim_check_device(device) : CUDL_ERROR_INVALID_VALUE);
    for (size_t i = 0; i < CUDLI_COUNT_OF(members); i++)
        ((int *)properties)[i] = sim_attribute(device, members[i]);
    return CUDL_SUCCESS;
}
