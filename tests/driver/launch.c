#include "fixture.h"

static const char cluster_ptx[] = ".version 7.8\n.target sm_90\n.address_size 64\n"
                                  ".visible .entry ranks(.param .u64 out)\n{\n"
                                  ".reg .b32 %r;\n.reg .b64 %a;\nld.param.u64 %a, [out];\n"
                                  "mov.u32 %r, %cluster_nctarank;\nst.u32 [%a], %r;\nret;\n}\n";

static cudl_launch_config shaped(cudl_dim3 grid, cudl_dim3 block, size_t shared_bytes)
{
    static void *arguments[] = {&given.words};
    return (cudl_launch_config){.size = sizeof(cudl_launch_config),
                                .function = kernel("shape"),
                                .grid = grid,
                                .block = block,
                                .shared_bytes = shared_bytes,
                                .arguments = arguments};
}

/* The driver must refuse what the check refuses, and both must give the same reason. */
#define assert_breaks(config, reason)                                          \
    do {                                                                       \
        cudl_launch_config tried = config;                                     \
        assert_invalid(cudl_launch_check(&tried), reason);                     \
        assert_int_not_equal(cudl_launch(&tried, given.stream), CUDL_SUCCESS); \
        assert_contains(cudl_last_error(), reason);                            \
        assert_contains(cudl_last_error(), "returned CUDA_ERROR_");            \
    } while (0)

static void assert_runs(const cudl_launch_config *config)
{
    assert_ok(cudl_launch_check(config));
    assert_ok(cudl_launch(config, given.stream));
    assert_ok(cudl_stream_synchronize(given.stream));
}

TEST(a_kernel_sees_its_grid_block_and_shared_memory)
{
    cudl_launch_config config = shaped((cudl_dim3){2, 3, 0}, (cudl_dim3){4, 0, 5}, 1024);
    uint32_t seen[7];
    assert_runs(&config);
    assert_ok(cudl_memory_download(seen, given.words, sizeof seen));
    assert_memory_equal(seen, ((uint32_t[]){2, 3, 1, 4, 1, 5, 1024}), sizeof seen);
}

static cudl_launch_config packed_echo(char buffer[64])
{
    cudl_launch_config config = {.size = sizeof config,
                                 .function = kernel("echo"),
                                 .grid = {.x = 1},
                                 .block = {.x = 1},
                                 .packed = buffer};
    assert_ok(cudl_launch_pack(&(uint8_t){1}, 1, 1, 64, buffer, &config.packed_bytes));
    assert_ok(cudl_launch_pack(&given.words, 8, 8, 64, buffer, &config.packed_bytes));
    assert_ok(cudl_launch_pack(&(uint16_t){2}, 2, 2, 64, buffer, &config.packed_bytes));
    assert_ok(cudl_launch_pack((uint64_t[]){3, 4}, 16, 16, 64, buffer, &config.packed_bytes));
    return config;
}

static void assert_echoed(void)
{
    uint64_t seen[4];
    assert_ok(cudl_memory_download(seen, given.words, sizeof seen));
    assert_memory_equal(seen, ((uint64_t[]){1, 2, 3, 4}), sizeof seen);
}

TEST(packed_arguments_are_aligned_as_the_kernel_expects)
{
    char buffer[64];
    cudl_launch_config config = packed_echo(buffer);
    assert_int_equal(config.packed_bytes, 48);
    assert_runs(&config);
    assert_echoed();
}

TEST(packing_never_overruns_the_buffer)
{
    char buffer[16];
    size_t used = 9;
    assert_refused(cudl_launch_pack(&given.words, 8, 8, sizeof buffer, buffer, &used),
                   CUDL_ERROR_TOO_LARGE, "buffer of 16");
    assert_status(cudl_launch_pack(&given.words, SIZE_MAX, 1, sizeof buffer, buffer, &used),
                  CUDL_ERROR_TOO_LARGE);
    assert_invalid(cudl_launch_pack(&given.words, 1, 3, sizeof buffer, buffer, &used),
                   "power of two");
    assert_int_equal(used, 9);
}

