/* <cudl/sim.h>, and what one real GPU cannot show. It runs with two devices. */
#include "fixture.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>

TEST(a_failure_hits_the_call_that_was_asked_for)
{
    int count;
    cudl_device_ptr address;
    uint64_t before = sim->calls("cuMemAlloc");
    expect(sim->inject("cuNothing", 1, 2), CUDL_ERROR_NOT_FOUND);
    expect(sim->inject("cuMemAlloc_v", 1, 2), CUDL_ERROR_NOT_FOUND);
    expect_ok(sim->inject("cuMemAlloc", 2, CUDL_ERROR_OUT_OF_MEMORY));
    expect_ok(cu->MemAllocManaged(&address, 4, CUDL_MEM_ATTACH_GLOBAL));
    expect_ok(cu->MemAlloc_v2(&address, 4));
    expect(cu->MemAlloc_v2(&address, 4), CUDL_ERROR_OUT_OF_MEMORY);
    expect_ok(cu->MemAlloc_v2(&address, 4));
    expect(sim->calls("cuMemAlloc") - before, 3);
    expect(sim->count(CUDL_SIM_ALLOCATIONS), 4);
    expect_ok(sim->inject("cuStreamQuery_ptsz", 0, 4242));
    expect_ok(cu->StreamQuery(stream));
    expect(cu->StreamQuery_ptsz(stream), 4242);
    expect(cu->StreamQuery_ptsz(stream), 4242);
    sim->clear_failures();
    expect_ok(sim->inject(NULL, 2, CUDL_ERROR_UNKNOWN));
    expect_ok(cu->StreamQuery_ptsz(stream));
    assert_string_equal(sim->last_call(), "cuStreamQuery_ptsz");
    expect(cu->DeviceGetCount(&count), CUDL_ERROR_UNKNOWN);
    assert_string_equal(sim->last_failed(), "cuDeviceGetCount");
}

TEST(memory_runs_out_at_the_budget)
{
    cudl_device_ptr address;
    size_t available;
    expect_ok(sim->set_memory(0, sim->count(CUDL_SIM_DEVICE_BYTES) + 1000));
    expect(cu->MemAlloc_v2(&address, 1001), CUDL_ERROR_OUT_OF_MEMORY);
    expect_ok(cu->MemAlloc_v2(&address, 900));
    expect_ok(cu->MemGetInfo_v2(&available, NULL));
    expect(available, 100);
    expect_ok(sim->set_memory(0, 1 << 30));
    expect(sim->set_memory(2, 1), CUDL_ERROR_INVALID_DEVICE);
}

TEST(held_work_runs_a_step_at_a_time_and_only_as_needed)
{
    cudl_stream other;
    assert_ok(cu->StreamCreate(&other, CUDL_STREAM_NON_BLOCKING));
    sim->set_progress(CUDL_SIM_HOLD);
    uint64_t blocked = sim->count(CUDL_SIM_BLOCKED_CALLS);
    expect_ok(launch_scale(stream, 0, 1));
    expect_ok(launch_scale(stream, 0, 2));
    expect_ok(launch_scale(other, 0, 3));
    expect_ok(launch_scale(other, 0, 4));
    expect(cu->StreamQuery(stream), CUDL_ERROR_NOT_READY);
    expect(sim->count(CUDL_SIM_PENDING), 4);
    expect(sim->step(other, 1), 1);
    expect(sim->step(NULL, 1), 1);
    expect_ok(cu->StreamSynchronize(other));
    expect(sim->count(CUDL_SIM_BLOCKED_CALLS) - blocked, 1);
    expect(sim->step(NULL, SIZE_MAX), 1);
    expect(cell(0), 3142);
}

static void *synchronize(void *status)
{
    *(cudl_status *)status = cu->StreamSynchronize(stream);
    return NULL;
}

TEST(a_frozen_wait_blocks_until_another_thread_steps)
{
    pthread_t thread;
    cudl_status status = -1;
    uint64_t blocked = sim->count(CUDL_SIM_BLOCKED_CALLS);
    sim->set_progress(CUDL_SIM_FREEZE);
    expect_ok(launch_scale(stream, 0, 1));
    assert_int_equal(pthread_create(&thread, NULL, synchronize, &status), 0);
    while (sim->count(CUDL_SIM_BLOCKED_CALLS) == blocked)
        continue;
    expect(sim->step(stream, SIZE_MAX), 1);
    pthread_join(thread, NULL);
    expect_ok(status);
}

