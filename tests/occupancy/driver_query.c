/* The offline answers beside the driver's, for kernels that the driver compiles. */
#include "cases.h"

#include "driver.h"

#include <stdio.h>

enum {
    KERNEL_COUNT = 24,
    PTX_SIZE = 32768,
};

static cudl_context context;
static cudl_architecture sm = {.size = sizeof sm};
static cudl_module modules[KERNEL_COUNT];
static cudl_function kernels[KERNEL_COUNT];

static int barriers_of(int kernel)
{
    return kernel % 3 == 1 ? 1 + kernel * 5 % 16 : 1;
}

static int static_shared_of(int kernel)
{
    return kernel % 2 ? 4 + kernel * kernel * 84 : 4;
}

/* Volatile accesses keep `values` registers alive at once. */
static void write_kernel(int kernel, char *ptx)
{
    int values = kernel < 6 ? 1 + 5 * kernel : kernel * 9 - 25;
    ptx += sprintf(
        ptx,
        ".version 7.0\n.target sm_52\n.address_size 64\n.visible .entry k(.param .u64 p)%s {\n"
        ".reg .u64 %%a;\n.reg .u32 %%v<256>;\n.shared .align 4 .b8 s[%d];\nld.param.u64 %%a, "
        "[p];\n",
        kernel % 8 == 4 ? " .maxntid 200, 1, 1" : "", static_shared_of(kernel));
    for (int i = 0; i < values; i++)
        ptx += sprintf(ptx, "ld.volatile.global.u32 %%v%d, [%%a+%d];\n", i, 4 * i);
    ptx +=
        sprintf(ptx, "st.volatile.shared.u32 [s], %%v0;\nbar.sync %d;\n", barriers_of(kernel) - 1);
    for (int i = 0; i < values; i++)
        ptx += sprintf(ptx, "st.volatile.global.u32 [%%a+%d], %%v%d;\n", 4 * i, i);
    sprintf(ptx, "ret;\n}\n");
}

static int set_up(__attribute__((unused)) void **state)
{
    static char ptx[PTX_SIZE];
    assert_ok(cudl_architecture_get_for_device(0, &sm));
    assert_ok(cudli_table()->DevicePrimaryCtxRetain(&context, 0));
    assert_ok(cudli_table()->CtxSetCurrent(context));
    for (int i = 0; i < KERNEL_COUNT; i++) {
        write_kernel(i, ptx);
        assert_ok(cudli_table()->ModuleLoadData(&modules[i], ptx));
        assert_ok(cudli_table()->ModuleGetFunction(&kernels[i], modules[i], "k"));
    }
    return 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
    for (int i = 0; i < KERNEL_COUNT; i++)
        assert_ok(cudli_table()->ModuleUnload(modules[i]));
    return cudli_table()->DevicePrimaryCtxRelease_v2(0);
}

static cudl_kernel_needs configure(int kernel, int carveout, bool optin)
{
    cudl_kernel_needs needs = {.size = sizeof needs};
    assert_ok(cudl_occupancy_query_needs(kernels[kernel], &needs));
    int limit = optin ? sm.shared_per_block_optin : sm.shared_per_block;
    assert_ok(cudli_table()->FuncSetAttribute(kernels[kernel],
                                              CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                              limit - (int)needs.static_shared));
    assert_ok(cudli_table()->FuncSetAttribute(
        kernels[kernel], CUDL_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, carveout));
    assert_ok(cudl_occupancy_query_needs(kernels[kernel], &needs));
    return needs;
}

TEST(the_devices_limits_are_its_rows)
{
    cudl_architecture row = {.size = sizeof row};
    assert_ok(cudl_architecture_get(sm.major, sm.minor, &row));
    assert_true(sm.sm_count > 0);
    row.sm_count = sm.sm_count;
    assert_memory_equal(&row, &sm, sizeof sm);
    assert_status(cudl_architecture_get_for_device(4096, &row), CUDL_ERROR_INVALID_DEVICE);
    assert_int_equal(row.major, 0);
}

TEST(offline_blocks_equal_the_drivers)
{
    uint64_t seed = 1;
    for (int round = 0; round < 20 * KERNEL_COUNT; round++) {
        int kernel = round % KERNEL_COUNT;
        cudl_kernel_needs needs =
            configure(kernel, below(&seed, 2) ? -1 : below(&seed, 101), below(&seed, 2));
        for (int i = 0; i < 50; i++) {
            int size = 1 + below(&seed, i % 2 ? needs.max_block_size : 64);
            int offline;
            int live;
            int resident;
            needs.dynamic_shared = random_bytes(&seed, sm.shared_per_sm);
            assert_ok(cudl_occupancy_blocks(&sm, &needs, size, &offline));
            assert_ok(
                cudl_occupancy_query_blocks(kernels[kernel], size, needs.dynamic_shared, 0, &live));
            if (offline != live)
                fail_msg("kernel %d, %d threads, %zu bytes, carve-out %d: %d, not %d", kernel, size,
                         needs.dynamic_shared, needs.carveout, offline, live);
            assert_ok(cudl_occupancy_query_resident_blocks(kernels[kernel], size,
                                                           needs.dynamic_shared, &resident));
            assert_int_equal(resident, offline * sm.sm_count);
        }
    }
}

