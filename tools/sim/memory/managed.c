/* Advice and prefetching for managed memory. Each page remembers them, and nothing moves. */
#include "graph/graph.h"
#include "memory.h"

struct sim_advice {
    bool read_mostly;
    bool accessed_by_host;
    uint64_t accessed_by; /* a bit for each device */
    cudl_memory_location preferred;
    cudl_memory_location prefetched;
};

struct sim_pages {
    struct sim_advice *first;
    size_t count;
};

static cudl_status find_pages(cudl_device_ptr address, size_t bytes, struct sim_pages *pages)
{
    struct sim_region *region = sim_region_at(address);
    if (!region || region->kind != SIM_REGION_MANAGED || !bytes || !sim_view(address, bytes))
        return CUDL_ERROR_INVALID_VALUE;
    if (!region->advice)
        region->advice = calloc(region->bytes / SIM_PAGE + 1, sizeof *region->advice);
    if (!region->advice)
        return CUDL_ERROR_OUT_OF_MEMORY;
    size_t offset = address - region->address;
    *pages = (struct sim_pages){region->advice + offset / SIM_PAGE,
                                (offset + bytes - 1) / SIM_PAGE - offset / SIM_PAGE + 1};
    return CUDL_SUCCESS;
}

/* The host has one NUMA node. */
static cudl_status settle(cudl_memory_location *location)
{
    switch (location->type) {
    case CUDL_MEM_LOCATION_TYPE_DEVICE:
        CUDLI_RETURN_ON_ERROR(sim_check_device(location->id));
        return sim_attribute(location->id, CUDL_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)
                   ? CUDL_SUCCESS
                   : CUDL_ERROR_INVALID_DEVICE;
    case CUDL_MEM_LOCATION_TYPE_HOST:
        location->id = CUDL_DEVICE_CPU;
        return CUDL_SUCCESS;
    case CUDL_MEM_LOCATION_TYPE_HOST_NUMA:
        return location->id == 0 ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
    case CUDL_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT:
        *location = (cudl_memory_location){CUDL_MEM_LOCATION_TYPE_HOST_NUMA, 0};
        return CUDL_SUCCESS;
    default:
        return CUDL_ERROR_INVALID_VALUE;
    }
}

static cudl_memory_location location_of(cudl_device device)
{
    return (cudl_memory_location){device == CUDL_DEVICE_CPU ? CUDL_MEM_LOCATION_TYPE_HOST
                                                            : CUDL_MEM_LOCATION_TYPE_DEVICE,
                                  device};
}

static void advise(struct sim_advice *page, int advice, cudl_memory_location location)
{
    bool set = advice % 2;
    if (advice <= CUDL_MEM_ADVISE_UNSET_READ_MOSTLY)
        page->read_mostly = set;
    else if (advice <= CUDL_MEM_ADVISE_UNSET_PREFERRED_LOCATION)
        page->preferred = set ? location : (cudl_memory_location){0};
    else if (location.type == CUDL_MEM_LOCATION_TYPE_HOST)
        page->accessed_by_host = set;
    else
        page->accessed_by =
            (page->accessed_by & ~((uint64_t)1 << location.id)) | (uint64_t)set << location.id;
}

