/* NVML through the drop-in agrees with the CUDA driver, on every release. */
#include "support.h"

#include <nvml.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define assert_nvml(call) assert_int_equal(call, NVML_SUCCESS)

static nvmlDevice_t handle_of(const cudl_device_properties *cuda)
{
    nvmlUUID_t uuid = {.version = nvmlUUID_v1, .type = NVML_UUID_TYPE_BINARY};
    memcpy(uuid.value.bytes, cuda->uuid.bytes, sizeof uuid.value.bytes);
    nvmlDevice_t device;
    assert_nvml(nvmlDeviceGetHandleByUUIDV(&uuid, &device));
    return device;
}

static nvmlDevice_t first_device(void)
{
    cudl_device_properties cuda = {.size = sizeof cuda};
    assert_ok(cudl_device_get_properties(0, &cuda));
    return handle_of(&cuda);
}

TEST(calls_fail_until_nvml_is_initialised_and_after_the_last_shutdown)
{
    unsigned count;
    assert_int_equal(nvmlDeviceGetCount(&count), NVML_ERROR_UNINITIALIZED);
    assert_nvml(nvmlInit());
    assert_nvml(nvmlInit());
    assert_nvml(nvmlShutdown());
    assert_nvml(nvmlDeviceGetCount(&count));
    assert_nvml(nvmlShutdown());
    assert_int_equal(nvmlDeviceGetCount(&count), NVML_ERROR_UNINITIALIZED);
    assert_nvml(nvmlInit());
}

TEST(each_device_is_the_one_that_the_driver_describes)
{
    int count;
    int version;
    assert_ok(cudl_device_count(&count));
    assert_nvml(nvmlSystemGetCudaDriverVersion_v2(&version));
    assert_int_equal(version, driver_version());
    for (int i = 0; i < count; i++) {
        cudl_device_properties cuda = {.size = sizeof cuda};
        assert_ok(cudl_device_get_properties(i, &cuda));
        nvmlDevice_t device = handle_of(&cuda);
        nvmlDevice_t by_bus;
        nvmlPciInfo_t pci;
        char name[NVML_DEVICE_NAME_V2_BUFFER_SIZE];
        int major;
        int minor;
        assert_nvml(nvmlDeviceGetName(device, name, sizeof name));
        assert_string_equal(name, cuda.name);
        assert_nvml(nvmlDeviceGetCudaComputeCapability(device, &major, &minor));
        assert_int_equal(major * 10 + minor, cuda.major * 10 + cuda.minor);
        assert_nvml(nvmlDeviceGetPciInfo(device, &pci));
        assert_int_equal(pci.bus, cuda.pci_bus);
        assert_nvml(nvmlDeviceGetHandleByPciBusId(pci.busId, &by_bus));
        assert_ptr_equal(by_bus, device);
        assert_nvml(nvmlDeviceGetHandleByPciBusId(pci.busIdLegacy, &by_bus));
        assert_ptr_equal(by_bus, device);
    }
}

TEST(a_simulated_device_has_the_family_of_its_architecture)
{
    if (!driver_is_simulated())
        skip_because("the test must choose the GPU");
    nvmlDeviceArchitecture_t family;
    cudl_device_properties cuda = {.size = sizeof cuda};
    assert_ok(cudl_device_get_properties(0, &cuda));
    assert_nvml(nvmlDeviceGetArchitecture(handle_of(&cuda), &family));
    int capability = cuda.major * 10 + cuda.minor;
    assert_int_equal(family, capability == 107  ? NVML_DEVICE_ARCH_RUBIN
                             : capability == 90 ? NVML_DEVICE_ARCH_HOPPER
                                                : NVML_DEVICE_ARCH_AMPERE);
}

