/*
 * What each bridge between versions of a call hands to the other version, and what it refuses. The
 * driver here is a recorder, and every argument is distinct and non-zero, so that a shift or a swap
 * shows.
 */
#include "recorder.h"

#include <string.h>

static const cudl_table *const cu = &cudli_direct;
static const uint64_t wide = 0x700000009;
static const struct cudli_edge plain[2];
static const struct cudli_edge special[2] = {{0}, {.to_port = 1}};

TEST(context_creation_drops_only_empty_parameters)
{
    struct cudli_context_params params = {H(5), 2, NULL};
    BRIDGE(11040, CtxCreate_v4, CtxCreate_v3);
    FORWARDS(cu->CtxCreate_v4(H(1), &params, 3, 4), 1, 5, 2, 3, 4);
    params.graphics = H(6);
    check_refused(cu->CtxCreate_v4(H(1), &params, 3, 4), "graphics");

    BRIDGE(11000, CtxCreate_v4, CtxCreate_v2);
    FORWARDS(cu->CtxCreate_v4(H(1), NULL, 3, 4), 1, 3, 4);
    params.graphics = NULL;
    check_refused(cu->CtxCreate_v4(H(1), &params, 3, 4), "affinity");

    BRIDGE(11000, CtxCreate_v3, CtxCreate_v2);
    FORWARDS(cu->CtxCreate_v3(H(1), H(2), 0, 3, 4), 1, 3, 4);
    check_refused(cu->CtxCreate_v3(H(1), H(2), 1, 3, 4), "affinity");
}

static cudl_context pushed;

static cudl_status push(cudl_context context)
{
    pushed = context;
    return context == H(9) ? CUDL_SUCCESS : CUDL_ERROR_INVALID_CONTEXT;
}

static cudl_status pop(cudl_context *context)
{
    *context = calls == 1 ? pushed : NULL;
    pushed = *context == H(9) ? H(10) : NULL;
    return CUDL_SUCCESS;
}

TEST(a_given_context_is_popped_again_even_if_the_call_fails)
{
    BRIDGE(12090, CtxGetDevice_v2, CtxGetDevice);
    FORWARDS(cu->CtxGetDevice_v2(H(1), NULL), 1);
    REPLACE(CtxPushCurrent_v2, push);
    REPLACE(CtxPopCurrent_v2, pop);
    FORWARDS(cu->CtxGetDevice_v2(H(1), H(9)), 1);
    assert_ptr_equal(pushed, H(10));

    BRIDGE(12090, CtxSynchronize_v2, CtxSynchronize);
    REPLACE(CtxPushCurrent_v2, push);
    REPLACE(CtxPopCurrent_v2, pop);
    assert_status(cu->CtxSynchronize_v2(H(8)), CUDL_ERROR_INVALID_CONTEXT);
    FORWARDS(cu->CtxSynchronize_v2(H(9)), ANY);
    assert_ptr_equal(pushed, H(10));
}

static cudl_status name_device(char *name, int size, cudl_device device)
{
    snprintf(name, (size_t)size, "%s", device == 3 ? "A100-SXM4-40GB MIG 1g.5gb" : "A100");
    return CUDL_SUCCESS;
}

TEST(a_uuid_is_refused_for_a_mig_instance)
{
    BRIDGE(11020, DeviceGetUuid_v2, DeviceGetUuid);
    REPLACE(DeviceGetName, name_device);
    FORWARDS(cu->DeviceGetUuid_v2(H(1), 2), 1, 2);
    check_refused(cu->DeviceGetUuid_v2(H(1), 3), "MIG");
}

static const cudl_memory_location on_device = {CUDL_MEM_LOCATION_TYPE_DEVICE, 4};
static const cudl_memory_location on_host = {CUDL_MEM_LOCATION_TYPE_HOST, 4};
static const cudl_memory_location on_node = {CUDL_MEM_LOCATION_TYPE_HOST_NUMA, 4};