TEST(a_cooperative_grid_must_fit_the_device)
{
    cudl_launch_config config = adding(3);
    config.flags = CUDL_LAUNCH_COOPERATIVE;
    assert_runs(&config);
    assert_int_equal(word_at(given.words), 3);
    config.grid.x = 1000000;
    assert_breaks(config, "cooperative grid has 1000000 blocks");
}

TEST(a_packed_cooperative_launch_works_or_names_the_version)
{
    char buffer[64];
    cudl_launch_config config = packed_echo(buffer);
    config.flags = CUDL_LAUNCH_COOPERATIVE;
    if (driver_version() < 11080) {
        assert_refused(cudl_launch_check(&config), CUDL_ERROR_NOT_SUPPORTED, "needs CUDA 11.8");
        assert_refused(cudl_launch(&config, NULL), CUDL_ERROR_NOT_SUPPORTED, "needs CUDA 11.8");
        return;
    }
    assert_runs(&config);
    assert_echoed();
}

TEST(a_broken_limit_is_named)
{
    const cudl_dim3 one = {1, 1, 1};
    assert_breaks(shaped((cudl_dim3){0, 0, 0}, one, 0), "grid.x is 0");
    assert_breaks(shaped((cudl_dim3){1, 65536, 1}, one, 0),
                  "grid.y is 65536, and the device takes 1 to 65535");
    assert_breaks(shaped(one, (cudl_dim3){1, 1, 65}, 0), "block.z is 65");
    assert_breaks(shaped(one, (cudl_dim3){64, 32, 1}, 0),
                  "2048 threads, and the device takes 1024");
    assert_breaks(shaped(one, (cudl_dim3){512, 1, 1}, 0), "the kernel takes 256");
    assert_breaks(shaped(one, one, 1 << 20), "1048576 dynamic");
}

TEST(large_shared_memory_needs_opting_in)
{
    const cudl_dim3 one = {1, 1, 1};
    cudl_launch_config config = shaped(one, one, 60000);
    assert_breaks(config, "MAX_DYNAMIC_SHARED_SIZE_BYTES");
    assert_ok(cudl_function_set_attribute(
        config.function, CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 60000));
    assert_runs(&config);
    assert_int_equal(word_at(given.words + 24), 60000);
}

TEST(wrong_arguments_are_explained_with_the_kernels_name)
{
    skip_before(12040, "the driver does not tell a kernel's parameters");
    char buffer[64];
    cudl_launch_config config = packed_echo(buffer);
    config.packed_bytes = 64;
    assert_breaks(config, "the arguments have 64 bytes, and the kernel takes 48");
    assert_contains(cudl_last_error(), "launch echo");
    config.packed_bytes = 32;
    assert_invalid(cudl_launch_check(&config), "the arguments have 32 bytes");
    config.packed = NULL;
    config.packed_bytes = 0;
    assert_breaks(config, "the arguments have 0 bytes");
}

TEST(packed_arguments_that_are_too_short_never_run)
{
    char buffer[64];
    cudl_launch_config config = packed_echo(buffer);
    cudl_graph graph;
    config.packed_bytes = 47;
    assert_invalid(cudl_launch(&config, NULL), "the arguments have 47 bytes");
    assert_invalid(cudl_launch_check(&config), "the arguments have 47 bytes");
    assert_ok(cudl_graph_create(&graph));
    assert_invalid(cudl_graph_add_kernel(graph, NULL, 0, &config, NULL), "have 47 bytes");
    assert_ok(cudl_graph_destroy(graph));
}

TEST(a_configuration_that_makes_no_sense_is_refused)
{
    cudl_launch_config config = adding(1);
    config.shared_bytes = (size_t)1 << 32;
    assert_invalid(cudl_launch(&config, NULL), "4294967296 bytes");
    config = adding(1);
    config.packed = &config;
    assert_invalid(cudl_launch(&config, NULL), "either");
    config = adding(1);
    config.flags = 2;
    assert_invalid(cudl_launch(&config, NULL), "flags");
    config.size = 0;
    assert_invalid(cudl_launch(&config, NULL), "sizeof(cudl_launch_config)");
}

