/*
 * Stream-ordered allocation. A pool counts what it would keep, but takes from the device's budget
 * only what is in use.
 */
#include "graph/graph.h"
#include "memory.h"

static void raise_to(uint64_t *value, uint64_t least)
{
    *value = *value < least ? least : *value;
}

static void trim(struct sim_pool *pool, uint64_t keep)
{
    raise_to(&keep, pool->used);
    if (keep < pool->reserved)
        pool->reserved = sim_round_up(keep, SIM_POOL_CHUNK);
}

void sim_pools_settle(void)
{
    struct sim_pool *pool;
    for (size_t i = 0; (pool = sim_object_next(SIM_POOL, &i));)
        trim(pool, pool->release_threshold);
    sim_graph_memory_settle();
}

void sim_pool_return(struct sim_region *region)
{
    struct sim_pool *pool = sim_object_follow(SIM_POOL, region->owner);
    if (region->freeing)
        return;
    if (pool)
        pool->used -= region->bytes;
    sim.devices[region->device].used_bytes -= region->bytes;
    region->freeing = true;
}

static cudl_status create(cudl_device device, struct sim_pool **pool)
{
    if (!sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED))
        return CUDL_ERROR_NOT_SUPPORTED;
    *pool = sim_object_new(SIM_POOL, sizeof **pool, NULL, NULL);
    if (!*pool)
        return CUDL_ERROR_OUT_OF_MEMORY;
    **pool = (struct sim_pool){.object = (*pool)->object,
                               .device = device,
                               .reuse = {1, 1, 1},
                               .readers = (uint64_t)1 << device};
    return CUDL_SUCCESS;
}

