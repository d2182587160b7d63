/* The hints that cudl drops and the device attributes that it answers, on a recording driver. */
#include "recorder.h"

#include <stdio.h>
#include <string.h>

static const cudl_table *const cu = &cudli_direct;

#define GUARD(version, member) publish_driver(version, CUDLI_SLOT(member))

static struct cudli_node seen_node;

static cudl_status keep_node(cudl_graph_node node, void *params)
{
    (void)node;
    seen_node = *(struct cudli_node *)params;
    return CUDL_SUCCESS;
}

static cudl_status current_is_5(cudl_context *context)
{
    *context = H(5);
    return CUDL_SUCCESS;
}

TEST(a_node_loses_its_spin_wait_and_a_context_that_is_current)
{
    struct cudli_node host = {.type = 3, .host.user = H(1), .sync_mode = 1, .host_context = H(5)};
    struct cudli_node event = {.type = 7, .event = H(2), .event_context = H(5)};
    struct cudli_node semaphore = {.type = 9, .semaphore_context = H(6)};
    for (int version = 13010; version <= 13040; version += 10) {
        GUARD(version, GraphNodeSetParams);
        cudli_state->native.GraphNodeSetParams = keep_node;
        REPLACE(CtxGetCurrent, current_is_5);
        assert_ok(cu->GraphNodeSetParams(H(1), &host));
        assert_true(seen_node.host.user == H(1) && seen_node.sync_mode == (version >= 13020));
        assert_ptr_equal(seen_node.host_context, version >= 13040 ? H(5) : NULL);
        assert_true(host.sync_mode == 1 && host.host_context == H(5));
        assert_ok(cu->GraphNodeSetParams(H(1), &event));
        assert_ptr_equal(seen_node.event_context, version >= 13040 ? H(5) : NULL);
        if (version < 13040)
            check_named(cu->GraphNodeSetParams(H(1), &semaphore), CUDL_ERROR_INVALID_VALUE, ".ctx",
                        13040);
    }
}

static char seen_attributes[64];

static cudl_status list_attributes(const void *given, cudl_function function, void **arguments,
                                   void **extra)
{
    const struct cudli_launch_config *config = given;
    assert_true(config->grid.x == 7 && function == H(1) && arguments == H(2) && extra == H(3));
    size_t used = 0;
    for (unsigned i = 0; i < config->attribute_count; i++)
        used += (size_t)snprintf(seen_attributes + used, sizeof seen_attributes - used, "%d=%d ",
                                 config->attributes[i].id, config->attributes[i].number);
    return CUDL_SUCCESS;
}

static const char *launched_on(int version, const struct cudli_launch_config *config)
{
    GUARD(version, LaunchKernelEx);
    cudli_state->native.LaunchKernelEx = list_attributes;
    assert_ok(cu->LaunchKernelEx(config, H(1), H(2), H(3)));
    return seen_attributes;
}

TEST(a_launch_loses_just_the_hints_that_the_driver_lacks)
{
    static const struct cudli_launch_attribute attributes[] = {
        {.id = 10, .number = 1},
        {.id = 2, .number = 1},
        {.id = 14, .number = 50},
        {.id = 5, .number = 3},
        {.id = 17},
        {.id = 16, .number = 1},
    };
    struct cudli_launch_config config = {
        .grid.x = 7, .attributes = (void *)attributes, .attribute_count = 6};
    assert_string_equal(launched_on(11080, &config), "2=1 ");
    assert_string_equal(launched_on(12050, &config), "10=1 2=1 14=50 ");
    assert_string_equal(launched_on(13020, &config), "10=1 2=1 14=50 17=0 16=1 ");
    config.attribute_count = 3;
    GUARD(12050, LaunchKernelEx);
    FORWARDS(cu->LaunchKernelEx(&config, H(1), H(2), H(3)), AT(&config), 1, 2, 3);
}

TEST(setting_a_hint_only_checks_the_handle)
{
    int one[16] = {1, 1, 1};
    publish_driver(11080, CUDLI_SLOT(StreamGetFlags));
    FORWARDS(cu->StreamSetAttribute(H(7), CUDL_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN, one), 7);
    FORWARDS(cu->StreamSetAttribute(H(7), CUDL_LAUNCH_ATTRIBUTE_PRIORITY, one), 7);
    check_named(cu->StreamSetAttribute(H(7), 14, one), CUDL_ERROR_INVALID_VALUE, "CARVEOUT", 12050);
    GUARD(12000, StreamSetAttribute_ptsz);
    FORWARDS(cu->StreamSetAttribute_ptsz(H(7), CUDL_LAUNCH_ATTRIBUTE_PRIORITY, one), 7, 8, AT(one));
    publish_driver(11040, CUDLI_SLOT(GraphKernelNodeGetAttribute));
    FORWARDS(cu->GraphKernelNodeSetAttribute(H(7), CUDL_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, one),
             7);
    publish_driver(13000, CUDLI_SLOT(FuncGetAttribute));
    FORWARDS(cu->FuncSetAttribute(H(7), 15, 3), ANY, ANY, 7);
    FORWARDS(cu->FuncSetAttribute(H(7), 17, 0), ANY, ANY, 7);
    publish_driver(13000, CUDLI_SLOT(KernelGetAttribute));
    FORWARDS(cu->KernelSetAttribute(15, 3, H(7), 2), ANY, ANY, 7, 2);
}

static int seen_options[3];
static void *seen_values[3];

