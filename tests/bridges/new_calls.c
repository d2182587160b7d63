/*
 * What each bridge for a call that old drivers lack altogether hands to the older calls. The driver
 * here is a recorder. parity.c compares the effects of these bridges with the native calls'.
 */
#include "recorder.h"

#include <stdio.h>
#include <string.h>

static const cudl_table *const cu = &cudli_direct;

static size_t slot_of(const char *name, bool per_thread)
{
    char symbol[80];
    snprintf(symbol, sizeof symbol, "cu%s%s", name, per_thread ? "_ptsz" : "");
    size_t slot = cudli_slot_find(symbol);
    assert_true(slot < CUDLI_SLOT_COUNT);
    return slot;
}

/* Binds one variant of a call, with the same variant of `older` recording. Returns its slot. */
static size_t emulate(int version, const char *call, const char *older, bool per_thread)
{
    bind_emulation(version, slot_of(call, per_thread), slot_of(older, per_thread));
    if (strcmp(older, "StreamIsCapturing") != 0)
        cudli_slot_set(&cudli_direct, slot_of("StreamIsCapturing", per_thread),
                       (cudl_entry_fn)succeed);
    return slot_of(call, per_thread);
}

#define CALL(slot, ...) call_slot(slot, (uint64_t[9]){__VA_ARGS__})

TEST(each_variant_of_a_launch_goes_to_the_same_variant)
{
    struct cudli_launch_attribute cooperative = {.id = 2, .number = 1};
    for (int variant = 0; variant < 2; variant++) {
        struct cudli_launch_config config = {{2, 3, 4}, {5, 6, 7}, 8, H(9), &cooperative, 0};
        size_t slot = emulate(11070, "LaunchKernelEx", "LaunchKernel", variant);
        FORWARDS(CALL(slot, AT(&config), 1), 1, 2, 3, 4, 5, 6, 7, 8, 9);
        config.attribute_count = 1;
        emulate(11070, "LaunchKernelEx", "LaunchCooperativeKernel", variant);
        FORWARDS(CALL(slot, AT(&config), 1), 1, 2, 3, 4, 5, 6, 7, 8, 9);
        check_refused(CALL(slot, AT(&config), 1, 0, 3), "packed arguments");
    }
}

TEST(each_variant_of_a_stream_call_goes_to_the_same_variant)
{
    for (int variant = 0; variant < 2; variant++) {
        size_t slot = emulate(11000, "EventRecordWithFlags", "EventRecord", variant);
        FORWARDS(CALL(slot, 1, 2, 0), 1, 2);
        slot = emulate(12060, "StreamGetDevice", "StreamGetCtx", variant);
        FORWARDS(CALL(slot, 1, 2), 1);
        slot = emulate(11000, "GraphUpload", "StreamIsCapturing", variant);
        FORWARDS(CALL(slot, 1, 2), 2);
    }
    EMULATE(12020, StreamGetGreenCtx, StreamGetCtx);
    FORWARDS(cu->StreamGetGreenCtx(H(1), H(2)), 1);
}

TEST(each_variant_of_a_batch_goes_to_the_same_variant)
{
    cudl_device_ptr to = 11;
    cudl_device_ptr from = 12;
    size_t size = 13;
    size_t start = 0;
    struct cudli_copy_attributes any = {.order = CUDL_MEMCPY_SRC_ACCESS_ORDER_ANY};
    struct cudli_batch_copy box = {.from = {.type = 1, .address = from},
                                   .to = {.type = 1, .address = to},
                                   .width = 4,
                                   .height = 2,
                                   .depth = 1,
                                   .order = any.order};
    cudl_memory_location host = {CUDL_MEM_LOCATION_TYPE_HOST, 0};
    for (int variant = 0; variant < 2; variant++) {
        size_t slot = emulate(12060, "MemcpyBatchAsync", "MemcpyAsync", variant);
        FORWARDS(CALL(slot, AT(&to), AT(&from), AT(&size), 1, AT(&any), AT(&start), 1, 0, 9), 11,
                 12, 13, 9);
        slot = emulate(12060, "MemcpyWithAttributesAsync", "MemcpyAsync", variant);
        FORWARDS(CALL(slot, to, from, size, AT(&any), 9), 11, 12, 13, 9);
        slot = emulate(12060, "Memcpy3DBatchAsync", "Memcpy3DAsync_v2", variant);
        FORWARDS(CALL(slot, 1, AT(&box), 0, 0, 9), ANY, 9);
        slot = emulate(13010, "Memcpy3DWithAttributesAsync", "Memcpy3DBatchAsync_v2", variant);
        FORWARDS(CALL(slot, 5, 6, 9), 1, 5, 6, 9);
        slot = emulate(12090, "MemDiscardBatchAsync", "StreamIsCapturing", variant);
        FORWARDS(CALL(slot, AT(&to), AT(&size), 1, 0, 9), 9);
        for (int discard = 0; discard < 2; discard++) {
            slot = emulate(12000,
                           discard ? "MemDiscardAndPrefetchBatchAsync" : "MemPrefetchBatchAsync",
                           "MemPrefetchAsync", variant);
            REPLACE(MemRangeGetAttribute, succeed);
            FORWARDS(CALL(slot, AT(&to), AT(&size), 1, AT(&host), AT(&start), 1, 0, 9), 11, 13,
                     UINT32_MAX, 9);
        }
    }
}

