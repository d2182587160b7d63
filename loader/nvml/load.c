/* Loads NVML once, and hands out its calls. */
#include "base/library.h"
#include "base/settings.h"
#include "results.h"
#include "state.h"

#include "../state.h"
#include "../trace.h"

#include <cudl/libraries.h>

struct cudli_nvml_state cudli_nvml;
static atomic_bool published;

static bool is_published(void)
{
    return atomic_load_explicit(&published, memory_order_acquire);
}

/* The options of cudl_driver_load() apply to NVML too, if the program loaded the driver first. */
static int cap_of_driver(void)
{
    bool capped = cudli_is_published() && cudli_state->version < cudli_state->search.version;
    return capped ? cudli_state->version : 0;
}

static bool wants_trace(void)
{
    return cudli_trace_requested() || (cudli_is_published() && cudli_published != &cudli_direct);
}

/*
 * In the first 535 drivers, the third version of the process lists writes 32-byte records. Every
 * other driver, and nvml.h, has 24. Leaving those calls out lets the second version serve them.
 */
static void drop_longer_process_lists(void *handle, struct cudli_nvml_table *native)
{
    if (!cudli_library_resolve("nvmlDeviceGetConfComputeMemSizeInfo", handle) ||
        cudli_library_resolve("nvmlDeviceGetRunningProcessDetailList", handle))
        return;
    native->DeviceGetComputeRunningProcesses_v3 = NULL;
    native->DeviceGetGraphicsRunningProcesses_v3 = NULL;
    native->DeviceGetMPSComputeRunningProcesses_v3 = NULL;
}

static void load(void)
{
    static atomic_long claimant;
    struct cudli_nvml_library library = {.cap = cap_of_driver()};
    struct cudli_nvml_table native = {0};
    cudli_nvml_search(&library);
    if (library.handle) {
        cudli_bind(&cudli_nvml_registry, library.cap ? library.cap : UINT16_MAX,
                   cudli_library_resolve, library.handle, &native, NULL);
        drop_longer_process_lists(library.handle, &native);
    }
    bool traced = wants_trace();
    if (!cudli_publish_claim(&claimant, is_published))
        return;
    cudli_nvml.library = library;
    cudli_nvml.native = native;
    cudli_nvml_bridge_all();
#if CUDL_WITH_TRACE
    if (traced)
        cudli_nvml_fill_traced(&cudli_nvml.traced);
#else
    (void)traced;
#endif
    atomic_store_explicit(&published, true, memory_order_release);
}

#if CUDL_WITH_TRACE
nvmlReturn_t cudli_nvml_trace_call(size_t slot, uint64_t start, int result, const char *kinds, ...)
{
    const char *name = cudli_nvml_result_text(result);
    struct cudli_traced_call call = {
        .symbol = cudli_row_name(&cudli_nvml_registry, slot),
        .via = cudli_nvml_slot_via(slot),
        .start = start,
        .result = result,
        .result_name = name ? name : "unknown",
    };
    va_list arguments;
    va_start(arguments, kinds);
    cudli_trace_log(&call, kinds, &arguments);
    va_end(arguments);
    return (nvmlReturn_t)result;
}
#endif

static cudl_status explain_missing(const char *symbol, size_t slot)
{
    const struct cudli_nvml_library *library = &cudli_nvml.library;
    if (library->status != CUDL_SUCCESS)
        return cudli_fail(library->status, "%s", library->text);
    if (slot == cudli_nvml_registry.count)
        return cudli_fail(CUDL_ERROR_NOT_FOUND, "There is no NVML export named \"%s\".", symbol);
    int since = cudli_nvml_registry.rows[slot].since;
    bool capped = library->cap && library->cap < since;
    return cudli_fail(CUDL_ERROR_NOT_SUPPORTED, "%s needs the NVML of CUDA %d.%d; %s is %s. %s",
                      symbol, CUDLI_VERSION_PARTS(since), library->text,
                      capped ? "capped below that" : "older",
                      capped ? "Raise the cap (CUDL_MAX_CUDA)." : "Update the NVIDIA driver.");
}

cudl_status cudl_nvml_get_address(const char *symbol, void **address)
{
    if (address)
        *address = NULL;
    if (!symbol || !address)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "cudl_nvml_get_address: an argument is NULL.");
    if (!is_published())
        load();
    const struct cudli_nvml_library *library = &cudli_nvml.library;
    size_t slot = cudli_registry_find(&cudli_nvml_registry, symbol);
    if (slot < cudli_nvml_registry.count) {
        cudl_entry_fn served = cudli_slot_get(&cudli_nvml.served, slot);
        cudl_entry_fn traced = cudli_slot_get(&cudli_nvml.traced, slot);
        *address = cudli_entry_to_address(served && traced ? traced : served);
    } else if (library->handle && !library->cap && strncmp(symbol, "nvml", 4) == 0) {
        *address = cudli_library_resolve(symbol, library->handle); /* newer than the registry */
    }
    if (*address)
        return CUDL_SUCCESS;
    cudl_status status = explain_missing(symbol, slot);
    cudli_log(CUDL_LOG_INFO, "%s", cudl_last_error());
    return status;
}