static cudl_status advise_range(cudl_device_ptr address, size_t bytes, int advice,
                                cudl_memory_location location)
{
    struct sim_pages pages;
    CUDLI_RETURN_ON_ERROR(find_pages(address, bytes, &pages));
    if (advice < CUDL_MEM_ADVISE_SET_READ_MOSTLY || advice > CUDL_MEM_ADVISE_UNSET_ACCESSED_BY ||
        (advice >= CUDL_MEM_ADVISE_SET_ACCESSED_BY && location.type > CUDL_MEM_LOCATION_TYPE_HOST))
        return CUDL_ERROR_INVALID_VALUE;
    if (advice == CUDL_MEM_ADVISE_SET_PREFERRED_LOCATION ||
        advice >= CUDL_MEM_ADVISE_SET_ACCESSED_BY)
        CUDLI_RETURN_ON_ERROR(settle(&location));
    for (size_t i = 0; i < pages.count; i++)
        advise(&pages.first[i], advice, location);
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemAdvise(cudl_device_ptr address, size_t bytes, int advice, cudl_device device)
{
    return advise_range(address, bytes, advice, location_of(device));
}

/* Unlike the first version, this checks a location's type even for advice that ignores it. */
cudl_status sim_cuMemAdvise_v2(cudl_device_ptr address, size_t bytes, int advice,
                               cudl_memory_location location)
{
    if (location.type < CUDL_MEM_LOCATION_TYPE_DEVICE ||
        location.type > CUDL_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT)
        return CUDL_ERROR_INVALID_VALUE;
    cudl_status status = advise_range(address, bytes, advice, location);
    return status == CUDL_ERROR_INVALID_DEVICE ? CUDL_ERROR_INVALID_VALUE : status;
}

cudl_status sim_cuMemPrefetchAsync_v2(cudl_device_ptr address, size_t bytes,
                                      cudl_memory_location location, unsigned flags,
                                      cudl_stream handle)
{
    struct sim_stream *stream;
    struct sim_pages pages;
    CUDLI_RETURN_ON_ERROR(sim_stream_get(handle, &stream));
    CUDLI_RETURN_ON_ERROR(sim_capture_forbid(stream));
    CUDLI_RETURN_ON_ERROR(find_pages(address, flags ? 0 : bytes, &pages));
    CUDLI_RETURN_ON_ERROR(settle(&location));
    for (size_t i = 0; i < pages.count; i++)
        pages.first[i].prefetched = location;
    return sim_enqueue(stream, &(struct sim_work){.type = CUDL_GRAPH_NODE_TYPE_EMPTY});
}

cudl_status sim_cuMemPrefetchAsync(cudl_device_ptr address, size_t bytes, cudl_device device,
                                   cudl_stream stream)
{
    return sim_cuMemPrefetchAsync_v2(address, bytes, location_of(device), 0, stream);
}

/* A batch of ranges. A discard has no locations, and a prefetch has one for each run of ranges. */
struct sim_range_batch {
    const cudl_device_ptr *addresses;
    const size_t *sizes;
    size_t count;
    const cudl_memory_location *locations;
    const size_t *starts; /* the first range of each location */
    size_t location_count;
};

static cudl_status check_batch(const struct sim_range_batch *batch)
{
    struct sim_pages pages;
    if (!batch->addresses || !batch->sizes || !batch->count)
        return CUDL_ERROR_INVALID_VALUE;
    for (size_t i = 0; i < batch->count; i++)
        CUDLI_RETURN_ON_ERROR(find_pages(batch->addresses[i], batch->sizes[i], &pages));
    for (size_t i = 0; i < batch->location_count; i++) {
        cudl_memory_location location = batch->locations[i];
        if (batch->starts[i] >= batch->count ||
            (i ? batch->starts[i] <= batch->starts[i - 1] : batch->starts[i] != 0) ||
            settle(&location) != CUDL_SUCCESS)
            return CUDL_ERROR_INVALID_VALUE;
    }
    return CUDL_SUCCESS;
}

/* A discard leaves the contents unspecified. The simulator keeps them. */
static cudl_status submit_batch(struct sim_range_batch batch, unsigned long long flags,
                                cudl_stream handle)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(sim_stream_get(handle, &stream));
    CUDLI_RETURN_ON_ERROR(sim_capture_forbid(stream));
    CUDLI_RETURN_ON_ERROR(flags || stream->legacy ? CUDL_ERROR_INVALID_VALUE : check_batch(&batch));
    for (size_t i = 0, run = 0; batch.location_count && i < batch.count; i++) {
        run += run + 1 < batch.location_count && batch.starts[run + 1] == i;
        CUDLI_RETURN_ON_ERROR(sim_cuMemPrefetchAsync_v2(batch.addresses[i], batch.sizes[i],
                                                        batch.locations[run], 0, handle));
    }
    return sim_enqueue(stream, &(struct sim_work){.type = CUDL_GRAPH_NODE_TYPE_EMPTY});
}

cudl_status sim_cuMemPrefetchBatchAsync(cudl_device_ptr *addresses, size_t *sizes, size_t count,
                                        void *locations, size_t *starts, size_t location_count,
                                        unsigned long long flags, cudl_stream stream)
{
    if (!locations || !starts || !location_count)
        return CUDL_ERROR_INVALID_VALUE;
    return submit_batch(
        (struct sim_range_batch){addresses, sizes, count, locations, starts, location_count}, flags,
        stream);
}

cudl_status sim_cuMemDiscardAndPrefetchBatchAsync(cudl_device_ptr *addresses, size_t *sizes,
                                                  size_t count, void *locations, size_t *starts,
                                                  size_t location_count, unsigned long long flags,
                                                  cudl_stream stream)
{
    return sim_cuMemPrefetchBatchAsync(addresses, sizes, count, locations, starts, location_count,
                                       flags, stream);
}

