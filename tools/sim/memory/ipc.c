/* Memory and events that processes share. */
#include "memory.h"
#include "stream/work.h"

#include "base/process.h"

/* What a handle holds. */
struct sim_ipc_name {
    char kind[16];
    struct cudli_shared shared;
    uint64_t bytes;
    uint64_t reserved[2];
};

_Static_assert(sizeof(struct sim_ipc_name) == sizeof(cudl_ipc_memory_handle),
               "a name fills a handle");

static const char memory_kind[] = "cudl sim memory";
static const char event_kind[] = "cudl sim event";

static void write_name(void *handle, const char *kind, struct cudli_shared shared, uint64_t bytes)
{
    struct sim_ipc_name name = {.shared = shared, .bytes = bytes};
    memcpy(name.kind, kind, strlen(kind) + 1);
    memcpy(handle, &name, sizeof name);
}

/* A process cannot open its own handles. */
static cudl_status read_name(const char *handle, const char *kind, struct sim_ipc_name *name)
{
    memcpy(name, handle, sizeof *name);
    if (strncmp(name->kind, kind, sizeof name->kind) != 0)
        return kind == event_kind ? CUDL_ERROR_MAP_FAILED : CUDL_ERROR_INVALID_VALUE;
    return name->shared.process == cudli_process_id() ? CUDL_ERROR_INVALID_CONTEXT : CUDL_SUCCESS;
}

/* Maps a new block or, given `theirs`, another process's. */
static cudl_status attach(const struct cudli_shared *theirs, size_t bytes,
                          struct cudli_shared *shared, void **pages)
{
    if (theirs ? !cudli_shared_open(theirs, shared) : !cudli_shared_create(bytes, shared))
        return theirs ? CUDL_ERROR_INVALID_HANDLE : CUDL_ERROR_OUT_OF_MEMORY;
    *pages = cudli_shared_map(shared, NULL, bytes);
    if (!*pages)
        cudli_shared_close(shared);
    return *pages ? CUDL_SUCCESS : CUDL_ERROR_MAP_FAILED;
}

cudl_status sim_cuIpcGetMemHandle(void *handle, cudl_device_ptr address)
{
    CUDLI_RETURN_ON_ERROR(sim_require_context());
    struct sim_region *region = sim_region_at(address);
    if (!handle || !region || region->kind != SIM_REGION_DEVICE)
        return CUDL_ERROR_INVALID_VALUE;
    if (!region->shared.process) {
        void *pages;
        CUDLI_RETURN_ON_ERROR(attach(NULL, region->bytes, &region->shared, &pages));
        memcpy(pages, region->host, region->bytes);
        sim_store_free(region->host, region->bytes);
        region->host = pages;
    }
    write_name(handle, memory_kind, region->shared, region->bytes);
    return CUDL_SUCCESS;
}

static struct sim_region *find_open(const struct sim_context *context,
                                    const struct sim_ipc_name *name)
{
    struct sim_region *region = sim_region_from(SIM_DEVICE_SPACE);
    while (region && (region->kind != SIM_REGION_IMPORTED || region->context != context ||
                      region->shared.number != name->shared.number))
        region = sim_region_from(region->address + region->bytes);
    return region;
}

static cudl_status open_memory(cudl_device_ptr *address, const cudl_ipc_memory_handle *handle,
                               unsigned flags, bool counted)
{
    struct sim_region model = {.kind = SIM_REGION_IMPORTED};
    struct sim_ipc_name name;
    CUDLI_RETURN_ON_ERROR(sim_current(&model.context));
    if (!address || flags > CUDL_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(read_name(handle->bytes, memory_kind, &name));
    struct sim_region *region = find_open(model.context, &name);
    if (region && !counted)
        return CUDL_ERROR_ALREADY_MAPPED;
    if (!region) {
        void *pages;
        CUDLI_RETURN_ON_ERROR(attach(&name.shared, name.bytes, &model.shared, &pages));
        model.host = pages;
        model.bytes = name.bytes;
        model.device = model.context->device;
        if (sim_region_add(&model, &region) != CUDL_SUCCESS) {
            cudli_pages_free(pages, model.bytes);
            cudli_shared_close(&model.shared);
            return CUDL_ERROR_OUT_OF_MEMORY;
        }
    }
    region->opens++;
    *address = region->address;
    return CUDL_SUCCESS;
}

cudl_status sim_cuIpcOpenMemHandle(cudl_device_ptr *address, cudl_ipc_memory_handle handle,
                                   unsigned flags)
{
    return open_memory(address, &handle, flags, false);
}

cudl_status sim_cuIpcOpenMemHandle_v2(cudl_device_ptr *address, cudl_ipc_memory_handle handle,
                                      unsigned flags)
{
    return open_memory(address, &handle, flags, true);
}

cudl_status sim_cuIpcCloseMemHandle(cudl_device_ptr address)
{
    CUDLI_RETURN_ON_ERROR(sim_require_context());
    struct sim_region *region = sim_region_at(address);
    if (!region || region->kind != SIM_REGION_IMPORTED || region->address != address ||
        !region->opens)
        return CUDL_ERROR_INVALID_VALUE;
    return --region->opens ? CUDL_SUCCESS : sim_region_free(address);
}

cudl_status sim_signal_new(const struct cudli_shared *theirs, struct sim_signal **made)
{
    struct sim_signal *signal = calloc(1, sizeof *signal);
    void *pages;
    cudl_status status =
        signal ? attach(theirs, SIM_PAGE, &signal->shared, &pages) : CUDL_ERROR_OUT_OF_MEMORY;
    if (status != CUDL_SUCCESS) {
        free(signal);
        return status;
    }
    signal->counts = pages;
    signal->users = 1;
    *made = signal;
    return CUDL_SUCCESS;
}

cudl_status sim_cuIpcGetEventHandle(void *handle, cudl_event event_handle)
{
    const struct sim_event *event = sim_object_find(SIM_EVENT, event_handle);
    if (!handle)
        return CUDL_ERROR_INVALID_VALUE;
    if (!event || !event->signal)
        return CUDL_ERROR_INVALID_HANDLE;
    write_name(handle, event_kind, event->signal->shared, SIM_PAGE);
    return CUDL_SUCCESS;
}

cudl_status sim_cuIpcOpenEventHandle(cudl_event *event_handle, cudl_ipc_event_handle handle)
{
    struct sim_ipc_name name;
    CUDLI_RETURN_ON_ERROR(read_name(handle.bytes, event_kind, &name));
    return sim_event_new(event_handle, CUDL_EVENT_INTERPROCESS | CUDL_EVENT_DISABLE_TIMING,
                         &name.shared);
}
