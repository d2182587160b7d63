/* Starts and stops the simulated NVML, and answers for the machine as a whole. */
#include "../devices.h"

#include "base/error.h"
#include "nvml/results.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
    MOST_DEVICES = 64
};

static _Atomic(sim_report_device_fn) report_device;
static atomic_int release;
static atomic_int users;
static char handles[MOST_DEVICES]; /* only their addresses are used */

/* By its full path, so that under `cudl run` this is not cudl's forwarding library. */
static bool open_driver(void)
{
    Dl_info own;
    char path[4096];
    const char *slash = dladdr(handles, &own) ? strrchr(own.dli_fname, '/') : NULL;
    if (!slash)
        return false;
    snprintf(path, sizeof path, "%.*s/libcuda.so.1", (int)(slash - own.dli_fname), own.dli_fname);
    void *driver = dlopen(path, RTLD_LAZY);
    union {
        void *address;
        sim_report_device_fn report;
        int (*version)(void);
    } report = {driver ? dlsym(driver, "cudl_sim_report_device") : NULL};
    if (!report.address)
        return false;
    report_device = report.report;
    report.address = dlsym(driver, "cudl_sim_version");
    release = report.version();
    return true;
}

nvmlReturn_t nvmlInitWithFlags(unsigned flags)
{
    struct sim_device_report report;
    if (!report_device && !open_driver())
        return NVML_ERROR_DRIVER_NOT_LOADED;
    cudl_status status = report_device(0, &report);
    if (status == CUDL_ERROR_INVALID_VALUE)
        return NVML_ERROR_UNKNOWN;
    /* With no GPU the kernel module does not load. */
    if (status != CUDL_SUCCESS && !(flags & NVML_INIT_FLAG_NO_GPUS))
        return NVML_ERROR_DRIVER_NOT_LOADED;
    users++;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlInit(void)
{
    return nvmlInitWithFlags(0);
}

nvmlReturn_t nvmlInit_v2(void)
{
    return nvmlInitWithFlags(0);
}

nvmlReturn_t nvmlShutdown(void)
{
    int count = users;
    while (count > 0 && !atomic_compare_exchange_weak(&users, &count, count - 1))
        continue;
    return count > 0 ? NVML_SUCCESS : NVML_ERROR_UNINITIALIZED;
}

const char *nvmlErrorString(nvmlReturn_t result)
{
    return cudli_nvml_result_meaning((int)result);
}

nvmlReturn_t sim_nvml_unsupported(void)
{
    return users > 0 ? NVML_ERROR_NOT_SUPPORTED : NVML_ERROR_UNINITIALIZED;
}

nvmlReturn_t sim_nvml_enter(const void *output)
{
    if (users == 0)
        return NVML_ERROR_UNINITIALIZED;
    return output ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlDevice_t sim_nvml_handle(unsigned number)
{
    return number < MOST_DEVICES ? (nvmlDevice_t)&handles[number] : NULL;
}

unsigned sim_nvml_number(nvmlDevice_t device)
{
    uintptr_t offset = (uintptr_t)device - (uintptr_t)handles;
    return offset < MOST_DEVICES ? (unsigned)offset : MOST_DEVICES;
}

nvmlReturn_t sim_nvml_describe(nvmlDevice_t device, const void *output,
                               struct sim_device_report *report)
{
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_enter(output));
    bool known = report_device((int)sim_nvml_number(device), report) == CUDL_SUCCESS;
    return known ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t sim_nvml_copy_text(const char *text, char *buffer, unsigned size)
{
    SIM_NVML_RETURN_ON_ERROR(sim_nvml_enter(buffer));
    if (strlen(text) >= size)
        return NVML_ERROR_INSUFFICIENT_SIZE;
    memcpy(buffer, text, strlen(text) + 1);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion(int *version)
{
    if (!version)
        return NVML_ERROR_INVALID_ARGUMENT;
    if (!report_device && !open_driver())
        return NVML_ERROR_LIBRARY_NOT_FOUND;
    *version = release;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion_v2(int *version)
{
    return nvmlSystemGetCudaDriverVersion(version);
}

/* The branch of NVIDIA's driver that came with the release. No real driver's number ends in .00. */
static int driver_branch(void)
{
    static const short branches[][10] = {
        {450, 455, 460, 465, 470, 495, 510, 515, 520},
        {525, 530, 535, 545, 550, 555, 560, 565, 570, 575},
        {580, 590, 595, 610, 615, 620},
    };
    size_t major = (size_t)(release / 1000 - 11);
    int branch = major < CUDLI_COUNT_OF(branches) ? branches[major][release / 10 % 10] : 0;
    return branch ? branch : 999;
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned size)
{
    char text[32];
    snprintf(text, sizeof text, "%d.00", driver_branch());
    return sim_nvml_copy_text(text, version, size);
}

nvmlReturn_t nvmlSystemGetNVMLVersion(char *version, unsigned size)
{
    char text[32];
    snprintf(text, sizeof text, "%d.%d.00", release / 1000, driver_branch());
    return sim_nvml_copy_text(text, version, size);
}
