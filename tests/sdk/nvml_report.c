/* Prints each GPU as `nvidia-smi --query-gpu=... --format=csv,noheader,nounits` would. */
#include <nvml.h>
#include <stdio.h>

#define CHECK(call)                                                                       \
    do {                                                                                  \
        nvmlReturn_t result = (call);                                                     \
        if (result != NVML_SUCCESS)                                                       \
            return printf("no GPU: %s (%d)\n", nvmlErrorString(result), (int)result) > 0; \
    } while (0)

static int report(nvmlDevice_t device)
{
    char name[NVML_DEVICE_NAME_V2_BUFFER_SIZE];
    char uuid[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
    char release[NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE];
    nvmlPciInfo_t pci;
    nvmlMemory_t memory;
    unsigned clock;
    unsigned width;
    unsigned long long reasons;
    CHECK(nvmlDeviceGetName(device, name, sizeof name));
    CHECK(nvmlDeviceGetUUID(device, uuid, sizeof uuid));
    CHECK(nvmlSystemGetDriverVersion(release, sizeof release));
    CHECK(nvmlDeviceGetPciInfo(device, &pci));
    CHECK(nvmlDeviceGetMemoryInfo(device, &memory));
    CHECK(nvmlDeviceGetMaxClockInfo(device, NVML_CLOCK_SM, &clock));
    CHECK(nvmlDeviceGetMaxPcieLinkWidth(device, &width));
    CHECK(nvmlDeviceGetSupportedClocksEventReasons(device, &reasons));
    printf("%s, %s, %s, %s, %llu, %u, %u, 0x%016llX\n", name, uuid, release, pci.busId,
           (memory.total + (1 << 19)) >> 20, clock, width, reasons);
    return 0;
}

int main(void)
{
    unsigned count;
    CHECK(nvmlInit());
    CHECK(nvmlDeviceGetCount(&count));
    for (unsigned i = 0; i < count; i++) {
        nvmlDevice_t device;
        CHECK(nvmlDeviceGetHandleByIndex(i, &device));
        if (report(device))
            return 1;
    }
    CHECK(nvmlShutdown());
    return 0;
}