TEST(memory_freed_under_pending_work_is_noticed)
{
    cudl_stream other;
    cudl_device_ptr address;
    uint64_t freed = sim->count(CUDL_SIM_FREED_IN_USE);
    uint64_t bad = sim->count(CUDL_SIM_BAD_ACCESSES);
    assert_ok(cu->StreamCreate(&other, CUDL_STREAM_NON_BLOCKING));
    expect_ok(launch_scale(stream, 0, 1));
    expect_ok(cu->MemFree_v2(cells));
    expect(sim->count(CUDL_SIM_FREED_IN_USE) - freed, 1);
    expect(sim->count(CUDL_SIM_BAD_ACCESSES) - bad, 0);

    expect_ok(cu->MemAllocAsync(&cells, 64, other));
    expect_ok(cu->MemsetD8Async(cells, 0, 64, stream));
    expect_ok(cu->MemFreeAsync(cells, other));
    expect_ok(cu->StreamSynchronize(other));
    expect_ok(cu->MemAllocAsync(&address, 64, other));
    expect(address == cells, true);
    expect(cu->StreamSynchronize(stream), CUDL_ERROR_ILLEGAL_ADDRESS);
    expect(sim->count(CUDL_SIM_BAD_ACCESSES) - bad, 1);
    expect_ok(cu->CtxDestroy_v2(context));
    expect_ok(cu->MemFree_v2(address));
    sim->clear_failures();
    expect_ok(cu->CtxCreate_v2(&context, 0, 0));
}

TEST(a_fault_outlasts_a_reset_and_its_context)
{
    cudl_context other;
    assert_ok(cu->DevicePrimaryCtxRetain(&other, 0));
    cells = 8;
    expect_ok(launch_scale(stream, 0, 1));
    expect(cu->CtxSynchronize(), CUDL_ERROR_ILLEGAL_ADDRESS);
    expect_ok(cu->CtxDestroy_v2(context));
    expect_ok(cu->CtxPushCurrent_v2(other));
    expect(cu->CtxSynchronize(), CUDL_ERROR_ILLEGAL_ADDRESS);
    expect_ok(cu->CtxPopCurrent_v2(NULL));
    expect_ok(cu->DevicePrimaryCtxReset_v2(0));
    expect(cu->DevicePrimaryCtxRetain(&other, 0), CUDL_ERROR_ILLEGAL_ADDRESS);
    expect(cu->CtxCreate_v2(&other, 0, 0), CUDL_ERROR_ILLEGAL_ADDRESS);
    expect_ok(cu->DevicePrimaryCtxRelease_v2(0));

    sim->clear_failures();
    expect_ok(cu->CtxCreate_v2(&context, 0, 0));
    expect_ok(cu->CtxSynchronize());
}

static cudl_status remember(const cudl_sim_launch *launch, void *user)
{
    *(cudl_sim_launch *)user = *launch;
    return *(unsigned *)launch->arguments[1] == 9 ? CUDL_ERROR_ASSERT : CUDL_SUCCESS;
}

TEST(a_body_sees_its_launch_and_can_fault)
{
    cudl_sim_launch seen = {0};
    unsigned term = 9;
    expect_ok(sim->set_kernel("scale", NULL, NULL));
    expect_ok(launch_scale(stream, 0, 1));
    expect(cell(0), 0);
    expect_ok(sim->set_kernel("scale", remember, &seen));
    expect_ok(
        cu->LaunchKernel(scale, 2, 3, 4, 5, 6, 7, 8, stream, (void *[]){&cells, &term}, NULL));
    expect(cu->CtxSynchronize(), CUDL_ERROR_ASSERT);
    expect(seen.grid.z * 100 + seen.block.y * 10 + seen.shared_bytes, 468);
    expect(seen.stream == stream && seen.argument_count == 2, true);
}