cudl_status sim_cuDeviceGetDefaultMemPool(cudl_memory_pool *handle, cudl_device ordinal)
{
    if (!handle)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(sim_check_device(ordinal));
    if (!sim_attribute(ordinal, CUDL_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED))
        return CUDL_ERROR_NOT_SUPPORTED;
    struct sim_device *device = &sim.devices[ordinal];
    if (!device->default_pool)
        CUDLI_RETURN_ON_ERROR(create(ordinal, &device->default_pool));
    device->default_pool->object.internal = true;
    *handle = device->default_pool->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuDeviceGetMemPool(cudl_memory_pool *handle, cudl_device device)
{
    if (sim_check_device(device) != CUDL_SUCCESS)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(sim_cuDeviceGetDefaultMemPool(handle, device));
    if (sim.devices[device].current_pool)
        *handle = sim.devices[device].current_pool->object.handle;
    return CUDL_SUCCESS;
}

static cudl_status get(cudl_memory_pool handle, struct sim_pool **pool)
{
    *pool = sim_object_find(SIM_POOL, handle);
    return *pool ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuDeviceSetMemPool(cudl_device device, cudl_memory_pool handle)
{
    struct sim_pool *pool;
    CUDLI_RETURN_ON_ERROR(get(handle, &pool));
    if (pool->device != device)
        return CUDL_ERROR_INVALID_VALUE;
    sim.devices[device].current_pool = pool;
    return CUDL_SUCCESS;
}

cudl_status sim_check_location(cudl_memory_location location)
{
    CUDLI_RETURN_ON_ERROR(sim_check_enumerator(CUDLI_KIND_LOCATION, location.type,
                                               CUDL_MEM_LOCATION_TYPE_DEVICE,
                                               CUDL_MEM_LOCATION_TYPE_DEVICE));
    if (location.type == CUDL_MEM_LOCATION_TYPE_DEVICE)
        return sim_check_device(location.id) == CUDL_SUCCESS ? CUDL_SUCCESS
                                                             : CUDL_ERROR_INVALID_VALUE;
    return location.type == CUDL_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT ||
                   location.type == CUDL_MEM_LOCATION_TYPE_INVISIBLE
               ? CUDL_ERROR_INVALID_VALUE
               : CUDL_ERROR_NOT_SUPPORTED;
}

cudl_status sim_check_allocation(int type, cudl_memory_location location)
{
    CUDLI_RETURN_ON_ERROR(sim_check_enumerator(CUDLI_KIND_ALLOCATION_TYPE, type,
                                               CUDL_MEM_ALLOCATION_TYPE_PINNED,
                                               CUDL_MEM_ALLOCATION_TYPE_PINNED));
    if (type != CUDL_MEM_ALLOCATION_TYPE_PINNED)
        return CUDL_ERROR_NOT_SUPPORTED;
    CUDLI_RETURN_ON_ERROR(
        sim_check_release(CUDLI_KIND_ALLOCATION_LOCATION, (uint64_t)location.type));
    return sim_check_location(location);
}

/* The driver checks the struct's reserved bytes, but not the bits of a `usage` that it knows of. */
cudl_status sim_check_pool(const struct cudli_pool_properties *properties)
{
    if (!properties || properties->windows_security ||
        (properties->max_size && sim_release < 12020) || (properties->usage && sim_release < 12060))
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(sim_check_release(CUDLI_KIND_POOL_RDMA, properties->rdma_capable != 0));
    CUDLI_RETURN_ON_ERROR(sim_check_reserved(properties->reserved, sizeof properties->reserved));
    CUDLI_RETURN_ON_ERROR(sim_check_handle_types((unsigned)properties->handle_types, true));
    return sim_check_allocation(properties->type, properties->location);
}

cudl_status sim_cuMemPoolCreate(cudl_memory_pool *handle, const void *given)
{
    const struct cudli_pool_properties *properties = given;
    struct sim_pool *pool;
    CUDLI_RETURN_ON_ERROR(sim_check_pool(handle ? properties : NULL));
    CUDLI_RETURN_ON_ERROR(create(properties->location.id, &pool));
    pool->handle_types = properties->handle_types;
    pool->max_bytes = properties->max_size < SIM_MAX_MEMORY
                          ? sim_round_up(properties->max_size, SIM_POOL_CHUNK)
                          : 0;
    *handle = pool->object.handle;
    return CUDL_SUCCESS;
}

static cudl_status check_place(const cudl_memory_location *location, int type)
{
    return location ? sim_check_allocation(type, *location) : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuMemGetDefaultMemPool(cudl_memory_pool *handle, void *location, int type)
{
    CUDLI_RETURN_ON_ERROR(check_place(location, type));
    return sim_cuDeviceGetDefaultMemPool(handle, ((cudl_memory_location *)location)->id);
}

cudl_status sim_cuMemGetMemPool(cudl_memory_pool *handle, void *location, int type)
{
    CUDLI_RETURN_ON_ERROR(check_place(location, type));
    return sim_cuDeviceGetMemPool(handle, ((cudl_memory_location *)location)->id);
}

cudl_status sim_cuMemSetMemPool(void *location, int type, cudl_memory_pool handle)
{
    CUDLI_RETURN_ON_ERROR(check_place(location, type));
    return sim_cuDeviceSetMemPool(((cudl_memory_location *)location)->id, handle);
}

cudl_status sim_cuMemPoolDestroy(cudl_memory_pool handle)
{
    struct sim_pool *pool;
    CUDLI_RETURN_ON_ERROR(get(handle, &pool));
    if (!pool->object.internal && sim.devices[pool->device].current_pool == pool)
        sim.devices[pool->device].current_pool = NULL;
    return sim_object_destroy(SIM_POOL, handle, CUDL_ERROR_INVALID_VALUE);
}

cudl_status sim_cuMemPoolTrimTo(cudl_memory_pool handle, size_t keep)
{
    struct sim_pool *pool;
    CUDLI_RETURN_ON_ERROR(get(handle, &pool));
    trim(pool, keep);
    return CUDL_SUCCESS;
}

static cudl_status find_attribute(cudl_memory_pool handle, int attribute, void **field,
                                  size_t *size)
{
    struct sim_pool *pool;
    CUDLI_RETURN_ON_ERROR(get(handle, &pool));
    void *fields[] = {
        &pool->reuse[0], &pool->reuse[1],      &pool->reuse[2], &pool->release_threshold,
        &pool->reserved, &pool->reserved_high, &pool->used,     &pool->used_high};
    if (attribute < 1 || attribute > CUDL_MEMPOOL_ATTR_USED_MEM_HIGH)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(sim_check_release(CUDLI_KIND_POOL_ATTRIBUTE, (uint64_t)attribute));
    raise_to(&pool->reserved_high, pool->reserved);
    raise_to(&pool->used_high, pool->used);
    *field = fields[attribute - 1];
    *size = attribute < CUDL_MEMPOOL_ATTR_RELEASE_THRESHOLD ? sizeof(int) : sizeof(uint64_t);
    return CUDL_SUCCESS;
}

/* The attributes that tell how the pool was created. They cannot be set. */
static cudl_status get_property(cudl_memory_pool handle, int attribute, void *value)
{
    struct sim_pool *pool;
    CUDLI_RETURN_ON_ERROR(get(handle, &pool));
    CUDLI_RETURN_ON_ERROR(sim_check_enumerator(CUDLI_KIND_POOL_ATTRIBUTE, attribute, 1, 1));
    switch (attribute) {
    case CUDL_MEMPOOL_ATTR_ALLOCATION_TYPE:
        *(int *)value = CUDL_MEM_ALLOCATION_TYPE_PINNED;
        return CUDL_SUCCESS;
    case CUDL_MEMPOOL_ATTR_EXPORT_HANDLE_TYPES:
        *(int *)value = pool->handle_types;
        return CUDL_SUCCESS;
    case CUDL_MEMPOOL_ATTR_LOCATION_ID:
        *(int *)value = pool->device;
        return CUDL_SUCCESS;
    case CUDL_MEMPOOL_ATTR_LOCATION_TYPE:
        *(int *)value = CUDL_MEM_LOCATION_TYPE_DEVICE;
        return CUDL_SUCCESS;
    case CUDL_MEMPOOL_ATTR_MAX_POOL_SIZE:
        *(uint64_t *)value = pool->max_bytes;
        return CUDL_SUCCESS;
    case CUDL_MEMPOOL_ATTR_HW_DECOMPRESS_ENABLED:
        *(int *)value = 0;
        return CUDL_SUCCESS;
    default:
        return CUDL_ERROR_NOT_SUPPORTED;
    }
}

cudl_status sim_cuMemPoolGetAttribute(cudl_memory_pool handle, int attribute, void *value)
{
    void *field;
    size_t size;
    if (!value)
        return CUDL_ERROR_INVALID_VALUE;
    if (attribute > CUDL_MEMPOOL_ATTR_USED_MEM_HIGH)
        return get_property(handle, attribute, value);
    CUDLI_RETURN_ON_ERROR(find_attribute(handle, attribute, &field, &size));
    memcpy(value, field, size);
    return CUDL_SUCCESS;
}

/* A high-water mark can only be reset, and the current figures cannot be set at all. */
cudl_status sim_cuMemPoolSetAttribute(cudl_memory_pool handle, int attribute, void *value)
{
    void *field;
    size_t size;
    CUDLI_RETURN_ON_ERROR(find_attribute(value ? handle : NULL, attribute, &field, &size));
    if (attribute == CUDL_MEMPOOL_ATTR_RESERVED_MEM_CURRENT ||
        attribute == CUDL_MEMPOOL_ATTR_USED_MEM_CURRENT ||
        (attribute > CUDL_MEMPOOL_ATTR_RELEASE_THRESHOLD && *(uint64_t *)value))
        return CUDL_ERROR_INVALID_VALUE;
    memcpy(field, value, size);
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemPoolSetAccess(cudl_memory_pool handle, const void *given, size_t count)
{
    const struct cudli_access *list = given;
    struct sim_pool *pool;
    if (count && !list)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(get(handle, &pool));
    uint64_t readers = pool->readers;
    for (size_t i = 0; i < count; i++) {
        CUDLI_RETURN_ON_ERROR(sim_check_location(list[i].location));
        cudl_device device = list[i].location.id;
        bool allow = list[i].flags == CUDL_MEM_ACCESS_FLAGS_PROT_READWRITE;
        if (!allow && list[i].flags)
            return CUDL_ERROR_INVALID_VALUE;
        if (device == pool->device ? !allow : !sim_devices_are_peers(device, pool->device))
            return CUDL_ERROR_INVALID_DEVICE;
        readers = (readers & ~((uint64_t)1 << device)) | (uint64_t)allow << device;
    }
    pool->readers = readers;
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemPoolGetAccess(void *flags, cudl_memory_pool handle, void *given)
{
    const cudl_memory_location *location = given;
    struct sim_pool *pool;
    if (!flags || !location)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(get(handle, &pool));
    CUDLI_RETURN_ON_ERROR(sim_check_location(*location));
    *(int *)flags = pool->readers >> location->id & 1 ? CUDL_MEM_ACCESS_FLAGS_PROT_READWRITE : 0;
    return CUDL_SUCCESS;
}

/* Graphs can allocate from CUDA 11.4. */
static cudl_status get_stream(cudl_stream handle, struct sim_stream **stream)
{
    CUDLI_RETURN_ON_ERROR(sim_stream_get(handle, stream));
    if (!sim_attribute((*stream)->object.context->device,
                       CUDL_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED))
        return CUDL_ERROR_NOT_SUPPORTED;
    return sim_check_release(CUDLI_KIND_NODE_TYPE, CUDL_GRAPH_NODE_TYPE_MEM_ALLOC) == CUDL_SUCCESS
               ? CUDL_SUCCESS
               : sim_capture_forbid(*stream);
}

cudl_status sim_cuMemAllocFromPoolAsync(cudl_device_ptr *address, size_t bytes,
                                        cudl_memory_pool handle, cudl_stream stream_handle)
{
    struct sim_stream *stream;
    struct sim_pool *pool;
    struct sim_region *region = NULL;
    CUDLI_RETURN_ON_ERROR(get_stream(stream_handle, &stream));
    CUDLI_RETURN_ON_ERROR(get(address ? handle : NULL, &pool));
    if (stream->capture && bytes)
        return sim_capture_allocation(stream, pool->device, bytes, address);
    if (pool->max_bytes && bytes > pool->max_bytes - pool->used)
        return CUDL_ERROR_OUT_OF_MEMORY;
    if (bytes)
        CUDLI_RETURN_ON_ERROR(sim_region_add(&(struct sim_region){.kind = SIM_REGION_POOLED,
                                                                  .bytes = bytes,
                                                                  .device = pool->device,
                                                                  .owner = sim_refer(pool)},
                                             &region));
    pool->used += bytes;
    raise_to(&pool->used_high, pool->used);
    raise_to(&pool->reserved, sim_round_up(pool->used, SIM_POOL_CHUNK));
    raise_to(&pool->reserved_high, pool->reserved);
    *address = region ? region->address : 0;
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemAllocAsync(cudl_device_ptr *address, size_t bytes, cudl_stream handle)
{
    struct sim_stream *stream;
    cudl_memory_pool pool;
    CUDLI_RETURN_ON_ERROR(get_stream(handle, &stream));
    CUDLI_RETURN_ON_ERROR(sim_cuDeviceGetMemPool(&pool, stream->object.context->device));
    return sim_cuMemAllocFromPoolAsync(address, bytes, pool, handle);
}

cudl_status sim_cuMemFreeAsync(cudl_device_ptr address, cudl_stream handle)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(get_stream(handle, &stream));
    if (stream->capture && address)
        return sim_capture_free(stream, address);
    struct sim_region *region = sim_region_at(address);
    if (!region || region->address != address || region->kind > SIM_REGION_POOLED ||
        region->freeing)
        return address ? CUDL_ERROR_INVALID_VALUE : CUDL_SUCCESS;
    if (!region->graph_nodes)
        CUDLI_RETURN_ON_ERROR(sim_enqueue(
            stream, &(struct sim_work){.type = CUDL_GRAPH_NODE_TYPE_MEM_FREE, .freed = address}));
    region->kind = SIM_REGION_POOLED;
    sim_pool_return(region);
    return CUDL_SUCCESS;
}
