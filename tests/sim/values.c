/*
 * A driver rejects the enumerators, flags and fields of later releases, and those of none. The
 * releases here come from comparing NVIDIA's headers, not from cudl's table of values.
 */
#include "fixture.h"

/* The call succeeds from `release` on, and is an invalid value before that. */
#define expect_since(release, call) \
    expect(call, driver_version() >= (release) ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE)
/* The same for a value that a driver which knows it may refuse for another reason. */
#define expect_known_since(release, call) \
    expect((call) != CUDL_ERROR_INVALID_VALUE, driver_version() >= (release))
#define expect_invalid(call) expect(call, CUDL_ERROR_INVALID_VALUE)

static const cudl_memory_location device_0 = {CUDL_MEM_LOCATION_TYPE_DEVICE, 0};

static void require_release(int release)
{
    if (driver_version() < release)
        skip_because("the driver lacks the calls");
}

TEST(device_attributes_did_not_come_in_the_order_of_their_numbers)
{
    static const int since[][2] = {{111, 11000}, {115, 11020}, {120, 11080}, {124, 11070},
                                   {128, 12030}, {129, 12000}, {130, 12020}, {132, 12010},
                                   {138, 12090}, {143, 12080}, {147, 13000}, {148, 13010},
                                   {149, 13040}, {151, 13030}, {160, 13050}, {200, 99000}};
    for (size_t i = 0; i < sizeof since / sizeof *since; i++) {
        int value = -77;
        expect_since(since[i][1], cu->DeviceGetAttribute(&value, since[i][0], 0));
        expect(value == -77, driver_version() < since[i][1]);
    }
}

TEST(other_attributes_follow_the_release)
{
    uint64_t value;
    size_t limit;
    expect_since(11080, cu->FuncGetAttribute((int *)&value, 15, scale));
    expect_since(13030, cu->FuncGetAttribute((int *)&value, 16, scale));
    expect_since(13040, cu->FuncGetAttribute((int *)&value, 17, scale));
    expect_since(13040, cu->FuncSetAttribute(scale, 15, 3));
    expect_since(11070, cu->PointerGetAttribute(&value, 20, cells));
    expect_since(12080, cu->PointerGetAttribute(&value, 21, cells));
    expect_since(13040,
                 cu->PointerGetAttributes(2, (int[]){2, 22}, (void *[]){&value, &value}, cells));
    expect_known_since(13040, cu->CtxGetLimit(&limit, 10));
    expect_invalid(cu->CtxGetLimit(&limit, 40));
    expect_since(12000, cu->StreamGetAttribute(stream, 10, (uint64_t[8]){0}));
    expect_invalid(cu->StreamGetAttribute(stream, 40, (uint64_t[8]){0}));
}

static cudl_status load_with(int option, uintptr_t value)
{
    return cu->ModuleLoadDataEx(&module, scale_ptx, 1, &option, (void *[]){(void *)value});
}

TEST(jit_options_follow_the_release)
{
    expect_since(12000, load_with(CUDL_JIT_POSITION_INDEPENDENT_CODE, 0));
    expect_since(12040, load_with(CUDL_JIT_OVERRIDE_DIRECTIVE_VALUES, 0));
    expect_since(13000, load_with(CUDL_JIT_SPLIT_COMPILE, 1));
    expect_since(13010, load_with(CUDL_JIT_BINARY_LOADER_THREAD_COUNT, 1));
    expect_invalid(load_with(99, 0));
    cudl_link_state linker = NULL;
    expect_since(11080,
                 cu->LinkCreate_v2(1, (int[]){CUDL_JIT_TARGET}, (void *[]){(void *)90}, &linker));
    if (linker)
        expect_ok(cu->LinkDestroy(linker));
}

static cudl_status launch_with(int id, int value)
{
    struct cudli_launch_attribute attribute = {.id = id, .number = value};
    struct cudli_launch_config config = {{1, 1, 1}, {1, 1, 1}, 0, stream, &attribute, 1};
    return cu->LaunchKernelEx(&config, scale, (void *[]){&cells, &(unsigned){1}}, NULL);
}

TEST(a_new_launch_attribute_is_rejected_even_at_its_default)
{
    require_release(11080);
    expect_since(12000, launch_with(CUDL_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN, 0));
    expect_since(12050, launch_with(CUDL_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 50));
    expect_since(13000, launch_with(CUDL_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING, 0));
    expect_since(13020, launch_with(CUDL_LAUNCH_ATTRIBUTE_PORTABLE_CLUSTER_SIZE_MODE, 0));
    expect_since(13020, launch_with(CUDL_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE, 0));
    expect_since(13040, launch_with(CUDL_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, 3));
    expect_invalid(launch_with(99, 0));
    expect_invalid(launch_with(CUDL_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY, 1));
}

