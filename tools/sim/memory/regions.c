/* Every range of memory that the driver knows, sorted by address. */
#include "memory.h"
#include "stream/work.h"

static struct sim_region **regions;
static size_t region_count;

/* The search for free addresses starts here, so that freed ones soon come back. */
static cudl_device_ptr search_from = SIM_DEVICE_SPACE;

enum {
    ALIGNMENT = 512,
    LARGE = 1 << 20,
    JUNK = 0xa5
};

/* Small blocks come from malloc(), where a sanitizer sees overruns. Large ones stay untouched. */
char *sim_store_new(size_t bytes)
{
    char *store = bytes < LARGE ? malloc(bytes) : cudli_pages_allocate(bytes);
    return store ? memset(store, JUNK, bytes < LARGE ? bytes : SIM_PAGE) : NULL;
}

void sim_store_free(char *store, size_t bytes)
{
    if (bytes < LARGE)
        free(store);
    else
        cudli_pages_free(store, bytes);
}

cudl_status sim_charge(cudl_device ordinal, size_t bytes)
{
    SIM_ASSERT_LOCKED();
    struct sim_device *device = &sim.devices[ordinal];
    if (bytes > device->total_bytes || device->used_bytes > device->total_bytes - bytes)
        return CUDL_ERROR_OUT_OF_MEMORY;
    device->used_bytes += bytes;
    return CUDL_SUCCESS;
}

