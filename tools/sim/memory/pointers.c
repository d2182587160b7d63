/* Pointer attributes. */
#include "memory.h"

static uint64_t access_flags(const struct sim_region *region)
{
    struct sim_context *context;
    cudl_device device = sim_current(&context) == CUDL_SUCCESS ? context->device : region->device;
    if (region->kind == SIM_REGION_MAPPED)
        return (region->readers >> device & 1) | (region->writers >> device & 1) << 1;
    return region->kind == SIM_REGION_REGISTERED && (region->flags & CUDL_MEMHOSTREGISTER_READ_ONLY)
               ? CUDL_MEM_ACCESS_FLAGS_PROT_READ
               : CUDL_MEM_ACCESS_FLAGS_PROT_READWRITE;
}

static uint64_t value_of(const struct sim_region *region, int attribute, cudl_device_ptr address)
{
    const struct sim_reservation *range = sim_reservation_over(address, 1);
    switch (attribute) {
    case CUDL_POINTER_ATTRIBUTE_CONTEXT:
        return region->context ? (uintptr_t)region->context->object.handle : 0;
    case CUDL_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return region->kind >= SIM_REGION_PINNED ? CUDL_MEMORYTYPE_HOST : CUDL_MEMORYTYPE_DEVICE;
    case CUDL_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return address;
    case CUDL_POINTER_ATTRIBUTE_HOST_POINTER:
        return region->kind >= SIM_REGION_MANAGED ? address : 0;
    case CUDL_POINTER_ATTRIBUTE_SYNC_MEMOPS:
        return region->sync_memops || region->kind == SIM_REGION_MANAGED;
    case CUDL_POINTER_ATTRIBUTE_BUFFER_ID:
    case CUDL_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID:
        return region->id;
    case CUDL_POINTER_ATTRIBUTE_IS_MANAGED:
        return region->kind == SIM_REGION_MANAGED;
    case CUDL_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return (uint64_t)region->device;
    case CUDL_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CUDL_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
        return region->kind == SIM_REGION_DEVICE;
    case CUDL_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return range ? range->address : region->address;
    case CUDL_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
        return region->address;
    case CUDL_POINTER_ATTRIBUTE_RANGE_SIZE:
        return range ? range->bytes : region->bytes;
    case CUDL_POINTER_ATTRIBUTE_MAPPING_SIZE:
        return region->bytes;
    case CUDL_POINTER_ATTRIBUTE_MAPPED:
        return 1;
    case CUDL_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
        return region->kind == SIM_REGION_MAPPED ? region->flags : 0;
    case CUDL_POINTER_ATTRIBUTE_ACCESS_FLAGS:
        return access_flags(region);
    case CUDL_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
        return region->kind == SIM_REGION_POOLED ? (uintptr_t)region->owner.handle : 0;
    case CUDL_POINTER_ATTRIBUTE_LOCALITY_DOMAIN_ORDINAL:
        return (uint64_t)-1;
    default:
        return 0;
    }
}

/* The size of an attribute's value, or 0 if this release has no such attribute. */
static size_t size_of(int attribute)
{
    static const unsigned char sizes[] = {0, 8, 4, 8, 8, 0, 4, 8, 4, 4, 4, 8,
                                          8, 4, 8, 4, 4, 8, 8, 8, 8, 4, 4};
    return sim_check_enumerator(CUDLI_KIND_POINTER_ATTRIBUTE, attribute, 1,
                                CUDL_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE) ==
                       CUDL_SUCCESS &&
                   (size_t)attribute < sizeof sizes
               ? sizes[attribute]
               : 0;
}

cudl_status sim_cuPointerGetAttribute(void *output, int attribute, cudl_device_ptr address)
{
    const struct sim_region *region = sim_region_at(address);
    if (!output || !region || !size_of(attribute))
        return CUDL_ERROR_INVALID_VALUE;
    uint64_t value = value_of(region, attribute, address);
    if (attribute == CUDL_POINTER_ATTRIBUTE_HOST_POINTER && !value)
        return CUDL_ERROR_INVALID_VALUE;
    memcpy(output, &value, size_of(attribute));
    return CUDL_SUCCESS;
}

/* Unlike the call for one attribute, this one answers for any address. */
cudl_status sim_cuPointerGetAttributes(unsigned count, void *given, void **outputs,
                                       cudl_device_ptr address)
{
    const int *attributes = given;
    const struct sim_region *region = sim_region_at(address);
    if (!count || !attributes || !outputs)
        return CUDL_ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < count; i++) {
        if (!outputs[i] || !size_of(attributes[i]))
            return CUDL_ERROR_INVALID_VALUE;
        if (!region && (attributes[i] == CUDL_POINTER_ATTRIBUTE_RANGE_START_ADDR ||
                        attributes[i] == CUDL_POINTER_ATTRIBUTE_RANGE_SIZE))
            continue;
        uint64_t value = region ? value_of(region, attributes[i], address) : 0;
        if (!region && attributes[i] == CUDL_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
            value = (uint64_t)CUDL_DEVICE_INVALID;
        if (!region && attributes[i] == CUDL_POINTER_ATTRIBUTE_HOST_POINTER)
            value = address;
        memcpy(outputs[i], &value, size_of(attributes[i]));
    }
    return CUDL_SUCCESS;
}

cudl_status sim_cuPointerSetAttribute(const void *value, int attribute, cudl_device_ptr address)
{
    struct sim_region *region = sim_region_at(address);
    if (!value || !region || attribute != CUDL_POINTER_ATTRIBUTE_SYNC_MEMOPS)
        return CUDL_ERROR_INVALID_VALUE;
    region->sync_memops = *(const unsigned *)value != 0;
    return CUDL_SUCCESS;
}