static void check_prefetch(cudl_status (*prefetch)(cudl_device_ptr, size_t, cudl_memory_location,
                                                   unsigned, cudl_stream))
{
    FORWARDS(prefetch(wide, wide + 1, on_device, 0, H(5)), wide, wide + 1, 4, 5);
    FORWARDS(prefetch(1, 2, on_host, 0, H(5)), 1, 2, UINT32_MAX, 5);
    check_refused(prefetch(1, 2, on_node, 0, H(5)), "LOCATION_TYPE_HOST_NUMA");
    assert_status(prefetch(1, 2, on_device, 1, H(5)), CUDL_ERROR_INVALID_VALUE);
}

TEST(a_location_becomes_a_device_or_the_host)
{
    BRIDGE(12000, MemAdvise_v2, MemAdvise);
    FORWARDS(cu->MemAdvise_v2(wide, wide + 1, 3, on_device), wide, wide + 1, 3, 4);
    FORWARDS(cu->MemAdvise_v2(1, 2, 5, on_host), 1, 2, 5, UINT32_MAX);
    FORWARDS(cu->MemAdvise_v2(7, 2, CUDL_MEM_ADVISE_SET_READ_MOSTLY, on_node), 7, 2, 1);
    check_refused(cu->MemAdvise_v2(1, 2, 3, on_node), "LOCATION_TYPE_HOST_NUMA");
    BRIDGE(12000, MemPrefetchAsync_v2, MemPrefetchAsync);
    check_prefetch(cu->MemPrefetchAsync_v2);
    BRIDGE(12000, MemPrefetchAsync_v2_ptsz, MemPrefetchAsync_ptsz);
    check_prefetch(cu->MemPrefetchAsync_v2_ptsz);
}

TEST(batched_copies_get_a_place_for_the_failed_index)
{
    BRIDGE(12080, MemcpyBatchAsync_v2, MemcpyBatchAsync);
    FORWARDS(cu->MemcpyBatchAsync_v2(H(1), H(2), H(3), 4, H(5), H(6), 7, H(8)), 1, 2, 3, 4, 5, 6, 7,
             ANY, 8);
    assert_int_not_equal(recorded[7], 0);
    BRIDGE(12080, MemcpyBatchAsync_v2_ptsz, MemcpyBatchAsync_ptsz);
    FORWARDS(cu->MemcpyBatchAsync_v2_ptsz(H(1), H(2), H(3), 4, H(5), H(6), 7, H(8)), 1, 2, 3, 4, 5,
             6, 7, ANY, 8);
    BRIDGE(12080, Memcpy3DBatchAsync_v2, Memcpy3DBatchAsync);
    FORWARDS(cu->Memcpy3DBatchAsync_v2(1, H(2), 3, H(4)), 1, 2, ANY, 3, 4);
    BRIDGE(12080, Memcpy3DBatchAsync_v2_ptsz, Memcpy3DBatchAsync_ptsz);
    FORWARDS(cu->Memcpy3DBatchAsync_v2_ptsz(1, H(2), 3, H(4)), 1, 2, ANY, 3, 4);
}

static cudl_status open_once(cudl_device_ptr *address, cudl_ipc_memory_handle handle,
                             unsigned flags)
{
    if (*address)
        return CUDL_ERROR_ALREADY_MAPPED;
    *address = handle.bytes[63] * 10ULL + flags;
    return CUDL_SUCCESS;
}

TEST(an_ipc_handle_opens_only_once)
{
    cudl_device_ptr address = 0;
    cudl_ipc_memory_handle handle = {.bytes[63] = 4};
    BRIDGE(11000, IpcOpenMemHandle_v2, IpcOpenMemHandle);
    REPLACE(IpcOpenMemHandle, open_once);
    assert_ok(cu->IpcOpenMemHandle_v2(&address, handle, 1));
    assert_int_equal(address, 41);
    assert_status(cu->IpcOpenMemHandle_v2(&address, handle, 1), CUDL_ERROR_NOT_SUPPORTED);
    assert_contains(cudl_last_error(), "open already");
}