/* A letter for each call that a batch makes: c for a copy, w for a wait. */
static char order_of_calls[16];

static cudl_status note(const char *letter)
{
    strncat(order_of_calls, letter, 2);
    return CUDL_SUCCESS;
}

static cudl_status note_copy(void)
{
    return note("c");
}

static cudl_status note_wait(void)
{
    return note("w");
}

static cudl_status pageable_at_1(int *type, int attribute, cudl_device_ptr address)
{
    (void)attribute;
    *type = CUDL_MEMORYTYPE_HOST;
    return address == 1 ? CUDL_ERROR_INVALID_VALUE : CUDL_SUCCESS;
}

/* Copies from pinned memory, then twice from `source`, which is pageable if it is 1. */
static const char *calls_of_batch(int order, cudl_device_ptr source)
{
    struct cudli_copy_attributes groups[] = {{.order = CUDL_MEMCPY_SRC_ACCESS_ORDER_ANY},
                                             {.order = order}};
    emulate(12060, "MemcpyBatchAsync", "MemcpyAsync", false);
    REPLACE(MemcpyAsync, note_copy);
    REPLACE(StreamSynchronize, note_wait);
    REPLACE(PointerGetAttribute, pageable_at_1);
    order_of_calls[0] = '\0';
    assert_ok(cu->MemcpyBatchAsync((cudl_device_ptr[]){7, 8, 9},
                                   (cudl_device_ptr[]){2, source, source}, (size_t[]){4, 4, 4}, 3,
                                   groups, (size_t[]){0, 1}, 2, NULL, H(9)));
    return order_of_calls;
}

TEST(a_batch_waits_only_where_the_source_order_demands_it)
{
    assert_string_equal(calls_of_batch(CUDL_MEMCPY_SRC_ACCESS_ORDER_STREAM, 1), "cwcc");
    assert_string_equal(calls_of_batch(CUDL_MEMCPY_SRC_ACCESS_ORDER_STREAM, 2), "ccc");
    assert_string_equal(calls_of_batch(CUDL_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL, 1), "ccc");
    assert_string_equal(calls_of_batch(CUDL_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL, 2), "cccw");
    assert_string_equal(calls_of_batch(CUDL_MEMCPY_SRC_ACCESS_ORDER_ANY, 1), "ccc");
}

TEST(a_devices_pinned_pools_go_to_the_device_calls)
{
    cudl_memory_location device = {CUDL_MEM_LOCATION_TYPE_DEVICE, 4};
    cudl_memory_location host = {CUDL_MEM_LOCATION_TYPE_HOST, 0};
    BRIDGE(11020, MemGetDefaultMemPool, DeviceGetDefaultMemPool);
    FORWARDS(cu->MemGetDefaultMemPool(H(1), &device, 1), 1, 4);
    BRIDGE(11020, MemGetMemPool, DeviceGetMemPool);
    FORWARDS(cu->MemGetMemPool(H(1), &device, 1), 1, 4);
    check_refused(cu->MemGetMemPool(H(1), &host, 1), "pinned memory");
    BRIDGE(12090, MemSetMemPool, DeviceSetMemPool);
    FORWARDS(cu->MemSetMemPool(&device, 1, H(2)), 4, 2);
    check_refused(cu->MemSetMemPool(&device, CUDL_MEM_ALLOCATION_TYPE_MANAGED, H(2)), "pinned");
}