TEST(an_allocation_shows_in_the_memory_in_use_and_in_the_process_list)
{
    if (!driver_is_simulated())
        skip_because("other processes share a real GPU, and a container hides process ids");
    const cudl_table *cu;
    cudl_context context;
    cudl_device_ptr address;
    nvmlDevice_t device = first_device();
    nvmlProcessInfo_t processes[2];
    nvmlMemory_t before;
    nvmlMemory_t after;
    unsigned count = 0;
    assert_nvml(nvmlDeviceGetComputeRunningProcesses(device, &count, NULL));
    assert_ok(cudl_table_get(sizeof *cu, &cu));
    assert_ok(cu->CtxCreate_v2(&context, 0, 0));
    assert_nvml(nvmlDeviceGetMemoryInfo(device, &before));
    assert_ok(cu->MemAlloc_v2(&address, 64 << 20));
    assert_nvml(nvmlDeviceGetMemoryInfo(device, &after));
    assert_int_equal(after.used - before.used, 64 << 20);
    assert_int_equal(after.used + after.free, after.total);

    assert_int_equal(nvmlDeviceGetComputeRunningProcesses(device, &count, NULL),
                     NVML_ERROR_INSUFFICIENT_SIZE);
    assert_nvml(nvmlDeviceGetComputeRunningProcesses(device, &count, processes));
    assert_int_equal(count, 1);
    assert_int_equal(processes[0].pid, getpid());
    assert_int_equal(processes[0].usedGpuMemory, after.used);
    assert_nvml(nvmlDeviceGetMPSComputeRunningProcesses(device, &count, processes));
    assert_int_equal(count, 0);
    assert_ok(cu->CtxDestroy_v2(context));
}

TEST(newer_versions_of_a_call_are_bridged)
{
    nvmlDevice_t device = first_device();
    nvmlTemperature_t reading = {.version = nvmlTemperature_v1};
    unsigned long long newer;
    unsigned long long older;
    unsigned count;
    assert_nvml(nvmlDeviceGetTemperatureV(device, &reading));
    assert_in_range(reading.temperature, 5, 110);
    reading.version = 0;
    assert_int_equal(nvmlDeviceGetTemperatureV(device, &reading),
                     NVML_ERROR_ARGUMENT_VERSION_MISMATCH);
    assert_nvml(nvmlDeviceGetSupportedClocksEventReasons(device, &newer));
    assert_nvml(nvmlDeviceGetSupportedClocksThrottleReasons(device, &older));
    assert_int_equal(newer, older);
    assert_int_not_equal(nvmlGetExcludedDeviceCount(&count), NVML_ERROR_FUNCTION_NOT_FOUND);
}

TEST(a_call_that_the_release_lacks_names_the_version_needed)
{
    nvmlMemory_v2_t memory = {.version = nvmlMemory_v2};
    nvmlReturn_t result = nvmlDeviceGetMemoryInfo_v2(first_device(), &memory);
    assert_int_equal(result,
                     driver_version() < 11070 ? NVML_ERROR_FUNCTION_NOT_FOUND : NVML_SUCCESS);
    if (result != NVML_SUCCESS)
        assert_contains(cudl_last_error(),
                        "nvmlDeviceGetMemoryInfo_v2 needs the NVML of CUDA 11.7");
}

TEST(an_address_is_found_by_its_exact_name)
{
    const cudl_table *cu;
    void *address;
    assert_ok(cudl_table_get(sizeof *cu, &cu));
    assert_ok(cudl_symbol_get_address("cuCtxCreate_v4", &address));
    assert_memory_equal(&address, &cu->CtxCreate_v4, sizeof address);
    assert_status(cudl_symbol_get_address("malloc", &address), CUDL_ERROR_NOT_FOUND);
    assert_null(address);
    assert_status(cudl_symbol_get_address("cuFabricCpyBatchAsync", &address),
                  driver_version() < 13050 ? CUDL_ERROR_NOT_SUPPORTED : CUDL_SUCCESS);
    assert_status(cudl_nvml_get_address("nvmlNoSuchCall", &address), CUDL_ERROR_NOT_FOUND);
    assert_status(cudl_symbol_get_address(NULL, &address), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_nvml_get_address("nvmlInit", NULL), CUDL_ERROR_INVALID_VALUE);
    assert_status(cudl_nvrtc_get_address(NULL, &address), CUDL_ERROR_INVALID_VALUE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_fail_until_nvml_is_initialised_and_after_the_last_shutdown),
        cmocka_unit_test(each_device_is_the_one_that_the_driver_describes),
        cmocka_unit_test(a_simulated_device_has_the_family_of_its_architecture),
        cmocka_unit_test(an_allocation_shows_in_the_memory_in_use_and_in_the_process_list),
        cmocka_unit_test(newer_versions_of_a_call_are_bridged),
        cmocka_unit_test(a_call_that_the_release_lacks_names_the_version_needed),
        cmocka_unit_test(an_address_is_found_by_its_exact_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