TEST(a_launch_can_allow_more_shared_memory_than_its_function_does)
{
    require_release(13020);
    struct cudli_launch_attribute mode = {.id = CUDL_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE};
    struct cudli_launch_config config = {{1, 1, 1}, {1, 1, 1}, 100000, stream, &mode, 1};
    void *arguments[] = {&cells, &(unsigned){1}};
    expect_invalid(cu->LaunchKernelEx(&config, scale, arguments, NULL));
    mode.number = CUDL_SHARED_MEMORY_MODE_ALLOW_NON_PORTABLE;
    expect_ok(cu->LaunchKernelEx(&config, scale, arguments, NULL));
    expect(cell(0), 1);
}

TEST(a_stream_keeps_and_copies_its_attributes)
{
    require_release(12000);
    int value[16] = {0};
    cudl_stream urgent;
    expect_ok(cu->StreamGetAttribute(stream, CUDL_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP, value));
    expect(value[0], 0x100);
    value[0] = 9;
    expect_invalid(
        cu->StreamSetAttribute(stream, CUDL_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY, value));
    assert_ok(cu->StreamCreateWithPriority(&urgent, 0, -2));
    expect_ok(cu->StreamCopyAttributes(stream, urgent));
    expect_ok(cu->StreamGetPriority(stream, value));
    expect(value[0], -2);
}

static cudl_status create_array(int format, unsigned flags)
{
    cudl_array array;
    return cu->Array3DCreate_v2(&array, &(struct cudli_array3d){64, 64, 0, format, 1, flags});
}

static cudl_status create_texture(struct cudli_sampler sampler)
{
    unsigned long long texture;
    struct cudli_resource resource = {.type = CUDL_RESOURCE_TYPE_LINEAR,
                                      .address = cells,
                                      .format = CUDL_AD_FORMAT_FLOAT,
                                      .channels = 1,
                                      .bytes = 64};
    return cu->TexObjectCreate(&texture, &resource, &sampler, NULL);
}

TEST(flags_and_formats_follow_the_release)
{
    cudl_context other = NULL;
    cudl_stream made;
    cudl_event event;
    void *host;
    int blocks;
    expect_since(12010, cu->CtxCreate_v2(&other, 0x80, 0));
    if (other)
        expect_ok(cu->CtxDestroy_v2(other));
    expect_invalid(cu->CtxCreate_v2(&other, 0x100, 0));
    expect_invalid(cu->StreamCreate(&made, 0x40));
    expect_invalid(cu->EventCreate(&event, 0x40));
    expect_invalid(cu->MemHostAlloc(&host, 64, 0x40));
    expect_invalid(
        cu->OccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, scale, 32, 0, 8));
    expect_known_since(11060, create_array(CUDL_AD_FORMAT_FLOAT, 0x80));
    expect_invalid(create_array(CUDL_AD_FORMAT_FLOAT, 0x1000));
    expect_known_since(11050, create_array(CUDL_AD_FORMAT_UNORM_INT8X1, 0));
    expect_known_since(13010, create_array(0x51, 0));
    expect_invalid(create_texture((struct cudli_sampler){.flags = 0x400}));
    expect_invalid(create_texture((struct cudli_sampler){.reserved = {1}}));
}

static cudl_status create_physical(struct cudli_allocation_properties properties)
{
    unsigned long long handle;
    properties.type = CUDL_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = properties.location.type ? properties.location : device_0;
    cudl_status status = cu->MemCreate(&handle, 2 << 20, &properties, 0);
    return status == CUDL_SUCCESS ? cu->MemRelease(handle) : status;
}

TEST(physical_memory_accepts_unknown_properties_in_silence)
{
    expect_ok(create_physical((struct cudli_allocation_properties){.handle_types = 0x40}));
    expect_ok(create_physical((struct cudli_allocation_properties){.usage = 0x80}));
    expect_ok(create_physical((struct cudli_allocation_properties){.reserved = {0, 0, 0, 1}}));
    expect_invalid(create_physical((struct cudli_allocation_properties){.reserved = {1}}));
    expect_invalid(create_physical((struct cudli_allocation_properties){.location = {40, 0}}));
}

static cudl_status create_pool(struct cudli_pool_properties properties)
{
    cudl_memory_pool pool;
    properties.type = CUDL_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = properties.location.type ? properties.location : device_0;
    cudl_status status = cu->MemPoolCreate(&pool, &properties);
    return status == CUDL_SUCCESS ? cu->MemPoolDestroy(pool) : status;
}

TEST(a_pool_checks_what_used_to_be_reserved)
{
    require_release(11020);
    cudl_memory_pool pool;
    int type = 0;
    expect_since(12020, create_pool((struct cudli_pool_properties){.max_size = 64 << 20}));
    expect_since(12060, create_pool((struct cudli_pool_properties){.usage = 0x80}));
    expect_since(13040, create_pool((struct cudli_pool_properties){.rdma_capable = 1}));
    expect_invalid(create_pool((struct cudli_pool_properties){.reserved = {1}}));
    expect_invalid(create_pool((struct cudli_pool_properties){.handle_types = 0x40}));
    expect_known_since(13000, create_pool((struct cudli_pool_properties){
                                  .location = {CUDL_MEM_LOCATION_TYPE_HOST, 0}}));
    assert_ok(cu->DeviceGetDefaultMemPool(&pool, 0));
    expect_since(13020, cu->MemPoolGetAttribute(pool, CUDL_MEMPOOL_ATTR_LOCATION_TYPE, &type));
    expect_invalid(cu->DeviceGetMemPool(&pool, 99));
    expect_invalid(cu->DeviceSetMemPool(99, pool));
    expect(type, driver_version() >= 13020 ? CUDL_MEM_LOCATION_TYPE_DEVICE : 0);
}

