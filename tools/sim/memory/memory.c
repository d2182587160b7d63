/* Allocating and freeing device, managed, pinned and registered memory. */
#include "memory.h"
#include "graph/graph.h"

static cudl_status allocate(struct sim_region model, struct sim_region **region)
{
    CUDLI_RETURN_ON_ERROR(sim_current(&model.context));
    CUDLI_RETURN_ON_ERROR(sim_capture_check_unsafe());
    model.device = model.context->device;
    return model.bytes ? sim_region_add(&model, region) : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuMemAlloc_v2(cudl_device_ptr *address, size_t bytes)
{
    struct sim_region *region;
    CUDLI_RETURN_ON_ERROR(allocate(
        (struct sim_region){.kind = SIM_REGION_DEVICE, .bytes = address ? bytes : 0}, &region));
    *address = region->address;
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemAllocPitch_v2(cudl_device_ptr *address, size_t *pitch, size_t width,
                                   size_t height, unsigned element_size)
{
    size_t bytes;
    CUDLI_RETURN_ON_ERROR(sim_require_context());
    if (!pitch || (element_size != 4 && element_size != 8 && element_size != 16))
        return CUDL_ERROR_INVALID_VALUE;
    if (width > SIM_MAX_MEMORY || __builtin_mul_overflow(sim_round_up(width, 512), height, &bytes))
        return CUDL_ERROR_OUT_OF_MEMORY;
    CUDLI_RETURN_ON_ERROR(sim_cuMemAlloc_v2(address, bytes));
    *pitch = sim_round_up(width, 512);
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemAllocManaged(cudl_device_ptr *address, size_t bytes, unsigned flags)
{
    struct sim_context *context;
    struct sim_region *region;
    CUDLI_RETURN_ON_ERROR(sim_current(&context));
    if (!sim_attribute(context->device, CUDL_DEVICE_ATTRIBUTE_MANAGED_MEMORY))
        return CUDL_ERROR_NOT_SUPPORTED;
    if (!address || (flags != CUDL_MEM_ATTACH_GLOBAL && flags != CUDL_MEM_ATTACH_HOST))
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(
        allocate((struct sim_region){.kind = SIM_REGION_MANAGED, .bytes = bytes}, &region));
    *address = region->address;
    return CUDL_SUCCESS;
}

/* `kinds` has a bit for each kind of region that the call frees. */
static cudl_status release(cudl_device_ptr address, unsigned kinds)
{
    const struct sim_region *region = sim_region_at(address);
    if (!address)
        return CUDL_SUCCESS;
    if (!region || region->address != address || !(kinds >> region->kind & 1) || region->freeing ||
        region->variable) {
        CUDLI_RETURN_ON_ERROR(sim_require_context());
        return CUDL_ERROR_INVALID_VALUE;
    }
    if (region->context)
        CUDLI_RETURN_ON_ERROR(region->context->fault);
    CUDLI_RETURN_ON_ERROR(sim_capture_check_unsafe());
    return sim_region_free(address);
}

cudl_status sim_cuMemFree_v2(cudl_device_ptr address)
{
    return release(address,
                   1 << SIM_REGION_DEVICE | 1 << SIM_REGION_POOLED | 1 << SIM_REGION_MANAGED);
}

cudl_status sim_cuMemGetInfo_v2(size_t *available, size_t *total)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_current(&context));
    const struct sim_device *device = &sim.devices[context->device];
    SIM_GIVE(available, device->used_bytes < device->total_bytes
                            ? device->total_bytes - device->used_bytes
                            : 0);
    SIM_GIVE(total, device->total_bytes);
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemGetAddressRange_v2(cudl_device_ptr *base, size_t *bytes,
                                        cudl_device_ptr address)
{
    CUDLI_RETURN_ON_ERROR(sim_require_context());
    const struct sim_region *region = sim_region_at(address);
    if (!region)
        return CUDL_ERROR_NOT_FOUND;
    SIM_GIVE(base, region->address);
    SIM_GIVE(bytes, region->bytes);
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemHostAlloc(void **pointer, size_t bytes, unsigned flags)
{
    struct sim_region *region = NULL;
    CUDLI_RETURN_ON_ERROR(sim_require_context());
    if (!pointer || flags >= CUDL_MEMHOSTALLOC_WRITECOMBINED * 2)
        return CUDL_ERROR_INVALID_VALUE;
    flags |= CUDL_MEMHOSTALLOC_DEVICEMAP;
    if (bytes)
        CUDLI_RETURN_ON_ERROR(
            allocate((struct sim_region){.kind = SIM_REGION_PINNED, .bytes = bytes, .flags = flags},
                     &region));
    *pointer = region ? region->host : NULL;
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemAllocHost_v2(void **pointer, size_t bytes)
{
    return sim_cuMemHostAlloc(pointer, bytes, 0);
}

cudl_status sim_cuMemFreeHost(void *pointer)
{
    return release((uintptr_t)pointer, 1 << SIM_REGION_PINNED);
}

cudl_status sim_cuMemHostRegister_v2(void *pointer, size_t bytes, unsigned flags)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_current(&context));
    cudl_device_ptr address = (uintptr_t)pointer;
    if (!address || address >= SIM_DEVICE_SPACE || bytes > SIM_MAX_MEMORY)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(sim_check_flags(CUDLI_KIND_HOST_REGISTER_FLAG, flags,
                                          CUDL_MEMHOSTREGISTER_IOMEMORY * 2 - 1));
    if (!sim_attribute(context->device, CUDL_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED) ||
        (flags & CUDL_MEMHOSTREGISTER_IOMEMORY) ||
        ((flags & CUDL_MEMHOSTREGISTER_READ_ONLY) &&
         !sim_attribute(context->device, CUDL_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED)))
        return CUDL_ERROR_NOT_SUPPORTED;
    struct sim_region *region = sim_region_from(address);
    if (region && region->address < address + bytes)
        return region->kind == SIM_REGION_REGISTERED ? CUDL_ERROR_HOST_MEMORY_ALREADY_REGISTERED
                                                     : CUDL_ERROR_INVALID_VALUE;
    flags |= CUDL_MEMHOSTREGISTER_DEVICEMAP;
    return allocate(
        (struct sim_region){
            .kind = SIM_REGION_REGISTERED, .bytes = bytes, .flags = flags, .host = pointer},
        &region);
}

cudl_status sim_cuMemHostUnregister(void *pointer)
{
    CUDLI_RETURN_ON_ERROR(sim_require_context());
    if (!pointer)
        return CUDL_ERROR_INVALID_VALUE;
    if (!sim_region_at((uintptr_t)pointer))
        return CUDL_ERROR_HOST_MEMORY_NOT_REGISTERED;
    return release((uintptr_t)pointer, 1 << SIM_REGION_REGISTERED);
}

static cudl_status find_host(const void *output, const void *pointer,
                             const struct sim_region **region)
{
    CUDLI_RETURN_ON_ERROR(sim_require_context());
    *region = sim_region_at((uintptr_t)pointer);
    return output && *region && (*region)->kind >= SIM_REGION_PINNED ? CUDL_SUCCESS
                                                                     : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuMemHostGetDevicePointer_v2(cudl_device_ptr *address, void *pointer,
                                             unsigned flags)
{
    const struct sim_region *region;
    CUDLI_RETURN_ON_ERROR(find_host(flags ? NULL : address, pointer, &region));
    *address = (uintptr_t)pointer;
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemHostGetFlags(unsigned *flags, void *pointer)
{
    const struct sim_region *region;
    CUDLI_RETURN_ON_ERROR(find_host(flags, pointer, &region));
    *flags = region->flags;
    return CUDL_SUCCESS;
}
