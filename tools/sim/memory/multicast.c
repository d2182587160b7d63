/* Multicast objects: their teams, and what is bound to them. They cannot be mapped. */
#include "memory.h"

struct sim_binding {
    cudl_device device;
    size_t offset;
    size_t bytes;
};

struct sim_multicast {
    struct sim_object object;
    struct cudli_multicast_properties properties;
    uint64_t team; /* a bit for each device */
    struct sim_binding *bindings;
    size_t count;
};

static void release(void *object)
{
    free(((struct sim_multicast *)object)->bindings);
}

static cudl_status check_properties(const void *output,
                                    const struct cudli_multicast_properties *properties)
{
    if (!sim_attribute(0, CUDL_DEVICE_ATTRIBUTE_MULTICAST_SUPPORTED))
        return CUDL_ERROR_NOT_SUPPORTED;
    return output && properties && properties->device_count && !properties->flags
               ? CUDL_SUCCESS
               : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuMulticastGetGranularity(size_t *bytes, const void *properties, int option)
{
    CUDLI_RETURN_ON_ERROR(check_properties(option == 0 || option == 1 ? bytes : NULL, properties));
    *bytes = SIM_GRANULE;
    return CUDL_SUCCESS;
}

cudl_status sim_cuMulticastCreate(unsigned long long *handle, const void *given)
{
    const struct cudli_multicast_properties *properties = given;
    CUDLI_RETURN_ON_ERROR(check_properties(handle, properties));
    if (!properties->bytes || properties->bytes % SIM_GRANULE)
        return CUDL_ERROR_INVALID_VALUE;
    struct sim_multicast *multicast =
        sim_object_new(SIM_MULTICAST, sizeof *multicast, NULL, release);
    if (!multicast)
        return CUDL_ERROR_OUT_OF_MEMORY;
    multicast->properties = *properties;
    *handle = (uintptr_t)multicast->object.handle;
    return CUDL_SUCCESS;
}

static cudl_status get(unsigned long long handle, cudl_device device,
                       struct sim_multicast **multicast)
{
    *multicast = sim_object_find(SIM_MULTICAST, (void *)(uintptr_t)handle);
    return *multicast ? sim_check_device(device) : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuMulticastAddDevice(unsigned long long handle, cudl_device device)
{
    struct sim_multicast *multicast;
    CUDLI_RETURN_ON_ERROR(get(handle, device, &multicast));
    if (multicast->team >> device & 1 ||
        (unsigned)__builtin_popcountll(multicast->team) == multicast->properties.device_count)
        return CUDL_ERROR_INVALID_VALUE;
    multicast->team |= (uint64_t)1 << device;
    return CUDL_SUCCESS;
}

static cudl_status bind(unsigned long long handle, struct sim_binding binding,
                        const struct sim_physical *physical, size_t physical_offset,
                        unsigned long long flags)
{
    struct sim_multicast *multicast;
    if (!physical || flags)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(get(handle, binding.device, &multicast));
    size_t room = multicast->properties.bytes;
    if (!(multicast->team >> binding.device & 1) ||
        physical->properties.location.id != binding.device || !binding.bytes ||
        (binding.offset | binding.bytes | physical_offset) % SIM_GRANULE || binding.offset > room ||
        binding.bytes > room - binding.offset || physical_offset > physical->bytes ||
        binding.bytes > physical->bytes - physical_offset)
        return CUDL_ERROR_INVALID_VALUE;
    for (size_t i = 0; i < multicast->count; i++) {
        const struct sim_binding *other = &multicast->bindings[i];
        if (other->device == binding.device && other->offset < binding.offset + binding.bytes &&
            binding.offset < other->offset + other->bytes)
            return CUDL_ERROR_INVALID_VALUE;
    }
    if (!sim_grow(&multicast->bindings, multicast->count, sizeof binding))
        return CUDL_ERROR_OUT_OF_MEMORY;
    multicast->bindings[multicast->count++] = binding;
    return CUDL_SUCCESS;
}

cudl_status sim_cuMulticastBindMem_v2(unsigned long long handle, cudl_device device, size_t offset,
                                      unsigned long long memory, size_t memory_offset, size_t bytes,
                                      unsigned long long flags)
{
    return bind(handle, (struct sim_binding){device, offset, bytes}, sim_physical_find(memory),
                memory_offset, flags);
}

cudl_status sim_cuMulticastBindMem(unsigned long long handle, size_t offset,
                                   unsigned long long memory, size_t memory_offset, size_t bytes,
                                   unsigned long long flags)
{
    const struct sim_physical *physical = sim_physical_find(memory);
    return physical ? sim_cuMulticastBindMem_v2(handle, physical->properties.location.id, offset,
                                                memory, memory_offset, bytes, flags)
                    : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuMulticastBindAddr_v2(unsigned long long handle, cudl_device device, size_t offset,
                                       cudl_device_ptr address, size_t bytes,
                                       unsigned long long flags)
{
    const struct sim_region *region = sim_region_at(address);
    return region ? bind(handle, (struct sim_binding){device, offset, bytes},
                         sim_object_follow(SIM_PHYSICAL, region->owner), address - region->address,
                         flags)
                  : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuMulticastBindAddr(unsigned long long handle, size_t offset,
                                    cudl_device_ptr address, size_t bytes, unsigned long long flags)
{
    const struct sim_region *region = sim_region_at(address);
    return region
               ? sim_cuMulticastBindAddr_v2(handle, region->device, offset, address, bytes, flags)
               : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuMulticastUnbind(unsigned long long handle, cudl_device device, size_t offset,
                                  size_t bytes)
{
    struct sim_multicast *multicast;
    CUDLI_RETURN_ON_ERROR(get(handle, device, &multicast));
    for (size_t i = 0; i < multicast->count; i++) {
        struct sim_binding *binding = &multicast->bindings[i];
        if (binding->device == device && binding->offset == offset && binding->bytes == bytes) {
            *binding = multicast->bindings[--multicast->count];
            return CUDL_SUCCESS;
        }
    }
    return CUDL_ERROR_INVALID_VALUE;
}
