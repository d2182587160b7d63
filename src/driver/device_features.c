/* A feature is available if the table serves its call and the device has its attribute. */
#include "call.h"

#define FEATURE(feature, member, attribute, name)                                           \
    {                                                                                       \
        CUDL_FEATURE_##feature, CUDLI_SLOT(member), CUDL_DEVICE_ATTRIBUTE_##attribute, name \
    }

static const struct feature {
    uint32_t bit;
    uint16_t slot;
    uint16_t attribute;
    char name[32];
} known[] = {
    FEATURE(MANAGED_MEMORY, MemAllocManaged, MANAGED_MEMORY, "managed memory"),
    FEATURE(MANAGED_PREFETCH, MemPrefetchAsync_v2, CONCURRENT_MANAGED_ACCESS, "prefetching"),
    FEATURE(HOST_REGISTER, MemHostRegister_v2, HOST_REGISTER_SUPPORTED, "registered host memory"),
    FEATURE(MEMORY_POOLS, MemAllocAsync, MEMORY_POOLS_SUPPORTED, "memory pools"),
    FEATURE(VIRTUAL_MEMORY, MemCreate, VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, "virtual memory"),
    FEATURE(STREAM_PRIORITIES, StreamCreateWithPriority, STREAM_PRIORITIES_SUPPORTED,
            "stream priorities"),
    FEATURE(STREAM_VALUES_32, StreamWaitValue32_v2, CAN_USE_STREAM_MEM_OPS_V1,
            "32-bit stream values"),
    FEATURE(STREAM_VALUES_64, StreamWaitValue64_v2, CAN_USE_64_BIT_STREAM_MEM_OPS,
            "64-bit stream values"),
    FEATURE(COOPERATIVE_LAUNCH, LaunchCooperativeKernel, COOPERATIVE_LAUNCH,
            "cooperative launches"),
    FEATURE(CLUSTER_LAUNCH, LaunchKernelEx, CLUSTER_LAUNCH, "clusters"),
};

static const char *remedy(const struct feature *feature)
{
    if (feature->bit & (CUDL_FEATURE_STREAM_VALUES_32 | CUDL_FEATURE_STREAM_VALUES_64))
        return " Before CUDA 11.7 they need the kernel module's NVreg_EnableStreamMemOPs=1.";
    return "";
}

/* A bridge serves cuLaunchKernelEx on any driver, but only the native call launches clusters. */
static bool driver_has(const struct feature *feature)
{
    return feature->bit == CUDL_FEATURE_CLUSTER_LAUNCH ? cudli_slot_native(feature->slot)
                                                       : cudli_slot_available(feature->slot);
}

cudl_status cudl_device_get_features(cudl_device device, uint64_t *features)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(features, 0));
    CUDLI_RETURN_ON_ERROR(cudli_start_device(__func__, device));
    uint64_t found = 0;
    for (const struct feature *feature = known; feature < known + CUDLI_COUNT_OF(known);
         feature++) {
        int present = 0;
        if (driver_has(feature))
            CUDLI_RETURN_ON_ERROR(
                cudli_device_read(__func__, device, feature->attribute, &present));
        found |= present ? feature->bit : 0;
    }
    *features = found;
    return CUDL_SUCCESS;
}

static cudl_status require(const char *call, cudl_device device, const struct feature *feature)
{
    if (!driver_has(feature)) {
        cudl_status status = cudli_missing(feature->slot);
        return cudli_fail(status, "%s: the driver lacks %s: %s", call, feature->name,
                          cudl_last_error());
    }
    int present = 0;
    CUDLI_RETURN_ON_ERROR(cudli_device_read(call, device, feature->attribute, &present));
    if (!present)
        return cudli_fail(CUDL_ERROR_NOT_SUPPORTED, "%s: device %d lacks %s.%s", call, device,
                          feature->name, remedy(feature));
    return CUDL_SUCCESS;
}

cudl_status cudli_require_features(const char *call, cudl_device device, uint64_t features)
{
    CUDLI_RETURN_ON_ERROR(cudli_start_device(call, device));
    for (const struct feature *feature = known; feature < known + CUDLI_COUNT_OF(known);
         feature++) {
        if (features & feature->bit)
            CUDLI_RETURN_ON_ERROR(require(call, device, feature));
        features &= ~(uint64_t)feature->bit;
    }
    if (features)
        return cudli_fail(CUDL_ERROR_LIBRARY_TOO_OLD,
                          "%s: cudl " CUDL_VERSION
                          " does not know the features %#llx. Update cudl.",
                          call, (unsigned long long)features);
    return CUDL_SUCCESS;
}

cudl_status cudl_device_require_features(cudl_device device, uint64_t features)
{
    return cudli_require_features(__func__, device, features);
}

cudl_status cudli_hint_at_feature(cudl_status status, cudl_feature feature)
{
    cudl_device device;
    if (status != CUDL_ERROR_NOT_SUPPORTED ||
        cudli_direct.CtxGetDevice_v2(&device, NULL) != CUDL_SUCCESS)
        return status;
    for (const struct feature *row = known; row < known + CUDLI_COUNT_OF(known); row++) {
        int present = 1;
        if (row->bit == feature)
            cudli_direct.DeviceGetAttribute(&present, row->attribute, device);
        if (!present)
            cudli_set_error("%s Device %d lacks %s.%s", cudl_last_error(), device, row->name,
                            remedy(row));
    }
    return status;
}
