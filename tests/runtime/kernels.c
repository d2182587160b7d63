#include "behaviour.h"

#include "bind.h"

/* Each thread stores the extents of the launch and its dynamic shared memory. */
#define STORE(place, source) "mov.u32 %r, " source "; st.u32 [%out+" #place "], %r;\n"
/* clang-format off */
#define PTX                                                                 \
    ".version 6.4\n.target sm_50\n.address_size 64\n"                       \
    ".visible .entry extents(.param .u64 out) {\n"                          \
    ".reg .u32 %r; .reg .u64 %out; ld.param.u64 %out, [out];\n"             \
    STORE(0, "%nctaid.x") STORE(4, "%nctaid.y") STORE(8, "%nctaid.z")       \
    STORE(12, "%ntid.x") STORE(16, "%ntid.y") STORE(20, "%ntid.z")          \
    STORE(24, "%dynamic_smem_size") "ret;\n}\n"
/* clang-format on */

/* The kernel's host address, and its body on the mock. */
static void extents(cudl_dim3 grid, cudl_dim3 block, unsigned shared_bytes, void **arguments)
{
    const unsigned values[] = {grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes};
    memcpy(*(void **)arguments[0], values, sizeof values);
}

static cudl_entry_fn export_named(const char *symbol)
{
    void *address;
    assert_ok(cudl_runtime_get_symbol(runtime, symbol, &address));
    return cudli_entry_from_address(address);
}

/* Does what the start-up code of a program from nvcc does, with a fatbin that holds only PTX. */
static void register_with_real_runtime(const void *host_address)
{
    enum {
        TEXT = 1024
    };
    static const struct {
        _Alignas(8) uint32_t file[4];
        uint32_t entry[20];
        char text[TEXT];
    } fatbin = {
        {0xba55ed50, 0x100001, 80 + TEXT, 0},
        {0x1010001, 80, TEXT, 0, 0, 64, 0x60004, 50, 0, 0, 0x11, 0, 0, 0, 0, 0, 72},
        PTX,
    };
    static struct {
        int magic;
        int version;
        const void *fatbin;
        void *unused;
    } wrapper = {0x466243b1, 1, &fatbin, NULL};
    typedef void register_function(void *, const void *, const char *, const char *, int, void *,
                                   void *, void *, void *, void *);
    void *module = ((void *(*)(void *))export_named("__cudaRegisterFatBinary"))(&wrapper);
    ((register_function *)export_named("__cudaRegisterFunction"))(
        module, host_address, "extents", "extents", -1, NULL, NULL, NULL, NULL, NULL);
    ((void (*)(void *))export_named("__cudaRegisterFatBinaryEnd"))(module);
}

static const void *kernel(void)
{
    static const void *address;
    if (!address) {
        address = cudli_entry_to_address((cudl_entry_fn)extents);
        if (mock)
            mock->kernel = extents;
        else
            register_with_real_runtime(address);
    }
    return address;
}

static cudl_status launch(cudl_runtime_launch_config config, unsigned seen[7])
{
    void *out;
    assert_ok(cudl_runtime_memory_allocate(runtime, 7 * sizeof *seen, &out));
    config.size = sizeof config;
    config.kernel = config.kernel ? config.kernel : kernel();
    config.arguments = (void *[]){&out};
    cudl_status status = cudl_runtime_launch(runtime, &config, CUDL_STREAM_PER_THREAD);
    if (status == CUDL_SUCCESS) {
        assert_on_mock(mock->stream == CUDL_STREAM_PER_THREAD);
        assert_ok(cudl_runtime_memory_copy(runtime, seen, out, 7 * sizeof *seen));
    }
    assert_ok(cudl_runtime_memory_free(runtime, out));
    return status;
}

TEST(a_kernel_sees_the_extents_of_its_launch)
{
    unsigned seen[7];
    cudl_runtime_launch_config config = {
        .grid = {2, 3, 4}, .block = {5, 6, 7}, .shared_bytes = 128};
    assert_ok(launch(config, seen));
    assert_memory_equal(seen, ((unsigned[]){2, 3, 4, 5, 6, 7, 128}), sizeof seen);
    config = (cudl_runtime_launch_config){.grid.x = 3, .block.x = 32};
    config.flags = CUDL_LAUNCH_COOPERATIVE;
    assert_ok(launch(config, seen));
    assert_memory_equal(seen, ((unsigned[]){3, 1, 1, 32, 1, 1, 0}), sizeof seen);
}

TEST(a_launch_that_cannot_run_is_described)
{
    unsigned seen[7];
    cudl_runtime_launch_config config = {.grid.x = 100000, .block = {64, 64, 0}};
    assert_status(launch(config, seen), CUDL_ERROR_INVALID_VALUE);
    assert_contains(cudl_last_error(), "100000 x 1 x 1 blocks of 64 x 64 x 1 threads");
    config.block.y = 1;
    config.flags = CUDL_LAUNCH_COOPERATIVE;
    assert_status(launch(config, seen), CUDL_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    config.flags = 64;
    assert_status(launch(config, seen), CUDL_ERROR_INVALID_VALUE);
    config.flags = 0;
    config.shared_bytes = (size_t)1 << 32;
    assert_status(launch(config, seen), CUDL_ERROR_INVALID_VALUE);
}

static int attribute(cudl_function_attribute which)
{
    int value;
    assert_ok(cudl_runtime_function_get_attribute(runtime, kernel(), which, &value));
    return value;
}

TEST(attributes_go_by_the_drivers_numbers)
{
    static const int offsets[] = {24, 0, 8, 16, 28, 32, 36, 40, 44, 48, 52, 56, 60, 64, 72, 68};
    int known = major == 11 ? 10 : 16;
    int value;
    for (int which = 0; which < known && mock; which++)
        assert_int_equal(attribute(which), offsets[which]);
    assert_true(mock || attribute(CUDL_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) == 1024);
    assert_true(mock || attribute(CUDL_FUNC_ATTRIBUTE_PTX_VERSION) == 50);
    assert_status(cudl_runtime_function_get_attribute(runtime, kernel(), known, &value),
                  CUDL_ERROR_NOT_SUPPORTED);
    assert_status(cudl_runtime_function_set_attribute(runtime, kernel(), 16, 1),
                  CUDL_ERROR_NOT_SUPPORTED);

    const cudl_function_attribute dynamic = CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    assert_ok(cudl_runtime_function_set_attribute(runtime, kernel(), dynamic, 12345));
    assert_int_equal(attribute(dynamic), 12345);
    assert_ok(
        cudl_runtime_function_set_cache_preference(runtime, kernel(), CUDL_FUNC_CACHE_PREFER_L1));
    assert_on_mock(mock->flags == CUDL_FUNC_CACHE_PREFER_L1);
}

TEST(an_unknown_kernel_points_to_static_linking)
{
    unsigned seen[7];
    cudl_runtime_launch_config config = {.grid.x = 1, .block.x = 1};
    config.kernel = cudli_entry_to_address((cudl_entry_fn)attribute);
    assert_status(launch(config, seen), CUDL_ERROR_INVALID_HANDLE);
    assert_contains(cudl_last_error(), "-cudart shared");
}

size_t kernel_tests(struct CMUnitTest *tests)
{
    const struct CMUnitTest own[] = {
        cmocka_unit_test(a_kernel_sees_the_extents_of_its_launch),
        cmocka_unit_test(a_launch_that_cannot_run_is_described),
        cmocka_unit_test(attributes_go_by_the_drivers_numbers),
        cmocka_unit_test(an_unknown_kernel_points_to_static_linking),
    };
    return GIVE_TESTS(tests, own);
}
