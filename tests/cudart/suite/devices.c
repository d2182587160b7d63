/* Devices, their properties, flags and limits, and entry points. */
#include "suite.h"

enum {
    NO_DEVICE = 99
};

static void choice(void)
{
    int device = -1;
    SEE(cudaSetDevice(NO_DEVICE));
    SEE(cudaGetDevice(&device) + device);
    SEE(cudaInitDevice(NO_DEVICE, 0, 0));
    SEE(cudaInitDevice(0, 0, 2));
    SEE(cudaInitDevice(0, 3, cudaInitDeviceFlagsAreValid));
    SEE(cudaInitDevice(0, 3, 0));
    SEE(cudaSetValidDevices((int[]){NO_DEVICE}, 1));
    SEE(cudaSetValidDevices((int[]){0}, -1));
    SEE(cudaSetValidDevices((int[NO_DEVICE]){0}, NO_DEVICE));
    SEE(cudaSetValidDevices(NULL, 1));
    SEE(cudaSetValidDevices((int[]){0}, 1));
    SEE(cudaSetValidDevices(NULL, 0));
    SEE(cudaChooseDevice(&device, &(struct cudaDeviceProp){.major = 99}) + device);
    SEE(cudaDeviceCanAccessPeer(&device, 0, 0) + device);
    SEE(cudaDeviceCanAccessPeer(&device, 0, NO_DEVICE));
    SEE(cudaDeviceEnablePeerAccess(0, 0));
    SEE(cudaDeviceEnablePeerAccess(NO_DEVICE, 0));
    SEE(cudaDeviceDisablePeerAccess(0));
    SEE(cudaDeviceDisablePeerAccess(NO_DEVICE));
    SEE(cudaDeviceGetP2PAttribute(&device, 1, 0, 0));
    SEE(cudaDeviceGetP2PAttribute(&device, 1, 0, NO_DEVICE));
}

static void flags(void)
{
    const unsigned tried[] = {1, 2, 3, 4, 5, 8, 0x10, 0x20, 0x40, 0x80, 0x100, 0};
    for (size_t i = 0; i < sizeof tried / sizeof *tried; i++) {
        unsigned now = 0;
        int status = cudaSetDeviceFlags(tried[i]);
        DO(cudaGetDeviceFlags(&now));
        say("cudaSetDeviceFlags", "%#x gives %d, then %#x", tried[i], status, now);
    }
}

static void properties(void)
{
    struct cudaDeviceProp got;
    int value;
    char text[256] = "";
    size_t bytes;
    memset(&got, 0xff, sizeof got);
    SEE(NEWEST(cudaGetDeviceProperties, _v2)(&got, NO_DEVICE));
    SEE(NEWEST(cudaGetDeviceProperties, _v2)(&got, 0));
    DO(driver()->DeviceGetName(text, sizeof text, 0));
    SEE(strcmp(got.name, text));
    DO(driver()->DeviceGetUuid(text, 0));
    SEE(memcmp(&got.uuid, text, sizeof got.uuid));
    DO(driver()->DeviceTotalMem_v2(&bytes, 0));
    SEE(got.totalGlobalMem == bytes);
    SEE(got.warpSize + got.maxThreadsDim[2] + got.sharedMemPerBlock + got.unifiedAddressing);
    SEE(cudaDeviceGetAttribute(&value, 0, 0));
    SEE(cudaDeviceGetAttribute(&value, 9999, 0));
    SEE(cudaDeviceGetAttribute(&value, CUDL_DEVICE_ATTRIBUTE_WARP_SIZE, NO_DEVICE));
    SEE(cudaDeviceGetPCIBusId(text, sizeof text, NO_DEVICE));
    SEE(cudaDeviceGetPCIBusId(text, sizeof text, 0));
    SEE(cudaDeviceGetByPCIBusId(&value, text) + value);
    SEE(cudaDeviceGetByPCIBusId(&value, "nonsense"));
}

/* These values depend on the GPU, so compare.py compares them only between runs on one machine. */
static void this_gpu(void)
{
    struct cudaDeviceProp got = {0};
    DO(NEWEST(cudaGetDeviceProperties, _v2)(&got, 0));
    for (size_t at = 0; at < sizeof got; at += 16)
        say("cudaDeviceProp", "%zu: %u", at,
            checksum((char *)&got + at, sizeof got - at < 16 ? 8 : 16));
#if MAJOR == 12
    memset(&got, 0xff, sizeof got);
    SEE(OLDER(cudaGetDeviceProperties)(&got, 0));
    size_t written = sizeof got;
    while (written && ((unsigned char *)&got)[written - 1] == 0xff)
        written--;
    SEE(written);
    SEE(checksum(&got.totalGlobalMem, 728 - offsetof(struct cudaDeviceProp, totalGlobalMem)));
#endif
}

static void limits(void)
{
    size_t value = 0;
    int config = -1;
    SEE(cudaDeviceSetLimit(CUDL_LIMIT_STACK_SIZE, 2048));
    SEE(cudaDeviceGetLimit(&value, CUDL_LIMIT_STACK_SIZE) + value);
    SEE(cudaDeviceGetLimit(&value, 99));
    SEE(cudaDeviceSetLimit(99, 0));
    SEE(cudaDeviceSetCacheConfig(CUDL_FUNC_CACHE_PREFER_L1));
    SEE(cudaDeviceGetCacheConfig(&config) + config);
    SEE(cudaDeviceSetCacheConfig(99));
    SEE(cudaDeviceSetCacheConfig(CUDL_FUNC_CACHE_PREFER_NONE));
}

static void entry_points(void)
{
    void *plain = NULL;
    void *other = NULL;
    int found = -1;
    SEE(cudaGetDriverEntryPoint("cuMemcpyAsync", &plain, 0, &found) + found);
    SEE(cudaGetDriverEntryPoint_ptsz("cuMemcpyAsync", &other, 0, NULL) + (other == plain));
    SEE(cudaGetDriverEntryPoint_ptsz("cuMemcpyAsync", &other, 1, NULL) + (other == plain));
    SEE(cudaGetDriverEntryPoint("cuMemcpyAsync", &other, 2, NULL) + (other == plain));
    SEE(cudaGetDriverEntryPoint("cuMemcpyAsync", &other, 7, NULL));
    SEE(cudaGetDriverEntryPoint("cuNonsense", &other, 0, &found));
    SEE(found + 10 * (other != NULL));
    SEE(cudaGetDriverEntryPoint("cuNonsense", &other, 0, NULL));
    SEE(cudaGetDriverEntryPointByVersion("cuMemAllocAsync", &other, 11000, 0, &found));
    SEE(found);
    SEE(cudaGetDriverEntryPointByVersion("cuMemAlloc", &other, 99000, 0, &found));
    SEE(found);
}

const struct scenario device_scenarios[] = {
    {"devices/choice", choice, false},
    {"devices/flags", flags, false},
    {"devices/properties", properties, false},
    {"devices/this GPU", this_gpu, false},
    {"devices/limits", limits, false},
    {"devices/entry points", entry_points, false},
    {0},
};