static cudl_status locate_handle(struct cudli_allocation_properties *properties,
                                 unsigned long long memory)
{
    properties->location = memory == 5 ? on_device : on_host;
    return CUDL_SUCCESS;
}

static cudl_status locate_pointer(int *value, int attribute, cudl_device_ptr address)
{
    int type = address == 5 ? CUDL_MEMORYTYPE_DEVICE : CUDL_MEMORYTYPE_HOST;
    *value = attribute == CUDL_POINTER_ATTRIBUTE_MEMORY_TYPE ? type : on_device.id;
    return CUDL_SUCCESS;
}

TEST(multicast_binds_only_memory_of_the_given_device)
{
    BRIDGE(13000, MulticastBindMem_v2, MulticastBindMem);
    REPLACE(MemGetAllocationPropertiesFromHandle, locate_handle);
    FORWARDS(cu->MulticastBindMem_v2(1, 4, 3, 5, 6, 7, 8), 1, 3, 5, 6, 7, 8);
    check_refused(cu->MulticastBindMem_v2(1, 2, 3, 5, 6, 7, 8), "given device");
    check_refused(cu->MulticastBindMem_v2(1, 4, 3, 9, 6, 7, 8), "given device");
    BRIDGE(13000, MulticastBindAddr_v2, MulticastBindAddr);
    REPLACE(PointerGetAttribute, locate_pointer);
    FORWARDS(cu->MulticastBindAddr_v2(1, 4, 3, 5, 6, 7), 1, 3, 5, 6, 7);
    check_refused(cu->MulticastBindAddr_v2(1, 2, 3, 5, 6, 7), "given device");
    check_refused(cu->MulticastBindAddr_v2(1, 4, 3, 9, 6, 7), "given device");
}

static cudl_status green_context_of(cudl_stream stream, cudl_green_context *green)
{
    *green = stream == H(7) ? H(8) : NULL;
    return CUDL_SUCCESS;
}

static void check_stream_context(cudl_status (*get)(cudl_stream, cudl_context *,
                                                    cudl_green_context *))
{
    REPLACE(StreamGetGreenCtx, green_context_of);
    FORWARDS(get(H(1), H(2), H(3)), 1, 2);
    check_refused(get(H(7), H(2), H(3)), "green context");
}

TEST(a_stream_of_a_green_context_is_refused)
{
    BRIDGE(12040, StreamGetCtx_v2, StreamGetCtx);
    check_stream_context(cu->StreamGetCtx_v2);
    BRIDGE(12040, StreamGetCtx_v2_ptsz, StreamGetCtx_ptsz);
    check_stream_context(cu->StreamGetCtx_v2_ptsz);
}

TEST(a_host_function_blocks_in_place_of_spinning)
{
    cudl_host_fn function = (cudl_host_fn)cudli_entry_from_address(H(2));
    BRIDGE(13010, LaunchHostFunc_v2, LaunchHostFunc);
    FORWARDS(cu->LaunchHostFunc_v2(H(1), function, H(3), 0), 1, 2, 3);
    FORWARDS(cu->LaunchHostFunc_v2(H(1), function, H(3), 1), 1, 2, 3);
    BRIDGE(13010, LaunchHostFunc_v2_ptsz, LaunchHostFunc_ptsz);
    FORWARDS(cu->LaunchHostFunc_v2_ptsz(H(1), function, H(3), 0), 1, 2, 3);
    assert_status(cu->LaunchHostFunc_v2_ptsz(H(1), function, H(3), 2), CUDL_ERROR_INVALID_VALUE);
}

TEST(event_time_passes_straight_on)
{
    BRIDGE(12060, EventElapsedTime_v2, EventElapsedTime);
    FORWARDS(cu->EventElapsedTime_v2(H(1), H(2), H(3)), 1, 2, 3);
}

static size_t slot_of(const char *call, const char *version, const char *variant)
{
    char name[64];
    snprintf(name, sizeof name, "cuStream%s%s%s", call, version, variant);
    return cudli_slot_find(name);
}