TEST(a_kernel_reaches_a_peer_only_once_that_is_enabled)
{
    cudl_context peer;
    cudl_device_ptr own = cells;
    assert_ok(cu->CtxCreate_v2(&peer, 0, 1));
    assert_ok(cu->MemAlloc_v2(&cells, 4));
    expect_ok(cu->CtxPopCurrent_v2(NULL));
    expect_ok(cu->MemcpyPeer(cells, peer, own, context, 4));
    expect_ok(cu->CtxEnablePeerAccess(peer, 0));
    expect(cu->CtxEnablePeerAccess(peer, 0), CUDL_ERROR_PEER_ACCESS_ALREADY_ENABLED);
    expect_ok(launch_scale(stream, 0, 6));
    expect(cell(0), 6);
    expect_ok(cu->CtxDisablePeerAccess(peer));
    expect_ok(launch_scale(stream, 0, 6));
    expect(cu->CtxSynchronize(), CUDL_ERROR_ILLEGAL_ADDRESS);
    expect_ok(cu->CtxDestroy_v2(peer));
}

TEST(features_follow_their_attributes)
{
    struct cudli_affinity affinity = {0, 8};
    cudl_context limited;
    cudl_device_ptr address;
    expect_ok(sim->set_attribute(0, CUDL_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 0));
    expect(cu->MemAllocAsync(&address, 4, stream), CUDL_ERROR_NOT_SUPPORTED);
    expect_ok(sim->set_attribute(0, CUDL_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 1));
    expect_ok(sim->set_attribute(1, CUDL_DEVICE_ATTRIBUTE_MPS_ENABLED, 1));
    assert_ok(cu->CtxCreate_v3(&limited, &affinity, 1, 0, 1));
    affinity.sm_count = 0;
    expect_ok(cu->CtxGetExecAffinity(&affinity, 0));
    expect(affinity.sm_count, 8);
    expect_ok(cu->CtxDestroy_v2(limited));
    expect(cu->GLInit(), CUDL_ERROR_NOT_SUPPORTED);
}

TEST(a_mig_instance_has_a_uuid_of_its_own)
{
    struct cudli_uuid card;
    struct cudli_uuid instance;
    expect_ok(cu->DeviceGetUuid(&card, 1));
    expect_ok(cu->DeviceGetUuid_v2(&instance, 1));
    expect(memcmp(&card, &instance, sizeof card), 0);
    expect_ok(sim->set_name(1, "H100 MIG 1g.10gb"));
    expect_ok(cu->DeviceGetUuid_v2(&instance, 1));
    expect(memcmp(&card, &instance, sizeof card) != 0, true);
}

TEST(a_multicast_object_binds_its_teams_memory)
{
    const size_t granule = 2 << 20;
    struct cudli_multicast_properties team = {.device_count = 2, .bytes = 2 * granule};
    struct cudli_allocation_properties properties = {
        .type = CUDL_MEM_ALLOCATION_TYPE_PINNED, .location = {CUDL_MEM_LOCATION_TYPE_DEVICE, 1}};
    unsigned long long multicast;
    unsigned long long physical;
    expect(cu->MulticastCreate(&multicast, &team), CUDL_ERROR_NOT_SUPPORTED);
    expect_ok(sim->set_attribute(0, CUDL_DEVICE_ATTRIBUTE_MULTICAST_SUPPORTED, 1));
    assert_ok(cu->MulticastCreate(&multicast, &team));
    assert_ok(cu->MemCreate(&physical, granule, &properties, 0));
    expect(cu->MulticastBindMem(multicast, granule, physical, 0, granule, 0),
           CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->MulticastAddDevice(multicast, 1));
    expect_ok(cu->MulticastBindMem(multicast, granule, physical, 0, granule, 0));
    expect(cu->MulticastUnbind(multicast, 1, 0, granule), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->MulticastUnbind(multicast, 1, granule, granule));
    expect_ok(cu->MemRelease(physical));
    expect_ok(cu->MemRelease(multicast));
}

static void count_one(void *user)
{
    ++*(int *)user;
}