cudl_status sim_cuMemDiscardBatchAsync(cudl_device_ptr *addresses, size_t *sizes, size_t count,
                                       unsigned long long flags, cudl_stream stream)
{
    return submit_batch(
        (struct sim_range_batch){.addresses = addresses, .sizes = sizes, .count = count}, flags,
        stream);
}

cudl_status sim_cuStreamAttachMemAsync(cudl_stream handle, cudl_device_ptr address, size_t bytes,
                                       unsigned flags)
{
    struct sim_stream *stream;
    CUDLI_RETURN_ON_ERROR(sim_stream_get(handle, &stream));
    CUDLI_RETURN_ON_ERROR(sim_capture_forbid(stream));
    const struct sim_region *region = sim_region_at(address);
    if (!region || region->kind != SIM_REGION_MANAGED || region->address != address ||
        (bytes && bytes != region->bytes))
        return CUDL_ERROR_INVALID_VALUE;
    if (flags != CUDL_MEM_ATTACH_GLOBAL && flags != CUDL_MEM_ATTACH_HOST &&
        (flags != CUDL_MEM_ATTACH_SINGLE || stream->legacy))
        return CUDL_ERROR_INVALID_VALUE;
    return sim_enqueue(stream, &(struct sim_work){.type = CUDL_GRAPH_NODE_TYPE_EMPTY});
}

static void keep_if_same(cudl_memory_location *common, cudl_memory_location other)
{
    if (common->type != other.type || common->id != other.id)
        *common = (cudl_memory_location){0};
}

/* The advice that all of the pages have in common. */
static struct sim_advice in_common(struct sim_pages pages)
{
    struct sim_advice common = *pages.first;
    for (const struct sim_advice *page = pages.first; page < pages.first + pages.count; page++) {
        common.read_mostly &= page->read_mostly;
        common.accessed_by_host &= page->accessed_by_host;
        common.accessed_by &= page->accessed_by;
        keep_if_same(&common.preferred, page->preferred);
        keep_if_same(&common.prefetched, page->prefetched);
    }
    return common;
}

static void list_accessors(const struct sim_advice *advice, int *devices, size_t room)
{
    size_t count = 0;
    if (advice->accessed_by_host)
        devices[count++] = CUDL_DEVICE_CPU;
    for (int device = 0; device < sim.device_count && count < room; device++)
        if (advice->accessed_by >> device & 1)
            devices[count++] = device;
    while (count < room)
        devices[count++] = CUDL_DEVICE_INVALID;
}

cudl_status sim_cuMemRangeGetAttribute(void *output, size_t size, int attribute,
                                       cudl_device_ptr address, size_t bytes)
{
    int *value = output;
    struct sim_pages pages;
    CUDLI_RETURN_ON_ERROR(find_pages(address, bytes, &pages));
    CUDLI_RETURN_ON_ERROR(sim_check_enumerator(CUDLI_KIND_RANGE_ATTRIBUTE, attribute, 1,
                                               CUDL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION));
    if (!value || !size || size % sizeof *value ||
        (size != sizeof *value && attribute != CUDL_MEM_RANGE_ATTRIBUTE_ACCESSED_BY))
        return CUDL_ERROR_INVALID_VALUE;
    struct sim_advice advice = in_common(pages);
    bool of_prefetch = attribute == CUDL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION ||
                       attribute >= CUDL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE;
    cudl_memory_location location = of_prefetch ? advice.prefetched : advice.preferred;
    if (attribute == CUDL_MEM_RANGE_ATTRIBUTE_READ_MOSTLY)
        *value = advice.read_mostly;
    else if (attribute == CUDL_MEM_RANGE_ATTRIBUTE_ACCESSED_BY)
        list_accessors(&advice, value, size / sizeof *value);
    else if (attribute == CUDL_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE ||
             attribute == CUDL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE)
        *value = location.type;
    else if (attribute <= CUDL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION &&
             location.type == CUDL_MEM_LOCATION_TYPE_HOST_NUMA)
        *value = CUDL_DEVICE_CPU;
    else
        *value = location.type ? location.id : CUDL_DEVICE_INVALID;
    return CUDL_SUCCESS;
}

cudl_status sim_cuMemRangeGetAttributes(void **outputs, size_t *sizes, void *attributes,
                                        size_t count, cudl_device_ptr address, size_t bytes)
{
    if (!outputs || !sizes || !attributes || !count)
        return CUDL_ERROR_INVALID_VALUE;
    for (size_t i = 0; i < count; i++)
        CUDLI_RETURN_ON_ERROR(sim_cuMemRangeGetAttribute(outputs[i], sizes[i],
                                                         ((int *)attributes)[i], address, bytes));
    return CUDL_SUCCESS;
}
