/* Of each call that makes several driver calls, every one is made to fail in turn. */
#include "fixture.h"

static const cudl_status injected_code = CUDL_ERROR_OPERATING_SYSTEM;

struct trial {
    const char *call;
    uint64_t nth;
    uint64_t injected;
    uint64_t objects;
    uint64_t retains;
};

static void arm(struct trial *trial)
{
    const cudl_sim *sim = simulator();
    trial->injected = sim->count(CUDL_SIM_INJECTED);
    trial->objects = sim->count(CUDL_SIM_OBJECTS);
    trial->retains = sim->count(CUDL_SIM_PRIMARY_RETAINS);
    assert_ok(sim->inject(NULL, ++trial->nth, injected_code));
}

/* Whether a driver call failed, so that there is a later one to try. */
static bool judge(const struct trial *trial, cudl_status status)
{
    const cudl_sim *sim = simulator();
    sim->clear_failures();
    assert_ptr_equal(current_context(), given.context);
    if (sim->count(CUDL_SIM_INJECTED) == trial->injected) {
        assert_ok(status);
        assert_true(trial->nth > 2);
        return false;
    }
    assert_status(status, injected_code);
    check_message(trial->call, "returned CUDA_ERROR_OPERATING_SYSTEM", __FILE__, __LINE__);
    assert_int_equal(sim->count(CUDL_SIM_OBJECTS), trial->objects);
    assert_int_equal(sim->count(CUDL_SIM_PRIMARY_RETAINS), trial->retains);
    return true;
}