static cudl_status keep_options(unsigned count, void *options, void **values, cudl_link_state *link)
{
    (void)link;
    memset(seen_options, 0xff, sizeof seen_options);
    for (unsigned i = 0; i < count; i++) {
        seen_options[i] = ((int *)options)[i];
        seen_values[i] = values[i];
        if (seen_options[i] == CUDL_JIT_WALL_TIME)
            values[i] = H(42);
    }
    return CUDL_SUCCESS;
}

TEST(jit_hints_are_left_out_and_results_reach_the_caller)
{
    static const int hinted[] = {CUDL_JIT_SPLIT_COMPILE, CUDL_JIT_BINARY_LOADER_THREAD_COUNT,
                                 CUDL_JIT_MAX_REGISTERS};
    int timed[] = {CUDL_JIT_MAX_REGISTERS, CUDL_JIT_SPLIT_COMPILE, CUDL_JIT_WALL_TIME};
    void *values[] = {H(1), H(2), H(3)};
    GUARD(13000, LinkCreate_v2);
    cudli_state->native.LinkCreate_v2 = keep_options;
    assert_ok(cu->LinkCreate_v2(3, (void *)hinted, values, H(1)));
    assert_memory_equal(seen_options, ((int[]){34, 0, -1}), sizeof seen_options);
    assert_true(seen_values[0] == H(1) && seen_values[1] == H(3));

    GUARD(12090, LinkCreate_v2);
    cudli_state->native.LinkCreate_v2 = keep_options;
    assert_ok(cu->LinkCreate_v2(3, timed, values, H(1)));
    assert_memory_equal(seen_options, ((int[]){0, CUDL_JIT_TARGET_FROM_CUCONTEXT, 2}),
                        sizeof timed);
    assert_true(values[2] == H(42) && timed[1] == CUDL_JIT_SPLIT_COMPILE);

    GUARD(12090, LinkAddFile_v2);
    FORWARDS(cu->LinkAddFile_v2(H(7), 1, H(8), 3, (void *)hinted, values), 7, 1, 8, 1);
    check_named(cu->LinkAddFile_v2(H(7), 1, H(8), 3, timed, values), CUDL_ERROR_INVALID_VALUE,
                "CU_JIT_SPLIT_COMPILE", 13000);
}

/* Knows attributes below 138, as one real 12.9 driver does, and answers with the number asked. */
static cudl_status echo_below_138(int *value, int attribute, cudl_device device)
{
    if (device != 0 || attribute >= 138)
        return device != 0 ? CUDL_ERROR_INVALID_DEVICE : CUDL_ERROR_INVALID_VALUE;
    *value = attribute == CUDL_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES ? 9 : attribute;
    return CUDL_SUCCESS;
}

static int attribute(int number)
{
    int value = -7;
    assert_ok(cu->DeviceGetAttribute(&value, number, 0));
    return value;
}

TEST(a_device_attribute_is_answered_only_after_the_driver_rejects_it)
{
    int value = -7;
    publish_driver(12020, CUDLI_SLOT_COUNT);
    cudli_state->native.DeviceGetAttribute = echo_below_138;
    assert_int_equal(attribute(135), 135);
    assert_int_equal(attribute(143), 0);
    check_named(cu->DeviceGetAttribute(&value, 139, 0), CUDL_ERROR_INVALID_VALUE,
                "CU_DEVICE_ATTRIBUTE_GPU_PCI_DEVICE_ID", 12080);
    assert_status(cu->DeviceGetAttribute(&value, 999, 0), CUDL_ERROR_INVALID_VALUE);
    assert_status(cu->DeviceGetAttribute(NULL, 143, 0), CUDL_ERROR_INVALID_VALUE);
    assert_int_equal(value, -7);
    publish_driver(12090, CUDLI_SLOT_COUNT);
    cudli_state->native.DeviceGetAttribute = echo_below_138;
    assert_int_equal(attribute(CUDL_DEVICE_ATTRIBUTE_VULKAN_CIG_SUPPORTED), 0);
}

TEST(a_cap_hides_the_device_attributes_that_came_later)
{
    int value = -7;
    publish_driver(11040, CUDLI_SLOT_COUNT);
    cudli_state->search.version = 13000;
    cudli_state->native.DeviceGetAttribute = echo_below_138;
    assert_int_equal(attribute(118), 118);
    assert_int_equal(attribute(CUDL_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH), 0);
    assert_int_equal(attribute(CUDL_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT), 1);
    assert_int_equal(attribute(CUDL_DEVICE_ATTRIBUTE_HOST_NUMA_ID), -1);
    assert_int_equal(attribute(CUDL_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES), 1);
    check_named(cu->DeviceGetAttribute(&value, 125, 0), CUDL_ERROR_INVALID_VALUE,
                "IPC_EVENT_SUPPORTED", 12000);
    assert_status(cu->DeviceGetAttribute(&value, 120, 1), CUDL_ERROR_INVALID_DEVICE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_loses_its_spin_wait_and_a_context_that_is_current),
        cmocka_unit_test(a_launch_loses_just_the_hints_that_the_driver_lacks),
        cmocka_unit_test(setting_a_hint_only_checks_the_handle),
        cmocka_unit_test(jit_hints_are_left_out_and_results_reach_the_caller),
        cmocka_unit_test(a_device_attribute_is_answered_only_after_the_driver_rejects_it),
        cmocka_unit_test(a_cap_hides_the_device_attributes_that_came_later),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
