#include "fixture.h"

TEST(a_device_refuses_what_it_does_not_have)
{
    int value;
    char text[32];
    cudl_device device = -1;
    expect(cu->Init(1), CUDL_ERROR_INVALID_VALUE);
    expect(cu->DeviceGet(&device, 99), CUDL_ERROR_INVALID_DEVICE);
    expect(cu->DeviceGet(NULL, 0), CUDL_ERROR_INVALID_VALUE);
    expect(cu->DeviceGetAttribute(&value, 0, 0), CUDL_ERROR_INVALID_VALUE);
    expect(cu->DeviceGetAttribute(&value, 255, 0), CUDL_ERROR_INVALID_VALUE);
    expect(cu->DeviceGetAttribute(&value, 1, 99), CUDL_ERROR_INVALID_DEVICE);
    expect_ok(cu->DeviceGetPCIBusId(text, sizeof text, 0));
    expect_ok(cu->DeviceGetByPCIBusId(&device, text));
    expect(device, 0);
    expect(cu->DeviceGetByPCIBusId(&device, "0000:fe:1f.0"), CUDL_ERROR_INVALID_DEVICE);
    expect(cu->DeviceGetByPCIBusId(&device, "words"), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->DeviceCanAccessPeer(&value, 0, 0));
    expect(value, 0);
    expect(cu->DeviceGetP2PAttribute(&value, 1, 0, 0), CUDL_ERROR_INVALID_DEVICE);
}

TEST(contexts_stack_and_a_missing_one_is_an_error)
{
    cudl_context second;
    cudl_context found;
    cudl_device_ptr address;
    expect_ok(cu->CtxCreate_v2(&second, CUDL_CTX_SCHED_YIELD, 0));
    expect(cu->CtxEnablePeerAccess(context, 0), CUDL_ERROR_PEER_ACCESS_UNSUPPORTED);
    expect(cu->CtxDisablePeerAccess(context), CUDL_ERROR_PEER_ACCESS_NOT_ENABLED);
    expect(launch_scale(NULL, 0, 1), CUDL_ERROR_INVALID_HANDLE);
    expect_ok(cu->CtxDestroy_v2(second));
    expect_ok(cu->CtxPopCurrent_v2(&found));
    expect(found == context, true);
    expect(cu->CtxPopCurrent_v2(&found), CUDL_ERROR_INVALID_CONTEXT);
    expect(cu->MemAlloc_v2(&address, 4), CUDL_ERROR_INVALID_CONTEXT);
    expect(cu->CtxSynchronize(), CUDL_ERROR_INVALID_CONTEXT);
    expect(cu->StreamQuery(NULL), CUDL_ERROR_INVALID_CONTEXT);
    expect(cu->MemFree_v2(0), CUDL_SUCCESS);
    expect_ok(cu->StreamQuery(stream));
    expect(cu->CtxPushCurrent_v2(NULL), CUDL_ERROR_INVALID_VALUE);
    expect(cu->CtxDestroy_v2(NULL), CUDL_ERROR_INVALID_VALUE);
    expect(cu->CtxCreate_v2(&second, 3, 0), CUDL_ERROR_INVALID_VALUE);
    expect(cu->CtxCreate_v2(&second, 0x1000, 0), CUDL_ERROR_INVALID_VALUE);
    expect(cu->CtxCreate_v3(&second, &(struct cudli_affinity){0, 8}, 1, 0, 0),
           CUDL_ERROR_UNSUPPORTED_EXEC_AFFINITY);
    expect_ok(cu->CtxPushCurrent_v2(context));
}

TEST(a_primary_context_lives_while_it_is_retained)
{
    cudl_context primary;
    cudl_context again;
    cudl_device_ptr address;
    unsigned flags;
    int active;
    expect_ok(cu->DevicePrimaryCtxSetFlags_v2(0, CUDL_CTX_SCHED_BLOCKING_SYNC));
    expect_ok(cu->DevicePrimaryCtxRetain(&primary, 0));
    expect_ok(cu->DevicePrimaryCtxGetState(0, &flags, &active));
    expect(active, 1);
    expect(flags, CUDL_CTX_SCHED_BLOCKING_SYNC);
    expect(cu->CtxDestroy_v2(primary), CUDL_ERROR_INVALID_CONTEXT);
    expect_ok(cu->CtxPushCurrent_v2(primary));
    expect_ok(cu->DevicePrimaryCtxReset_v2(0));
    expect(cu->MemAlloc_v2(&address, 4), CUDL_ERROR_CONTEXT_IS_DESTROYED);
    expect_ok(cu->DevicePrimaryCtxGetState(0, &flags, &active));
    expect(active, 0);
    expect(flags, 0);
    expect_ok(cu->DevicePrimaryCtxRetain(&again, 0));
    expect(again == primary, true);
    expect_ok(cu->MemAlloc_v2(&address, 4));
    expect_ok(cu->DevicePrimaryCtxRelease_v2(0));
    expect_ok(cu->DevicePrimaryCtxGetState(0, &flags, &active));
    expect(active, 1);
    expect_ok(cu->DevicePrimaryCtxRelease_v2(0));
    expect(cu->DevicePrimaryCtxRelease_v2(0), CUDL_ERROR_INVALID_CONTEXT);
    expect(cu->CtxSynchronize(), CUDL_ERROR_CONTEXT_IS_DESTROYED);
    expect_ok(cu->CtxPopCurrent_v2(NULL));
}