TEST(stream_values_go_both_ways)
{
    typedef cudl_status value_fn(cudl_stream, cudl_device_ptr, uint64_t, unsigned);
    const char *names[] = {"WaitValue32", "WriteValue32", "WaitValue64", "WriteValue64"};
    for (size_t i = 0; i < 8; i++) {
        size_t first = slot_of(names[i / 2], "", i % 2 ? "_ptsz" : "");
        size_t second = slot_of(names[i / 2], "_v2", i % 2 ? "_ptsz" : "");
        bind_driver(11060, second, first);
        FORWARDS(((value_fn *)cudl_table_entry(second))(H(1), wide, 3, 4), 1, wide, 3, 4);
        bind_driver(11070, first, second);
        FORWARDS(((value_fn *)cudl_table_entry(first))(H(1), wide, 3, 5), 1, wide, 3,
                 i / 2 % 2 ? 4 : 5); /* a write keeps its barrier */
    }
}

TEST(a_batch_of_stream_values_is_refused_with_a_barrier)
{
    typedef cudl_status batch_fn(cudl_stream, unsigned, void *, unsigned);
    struct cudli_memory_op list[3] = {{.operation = CUDL_STREAM_MEM_OP_WAIT_VALUE_32},
                                      {.operation = CUDL_STREAM_MEM_OP_WRITE_VALUE_64},
                                      {.operation = CUDL_STREAM_MEM_OP_BARRIER}};
    for (size_t i = 0; i < 2; i++) {
        size_t first = slot_of("BatchMemOp", "", i ? "_ptsz" : "");
        size_t second = slot_of("BatchMemOp", "_v2", i ? "_ptsz" : "");
        bind_driver(11060, second, first);
        FORWARDS(((batch_fn *)cudl_table_entry(second))(H(1), 2, list, 4), 1, 2, AT(list), 4);
        check_refused(((batch_fn *)cudl_table_entry(second))(H(1), 3, list, 4), "BARRIER");
        bind_driver(11070, first, second);
        FORWARDS(((batch_fn *)cudl_table_entry(first))(H(1), 3, list, 4), 1, 3, ANY, 4);
    }
}

static cudl_status echo_attribute(int *value, int attribute, cudl_device device)
{
    *value = attribute * 10 + device;
    return CUDL_SUCCESS;
}

static int attribute(int number)
{
    int value = 0;
    cudli_state->native.DeviceGetAttribute = echo_attribute;
    assert_ok(cu->DeviceGetAttribute(&value, number, 3));
    return value;
}

TEST(moved_attributes_describe_the_version_that_serves)
{
    BRIDGE(11060, StreamWaitValue32_v2, StreamWaitValue32);
    assert_int_equal(attribute(92), 923);
    assert_int_equal(attribute(122), 933);
    assert_int_equal(attribute(123), 943);
    BRIDGE(11070, StreamWaitValue32, StreamWaitValue32_v2);
    assert_int_equal(attribute(92), 1);
    assert_int_equal(attribute(93), 1223);
    assert_int_equal(attribute(94), 1233);
    assert_int_equal(attribute(95), 953);
}

static cudl_status capturing_on_7(cudl_stream stream, int *status, uint64_t *id)
{
    *status = stream == H(7) ? CUDL_STREAM_CAPTURE_STATUS_ACTIVE : CUDL_STREAM_CAPTURE_STATUS_NONE;
    *id = wide;
    return CUDL_SUCCESS;
}

typedef cudl_status info_v3_fn(cudl_stream, void *, uint64_t *, cudl_graph *,
                               const cudl_graph_node **, void *, size_t *);

