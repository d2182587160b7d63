/*
 * Virtual memory. Each reserved range of device addresses has a matching range of host addresses,
 * so that adjacent mappings are also adjacent on the host.
 */
#include "memory.h"
#include "stream/work.h"

static bool is_whole(uint64_t bytes)
{
    return bytes && bytes % SIM_GRANULE == 0;
}

struct sim_reservation *sim_reservation_over(cudl_device_ptr address, size_t bytes)
{
    struct sim_reservation *range;
    for (size_t i = 0; (range = sim_object_next(SIM_RESERVATION, &i));)
        if (range->address < address + bytes && address < range->address + range->bytes)
            break;
    return range;
}

static bool is_mapped(cudl_device_ptr address, size_t bytes)
{
    const struct sim_region *region = sim_region_from(address);
    return region && region->address < address + bytes;
}

static void release_range(void *object)
{
    struct sim_reservation *range = object;
    cudli_pages_free(range->host, range->bytes);
}

cudl_status sim_cuMemAddressReserve(cudl_device_ptr *address, size_t bytes, size_t alignment,
                                    cudl_device_ptr wanted, unsigned long long flags)
{
    if (!address || !is_whole(bytes) || (alignment & (alignment - 1)) || wanted % SIM_PAGE || flags)
        return CUDL_ERROR_INVALID_VALUE;
    if (bytes > SIM_MAX_MEMORY || alignment > SIM_MAX_MEMORY)
        return CUDL_ERROR_OUT_OF_MEMORY;
    alignment = alignment > SIM_GRANULE ? alignment : SIM_GRANULE;
    cudl_device_ptr start =
        sim_round_up(wanted / SIM_RESERVED_SPACE == 1 ? wanted : SIM_RESERVED_SPACE, alignment);
    for (const struct sim_reservation *other; (other = sim_reservation_over(start, bytes));)
        start = sim_round_up(other->address + other->bytes, alignment);
    struct sim_reservation *range =
        sim_object_new(SIM_RESERVATION, sizeof *range, NULL, release_range);
    if (range)
        range->host = cudli_pages_reserve(NULL, bytes);
    if (!range || !range->host) {
        sim_object_delete(range);
        return CUDL_ERROR_OUT_OF_MEMORY;
    }
    *address = range->address = start;
    range->bytes = bytes;
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemAddressFree(cudl_device_ptr address, size_t bytes)
{
    struct sim_reservation *range = sim_reservation_over(address, 1);
    if (!range || range->address != address || range->bytes != bytes || is_mapped(address, bytes))
        return CUDL_ERROR_INVALID_VALUE;
    sim_object_delete(range);
    return CUDL_SUCCESS;
}

cudl_status sim_check_handle_types(unsigned types, bool strict)
{
    unsigned fabric = CUDL_MEM_HANDLE_TYPE_FABRIC;
    if (cudli_value_too_new(CUDLI_KIND_HANDLE_TYPE, fabric, sim_release))
        fabric = 0;
    if (types & (CUDL_MEM_HANDLE_TYPE_WIN32 | CUDL_MEM_HANDLE_TYPE_WIN32_KMT) ||
        (strict && types & ~(fabric | CUDL_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)))
        return CUDL_ERROR_INVALID_VALUE;
    return types & fabric ? CUDL_ERROR_NOT_SUPPORTED : CUDL_SUCCESS;
}

/*
 * Like the driver, this ignores usage flags and handle types that the release does not know, and
 * checks only the first three of the reserved bytes.
 */
static cudl_status check_properties(const struct cudli_allocation_properties *properties)
{
    if (!properties || properties->type != CUDL_MEM_ALLOCATION_TYPE_PINNED)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(sim_check_reserved(properties->reserved, 3));
    if (properties->location.type == CUDL_MEM_LOCATION_TYPE_DEVICE)
        CUDLI_RETURN_ON_ERROR(sim_check_device(properties->location.id));
    CUDLI_RETURN_ON_ERROR(sim_check_allocation(properties->type, properties->location));
    CUDLI_RETURN_ON_ERROR(sim_check_handle_types((unsigned)properties->handle_types, false));
    return sim_attribute(properties->location.id,
                         CUDL_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED)
               ? CUDL_SUCCESS
               : CUDL_ERROR_NOT_SUPPORTED;
}

cudl_status sim_cuMemGetAllocationGranularity(size_t *bytes, const void *properties, int option)
{
    CUDLI_RETURN_ON_ERROR(check_properties(properties));
    if (!bytes || option < 0 || option > CUDL_MEM_ALLOC_GRANULARITY_RECOMMENDED)
        return CUDL_ERROR_INVALID_VALUE;
    *bytes = SIM_GRANULE;
    return CUDL_SUCCESS;
}

static void release_physical(void *object)
{
    struct sim_physical *physical = object;
    sim.devices[physical->properties.location.id].used_bytes -= physical->bytes;
    cudli_shared_close(&physical->shared);
}

cudl_status sim_cuMemCreate(unsigned long long *handle, size_t bytes, const void *given,
                            unsigned long long flags)
{
    const struct cudli_allocation_properties *properties = given;
    CUDLI_RETURN_ON_ERROR(check_properties(properties));
    if (!handle || !is_whole(bytes) || flags)
        return CUDL_ERROR_INVALID_VALUE;
    struct sim_physical *physical =
        sim_object_new(SIM_PHYSICAL, sizeof *physical, NULL, release_physical);
    if (physical && sim_charge(properties->location.id, bytes) == CUDL_SUCCESS) {
        physical->properties = *properties;
        physical->bytes = bytes;
        physical->handles = 1;
    }
    if (!physical || !physical->bytes || !cudli_shared_create(bytes, &physical->shared)) {
        sim_object_delete(physical);
        return CUDL_ERROR_OUT_OF_MEMORY;
    }
    *handle = (uintptr_t)physical->object.handle;
    return CUDL_SUCCESS;
}

struct sim_physical *sim_physical_find(unsigned long long handle)
{
    struct sim_physical *physical = sim_object_find(SIM_PHYSICAL, (void *)(uintptr_t)handle);
    return physical && physical->handles ? physical : NULL;
}

static void drop_if_unused(struct sim_physical *physical)
{
    if (!physical->handles && !physical->mappings)
        sim_object_delete(physical);
}

cudl_status sim_cuMemRelease(unsigned long long handle)
{
    struct sim_physical *physical = sim_physical_find(handle);
    if (!physical)
        return sim_object_destroy(SIM_MULTICAST, (void *)(uintptr_t)handle,
                                  CUDL_ERROR_INVALID_VALUE);
    physical->handles--;
    drop_if_unused(physical);
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemRetainAllocationHandle(unsigned long long *handle, void *address)
{
    const struct sim_region *region = sim_region_at((uintptr_t)address);
    struct sim_physical *physical = region ? sim_object_follow(SIM_PHYSICAL, region->owner) : NULL;
    if (!handle || !physical)
        return CUDL_ERROR_INVALID_VALUE;
    physical->handles++;
    *handle = (uintptr_t)physical->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemGetAllocationPropertiesFromHandle(void *properties, unsigned long long handle)
{
    const struct sim_physical *physical = sim_physical_find(handle);
    if (!properties || !physical)
        return CUDL_ERROR_INVALID_VALUE;
    *(struct cudli_allocation_properties *)properties = physical->properties;
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemMap(cudl_device_ptr address, size_t bytes, size_t offset,
                         unsigned long long handle, unsigned long long flags)
{
    struct sim_physical *physical = sim_physical_find(handle);
    const struct sim_reservation *range = sim_reservation_over(address, 1);
    if (sim_object_find(SIM_MULTICAST, (void *)(uintptr_t)handle))
        return CUDL_ERROR_NOT_SUPPORTED;
    if (!physical || !range || flags || !is_whole(bytes) || address % SIM_GRANULE ||
        bytes > range->address + range->bytes - address || is_mapped(address, bytes))
        return CUDL_ERROR_INVALID_VALUE;
    if (offset || bytes != physical->bytes)
        return CUDL_ERROR_NOT_SUPPORTED;
    struct sim_region *region;
    struct sim_region model = {
        .kind = SIM_REGION_MAPPED,
        .address = address,
        .bytes = bytes,
        .device = physical->properties.location.id,
        .flags = (unsigned)physical->properties.handle_types,
        .owner = sim_refer(physical),
    };
    model.host =
        cudli_shared_map(&physical->shared, range->host + (address - range->address), bytes);
    CUDLI_RETURN_ON_ERROR(model.host ? sim_region_add(&model, &region) : CUDL_ERROR_OUT_OF_MEMORY);
    physical->mappings++;
    return CUDL_SUCCESS;
}

/* The range must be whole mappings, with no gap. */
static cudl_status check_mappings(cudl_device_ptr address, size_t bytes)
{
    if (!bytes)
        return CUDL_ERROR_INVALID_VALUE;
    for (size_t done = 0; done < bytes;) {
        const struct sim_region *region = sim_region_at(address + done);
        if (!region || region->kind != SIM_REGION_MAPPED || region->address != address + done ||
            region->bytes > bytes - done)
            return CUDL_ERROR_INVALID_VALUE;
        done += region->bytes;
    }
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemUnmap(cudl_device_ptr address, size_t bytes)
{
    CUDLI_RETURN_ON_ERROR(check_mappings(address, bytes));
    while (is_mapped(address, bytes)) {
        struct sim_region *region = sim_region_from(address);
        struct sim_physical *physical = sim_object_follow(SIM_PHYSICAL, region->owner);
        sim.freed_in_use += sim_pending_uses(region->id);
        sim_region_remove(region);
        physical->mappings--;
        drop_if_unused(physical);
    }
    return CUDL_SUCCESS;
}

static cudl_status grant(struct sim_region *region, const struct cudli_access *access)
{
    int flags = access->flags;
    CUDLI_RETURN_ON_ERROR(sim_check_location(access->location));
    if (flags && flags != CUDL_MEM_ACCESS_FLAGS_PROT_READ &&
        flags != CUDL_MEM_ACCESS_FLAGS_PROT_READWRITE)
        return CUDL_ERROR_INVALID_VALUE;
    if (access->location.id != region->device &&
        !sim_devices_are_peers(access->location.id, region->device))
        return CUDL_ERROR_INVALID_DEVICE;
    uint64_t bit = (uint64_t)1 << access->location.id;
    region->readers = flags ? region->readers | bit : region->readers & ~bit;
    region->writers = flags == CUDL_MEM_ACCESS_FLAGS_PROT_READWRITE ? region->writers | bit
                                                                    : region->writers & ~bit;
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemSetAccess(cudl_device_ptr address, size_t bytes, const void *list,
                               size_t count)
{
    CUDLI_RETURN_ON_ERROR(check_mappings(address, list && count ? bytes : 0));
    for (cudl_device_ptr next = address; next < address + bytes; next += sim_region_at(next)->bytes)
        for (size_t i = 0; i < count; i++)
            CUDLI_RETURN_ON_ERROR(
                grant(sim_region_at(next), (const struct cudli_access *)list + i));
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemGetAccess(unsigned long long *flags, const void *given,
                               cudl_device_ptr address)
{
    const cudl_memory_location *location = given;
    const struct sim_region *region = sim_region_at(address);
    if (!flags || !location || !region || region->kind != SIM_REGION_MAPPED)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(sim_check_location(*location));
    *flags = (region->readers >> location->id & 1) | (region->writers >> location->id & 1) << 1;
    return CUDL_SUCCESS;
}