TEST(inferred_barriers_allow_what_the_real_ones_do)
{
    if (driver_is_simulated()) {
        skip_because("the simulator compiles nothing");
        return;
    }
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++) {
        struct launch inferred = {sm, configure(kernel, -1, false), 32};
        struct launch known = inferred;
        known.needs.barriers = barriers_of(kernel);
        assert_int_equal(occupancy_of(&inferred).blocks, occupancy_of(&known).blocks);
        assert_true(inferred.needs.static_shared >= (size_t)static_shared_of(kernel));
    }
}

TEST(a_kernels_own_cache_preference_is_inferred)
{
    uint64_t seed = 3;
    for (int round = 0; round < 4 * KERNEL_COUNT; round++) {
        int kernel = round / 4;
        /* Each kernel ends with no preference, as the other tests expect. */
        int preference = CUDL_FUNC_CACHE_PREFER_EQUAL - round % 4;
        assert_ok(cudli_table()->FuncSetCacheConfig(kernels[kernel], preference));
        cudl_kernel_needs needs = configure(kernel, -1, below(&seed, 2));
        for (int i = 0; i < 50; i++) {
            int offline;
            int live;
            needs.dynamic_shared = random_bytes(&seed, (int)needs.max_dynamic_shared);
            assert_ok(cudl_occupancy_blocks(&sm, &needs, 32, &offline));
            assert_ok(
                cudl_occupancy_query_blocks(kernels[kernel], 32, needs.dynamic_shared, 0, &live));
            if (offline != live)
                fail_msg("kernel %d, preference %d taken for %d, %zu bytes: %d, not %d", kernel,
                         preference, needs.cache_preference, needs.dynamic_shared, offline, live);
        }
    }
}

static size_t driver_bytes(int block_size)
{
    return 100 * (size_t)block_size;
}

static size_t own_bytes(int block_size, __attribute__((unused)) void *user)
{
    return driver_bytes(block_size);
}

TEST(the_offline_search_equals_the_drivers)
{
    uint64_t seed = 2;
    for (int round = 0; round < 20 * KERNEL_COUNT; round++) {
        int kernel = round % KERNEL_COUNT;
        cudl_kernel_needs needs = configure(kernel, -1, below(&seed, 2));
        needs.dynamic_shared = random_bytes(&seed, (int)needs.max_dynamic_shared - 1);
        bool varies = below(&seed, 4) == 0;
        cudl_block_search search = {.size = sizeof search,
                                    .dynamic_shared = varies ? own_bytes : NULL,
                                    .max_block_size = below(&seed, 2) ? 0 : below(&seed, 1024)};
        cudl_block_choice offline = {.size = sizeof offline};
        cudl_block_choice live = {.size = sizeof live};
        assert_ok(cudl_occupancy_best_block_size(&sm, &needs, &search, &offline));
        assert_ok(cudl_occupancy_query_block_size(kernels[kernel], needs.dynamic_shared,
                                                  varies ? driver_bytes : NULL,
                                                  search.max_block_size, &live));
        assert_int_equal(live.block_size, offline.block_size);
        assert_int_equal(live.blocks, offline.blocks);
        assert_int_equal(live.min_grid_size, offline.min_grid_size);
    }
}

/* Which SMs are switched off differs from card to card, but they come in pairs. */
TEST(clusters_of_two_fill_the_device_or_are_refused_for_an_old_driver)
{
    int clusters;
    int largest;
    struct launch launch = {sm, configure(0, -1, false), 1024};
    cudl_status status =
        cudl_occupancy_query_clusters(kernels[0], 1024, 0, (cudl_dim3){2, 0, 0}, &clusters);
    if (driver_version() < 11080) {
        assert_status(status, CUDL_ERROR_NOT_SUPPORTED);
        assert_contains(cudl_last_error(), "11.8");
    } else if (sm.portable_cluster_size == 0) {
        skip_because("the device has no clusters");
    } else {
        assert_ok(status);
        assert_int_equal(clusters, occupancy_of(&launch).blocks * sm.sm_count / 2);
        assert_ok(cudl_occupancy_query_cluster_size(kernels[0], 1024, 0, &largest));
        assert_int_equal(largest, sm.portable_cluster_size);
    }
}

TEST(a_failed_query_names_itself_and_leaves_zero)
{
    int blocks = 7;
    assert_int_not_equal(cudl_occupancy_query_blocks(NULL, 32, 0, 0, &blocks), CUDL_SUCCESS);
    assert_contains(cudl_last_error(), "cudl_occupancy_query_blocks");
    assert_int_equal(blocks, 0);
    assert_status(cudl_occupancy_query_cluster_size(kernels[0], 0, 0, &blocks),
                  CUDL_ERROR_INVALID_VALUE);
    assert_ok(cudli_table()->CtxSetCurrent(NULL));
    cudl_status status = cudl_occupancy_query_needs(kernels[0], NEEDS(.registers = 1));
    assert_ok(cudli_table()->CtxSetCurrent(context));
    assert_status(status, CUDL_ERROR_INVALID_CONTEXT);
    assert_contains(cudl_last_error(), "must be current");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_devices_limits_are_its_rows),
        cmocka_unit_test(offline_blocks_equal_the_drivers),
        cmocka_unit_test(inferred_barriers_allow_what_the_real_ones_do),
        cmocka_unit_test(a_kernels_own_cache_preference_is_inferred),
        cmocka_unit_test(the_offline_search_equals_the_drivers),
        cmocka_unit_test(clusters_of_two_fill_the_device_or_are_refused_for_an_old_driver),
        cmocka_unit_test(a_failed_query_names_itself_and_leaves_zero),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