static void check_info_on_v1(info_v3_fn *info, size_t first)
{
    int status = -1;
    uint64_t id = 0;
    size_t count;
    FORWARDS(info(H(1), &status, &id, NULL, NULL, NULL, NULL), 1);
    cudli_slot_set(&cudli_direct, first, (cudl_entry_fn)capturing_on_7);
    assert_ok(info(H(7), &status, &id, NULL, NULL, NULL, NULL));
    assert_int_equal(status, CUDL_STREAM_CAPTURE_STATUS_ACTIVE);
    assert_int_equal(id, wide);
    check_refused(info(H(7), &status, &id, NULL, NULL, NULL, &count), "dependencies");
    assert_ok(info(H(1), &status, &id, NULL, NULL, NULL, &count));
    assert_int_equal(status, CUDL_STREAM_CAPTURE_STATUS_NONE);
}

TEST(capture_info_chains_down_to_the_first_version)
{
    BRIDGE(11030, StreamGetCaptureInfo_v3, StreamGetCaptureInfo_v2);
    FORWARDS(cu->StreamGetCaptureInfo_v3(H(1), H(2), H(3), H(4), H(5), H(6), H(7)), 1, 2, 3, 4, 5,
             7);
    BRIDGE(11030, StreamGetCaptureInfo_v3_ptsz, StreamGetCaptureInfo_v2_ptsz);
    FORWARDS(cu->StreamGetCaptureInfo_v3_ptsz(H(1), H(2), H(3), H(4), H(5), NULL, H(7)), 1, 2, 3, 4,
             5, 7);
    BRIDGE(11020, StreamGetCaptureInfo_v2, StreamGetCaptureInfo);
    check_info_on_v1(cu->StreamGetCaptureInfo_v3, CUDLI_SLOT(StreamGetCaptureInfo));
    BRIDGE(11020, StreamGetCaptureInfo_v2_ptsz, StreamGetCaptureInfo_ptsz);
    check_info_on_v1(cu->StreamGetCaptureInfo_v3_ptsz, CUDLI_SLOT(StreamGetCaptureInfo_ptsz));
}

TEST(edge_data_is_dropped_only_if_all_zero)
{
    BRIDGE(12020, GraphAddDependencies_v2, GraphAddDependencies);
    FORWARDS(cu->GraphAddDependencies_v2(H(1), H(3), H(4), plain, 2), 1, 3, 4, 2);
    check_refused(cu->GraphAddDependencies_v2(H(1), H(3), H(4), special, 2), "edge data");
    assert_status(cu->GraphAddDependencies_v2(H(1), H(3), H(4), &(struct cudli_edge){.type = 9}, 1),
                  CUDL_ERROR_INVALID_VALUE);
    BRIDGE(12020, GraphRemoveDependencies_v2, GraphRemoveDependencies);
    FORWARDS(cu->GraphRemoveDependencies_v2(H(1), H(3), H(4), NULL, 2), 1, 3, 4, 2);
    check_refused(cu->GraphRemoveDependencies_v2(H(1), H(3), H(4), special, 2), "edge data");
    struct cudli_node empty = {.type = CUDL_GRAPH_NODE_TYPE_EMPTY};
    BRIDGE(12020, GraphAddNode_v2, GraphAddNode);
    FORWARDS(cu->GraphAddNode_v2(H(1), H(3), H(4), plain, 2, &empty), 1, 3, 4, 2, AT(&empty));
    check_refused(cu->GraphAddNode_v2(H(1), H(3), H(4), special, 2, H(5)), "edge data");
    BRIDGE(12020, StreamUpdateCaptureDependencies_v2, StreamUpdateCaptureDependencies);
    FORWARDS(cu->StreamUpdateCaptureDependencies_v2(H(1), H(3), plain, 2, 4), 1, 3, 2, 4);
    check_refused(cu->StreamUpdateCaptureDependencies_v2(H(1), H(3), special, 2, 4), "edge data");
    BRIDGE(12020, StreamUpdateCaptureDependencies_v2_ptsz, StreamUpdateCaptureDependencies_ptsz);
    FORWARDS(cu->StreamUpdateCaptureDependencies_v2_ptsz(H(1), H(3), plain, 2, 4), 1, 3, 2, 4);
    check_refused(cu->StreamUpdateCaptureDependencies_v2_ptsz(H(1), H(3), special, 2, 4), "edge");
}