static cudl_status ranks(const cudl_sim_launch *launch, void *user)
{
    (void)user;
    uint32_t *out = launch->memory(*(cudl_device_ptr *)launch->arguments[0], sizeof *out);
    *out = launch->cluster.x * launch->cluster.y * launch->cluster.z;
    return CUDL_SUCCESS;
}

static cudl_launch_config clustered(cudl_module *module)
{
    skip_without(CUDL_FEATURE_CLUSTER_LAUNCH, "the driver or the device has no clusters");
    cudl_launch_config config = shaped((cudl_dim3){32, 2, 1}, (cudl_dim3){32, 1, 1}, 0);
    if (simulator())
        assert_ok(simulator()->set_kernel("ranks", ranks, NULL));
    assert_ok(cudl_module_load(cluster_ptx, sizeof cluster_ptx, NULL, module, NULL));
    assert_ok(cudl_module_get_function(*module, "ranks", &config.function));
    config.cluster = (cudl_dim3){2, 2, 0};
    return config;
}

TEST(blocks_run_in_clusters_within_limits)
{
    cudl_module module;
    cudl_launch_config config = clustered(&module);
    assert_runs(&config);
    assert_int_equal(word_at(given.words), 4);
    config.cluster.x = 3;
    assert_breaks(config, "no multiple of the cluster of 3x2x1");
    config.cluster.x = 8;
    assert_breaks(config, "NON_PORTABLE_CLUSTER_SIZE_ALLOWED");
    assert_ok(cudl_function_set_attribute(
        config.function, CUDL_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
    config.cluster.x = 32;
    assert_breaks(config, "a cluster has 64 blocks, and the device takes");
    assert_ok(cudl_module_unload(module));
}

TEST(a_node_keeps_its_cluster_through_a_change)
{
    cudl_module module;
    cudl_graph graph;
    cudl_graph_node node;
    cudl_graph_exec exec;
    cudl_launch_config config = clustered(&module);
    assert_ok(cudl_graph_create(&graph));
    assert_ok(cudl_graph_add_kernel(graph, NULL, 0, &config, &node));
    config.cluster.x = 4;
    assert_invalid(cudl_graph_node_set_kernel(node, &config), "cannot change");
    config.cluster = (cudl_dim3){0};
    assert_ok(cudl_graph_node_set_kernel(node, &config));
    assert_ok(cudl_graph_node_get_kernel(node, &config));
    assert_int_equal(config.cluster.x, 2);
    assert_ok(cudl_graph_instantiate(graph, 0, &exec));
    assert_ok(cudl_graph_exec_launch(exec, given.stream));
    assert_int_equal(word_at(given.words), 4);
    assert_ok(cudl_graph_exec_destroy(exec));
    assert_ok(cudl_graph_destroy(graph));
    assert_ok(cudl_module_unload(module));
}

TEST(a_node_takes_and_gives_back_packed_arguments)
{
    char buffer[64];
    cudl_launch_config config = packed_echo(buffer);
    cudl_graph graph;
    cudl_graph_node node;
    assert_ok(cudl_graph_create(&graph));
    assert_ok(cudl_graph_add_kernel(graph, NULL, 0, &config, &node));
    memset(buffer, 0, sizeof buffer);
    assert_ok(cudl_graph_node_get_kernel(node, &config));
    assert_runs(&config);
    assert_echoed();
    assert_ok(cudl_graph_destroy(graph));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_kernel_sees_its_grid_block_and_shared_memory),
        CASE(packed_arguments_are_aligned_as_the_kernel_expects),
        CASE(packing_never_overruns_the_buffer),
        CASE(a_cooperative_grid_must_fit_the_device),
        CASE(a_packed_cooperative_launch_works_or_names_the_version),
        CASE(a_broken_limit_is_named),
        CASE(large_shared_memory_needs_opting_in),
        CASE(wrong_arguments_are_explained_with_the_kernels_name),
        CASE(packed_arguments_that_are_too_short_never_run),
        CASE(a_configuration_that_makes_no_sense_is_refused),
        CASE(blocks_run_in_clusters_within_limits),
        CASE(a_node_keeps_its_cluster_through_a_change),
        CASE(a_node_takes_and_gives_back_packed_arguments),
    };
    return RUN(tests);
}
