/*
 * Memory that graphs allocate and free. An allocation node gets its address when it is added, so
 * its region exists for as long as any node names it. The region counts as allocated, and takes
 * from the device's budget, only from a launch of that node until it is freed.
 */
#include "graph.h"
#include "memory/memory.h"

/* The data of an allocation node's work. */
struct sim_allocation_work {
    struct cudli_allocation_node params;
    struct cudli_access access[];
};

/* The graph regions that no node names any more, but that pending work may still use. */
static cudl_device_ptr *abandoned;
static size_t abandoned_count;

static bool names_memory(const struct sim_work *work)
{
    return work->type == CUDL_GRAPH_NODE_TYPE_MEM_ALLOC ||
           work->type == CUDL_GRAPH_NODE_TYPE_MEM_FREE;
}

bool sim_graph_has_memory(const struct sim_graph *graph)
{
    for (size_t i = 0; i < graph->node_count; i++)
        if (names_memory(&graph->nodes[i]->work))
            return true;
    return false;
}

void sim_graph_memory_settle(void)
{
    size_t kept = 0;
    for (size_t i = 0; i < abandoned_count; i++) {
        struct sim_region *region = sim_region_at(abandoned[i]);
        if (sim_pending_uses(region->id))
            abandoned[kept++] = abandoned[i];
        else
            sim_region_remove(region);
    }
    abandoned_count = kept;
}

void sim_graph_memory_retain(const struct sim_work *work)
{
    if (names_memory(work))
        sim_region_at(work->freed)->graph_nodes++;
}

/* Memory that is still allocated outlives its graphs, and is then freed as a pool's would be. */
void sim_graph_memory_release(const struct sim_work *work)
{
    struct sim_region *region = names_memory(work) ? sim_region_at(work->freed) : NULL;
    if (!region || --region->graph_nodes || !region->freeing)
        return;
    if (sim_grow(&abandoned, abandoned_count, sizeof *abandoned))
        abandoned[abandoned_count++] = region->address;
    sim_graph_memory_settle();
}

static cudl_status make_allocation(struct cudli_allocation_node *params, struct sim_work *work)
{
    CUDLI_RETURN_ON_ERROR(sim_check_pool(params && params->bytes ? &params->pool : NULL));
    if (params->pool.handle_types)
        return CUDL_ERROR_NOT_SUPPORTED;
    if (params->access_count > (params->access ? SIM_MAX_DEVICES : 0U))
        return CUDL_ERROR_INVALID_VALUE;
    size_t access_bytes = params->access_count * sizeof *params->access;
    struct sim_allocation_work *data = malloc(sizeof *data + access_bytes);
    struct sim_region *region;
    struct sim_region model = {.kind = SIM_REGION_POOLED,
                               .bytes = params->bytes,
                               .device = params->pool.location.id,
                               .of_graph = true,
                               .graph_nodes = 1};
    if (!data || sim_region_add(&model, &region) != CUDL_SUCCESS) {
        free(data);
        return CUDL_ERROR_OUT_OF_MEMORY;
    }
    sim_pool_return(region);
    params->address = region->address;
    data->params = *params;
    for (size_t i = 0; i < params->access_count; i++) {
        data->access[i] = params->access[i];
        if (params->access[i].flags && sim_check_location(params->access[i].location) == 0)
            region->readers |= (uint64_t)1 << params->access[i].location.id;
    }
    *work = (struct sim_work){.type = CUDL_GRAPH_NODE_TYPE_MEM_ALLOC,
                              .data = data,
                              .data_bytes = sizeof *data + access_bytes,
                              .freed = region->address};
    return CUDL_SUCCESS;
}

static bool has_node(const struct sim_graph *graph, int type, cudl_device_ptr address)
{
    for (size_t i = 0; i < graph->node_count; i++)
        if (graph->nodes[i]->work.type == type && graph->nodes[i]->work.freed == address)
            return true;
    return false;
}

static cudl_status make_free(const struct sim_graph *graph, cudl_device_ptr address,
                             struct sim_work *work)
{
    const struct sim_region *region = sim_region_at(address);
    if (!graph || !region || region->address != address || !region->of_graph ||
        (region->freeing && !region->graph_nodes))
        return CUDL_ERROR_INVALID_VALUE;
    /* No graph frees twice, and what a graph both allocates and frees is private to that graph. */
    const struct sim_graph *other;
    for (size_t place = 0; (other = sim_object_next(SIM_GRAPH, &place));)
        if (has_node(other, CUDL_GRAPH_NODE_TYPE_MEM_FREE, address) &&
            (other == graph || has_node(other, CUDL_GRAPH_NODE_TYPE_MEM_ALLOC, address)))
            return CUDL_ERROR_INVALID_VALUE;
    *work = (struct sim_work){.type = CUDL_GRAPH_NODE_TYPE_MEM_FREE, .freed = address};
    sim_graph_memory_retain(work);
    return CUDL_SUCCESS;
}

cudl_status sim_allocation_node_add(struct sim_placement place,
                                    struct cudli_allocation_node *params)
{
    struct sim_work work;
    CUDLI_RETURN_ON_ERROR(make_allocation(params, &work));
    return sim_node_add(place.graph, place.after, place.edges, place.count, &work, place.added);
}

cudl_status sim_free_node_add(struct sim_placement place, cudl_device_ptr address)
{
    struct sim_work work;
    CUDLI_RETURN_ON_ERROR(make_free(sim_object_find(SIM_GRAPH, place.graph), address, &work));
    return sim_node_add(place.graph, place.after, place.edges, place.count, &work, place.added);
}