TEST(edge_queries_zero_just_the_room_given)
{
    struct cudli_edge edges[3];
    size_t count = 2;
    for (int query = 0; query < 3; query++) {
        memset(edges, 0xff, sizeof edges);
        if (query == 0) {
            BRIDGE(12020, GraphGetEdges_v2, GraphGetEdges);
            FORWARDS(cu->GraphGetEdges_v2(H(1), H(2), H(3), edges, &count), 1, 2, 3, AT(&count));
        } else if (query == 1) {
            BRIDGE(12020, GraphNodeGetDependencies_v2, GraphNodeGetDependencies);
            FORWARDS(cu->GraphNodeGetDependencies_v2(H(1), H(2), edges, &count), 1, 2, AT(&count));
        } else {
            BRIDGE(12020, GraphNodeGetDependentNodes_v2, GraphNodeGetDependentNodes);
            FORWARDS(cu->GraphNodeGetDependentNodes_v2(H(1), H(2), edges, &count), 1, 2,
                     AT(&count));
        }
        assert_memory_equal(edges, plain, sizeof plain);
        assert_int_equal(edges[2].type, 0xff);
    }
    assert_status(cu->GraphNodeGetDependentNodes_v2(H(1), NULL, edges, &count),
                  CUDL_ERROR_INVALID_VALUE);
}

TEST(kernel_nodes_need_a_function)
{
    struct cudli_kernel_node with = {.launch.function = H(8), .kernel = H(9), .context = H(10)};
    struct cudli_kernel_node without = {.kernel = H(9)};
    BRIDGE(11080, GraphAddKernelNode_v2, GraphAddKernelNode);
    FORWARDS(cu->GraphAddKernelNode_v2(H(1), H(2), H(3), 4, &with), 1, 2, 3, 4, AT(&with));
    check_refused(cu->GraphAddKernelNode_v2(H(1), H(2), H(3), 4, &without), "library kernel");
    BRIDGE(11080, GraphKernelNodeSetParams_v2, GraphKernelNodeSetParams);
    FORWARDS(cu->GraphKernelNodeSetParams_v2(H(1), &with), 1, AT(&with));
    check_refused(cu->GraphKernelNodeSetParams_v2(H(1), &without), "library kernel");
    BRIDGE(11080, GraphExecKernelNodeSetParams_v2, GraphExecKernelNodeSetParams);
    FORWARDS(cu->GraphExecKernelNodeSetParams_v2(H(1), H(2), &with), 1, 2, AT(&with));
    check_refused(cu->GraphExecKernelNodeSetParams_v2(H(1), H(2), &without), "library kernel");
    BRIDGE(11080, GraphKernelNodeGetParams_v2, GraphKernelNodeGetParams);
    FORWARDS(cu->GraphKernelNodeGetParams_v2(H(1), &with), 1, AT(&with));
    REPLACE(GraphKernelNodeGetParams, succeed);
    assert_ok(cu->GraphKernelNodeGetParams_v2(H(1), &with));
    assert_true(with.launch.function == H(8) && !with.kernel && !with.context);
}

static cudl_status loaded_into_9(cudl_graph_node node, void *params)
{
    (void)node;
    ((struct cudli_kernel_node *)params)->context = H(9);
    return CUDL_SUCCESS;
}

static cudl_status green_if_7_is_pushed(cudl_stream stream, cudl_green_context *green)
{
    (void)stream;
    *green = pushed == H(7) ? H(8) : NULL;
    return CUDL_SUCCESS;
}

static cudl_status push_any(cudl_context context)
{
    pushed = context;
    return CUDL_SUCCESS;
}