/* Counts its host functions, or leaves a negative count if a call fails. */
static void *churn(void *user)
{
    int *count = user;
    cudl_status failed = cu->CtxSetCurrent(context);
    for (int i = 0; i < 200 && !failed; i++) {
        cudl_device_ptr address = 0;
        cudl_stream own = NULL;
        int value = -1;
        failed |= cu->StreamCreate(&own, (unsigned)i % 2);
        failed |= cu->MemAlloc_v2(&address, 4);
        failed |= cu->MemcpyHtoDAsync_v2(address, &i, 4, own);
        failed |= cu->LaunchHostFunc(own, count_one, count);
        failed |= cu->MemcpyDtoHAsync_v2(&value, address, 4, own);
        failed |= value != i;
        failed |= cu->MemFree_v2(address);
        failed |= cu->StreamDestroy_v2(own);
    }
    *count = failed ? -1 : *count;
    return NULL;
}

TEST(threads_share_one_context)
{
    pthread_t threads[4];
    int counts[4] = {0};
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, &counts[i]), 0);
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        expect(counts[i], 200);
    }
}

static pthread_key_t ending;
static atomic_int stage;
static atomic_bool held_up;

static void end_slowly(void *unused)
{
    (void)unused;
    do
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    while (held_up);
    stage = 2;
}

static void watch_this_thread(void *unused)
{
    (void)unused;
    pthread_setspecific(ending, &ending);
    stage = 1;
}

static void wait_for_a_host_function(void)
{
    stage = 0;
    assert_int_equal(pthread_key_create(&ending, end_slowly), 0);
    assert_ok(cu->LaunchHostFunc(stream, watch_this_thread, NULL));
    while (stage == 0)
        sched_yield();
    expect_ok(cu->StreamSynchronize(stream));
}

TEST(a_wait_for_a_host_function_leaves_no_thread_behind)
{
    wait_for_a_host_function();
    expect(stage, 2);
}

TEST(a_thread_that_cannot_end_does_not_deadlock_that_wait)
{
    held_up = true;
    wait_for_a_host_function();
    expect(stage, 1);
    held_up = false;
    while (stage != 2)
        sched_yield();
}

TEST(work_that_keeps_restarting_the_thread_all_runs)
{
    for (unsigned i = 1; i <= 500; i++) {
        expect_ok(cu->StreamWriteValue32_v2(stream, cells, i, 0));
        sched_yield();
    }
    expect(cell(0), 500);
}

TEST(damaged_ptx_never_crashes_or_leaks)
{
    uint64_t seed = 1;
    size_t length = strlen(scale_ptx);
    int refused = 0;
    for (int round = 0; round < 3000; round++) {
        static const char marks[] = "{}()[];,.\"/*=0 9\n";
        char text[1024];
        memcpy(text, scale_ptx, length + 1);
        for (int i = 0; i < 3; i++)
            text[next_random(&seed) % length] = marks[next_random(&seed) % sizeof marks];
        if (cu->ModuleLoadData(&module, text) == CUDL_SUCCESS)
            expect_ok(cu->ModuleUnload(module));
        else
            refused++;
    }
    expect(refused > 1000 && refused < 3000, true);
    expect(sim->count(CUDL_SIM_MODULES), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_failure_hits_the_call_that_was_asked_for),
        CASE(memory_runs_out_at_the_budget),
        CASE(held_work_runs_a_step_at_a_time_and_only_as_needed),
        CASE(a_frozen_wait_blocks_until_another_thread_steps),
        CASE(memory_freed_under_pending_work_is_noticed),
        CASE(a_fault_outlasts_a_reset_and_its_context),
        CASE(a_body_sees_its_launch_and_can_fault),
        CASE(a_kernel_reaches_a_peer_only_once_that_is_enabled),
        CASE(features_follow_their_attributes),
        CASE(a_mig_instance_has_a_uuid_of_its_own),
        CASE(a_multicast_object_binds_its_teams_memory),
        CASE(threads_share_one_context),
        CASE(a_thread_that_cannot_end_does_not_deadlock_that_wait),
        CASE(a_wait_for_a_host_function_leaves_no_thread_behind),
        CASE(work_that_keeps_restarting_the_thread_all_runs),
        CASE(damaged_ptx_never_crashes_or_leaks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