TEST(constant_answers_still_pass_on_the_drivers_failure)
{
    EMULATE(11030, DeviceGetExecAffinitySupport, DeviceGetAttribute);
    FORWARDS(cu->DeviceGetExecAffinitySupport(H(1), 0, 4), ANY, ANY, 4);
    EMULATE(11030, DeviceGetGraphMemAttribute, DeviceGetAttribute);
    FORWARDS(cu->DeviceGetGraphMemAttribute(4, 0, H(1)), ANY, ANY, 4);
    EMULATE(11030, DeviceSetGraphMemAttribute, DeviceGetAttribute);
    FORWARDS(cu->DeviceSetGraphMemAttribute(4, 1, H(1)), ANY, ANY, 4);
    EMULATE(11030, DeviceGraphMemTrim, DeviceGetAttribute);
    FORWARDS(cu->DeviceGraphMemTrim(4), ANY, ANY, 4);
    EMULATE(11060, ModuleGetLoadingMode, DeviceGetAttribute);
    FORWARDS(cu->ModuleGetLoadingMode(H(1)), ANY);
    EMULATE(12030, FuncLoad, FuncGetAttribute);
    FORWARDS(cu->FuncLoad(H(4)), ANY, ANY, 4);
    EMULATE(12030, FuncIsLoaded, FuncGetAttribute);
    FORWARDS(cu->FuncIsLoaded(H(1), H(4)), ANY, ANY, 4);
    BRIDGE(12040, FuncGetParamCount, FuncGetParamInfo);
    FORWARDS(cu->FuncGetParamCount(H(4), H(1)), 4, 0);
    BRIDGE(12040, KernelGetParamCount, KernelGetParamInfo);
    FORWARDS(cu->KernelGetParamCount(H(4), H(1)), 4, 0);
}

TEST(instantiation_carries_the_flags_that_it_can)
{
    BRIDGE(11030, GraphInstantiateWithFlags, GraphInstantiate_v2);
    FORWARDS(cu->GraphInstantiateWithFlags(H(1), H(2), 1), 1, 2, 0, 0, 0);
    check_refused(cu->GraphInstantiateWithFlags(H(1), H(2), 9), "USE_NODE_PRIORITY");
    for (int variant = 0; variant < 2; variant++) {
        cudl_graph_exec exec = H(5);
        struct cudli_instantiation params = {.flags = 8, .upload_stream = H(6)};
        size_t slot = slot_of("GraphInstantiateWithParams", variant);
        bind_emulation(11080, slot, CUDLI_SLOT(GraphInstantiateWithFlags));
        FORWARDS(CALL(slot, AT(&exec), 2, AT(&params)), AT(&exec), 2, 8);
        assert_int_equal(params.result, CUDL_GRAPH_INSTANTIATE_ERROR);
        params.flags = CUDL_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH;
        check_refused(CALL(slot, AT(&exec), 2, AT(&params)), "DEVICE_LAUNCH");

        emulate(11080, "GraphInstantiateWithParams", "GraphUpload", variant);
        REPLACE(GraphInstantiate_v2, succeed);
        params.flags = CUDL_GRAPH_INSTANTIATE_FLAG_UPLOAD;
        FORWARDS(CALL(slot, AT(&exec), 2, AT(&params)), 5, 6);
        assert_null(exec);
    }
}

static cudl_status type_is_handle(cudl_graph_node node, int *type)
{
    *type = (int)AT(node) - 100;
    return CUDL_SUCCESS;
}

/* The typed calls, by type of node. `by_value` marks those that take one handle or address. */
static const struct typed_calls {
    const char *add;
    const char *get;
    const char *set;
    const char *set_exec;
    bool by_value;
} typed[] = {
    {"KernelNode_v2", "KernelNodeGetParams_v2", "KernelNodeSetParams_v2", "KernelNodeSetParams_v2",
     false},
    {"MemcpyNode", "MemcpyNodeGetParams", "MemcpyNodeSetParams", "MemcpyNodeSetParams", false},
    {"MemsetNode", "MemsetNodeGetParams", "MemsetNodeSetParams", "MemsetNodeSetParams", false},
    {"HostNode", "HostNodeGetParams", "HostNodeSetParams", "HostNodeSetParams", false},
    {"ChildGraphNode", "ChildGraphNodeGetGraph", NULL, "ChildGraphNodeSetParams", true},
    {NULL, NULL, NULL, NULL, false},
    {"EventWaitNode", "EventWaitNodeGetEvent", "EventWaitNodeSetEvent", "EventWaitNodeSetEvent",
     true},
    {"EventRecordNode", "EventRecordNodeGetEvent", "EventRecordNodeSetEvent",
     "EventRecordNodeSetEvent", true},
    {"ExternalSemaphoresSignalNode", "ExternalSemaphoresSignalNodeGetParams",
     "ExternalSemaphoresSignalNodeSetParams", "ExternalSemaphoresSignalNodeSetParams", false},
    {"ExternalSemaphoresWaitNode", "ExternalSemaphoresWaitNodeGetParams",
     "ExternalSemaphoresWaitNodeSetParams", "ExternalSemaphoresWaitNodeSetParams", false},
    {"MemAllocNode", "MemAllocNodeGetParams", NULL, NULL, false},
    {"MemFreeNode", "MemFreeNodeGetParams", NULL, NULL, true},
    {"BatchMemOpNode", "BatchMemOpNodeGetParams", "BatchMemOpNodeSetParams",
     "BatchMemOpNodeSetParams", false},
};