TEST(a_context_keeps_its_limits_and_preferences)
{
    size_t limit;
    int value;
    unsigned flags;
    expect_ok(cu->CtxGetFlags(&flags));
    expect(flags, 0);
    expect_ok(cu->CtxGetLimit(&limit, CUDL_LIMIT_STACK_SIZE));
    expect(limit, 1024);
    expect_ok(cu->CtxSetLimit(CUDL_LIMIT_STACK_SIZE, 2049));
    expect_ok(cu->CtxGetLimit(&limit, CUDL_LIMIT_STACK_SIZE));
    expect(limit, 2064);
    expect(cu->CtxGetLimit(&limit, 99), CUDL_ERROR_INVALID_VALUE);
    expect(cu->CtxGetLimit(&limit, CUDL_LIMIT_DEV_RUNTIME_SYNC_DEPTH),
           CUDL_ERROR_UNSUPPORTED_LIMIT);
    expect(cu->CtxSetLimit(CUDL_LIMIT_STACK_SIZE, 1 << 20), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->CtxSetCacheConfig(CUDL_FUNC_CACHE_PREFER_L1));
    expect_ok(cu->CtxGetCacheConfig(&value));
    expect(value, CUDL_FUNC_CACHE_PREFER_L1);
    expect(cu->CtxSetCacheConfig(9), CUDL_ERROR_INVALID_VALUE);
    expect_ok(cu->CtxGetSharedMemConfig(&value));
    expect(value, CUDL_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE);
    expect_ok(cu->CtxGetStreamPriorityRange(NULL, &value));
    expect(value, -5);
    expect_ok(cu->ProfilerStart());
    expect_ok(cu->ProfilerStop());
}

TEST(a_green_context_owns_its_streams)
{
    struct sim_resource whole = {0};
    struct sim_resource part = {0};
    unsigned count = 1;
    cudl_resource_description description;
    cudl_green_context green;
    cudl_green_context found;
    cudl_stream own;
    assert_ok(cu->DeviceGetDevResource(0, &whole, CUDL_DEV_RESOURCE_TYPE_SM));
    assert_ok(cu->DevSmResourceSplitByCount(&part, &count, &whole, NULL, 0, 9));
    expect(part.sm_count, 16);
    assert_ok(cu->DevResourceGenerateDesc(&description, &part, 1));
    assert_ok(cu->GreenCtxCreate(&green, description, 0, CUDL_GREEN_CTX_DEFAULT_STREAM));
    assert_ok(cu->GreenCtxStreamCreate(&own, green, CUDL_STREAM_NON_BLOCKING, 0));
    expect_ok(cu->StreamGetGreenCtx(own, &found));
    expect(found == green, true);
    expect_ok(cu->StreamGetGreenCtx(stream, &found));
    expect(found == NULL, true);
    expect_ok(cu->StreamDestroy_v2(own));
    expect_ok(cu->GreenCtxDestroy(green));
}

/* On a GPU this spoils the whole process, so it comes last. */
TEST(a_fault_stays_with_its_context)
{
    cudl_device_ptr address = 8;
    unsigned term = 0;
    cudl_device device;
    expect_ok(
        cu->LaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&address, &term}, NULL));
    expect(cu->StreamSynchronize(stream), CUDL_ERROR_ILLEGAL_ADDRESS);
    expect(cu->MemAlloc_v2(&address, 4), CUDL_ERROR_ILLEGAL_ADDRESS);
    expect(cu->MemFree_v2(cells), CUDL_ERROR_ILLEGAL_ADDRESS);
    expect(cu->StreamQuery(stream), CUDL_ERROR_ILLEGAL_ADDRESS);
    expect(cu->StreamDestroy_v2(stream), CUDL_ERROR_ILLEGAL_ADDRESS);
    expect(cu->ModuleUnload(module), CUDL_ERROR_ILLEGAL_ADDRESS);
    expect_ok(cu->CtxGetDevice(&device));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_device_refuses_what_it_does_not_have),
        CASE(contexts_stack_and_a_missing_one_is_an_error),
        CASE(a_primary_context_lives_while_it_is_retained),
        CASE(a_context_keeps_its_limits_and_preferences),
        CASE(a_green_context_owns_its_streams),
        CASE(a_fault_stays_with_its_context),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