TEST(a_kernel_nodes_context_must_be_its_functions)
{
    struct cudli_node node = {.type = CUDL_GRAPH_NODE_TYPE_KERNEL, .kernel.launch.function = H(8)};
    BRIDGE(13030, GraphNodeSetParams_v2, GraphNodeSetParams);
    FORWARDS(cu->GraphNodeSetParams_v2(H(1), &node), 1, AT(&node));
    BRIDGE(13030, GraphAddNode_v3, GraphAddNode_v2);
    REPLACE(GraphCreate, succeed);
    REPLACE(GraphAddKernelNode_v2, succeed);
    REPLACE(GraphKernelNodeGetParams_v2, loaded_into_9);
    REPLACE(CtxPushCurrent_v2, push_any);
    REPLACE(CtxPopCurrent_v2, succeed);
    REPLACE(StreamGetGreenCtx, green_if_7_is_pushed);
    node.kernel.context = H(9);
    FORWARDS(cu->GraphAddNode_v3(H(1), H(2), H(3), H(4), 5, &node), 1, 2, 3, 4, 5, AT(&node));
    node.kernel.context = H(6);
    assert_status(cu->GraphAddNode_v3(H(1), H(2), H(3), H(4), 5, &node),
                  CUDL_ERROR_INVALID_CONTEXT);
    assert_status(cu->GraphNodeSetParams_v2(H(1), &node), CUDL_ERROR_INVALID_CONTEXT);
    node.kernel.context = H(7);
    check_refused(cu->GraphAddNode_v3(H(1), H(2), H(3), H(4), 5, &node), "green context");
}

TEST(an_update_fills_the_result_struct)
{
    struct cudli_update_result result = {.from_node = H(9)};
    BRIDGE(11080, GraphExecUpdate_v2, GraphExecUpdate);
    FORWARDS(cu->GraphExecUpdate_v2(H(1), H(2), &result), 1, 2, AT(&result.node),
             AT(&result.result));
    assert_null(result.from_node);
    FORWARDS(cu->GraphExecUpdate_v2(H(1), H(2), NULL), 1, 2);
}

TEST(a_name_beyond_the_registry_goes_to_the_driver)
{
    const char *name = "cuFromTheFuture";
    void *address;
    BRIDGE(11040, GetProcAddress_v2, GetProcAddress);
    FORWARDS(cu->GetProcAddress_v2(name, &address, 11030, 2, NULL), AT(name), AT(&address), 11030,
             2);
    FORWARDS(cu->GetProcAddress_v2("cuInit", &address, 60000, 1, NULL), ANY, AT(&address), 60000,
             1);
    assert_status(cu->GetProcAddress("cuCtxCreate", &address, 60000, 0), CUDL_ERROR_NOT_FOUND);
}

/* Runs last. */
TEST(no_bridge_lacks_a_test)
{
    check_all_exercised(false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(context_creation_drops_only_empty_parameters),
        cmocka_unit_test(a_given_context_is_popped_again_even_if_the_call_fails),
        cmocka_unit_test(a_uuid_is_refused_for_a_mig_instance),
        cmocka_unit_test(a_location_becomes_a_device_or_the_host),
        cmocka_unit_test(batched_copies_get_a_place_for_the_failed_index),
        cmocka_unit_test(an_ipc_handle_opens_only_once),
        cmocka_unit_test(multicast_binds_only_memory_of_the_given_device),
        cmocka_unit_test(a_stream_of_a_green_context_is_refused),
        cmocka_unit_test(a_host_function_blocks_in_place_of_spinning),
        cmocka_unit_test(event_time_passes_straight_on),
        cmocka_unit_test(stream_values_go_both_ways),
        cmocka_unit_test(a_batch_of_stream_values_is_refused_with_a_barrier),
        cmocka_unit_test(moved_attributes_describe_the_version_that_serves),
        cmocka_unit_test(capture_info_chains_down_to_the_first_version),
        cmocka_unit_test(edge_data_is_dropped_only_if_all_zero),
        cmocka_unit_test(edge_queries_zero_just_the_room_given),
        cmocka_unit_test(kernel_nodes_need_a_function),
        cmocka_unit_test(a_kernel_nodes_context_must_be_its_functions),
        cmocka_unit_test(an_update_fills_the_result_struct),
        cmocka_unit_test(a_name_beyond_the_registry_goes_to_the_driver),
        cmocka_unit_test(no_bridge_lacks_a_test),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