/* Ends with one call that succeeds. `cleared` must hold after each failure. */
#define SWEEP_CHECKING(call, cleared)                                                 \
    for (struct trial trial = {#call, 0, 0, 0, 0}; arm(&trial), judge(&trial, call);) \
    assert_true(cleared)
#define SWEEP(call)                                                                   \
    for (struct trial trial = {#call, 0, 0, 0, 0}; arm(&trial), judge(&trial, call);) \
    continue

TEST(device_calls_fail_cleanly)
{
    cudl_device_properties record = {.size = sizeof record};
    cudl_device device;
    cudl_uuid uuid;
    uint64_t features;
    char name[8];
    bool possible;
    int value;
    SWEEP_CHECKING(cudl_device_get_properties(0, &record), !record.name[0] && !record.major);
    SWEEP_CHECKING(cudl_device_choose(NULL, &device), device == -1);
    SWEEP_CHECKING(cudl_device_get_features(0, &features), !features);
    SWEEP_CHECKING(cudl_device_get_name(0, sizeof name, name), !name[0]);
    SWEEP_CHECKING(cudl_device_can_access_peer(0, 1, &possible), !possible);
    SWEEP_CHECKING(cudl_device_get_attribute(0, CUDL_DEVICE_ATTRIBUTE_WARP_SIZE, &value), !value);
    SWEEP(cudl_device_get_uuid(0, &uuid));
    SWEEP(cudl_device_get_peer_attribute(0, 1, CUDL_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, &value));
    SWEEP(cudl_device_require_features(0, CUDL_FEATURE_MANAGED_MEMORY));
}

TEST(context_calls_fail_cleanly)
{
    cudl_context other;
    cudl_device device;
    cudl_l1_preference preference;
    cudl_bank_size banks;
    unsigned flags;
    size_t limit;
    SWEEP_CHECKING(cudl_context_create(1, 0, &other), !other);
    SWEEP(cudl_context_synchronize(other));
    SWEEP(cudl_context_get_device(other, &device));
    SWEEP(cudl_context_get_flags(other, &flags));
    SWEEP(cudl_context_set_limit(other, CUDL_LIMIT_STACK_SIZE, 2048));
    SWEEP(cudl_context_get_limit(other, CUDL_LIMIT_STACK_SIZE, &limit));
    SWEEP(cudl_context_set_cache_preference(other, CUDL_FUNC_CACHE_PREFER_L1));
    SWEEP(cudl_context_get_cache_preference(other, &preference));
    SWEEP(cudl_context_set_bank_size(other, CUDL_SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE));
    SWEEP(cudl_context_get_bank_size(other, &banks));
    SWEEP(cudl_context_get_priority_range(other, NULL, NULL));
    SWEEP(cudl_context_enable_peer(given.context, other));
    SWEEP(cudl_context_disable_peer(given.context, other));
    assert_ok(cudl_context_destroy(other));

    SWEEP(cudl_context_set_primary_flags(2, 0));
    SWEEP_CHECKING(cudl_context_retain_primary(2, &other), !other);
    SWEEP(cudl_context_get_primary_state(2, &flags, NULL));
    SWEEP(cudl_context_reset_primary(2));
    SWEEP(cudl_context_release_primary(2));
}

TEST(memory_calls_fail_cleanly)
{
    cudl_physical_memory memory;
    cudl_memory_access access;
    cudl_device_ptr address;
    size_t unit;
    SWEEP_CHECKING(cudl_virtual_get_granularity(0, &unit, NULL), !unit);
    SWEEP_CHECKING(cudl_physical_allocate(0, unit, &memory), !memory);
    assert_ok(cudl_virtual_reserve(unit, 0, 0, &address));
    assert_ok(cudl_virtual_map(address, unit, memory));
    SWEEP(cudl_virtual_set_access(address, unit, 0, CUDL_MEM_ACCESS_FLAGS_PROT_READWRITE));
    SWEEP(cudl_virtual_get_access(address, 0, &access));
    assert_ok(cudl_virtual_unmap(address, unit));
    assert_ok(cudl_virtual_free(address, unit));
    assert_ok(cudl_physical_release(memory));

    cudl_fill_region fill = {
        .size = sizeof fill, .address = given.words, .width = 4, .depth = 3, .slice_height = 2};
    SWEEP(cudl_memory_fill_region(&fill));
    SWEEP(cudl_memory_fill_region_async(&fill, given.stream));
    cudl_copy_region copy = {.size = sizeof copy,
                             .width_bytes = 4,
                             .to_address = given.words,
                             .from_address = given.words + 4,
                             .from_context = given.context};
    SWEEP(cudl_memory_copy_region(&copy));
    SWEEP(cudl_memory_copy_region_async(&copy, given.stream));
}

TEST(pool_calls_fail_cleanly)
{
    skip_without(CUDL_FEATURE_MEMORY_POOLS, "the driver has no memory pools");
    cudl_memory_pool pool;
    cudl_memory_access access;
    SWEEP_CHECKING(cudl_memory_pool_create(0, NULL, &pool), !pool);
    SWEEP(cudl_memory_pool_set_access(pool, 1, CUDL_MEM_ACCESS_FLAGS_PROT_READWRITE));
    SWEEP(cudl_memory_pool_get_access(pool, 1, &access));
    assert_ok(cudl_memory_pool_destroy(pool));
    SWEEP_CHECKING(cudl_memory_pool_get_current(0, &pool), !pool);
    SWEEP_CHECKING(cudl_memory_pool_get_default(0, &pool), !pool);
    SWEEP(cudl_memory_pool_set_current(0, pool));
}

TEST(links_and_checks_fail_cleanly)
{
    cudl_linker *linker;
    const void *cubin;
    size_t bytes;
    assert_ok(cudl_linker_create(NULL, &linker));
    assert_ok(cudl_linker_add_file(linker, CUDL_CODE_PTX, given.ptx_path));
    /* The last call is cuLinkDestroy, and nothing could free what that leaves. */
    for (struct trial trial = {.call = "cudl_linker_link"}; trial.nth < 3;) {
        arm(&trial);
        assert_true(judge(&trial, cudl_linker_link(linker, &cubin, &bytes, NULL)));
        assert_true(!cubin && !bytes);
    }
    cudl_linker_destroy(linker);

    cudl_launch_config config = adding(1);
    config.flags = CUDL_LAUNCH_COOPERATIVE;
    SWEEP(cudl_launch_check(&config));

    cudl_texture_config reading = {.size = sizeof reading, .address = given.words, .width = 4};
    cudl_texture texture;
    assert_ok(cudl_texture_create(&reading, &texture));
    SWEEP_CHECKING(cudl_texture_get_config(texture, &reading), !reading.address);
    assert_ok(cudl_texture_destroy(texture));
}

TEST(a_refused_launch_keeps_its_code_when_explaining_it_fails)
{
    cudl_launch_config config = adding(1);
    config.shared_bytes = 1 << 20;
    for (uint64_t nth = 2; nth < 20; nth++) {
        assert_ok(simulator()->inject(NULL, nth, injected_code));
        assert_invalid(cudl_launch(&config, NULL),
                       "cuLaunchKernel returned CUDA_ERROR_INVALID_VALUE");
        simulator()->clear_failures();
    }
}

TEST(graph_calls_fail_cleanly)
{
    cudl_graph graph;
    cudl_graph_exec exec;
    cudl_graph_node add, set, move, call, list[4];
    size_t count;
    cudl_launch_config config = adding(1);
    cudl_fill_region fill = {.size = sizeof fill, .address = given.words, .width = 4};
    cudl_copy_region copy = {.size = sizeof copy,
                             .width_bytes = 4,
                             .to_address = given.words,
                             .from_address = given.words + 4};
    config.flags = CUDL_LAUNCH_COOPERATIVE;
    assert_ok(cudl_graph_create(&graph));
    SWEEP_CHECKING(cudl_graph_add_kernel(graph, NULL, 0, &config, &add), !add);
    SWEEP_CHECKING(cudl_graph_add_fill(graph, &add, 1, &fill, &set), !set);
    SWEEP_CHECKING(cudl_graph_add_copy(graph, &set, 1, &copy, &move), !move);
    assert_ok(cudl_graph_add_host_function(graph, &move, 1, count_call, NULL, &call));
    SWEEP_CHECKING(cudl_graph_get_nodes(graph, 4, list, &count), !count);
    assert_int_equal(count, 4);
    SWEEP_CHECKING(cudl_graph_get_roots(graph, 4, list, &count), !count);
    SWEEP_CHECKING(cudl_graph_get_edges(graph, 2, list, list + 2, &count), !count);
    SWEEP_CHECKING(cudl_graph_node_get_dependencies(set, 4, list, &count), !count);
    SWEEP_CHECKING(cudl_graph_node_get_dependents(set, 4, list, &count), !count);
    SWEEP(cudl_graph_node_set_kernel(add, &config));
    SWEEP(cudl_graph_node_set_fill(set, &fill));
    SWEEP(cudl_graph_node_set_copy(move, &copy));
    SWEEP(cudl_graph_node_set_host_function(call, count_call, NULL));
    SWEEP_CHECKING(cudl_graph_node_get_kernel(add, &config), !config.function);
    SWEEP_CHECKING(cudl_graph_node_get_fill(set, &fill), !fill.address);
    SWEEP_CHECKING(cudl_graph_node_get_copy(move, &copy), !copy.to_address);
    SWEEP(cudl_graph_node_get_host_function(call, NULL, NULL));
    assert_ok(cudl_graph_instantiate(graph, 0, &exec));
    SWEEP(cudl_graph_exec_set_kernel(exec, add, &config));
    SWEEP(cudl_graph_exec_set_fill(exec, set, &fill));
    SWEEP(cudl_graph_exec_set_copy(exec, move, &copy));
    SWEEP(cudl_graph_exec_set_host_function(exec, call, count_call, NULL));
    assert_ok(cudl_graph_exec_destroy(exec));
    assert_ok(cudl_graph_destroy(graph));
}

static const cudl_status refusal = CUDL_ERROR_INVALID_VALUE;

/* Makes a call through the table that cudl refuses on every driver before CUDA 13.4. */
static void be_refused(void)
{
    const cudl_table *table;
    size_t bytes;
    assert_ok(cudl_table_get(sizeof *table, &table));
    assert_status(table->CtxGetLimit(&bytes, CUDL_LIMIT_PER_BLOCK_MEMORY_SIZE), refusal);
    assert_non_null(strstr(cudl_last_error(), "needs CUDA"));
}

TEST(an_earlier_refusal_is_not_given_as_the_cause)
{
    int value;
    cudl_architecture architecture = {.size = sizeof architecture};
    if (driver_version() >= 13040)
        skip_because("this driver knows every limit");
    be_refused();
    assert_ok(simulator()->inject("cuDeviceGetAttribute", 1, refusal));
    assert_status(cudl_device_get_attribute(0, CUDL_DEVICE_ATTRIBUTE_WARP_SIZE, &value), refusal);
    assert_null(strstr(cudl_last_error(), "needs CUDA"));

    be_refused();
    assert_ok(simulator()->inject("cuDeviceGetAttribute", 1, refusal));
    assert_status(cudl_architecture_get_for_device(0, &architecture), refusal);
    assert_null(strstr(cudl_last_error(), "needs CUDA"));
    simulator()->clear_failures();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(device_calls_fail_cleanly),
        CASE(context_calls_fail_cleanly),
        CASE(memory_calls_fail_cleanly),
        CASE(pool_calls_fail_cleanly),
        CASE(links_and_checks_fail_cleanly),
        CASE(a_refused_launch_keeps_its_code_when_explaining_it_fails),
        CASE(graph_calls_fail_cleanly),
        CASE(an_earlier_refusal_is_not_given_as_the_cause),
    };
    return RUN(tests);
}