static void do_nothing(void *user)
{
    (void)user;
}

static cudl_status add_node(struct cudli_node params)
{
    cudl_graph graph;
    cudl_graph_node node;
    assert_ok(cu->GraphCreate(&graph, 0));
    cudl_status status = cu->GraphAddNode(&node, graph, NULL, 0, &params);
    expect_ok(cu->GraphDestroy(graph));
    return status;
}

TEST(a_node_checks_its_type_and_its_unused_bytes)
{
    require_release(12020);
    struct cudli_node host = {.type = CUDL_GRAPH_NODE_TYPE_HOST};
    host.host.function = do_nothing;
    expect_ok(add_node(host));
    host.sync_mode = CUDL_HOST_TASK_SPINWAIT;
    expect_since(13020, add_node(host));
    host.sync_mode = 0;
    host.host_context = context;
    expect_since(13040, add_node(host));
    host.host_context = NULL;
    host.whole[20] = 1;
    expect_invalid(add_node(host));
    expect_known_since(13050, add_node((struct cudli_node){.type = 17}));
    expect_invalid(add_node((struct cudli_node){.type = 40}));
}

TEST(the_calls_that_take_a_location_are_stricter_than_the_older_ones)
{
    require_release(12020);
    const cudl_memory_location absent = {CUDL_MEM_LOCATION_TYPE_DEVICE, 9};
    cudl_device_ptr managed;
    assert_ok(cu->MemAllocManaged(&managed, 4096, CUDL_MEM_ATTACH_GLOBAL));
    expect_invalid(cu->MemAdvise_v2(managed, 4096, CUDL_MEM_ADVISE_SET_READ_MOSTLY,
                                    (cudl_memory_location){0}));
    expect_invalid(cu->MemAdvise_v2(managed, 4096, CUDL_MEM_ADVISE_SET_ACCESSED_BY, absent));
    expect(cu->MemAdvise(managed, 4096, CUDL_MEM_ADVISE_SET_ACCESSED_BY, 9),
           CUDL_ERROR_INVALID_DEVICE);
    if (driver_version() < 13000)
        return;
    cudl_memory_location location = device_0;
    int last = -7;
    expect_invalid(cu->MemPrefetchBatchAsync(&managed, &(size_t){4096}, 1, &location, &(size_t){0},
                                             1, 0, NULL));
    expect_ok(cu->MemPrefetchBatchAsync(&managed, &(size_t){4096}, 1, &location, &(size_t){0}, 1, 0,
                                        stream));
    expect_ok(cu->StreamSynchronize(stream));
    expect_ok(cu->MemRangeGetAttribute(
        &last, sizeof last, CUDL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, managed, 4096));
    expect(last, 0);
}

TEST(a_green_context_follows_the_release)
{
    require_release(12040);
    struct sim_resource resource;
    cudl_resource_description description;
    cudl_green_context green = NULL;
    if (driver_version() < 13010)
        expect(cu->DeviceGetDevResource(0, &resource, 1000), CUDL_ERROR_INVALID_RESOURCE_TYPE);
    assert_ok(cu->DeviceGetDevResource(0, &resource, CUDL_DEV_RESOURCE_TYPE_SM));
    assert_ok(cu->DevResourceGenerateDesc(&description, &resource, 1));
    expect_since(13030, cu->GreenCtxCreate(&green, description, 0, 0));
    if (green)
        expect_ok(cu->GreenCtxDestroy(green));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIGHT_CASE(device_attributes_did_not_come_in_the_order_of_their_numbers),
        LIGHT_CASE(other_attributes_follow_the_release),
        LIGHT_CASE(jit_options_follow_the_release),
        LIGHT_CASE(a_new_launch_attribute_is_rejected_even_at_its_default),
        LIGHT_CASE(a_launch_can_allow_more_shared_memory_than_its_function_does),
        LIGHT_CASE(a_stream_keeps_and_copies_its_attributes),
        LIGHT_CASE(flags_and_formats_follow_the_release),
        LIGHT_CASE(physical_memory_accepts_unknown_properties_in_silence),
        LIGHT_CASE(a_pool_checks_what_used_to_be_reserved),
        LIGHT_CASE(a_node_checks_its_type_and_its_unused_bytes),
        LIGHT_CASE(the_calls_that_take_a_location_are_stricter_than_the_older_ones),
        LIGHT_CASE(a_green_context_follows_the_release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
