/* Kernels that require a block or a cluster, and clustered and cooperative dispatches. */
#include "fixture.h"

#include <stdio.h>

struct shape {
    cudl_dim3 grid, block, cluster;
};

static cudl_status report_body(const cudl_sim_launch *launch, __attribute__((unused)) void *user)
{
    struct shape *out = launch->memory(*(const cudl_device_ptr *)launch->arguments[0], sizeof *out);
    if (out)
        *out = (struct shape){launch->grid, launch->block, launch->cluster};
    return CUDL_SUCCESS;
}

static void need_clusters(void)
{
    cudl_target_info info = {.size = sizeof info};
    assert_ok(cudl_target_get_info(target, &info));
    if (driver_version() < 11080 || info.properties->major < 9)
        skip_because("clusters need CUDA 11.8 and compute capability 9.0");
}

/* Builds a kernel that reports its launch, with `directives` after its parameters. */
static cudl_kernel *reporter(const char *directives, bool clustered)
{
    char ptx[2048];
    /* clang-format off */
    snprintf(ptx, sizeof ptx, "%s.visible .entry report(.param .u64 out) %s\n%s%sret;\n}\n",
             clustered ? ".version 7.8\n.target sm_90\n.address_size 64\n" : PTX_HEADER, directives,
             "{\n.reg .b32 %x;\n.reg .b64 %p;\nld.param.u64 %p, [out];\n"
             PTX_PUT("%nctaid.x", "0") PTX_PUT("%nctaid.y", "4") PTX_PUT("%nctaid.z", "8")
             PTX_PUT("%ntid.x", "12") PTX_PUT("%ntid.y", "16") PTX_PUT("%ntid.z", "20"),
             clustered ? PTX_PUT("%cluster_nctaid.x", "24") PTX_PUT("%cluster_nctaid.y", "28") : "");
    /* clang-format on */
    cudl_program *built;
    cudl_kernel *kernel;
    if (sim)
        sim->set_kernel("report", report_body, NULL);
    assert_ok(cudl_program_create(target, CUDL_CODE_PTX, ptx, 0, NULL, &built));
    assert_ok(cudl_program_get_kernel(built, "report", &kernel));
    return kernel;
}

static cudl_status try_range(cudl_kernel *kernel, cudl_ndrange range, struct shape *shape)
{
    *shape = (struct shape){0};
    range.size = sizeof range;
    cudl_kernel_argument out = BUFFER(tie(shape, sizeof *shape), READ_WRITE);
    cudl_status status = cudl_kernel_ndrange(kernel, &range, &out, 1, NULL);
    assert_ok(cudl_buffer_destroy(out.buffer));
    return status;
}

static struct shape shape_of(cudl_kernel *kernel, cudl_ndrange range)
{
    struct shape shape;
    assert_ok(try_range(kernel, range, &shape));
    return shape;
}

#define assert_dim3(shape, ...) \
    assert_memory_equal(&(shape), (&(cudl_dim3){__VA_ARGS__}), sizeof(cudl_dim3))

TEST(a_required_block_is_used_whatever_the_range)
{
    struct shape shape = shape_of(reporter(".reqntid 96", false),
                                  (cudl_ndrange){.dimensions = 2, .extent = {5000, 3}});
    assert_dim3(shape.block, 96, 1, 1);
    assert_dim3(shape.grid, 53, 3, 1);

    cudl_kernel *square = reporter(".reqntid 16, 16", false);
    shape = shape_of(square, (cudl_ndrange){.dimensions = 2, .extent = {1920, 1080}});
    assert_dim3(shape.grid, 120, 68, 1);
    shape = shape_of(square, (cudl_ndrange){.extent = {1}, .block = {16, 16, 0}});
    assert_dim3(shape.block, 16, 16, 1);
    assert_status(try_range(square, (cudl_ndrange){.extent = {1}, .block = {256, 0, 0}}, &shape),
                  CUDL_ERROR_INVALID_VALUE);
    assert_contains(cudl_last_error(), "requires a block of 16 x 16 x 1");
}

TEST(a_default_block_stays_within_the_launch_bounds)
{
    assert_int_equal(
        shape_of(reporter(".maxntid 64", false), (cudl_ndrange){.extent = {MIB}}).block.x, 64);
}

TEST(the_grid_is_rounded_up_to_a_required_cluster)
{
    need_clusters();
    cudl_kernel *kernel =
        reporter(".reqntid 100 .explicitcluster .reqnctapercluster 2, 2, 1", true);
    struct shape shape = shape_of(kernel, (cudl_ndrange){.extent = {250}});
    assert_dim3(shape.grid, 4, 2, 1);
    shape = shape_of(kernel, (cudl_ndrange){.extent = {SIZE_MAX}, .flags = CUDL_NDRANGE_STRIDED});
    assert_int_equal(shape.grid.x % 2, 0);
    assert_status(try_range(kernel, (cudl_ndrange){.extent = {1}, .cluster = {4, 0, 0}}, &shape),
                  CUDL_ERROR_INVALID_VALUE);
    assert_contains(cudl_last_error(), "requires a cluster of 2 x 2 x 1");
}

TEST(a_cluster_may_be_given)
{
    need_clusters();
    cudl_kernel *kernel = reporter(".explicitcluster", true);
    cudl_ndrange range = {.extent = {650}, .block = {64, 0, 0}};
    assert_int_equal(shape_of(kernel, range).grid.x, 11);
    range.cluster.x = 4;
    assert_int_equal(shape_of(kernel, range).grid.x, 12);
    assert_int_equal(shape_of(kernel, range).cluster.x, 4);
    range.cluster.x = 16;
    assert_int_equal(shape_of(kernel, range).cluster.x, 16);
}

TEST(a_cooperative_grid_must_be_resident_as_a_whole)
{
    cudl_kernel *kernel = reporter("", false);
    cudl_kernel_info info = {.size = sizeof info};
    assert_ok(cudl_kernel_get_info(kernel, &info));
    size_t most = (size_t)info.block_size * (size_t)info.resident_blocks;
    uint64_t launches = sim ? sim->calls("cuLaunchCooperativeKernel") : 0;
    cudl_ndrange range = {.extent = {most}, .flags = CUDL_NDRANGE_COOPERATIVE};
    struct shape shape = shape_of(kernel, range);
    assert_int_equal((size_t)shape.grid.x * shape.block.x, most);
    range.extent[0]++;
    assert_status(try_range(kernel, range, &shape), CUDL_ERROR_TOO_LARGE);
    assert_contains(cudl_last_error(), "must run at once");
    range.flags |= CUDL_NDRANGE_STRIDED;
    assert_int_equal(shape_of(kernel, range).grid.x, info.resident_blocks);
    if (sim)
        assert_int_equal(sim->calls("cuLaunchCooperativeKernel"), launches + 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TARGET_TEST(a_required_block_is_used_whatever_the_range),
        TARGET_TEST(a_default_block_stays_within_the_launch_bounds),
        TARGET_TEST(the_grid_is_rounded_up_to_a_required_cluster),
        TARGET_TEST(a_cluster_may_be_given),
        TARGET_TEST(a_cooperative_grid_must_be_resident_as_a_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