/* The index in `regions` of the first region that ends after `address`. */
static size_t place_of(cudl_device_ptr address)
{
    size_t low = 0;
    for (size_t high = region_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (regions[middle]->address + regions[middle]->bytes <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct sim_region *sim_region_from(cudl_device_ptr address)
{
    SIM_ASSERT_LOCKED();
    size_t place = place_of(address);
    return place < region_count ? regions[place] : NULL;
}

struct sim_region *sim_region_at(cudl_device_ptr address)
{
    struct sim_region *region = sim_region_from(address);
    return region && region->address <= address ? region : NULL;
}

static cudl_device_ptr free_address(size_t bytes)
{
    size_t alignment = bytes >= SIM_GRANULE ? SIM_GRANULE : ALIGNMENT;
    cudl_device_ptr address = sim_round_up(search_from, alignment);
    for (size_t i = place_of(address); i < region_count && regions[i]->address < address + bytes;
         i++)
        address = sim_round_up(regions[i]->address + regions[i]->bytes, alignment);
    search_from = address + bytes;
    return address;
}

static bool is_charged(const struct sim_region *region)
{
    return region->kind <= SIM_REGION_GLOBAL;
}

static void free_contents(struct sim_region *region)
{
    if (region->kind == SIM_REGION_REGISTERED)
        return;
    if (region->kind == SIM_REGION_MAPPED)
        cudli_pages_reserve(region->host, region->bytes);
    else if (is_charged(region) && !region->shared.process)
        sim_store_free(region->host, region->bytes);
    else
        cudli_pages_free(region->host, region->bytes);
    cudli_shared_close(&region->shared);
}

cudl_status sim_region_add(const struct sim_region *model, struct sim_region **added)
{
    SIM_ASSERT_LOCKED();
    size_t charge = is_charged(model) ? model->bytes : 0;
    if (model->bytes > SIM_MAX_MEMORY || !sim_grow(&regions, region_count, sizeof *regions))
        return CUDL_ERROR_OUT_OF_MEMORY;
    CUDLI_RETURN_ON_ERROR(sim_charge(model->device, charge));
    struct sim_region *region = sim_duplicate(model, sizeof *model);
    if (region && !region->host)
        region->host = charge ? sim_store_new(charge) : cudli_pages_allocate(region->bytes);
    if (!region || !region->host) {
        sim.devices[model->device].used_bytes -= charge;
        free(region);
        return CUDL_ERROR_OUT_OF_MEMORY;
    }
    if (!region->address)
        region->address = region->kind >= SIM_REGION_MANAGED ? (uintptr_t)region->host
                                                             : free_address(region->bytes);
    region->id = ++sim.last_id;
    size_t place = place_of(region->address);
    memmove(regions + place + 1, regions + place, (region_count++ - place) * sizeof *regions);
    regions[place] = *added = region;
    return CUDL_SUCCESS;
}

void sim_region_remove(struct sim_region *region)
{
    SIM_ASSERT_LOCKED();
    size_t place = place_of(region->address);
    memmove(regions + place, regions + place + 1, (--region_count - place) * sizeof *regions);
    if (region->address >= SIM_DEVICE_SPACE && region->address < search_from)
        search_from = region->address;
    if (region->kind == SIM_REGION_POOLED)
        sim_pool_return(region);
    else if (is_charged(region))
        sim.devices[region->device].used_bytes -= region->bytes;
    free_contents(region);
    free(region->advice);
    free(region);
}

cudl_status sim_region_free(cudl_device_ptr address)
{
    struct sim_region *region = sim_region_at(address);
    uint64_t id = region->id;
    sim.freed_in_use += sim_pending_uses(id);
    cudl_status status =
        region->context ? sim_wait(sim_context_point(region->context)) : CUDL_SUCCESS;
    region = sim_region_at(address);
    if (!region || region->id != id)
        return CUDL_ERROR_INVALID_VALUE;
    if (region->graph_nodes)
        sim_pool_return(region);
    else
        sim_region_remove(region);
    return status;
}

/* Removes all regions that belong to `context`. */
void sim_regions_drop(const struct sim_context *context)
{
    for (size_t i = region_count; i-- > 0;)
        if (regions[i]->context == context)
            sim_region_remove(regions[i]);
}

uint64_t sim_regions_count(cudl_sim_counter counter)
{
    static const cudl_sim_counter counters[] = {
        [SIM_REGION_DEVICE] = CUDL_SIM_ALLOCATIONS,
        [SIM_REGION_POOLED] = CUDL_SIM_ALLOCATIONS,
        [SIM_REGION_MANAGED] = CUDL_SIM_ALLOCATIONS,
        [SIM_REGION_IMPORTED] = CUDL_SIM_MAPPINGS,
        [SIM_REGION_MAPPED] = CUDL_SIM_MAPPINGS,
        [SIM_REGION_PINNED] = CUDL_SIM_HOST_ALLOCATIONS,
        [SIM_REGION_REGISTERED] = CUDL_SIM_HOST_ALLOCATIONS,
    };
    uint64_t total = 0;
    for (size_t i = 0; i < region_count; i++)
        total +=
            counters[regions[i]->kind] == counter && !regions[i]->freeing && !regions[i]->variable;
    return total;
}

bool sim_is_pageable(cudl_device_ptr address)
{
    return address && address < SIM_DEVICE_SPACE && !sim_region_at(address);
}

/* A range may span several regions only if they are adjacent mappings of virtual memory. */
char *sim_view(cudl_device_ptr address, size_t bytes)
{
    const struct sim_region *first = sim_region_at(address);
    if (!first || bytes > SIM_MAX_MEMORY)
        return NULL;
    for (const struct sim_region *region = first;;) {
        cudl_device_ptr end = region->address + region->bytes;
        if (region->kind == SIM_REGION_MAPPED && !region->readers)
            return NULL;
        if (address + bytes <= end)
            return first->host + (address - first->address);
        const struct sim_region *next = sim_region_at(end);
        if (!next || next->kind != SIM_REGION_MAPPED || next->host != region->host + region->bytes)
            return NULL;
        region = next;
    }
}

char *sim_reach(const struct sim_context *context, cudl_device_ptr address, size_t bytes)
{
    const struct sim_region *region = sim_region_at(address);
    if (!region)
        return NULL;
    const struct sim_pool *pool = sim_object_follow(SIM_POOL, region->owner);
    bool allowed = region->kind >= SIM_REGION_MANAGED || region->device == context->device;
    if (region->kind == SIM_REGION_MAPPED)
        allowed = region->readers >> context->device & 1;
    else if (region->of_graph)
        allowed |= region->readers >> context->device & 1;
    else if (pool)
        allowed |= pool->readers >> context->device & 1;
    else
        allowed |= context->peers[region->device] != NULL;
    return allowed ? sim_view(address, bytes) : NULL;
}