static void bind_typed(size_t slot, const char *prefix, const char *name)
{
    char call[64];
    snprintf(call, sizeof call, "%s%s", prefix, name ? name : "");
    bind_emulation(12010, slot, name ? slot_of(call, false) : CUDLI_SLOT_COUNT);
    REPLACE(GraphNodeGetType, type_is_handle);
}

TEST(a_node_of_any_type_goes_to_its_own_call)
{
    for (int type = 0; type < (int)CUDLI_COUNT_OF(typed); type++) {
        const struct typed_calls *own = &typed[type];
        if (!own->add)
            continue;
        struct cudli_node node = {.type = type, .whole = {own->by_value ? 55 : 0}};
        uint64_t handle = 100 + (uint64_t)type;
        uint64_t place = type == CUDL_GRAPH_NODE_TYPE_MEMCPY ? AT(&node.copy) : AT(node.whole);
        /* Nodes that can name a context are passed on as a copy. */
        bool copied = type == CUDL_GRAPH_NODE_TYPE_HOST || type == 8 || type == 9;
        uint64_t passed = own->by_value ? 55 : copied ? ANY : place;
        bind_typed(CUDLI_SLOT(GraphAddNode), "GraphAdd", own->add);
        FORWARDS(cu->GraphAddNode(H(1), H(2), H(3), 4, &node), 1, 2, 3, 4, passed);
        bind_typed(CUDLI_SLOT(GraphNodeSetParams), "Graph", own->set);
        if (own->set)
            FORWARDS(cu->GraphNodeSetParams(H(handle), &node), handle, passed);
        else
            assert_status(cu->GraphNodeSetParams(H(handle), &node), CUDL_ERROR_NOT_SUPPORTED);
        bind_typed(CUDLI_SLOT(GraphExecNodeSetParams), "GraphExec", own->set_exec);
        if (own->set_exec)
            FORWARDS(cu->GraphExecNodeSetParams(H(1), H(handle), &node), 1, handle, passed);
        bind_typed(CUDLI_SLOT(GraphNodeGetParams), "Graph", own->get);
        FORWARDS(cu->GraphNodeGetParams(H(handle), &node), handle, place);
    }
    check_refused(cu->GraphNodeGetParams(H(113), &(struct cudli_node){0}), "conditional");
    check_refused(cu->GraphAddNode(H(1), H(2), NULL, 0, &(struct cudli_node){.type = 13}),
                  "CONDITIONAL");
}

TEST(lookup_works_on_a_driver_that_has_none)
{
    void *address = NULL;
    EMULATE(11000, GetProcAddress, Init);
    assert_ok(cu->GetProcAddress("cuStreamQuery", &address, 11030, 3));
    assert_ptr_equal(address, cudli_entry_to_address((cudl_entry_fn)cu->StreamQuery_ptsz));
}

/* Runs last. */
TEST(no_bridge_lacks_a_test)
{
    check_all_exercised(true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_variant_of_a_launch_goes_to_the_same_variant),
        cmocka_unit_test(each_variant_of_a_stream_call_goes_to_the_same_variant),
        cmocka_unit_test(each_variant_of_a_batch_goes_to_the_same_variant),
        cmocka_unit_test(a_batch_waits_only_where_the_source_order_demands_it),
        cmocka_unit_test(a_devices_pinned_pools_go_to_the_device_calls),
        cmocka_unit_test(constant_answers_still_pass_on_the_drivers_failure),
        cmocka_unit_test(instantiation_carries_the_flags_that_it_can),
        cmocka_unit_test(a_node_of_any_type_goes_to_its_own_call),
        cmocka_unit_test(lookup_works_on_a_driver_that_has_none),
        cmocka_unit_test(no_bridge_lacks_a_test),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