cudl_status sim_capture_allocation(struct sim_stream *stream, cudl_device device, size_t bytes,
                                   cudl_device_ptr *address)
{
    struct sim_work work;
    struct cudli_allocation_node params = {
        .pool = {.type = CUDL_MEM_ALLOCATION_TYPE_PINNED,
                 .location = {CUDL_MEM_LOCATION_TYPE_DEVICE, device}},
        .bytes = bytes};
    CUDLI_RETURN_ON_ERROR(make_allocation(&params, &work));
    *address = params.address;
    return sim_capture_add(stream, &work);
}

cudl_status sim_capture_free(struct sim_stream *stream, cudl_device_ptr address)
{
    struct sim_work work;
    CUDLI_RETURN_ON_ERROR(make_free(sim_capture_graph(stream), address, &work));
    return sim_capture_add(stream, &work);
}

/* The bytes that graphs have allocated on a device, in the driver's unit of mapping. */
static uint64_t allocated_bytes(cudl_device device)
{
    uint64_t total = 0;
    for (const struct sim_region *region = sim_region_from(SIM_DEVICE_SPACE); region;
         region = sim_region_from(region->address + region->bytes))
        if (region->of_graph && !region->freeing && region->device == device)
            total += region->bytes;
    return sim_round_up(total, SIM_POOL_CHUNK);
}

cudl_status sim_graph_memory_prepare(const struct sim_graph *graph, bool auto_free)
{
    for (size_t i = 0; i < graph->node_count; i++) {
        const struct sim_work *work = &graph->nodes[i]->work;
        if (work->type != CUDL_GRAPH_NODE_TYPE_MEM_ALLOC || sim_region_at(work->freed)->freeing)
            continue;
        if (!auto_free)
            return CUDL_ERROR_INVALID_VALUE;
        sim_pool_return(sim_region_at(work->freed));
    }
    return CUDL_SUCCESS;
}

cudl_status sim_graph_memory_launch(const struct sim_work *work)
{
    struct sim_region *region = sim_region_at(work->freed);
    if (work->type == CUDL_GRAPH_NODE_TYPE_MEM_FREE) {
        if (region->freeing)
            return CUDL_ERROR_INVALID_VALUE;
        sim_pool_return(region);
        return CUDL_SUCCESS;
    }
    CUDLI_RETURN_ON_ERROR(sim_charge(region->device, region->bytes));
    region->freeing = false;
    struct sim_device *device = &sim.devices[region->device];
    uint64_t bytes = allocated_bytes(region->device);
    device->graph_bytes = bytes > device->graph_bytes ? bytes : device->graph_bytes;
    for (size_t i = 0; i < CUDLI_COUNT_OF(device->graph_highs); i++)
        if (device->graph_highs[i] < device->graph_bytes)
            device->graph_highs[i] = device->graph_bytes;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphAddMemAllocNode(cudl_graph_node *added, cudl_graph graph,
                                       const cudl_graph_node *after, size_t count, void *params)
{
    return sim_allocation_node_add((struct sim_placement){added, graph, after, count, NULL},
                                   params);
}

cudl_status sim_cuGraphAddMemFreeNode(cudl_graph_node *added, cudl_graph graph,
                                      const cudl_graph_node *after, size_t count,
                                      cudl_device_ptr address)
{
    return sim_free_node_add((struct sim_placement){added, graph, after, count, NULL}, address);
}

cudl_status sim_cuGraphMemAllocNodeGetParams(cudl_graph_node node, void *given)
{
    const struct sim_work *work;
    struct cudli_allocation_node *params = given;
    CUDLI_RETURN_ON_ERROR(sim_node_work(node, CUDL_GRAPH_NODE_TYPE_MEM_ALLOC, params, &work));
    const struct sim_allocation_work *data = work->data;
    *params = data->params;
    params->access = params->access_count ? data->access : NULL;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphMemFreeNodeGetParams(cudl_graph_node node, cudl_device_ptr *address)
{
    const struct sim_work *work;
    CUDLI_RETURN_ON_ERROR(sim_node_work(node, CUDL_GRAPH_NODE_TYPE_MEM_FREE, address, &work));
    *address = work->freed;
    return CUDL_SUCCESS;
}

static cudl_status check_query(cudl_device device, int attribute, const void *value)
{
    CUDLI_RETURN_ON_ERROR(sim_check_device(device));
    return value && attribute >= 0 && attribute <= CUDL_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH
               ? CUDL_SUCCESS
               : CUDL_ERROR_INVALID_VALUE;
}

/* Memory stays with the graphs that used it until a trim, so "used" and "reserved" are equal. */
cudl_status sim_cuDeviceGetGraphMemAttribute(cudl_device ordinal, int attribute, void *value)
{
    CUDLI_RETURN_ON_ERROR(check_query(ordinal, attribute, value));
    const struct sim_device *device = &sim.devices[ordinal];
    *(uint64_t *)value = attribute % 2 ? device->graph_highs[attribute / 2] : device->graph_bytes;
    return CUDL_SUCCESS;
}

/* Only a high-water mark can be set, and only to zero. */
cudl_status sim_cuDeviceSetGraphMemAttribute(cudl_device ordinal, int attribute, void *value)
{
    CUDLI_RETURN_ON_ERROR(check_query(ordinal, attribute, value));
    if (attribute % 2 == 0 || *(uint64_t *)value)
        return CUDL_ERROR_INVALID_VALUE;
    sim.devices[ordinal].graph_highs[attribute / 2] = sim.devices[ordinal].graph_bytes;
    return CUDL_SUCCESS;
}

cudl_status sim_cuDeviceGraphMemTrim(cudl_device device)
{
    CUDLI_RETURN_ON_ERROR(sim_check_device(device));
    sim.devices[device].graph_bytes = allocated_bytes(device);
    return CUDL_SUCCESS;
}
