/* The bridges of NVML that change their arguments, on the library of first_nvml.c. */
#include "support.h"

#include <nvml.h>

TEST(a_process_list_is_widened_and_writes_no_further)
{
    nvmlProcessInfo_t list[6] = {[5].pid = 7};
    unsigned count = 4;
    assert_int_equal(nvmlDeviceGetComputeRunningProcesses(NULL, &count, list),
                     NVML_ERROR_INSUFFICIENT_SIZE);
    assert_int_equal(count, 5);
    assert_int_equal(nvmlDeviceGetComputeRunningProcesses(NULL, &count, list), NVML_SUCCESS);
    for (unsigned i = 0; i < 5; i++) {
        assert_int_equal(list[i].pid, 100 + i);
        assert_int_equal(list[i].usedGpuMemory, 1ULL << (32 + i));
        assert_int_equal(list[i].gpuInstanceId & list[i].computeInstanceId,
                         INVALID_GPU_INSTANCE_ID);
    }
    assert_int_equal(list[5].pid, 7);
}

TEST(a_process_list_that_would_lose_mig_instances_is_refused)
{
    unsigned count = 0;
    assert_int_equal(nvmlDeviceGetComputeRunningProcesses((nvmlDevice_t)&count, &count, NULL),
                     NVML_ERROR_NOT_SUPPORTED);
    assert_contains(cudl_last_error(), "MIG");
}

TEST(only_the_gpus_own_power_limit_is_passed_on)
{
    nvmlPowerValue_v2_t limit = {nvmlPowerValue_v2, NVML_POWER_SCOPE_GPU, 250000};
    assert_int_equal(nvmlDeviceSetPowerManagementLimit_v2(NULL, &limit), NVML_SUCCESS);
    limit.powerScope = NVML_POWER_SCOPE_MODULE;
    assert_int_equal(nvmlDeviceSetPowerManagementLimit_v2(NULL, &limit), NVML_ERROR_NOT_SUPPORTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_process_list_is_widened_and_writes_no_further),
        cmocka_unit_test(a_process_list_that_would_lose_mig_instances_is_refused),
        cmocka_unit_test(only_the_gpus_own_power_limit_is_passed_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
