/* Every way of handing the driver an image carries it: on each simulated release, and on a GPU. */
#include "samples.h"

#include "abi/constants.h"
#include "base/paths.h"
#include "simulator.h"
#include "state.h"

#include <stdlib.h>

/* Newer than any driver, so that it needs lowering on all of them. */
enum {
    FUTURE_PTX = 199
};

#define BMSK "bmsk.clamp.b32 %r, 0, 2;"

static const cudl_table *cu;
static struct cudli_bytes image;
static char path[CUDLI_PATH_MAX];

static int start(void **state)
{
    (void)state;
    cudl_context context;
    cu = cudli_table();
    assert_ok(cu->Init(0));
    assert_ok(cu->DevicePrimaryCtxRetain(&context, 0));
    assert_ok(cu->CtxSetCurrent(context));
    assert_true(cudli_path_format(path, "%s/tests/an image %ld", getenv("CUDL_TEST_BUILD"),
                                  cudli_process_id()));
    return 0;
}

static int clean_up(void **state)
{
    (void)state;
    cudli_bytes_free(&image);
    remove(path);
    return 0;
}

static const char *saved(size_t size)
{
    FILE *file = cudli_file_open(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(image.data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return path;
}

/* On a GPU the kernel must also store its 3. */
static void check_and_unload(cudl_module module, cudl_library library)
{
    cudl_function fill;
    cudl_device_ptr out;
    void *arguments[] = {&out};
    uint32_t value = 0;
    if (library)
        assert_ok(cu->LibraryGetModule(&module, library));
    assert_ok(cu->ModuleGetFunction(&fill, module, "fill"));
    assert_ok(cu->MemAlloc_v2(&out, sizeof value));
    assert_ok(cu->LaunchKernel(fill, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL));
    assert_ok(cu->MemcpyDtoH_v2(&value, out, sizeof value));
    assert_true(value == 3 || driver_is_simulated());
    assert_ok(cu->MemFree_v2(out));
    assert_ok(library ? cu->LibraryUnload(library) : cu->ModuleUnload(module));
}

static void link_and_check(int type, bool from_file)
{
    cudl_link_state link;
    cudl_module module;
    void *cubin;
    size_t size;
    assert_ok(cu->LinkCreate_v2(0, NULL, NULL, &link));
    assert_ok(from_file
                  ? cu->LinkAddFile_v2(link, type, saved(image.size), 0, NULL, NULL)
                  : cu->LinkAddData_v2(link, type, image.data, image.size, "a", 0, NULL, NULL));
    assert_ok(cu->LinkComplete(link, &cubin, &size));
    assert_ok(cu->ModuleLoadData(&module, cubin));
    assert_ok(cu->LinkDestroy(link));
    check_and_unload(module, NULL);
}

static void load_in_every_way(int link_type)
{
    cudl_module module;
    assert_ok(cu->ModuleLoadData(&module, image.data));
    check_and_unload(module, NULL);
    assert_ok(cu->ModuleLoadDataEx(&module, image.data, 0, NULL, NULL));
    check_and_unload(module, NULL);
    assert_ok(cu->ModuleLoad(&module, saved(image.size)));
    check_and_unload(module, NULL);
    assert_ok(cudl_module_load(image.data, image.size, NULL, &module, NULL));
    check_and_unload(module, NULL);
    assert_ok(cudl_module_load_file(path, NULL, &module, NULL));
    check_and_unload(module, NULL);
    link_and_check(link_type, false);
    link_and_check(link_type, true);
    if (driver_version() < 12000)
        return;
    cudl_library library;
    int preserved = 1;
    assert_ok(cu->LibraryLoadData(&library, image.data, NULL, NULL, 0, &preserved,
                                  (void *[]){&image}, 1));
    check_and_unload(NULL, library);
    assert_ok(cu->LibraryLoadFromFile(&library, path, NULL, NULL, 0, NULL, NULL, 0));
    check_and_unload(NULL, library);
}

TEST(new_ptx_loads_in_every_way)
{
    image = kernel_ptx(FUTURE_PTX, "sm_75", BMSK);
    cudl_module module;
    assert_int_not_equal(cudli_state->native.ModuleLoadData(&module, image.data), CUDL_SUCCESS);
    load_in_every_way(CUDL_JIT_INPUT_PTX);
}

TEST(a_new_fatbin_loads_in_every_way)
{
    add_ptx(&image, kernel_ptx(FUTURE_PTX, "sm_75", BMSK), CUDLI_PACKING_LZ4);
    load_in_every_way(CUDL_JIT_INPUT_FATBINARY);
    cudl_module module;
    assert_ok(cu->ModuleLoadFatBinary(&module, image.data));
    check_and_unload(module, NULL);
}

TEST(a_fatbin_packed_with_zstandard_loads_in_every_way)
{
    need_zstd();
    add_ptx(&image, kernel_ptx(FUTURE_PTX, "sm_75", BMSK), CUDLI_PACKING_ZSTD);
    load_in_every_way(CUDL_JIT_INPUT_FATBINARY);
}

TEST(a_wrapper_is_carried_as_a_wrapper)
{
    if (driver_version() < 12000)
        skip_because("only the library calls of CUDA 12 take a wrapper");
    add_ptx(&image, kernel_ptx(FUTURE_PTX, "sm_75", BMSK), CUDLI_PACKING_LZ4);
    cudl_library library;
    struct cudli_fatbin_wrapper wrapper = {.version = 1, .fatbin = image.data};
    memcpy(wrapper.magic, CUDLI_WRAPPER_MAGIC, sizeof wrapper.magic);
    assert_ok(cu->LibraryLoadData(&library, &wrapper, NULL, NULL, 0, NULL, NULL, 0));
    check_and_unload(NULL, library);
    assert_ptr_equal(wrapper.fatbin, image.data);
}

TEST(an_image_that_needs_nothing_costs_no_other_call)
{
    const cudl_sim *sim = simulator();
    if (!sim || cudli_state->version < cudli_state->search.version) {
        skip_because("only the simulator counts calls, and a cap takes a closer look");
        return;
    }
    add_ptx(&image, kernel_ptx(70, "sm_75", ""), CUDLI_PACKING_LZ4);
    cudl_module module;
    saved(image.size);
    uint64_t before = sim->calls(NULL);
    assert_ok(cu->ModuleLoad(&module, path));
    assert_string_equal(sim->last_call(), "cuModuleLoad");
    assert_int_equal(sim->calls(NULL), before + 1);
    check_and_unload(module, NULL);
}

TEST(what_cannot_be_carried_is_named_in_the_message_and_the_log)
{
    if (driver_version() >= 12020)
        skip_because("this driver has ld.mmio");
    image = kernel_ptx(90, "sm_75", "ld.mmio.relaxed.sys.global.u32 %r, [%rd0];");
    char log[300] = "";
    int options[] = {CUDL_JIT_ERROR_LOG_BUFFER, CUDL_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    uintptr_t values[] = {(uintptr_t)log, sizeof log};
    cudl_module module;
    assert_status(cu->ModuleLoadDataEx(&module, image.data, 2, options, (void **)values),
                  cudli_ptx_too_new_status(driver_version()));
    assert_contains(log, "kernel fill uses `ld.mmio");
    assert_int_equal(values[1], strlen(log));
    assert_contains(cudl_last_error(), "of CUDA 12.2");
    assert_status(cudl_module_load(image.data, 0, NULL, &module, NULL),
                  cudli_ptx_too_new_status(driver_version()));
    assert_contains(cudl_last_error(), "kernel fill uses `ld.mmio");
}

TEST(a_construct_that_cudl_does_not_know_is_named_by_the_drivers_log)
{
    image = kernel_ptx(FUTURE_PTX, "sm_75", "teleport.b32 %r;");
    cudl_module module;
    assert_status(cu->ModuleLoadData(&module, image.data), CUDL_ERROR_INVALID_PTX);
    assert_contains(cudl_last_error(), "PTX 19.9 needs CUDA 23.9");
    assert_contains(cudl_last_error(), "refuses kernel fill");
    assert_contains(cudl_last_error(), "line 10");
}

TEST(old_ptx_may_not_call_a_function_that_the_driver_lacks)
{
    if (driver_version() >= 12030)
        skip_because("this driver has the function");
    image = kernel_ptx(70, "sm_75", "call cudaGraphSetConditional, (%rd0, %r);");
    cudl_module module;
    assert_status(cu->ModuleLoadData(&module, image.data), CUDL_ERROR_INVALID_PTX);
    assert_contains(cudl_last_error(), "of CUDA 12.3");
    if (driver_version() < 12000 || cudli_state->version == cudli_state->search.version)
        return;

    /* Under a cap only cudl can refuse the function, and it must do so behind a wrapper too. */
    struct cudli_bytes fatbin = {0};
    add_ptx(&fatbin, image, CUDLI_PACKING_LZ4);
    image = fatbin;
    struct cudli_fatbin_wrapper wrapper = {.version = 1, .fatbin = image.data};
    memcpy(wrapper.magic, CUDLI_WRAPPER_MAGIC, sizeof wrapper.magic);
    cudl_library library;
    assert_status(cu->LibraryLoadData(&library, &wrapper, NULL, NULL, 0, NULL, NULL, 0),
                  CUDL_ERROR_INVALID_PTX);
    assert_contains(cudl_last_error(), "of CUDA 12.3");
}

TEST(a_cubin_of_cuda_13_is_refused_before_that_release)
{
    if (driver_version() >= 13000)
        skip_because("this driver loads such cubins");
    image = empty_cubin(80, 13000);
    cudl_module module;
    assert_status(cu->ModuleLoadData(&module, image.data), CUDL_ERROR_INVALID_IMAGE);
    assert_contains(cudl_last_error(), "needs CUDA 13.0");
}

TEST(an_image_for_another_gpu_names_the_option_that_mends_it)
{
    add_cubin(&image, empty_cubin(52, 11000), CUDLI_PACKING_NONE);
    cudl_module module;
    assert_status(cu->ModuleLoadData(&module, image.data), CUDL_ERROR_NO_BINARY_FOR_GPU);
    assert_contains(cudl_last_error(), "a cubin for sm_52. Build with nvcc -gencode arch=compute_");
    if (driver_version() < 12000)
        return;
    cudl_library library = NULL;
    cudli_set_error("%s", "");
    cudl_status status = cu->LibraryLoadData(&library, image.data, NULL, NULL, 0, NULL, NULL, 0);
    if (status == CUDL_SUCCESS) {
        status = cu->LibraryGetModule(&module, library);
        assert_ok(cu->LibraryUnload(library));
    }
    assert_status(status, CUDL_ERROR_NO_BINARY_FOR_GPU);
    assert_contains(cudl_last_error(), "a cubin for sm_52. Build with nvcc -gencode arch=compute_");
}

TEST(a_file_that_is_cut_short_or_missing_is_reported)
{
    add_ptx(&image, kernel_ptx(70, "sm_75", ""), CUDLI_PACKING_NONE);
    cudl_module module;
    assert_status(cu->ModuleLoad(&module, path), CUDL_ERROR_FILE_NOT_FOUND);
    assert_status(cu->ModuleLoad(&module, saved(image.size - 1)), CUDL_ERROR_INVALID_IMAGE);
    assert_contains(cudl_last_error(), "cut short");
}

int main(void)
{
#define CASE(name) cmocka_unit_test_teardown(name, clean_up)
    const struct CMUnitTest tests[] = {
        CASE(new_ptx_loads_in_every_way),
        CASE(a_new_fatbin_loads_in_every_way),
        CASE(a_fatbin_packed_with_zstandard_loads_in_every_way),
        CASE(a_wrapper_is_carried_as_a_wrapper),
        CASE(an_image_that_needs_nothing_costs_no_other_call),
        CASE(what_cannot_be_carried_is_named_in_the_message_and_the_log),
        CASE(a_construct_that_cudl_does_not_know_is_named_by_the_drivers_log),
        CASE(old_ptx_may_not_call_a_function_that_the_driver_lacks),
        CASE(a_cubin_of_cuda_13_is_refused_before_that_release),
        CASE(an_image_for_another_gpu_names_the_option_that_mends_it),
        CASE(a_file_that_is_cut_short_or_missing_is_reported),
    };
    return cmocka_run_group_tests(tests, start, NULL);
}
