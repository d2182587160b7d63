/* What needs the simulator: several devices, injected failures, leaks, threads and plugins. */
#include "support.h"

#include "suite/suite.h"

#include <cudl/sim.h>

#include <pthread.h>

static const cudl_sim *sim;

static int set_up(__attribute__((unused)) void **state)
{
    void *library = dlopen(getenv("CUDL_DRIVER"), RTLD_NOW);
    cudl_sim_control_fn control;
    *(void **)&control = dlsym(library, "cudl_sim_control");
    sim = control();
    give_kernels_bodies(library);
    register_test_image();
    return 0;
}

static int reset_all(__attribute__((unused)) void **state)
{
    sim->clear_failures();
    for (int device = 2; device >= 0; device--) {
        assert_ok(cudaSetDevice(device));
        assert_ok(cudaDeviceReset());
    }
    cudaGetLastError();
    return 0;
}

static int read_counter(void)
{
    int value = -1;
    assert_ok(cudaMemcpyFromSymbol(&value, counter, sizeof value, 0, cudaMemcpyDeviceToHost));
    return value;
}

static void store_counter(int value)
{
    void *address;
    assert_ok(cudaGetSymbolAddress(&address, counter));
    assert_ok(launch_store(store, address, value, NULL));
}

static uint64_t loads(void)
{
    return sim->calls("cuModuleLoadData") + sim->calls("cuLibraryLoadData");
}

TEST(code_is_loaded_on_first_use_and_only_once)
{
    uint64_t before = loads();
    assert_ok(cudaFree(NULL));
    assert_int_equal(loads(), before);
    store_counter(1);
    store_counter(2);
    assert_int_equal(loads(), before + 1);
}

TEST(each_device_has_its_own_variables)
{
    for (int device = 0; device < 3; device++) {
        assert_ok(cudaSetDevice(device));
        store_counter(10 + device);
    }
    assert_ok(cudaSetDevice(1));
    assert_ok(cudaDeviceReset());
    const int expected[] = {10, 1, 12};
    for (int device = 0; device < 3; device++) {
        int current = -1;
        assert_ok(cudaSetDevice(device));
        assert_ok(cudaGetDevice(&current));
        assert_int_equal(current, device);
        assert_int_equal(read_counter(), expected[device]);
    }
    assert_int_equal(sim->count(CUDL_SIM_PRIMARY_RETAINS), 3);
}

TEST(peers_reach_each_other_before_they_were_current)
{
    void *on[2];
    struct cudaPointerAttributes attributes;
    int value = 77;
    assert_ok(cudaDeviceEnablePeerAccess(2, 0));
    assert_status(cudaDeviceEnablePeerAccess(2, 0), cudaErrorPeerAccessAlreadyEnabled);
    assert_ok(cudaDeviceDisablePeerAccess(2));
    for (int device = 0; device < 2; device++) {
        assert_ok(cudaSetDevice(device));
        assert_ok(cudaMalloc(&on[device], sizeof value));
    }
    assert_ok(cudaPointerGetAttributes(&attributes, on[0]));
    assert_int_equal(attributes.device, 0);
    assert_ok(cudaMemcpy(on[1], &value, sizeof value, cudaMemcpyHostToDevice));
    assert_ok(cudaMemcpyPeer(on[0], 0, on[1], 1, sizeof value));
    value = 0;
    assert_ok(cudaMemcpy(&value, on[0], sizeof value, cudaMemcpyDeviceToHost));
    assert_int_equal(value, 77);
}

static void *use_first_valid_device(void *device)
{
    cudaSetValidDevices((int[]){2, 1}, 2);
    sim->inject("cuDevicePrimaryCtxRetain", 1, CUDL_ERROR_DEVICE_UNAVAILABLE);
    if (cudaFree(NULL) == cudaSuccess)
        cudaGetDevice(device);
    return NULL;
}

TEST(a_thread_passes_over_a_device_that_is_taken)
{
    pthread_t thread;
    int device = -1;
    pthread_create(&thread, NULL, use_first_valid_device, &device);
    pthread_join(thread, NULL);
    assert_int_equal(device, 1);
}

TEST(devices_share_a_managed_variable_or_the_second_is_refused)
{
    assert_true(__cudaInitModule(managed_image));
    int *first = managed;
    *managed = 9;
    assert_ok(cudaSetDevice(1));
    int value = 0;
    int status = cudaMemcpyFromSymbol(&value, managed, sizeof value, 0, cudaMemcpyDefault);
    assert_ptr_equal(managed, first);
    if (driver_version() >= 12000) {
        assert_ok(status);
        assert_int_equal(value, 9);
    } else {
        assert_status(status, cudaErrorNotSupported);
        assert_contains(cudl_last_error(), "needs CUDA 12.0");
    }
}

TEST(a_kernel_outlives_another_image_that_registered_it_too)
{
    void **image = register_ptx(test_ptx);
    register_kernel(image, store, store);
    __cudaUnregisterFatBinary(image);
    store_counter(5);
    assert_int_equal(read_counter(), 5);
}

TEST(code_for_the_other_major_version_gets_no_wrong_layout)
{
    struct cudaDeviceProp properties = {.major = -1};
    void **image = register_ptx(".version 8.0\n.target sm_75\n.address_size 64\n");
    assert_status(cudaGetDeviceProperties(&properties, 0), cudaErrorNotSupported);
    assert_contains(cudl_last_error(), "Link cudl-cudart12");
    assert_int_equal(properties.major, -1);
    assert_status(cudaGraphGetEdges(NULL, NULL, NULL, NULL, NULL), cudaErrorNotSupported);
    __cudaUnregisterFatBinary(image);
    assert_ok(cudaGetDeviceProperties(&properties, 0));
}

TEST(shared_memory_beyond_32_bits_is_refused)
{
    assert_status(cudaLaunchKernel(idle, ONE, ONE, NULL, (size_t)1 << 32, NULL),
                  cudaErrorInvalidValue);
}

TEST(every_driver_failure_is_reported_and_recovered_from)
{
    for (uint64_t nth = 1;; nth++) {
        reset_all(NULL);
        uint64_t before = sim->count(CUDL_SIM_INJECTED);
        sim->inject(NULL, nth, CUDL_ERROR_OUT_OF_MEMORY);
        int value = 0;
        int status = cudaMemcpyFromSymbol(&value, counter, sizeof value, 4, cudaMemcpyDefault);
        sim->clear_failures();
        assert_int_equal(value, status == cudaSuccess ? 2 : 0);
        assert_int_equal(cudaGetLastError(), status);
        assert_int_equal(read_counter(), 1);
        if (sim->count(CUDL_SIM_INJECTED) == before) {
            assert_true(nth > 5);
            return;
        }
    }
}

static void *launch_on_every_device(void *failures)
{
    for (int i = 0; i < 60; i++) {
        struct cudaDeviceProp properties;
        *(int *)failures += cudaSetDevice(i % 3) || cudaGetDeviceProperties(&properties, i % 3) ||
                            cudaLaunchKernel(idle, ONE, ONE, NULL, 0, CUDL_STREAM_PER_THREAD);
    }
    *(int *)failures += cudaDeviceSynchronize() != cudaSuccess;
    return NULL;
}

TEST(threads_launch_while_images_come_and_go)
{
    static const char other[] = "other";
    pthread_t threads[4];
    int failures[4] = {0};
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, launch_on_every_device, &failures[i]);
    for (int i = 0; i < 3; i++) {
        void **image = register_ptx(test_ptx);
        register_kernel(image, other, idle);
        assert_ok(cudaLaunchKernel(other, ONE, ONE, NULL, 0, NULL));
        __cudaUnregisterFatBinary(image);
    }
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(failures[i], 0);
    }
}

TEST(closing_a_plugin_gives_back_all_that_its_runtime_took)
{
    if (ON_MUSL)
        skip_because("musl never unloads a library");
    uint64_t objects = sim->count(CUDL_SIM_OBJECTS);
    uint64_t retains = sim->count(CUDL_SIM_PRIMARY_RETAINS);
    for (int keep_context = 0; keep_context < 2; keep_context++) {
        if (keep_context) {
            assert_ok(cudaFree(NULL));
            objects = sim->count(CUDL_SIM_OBJECTS);
            retains = sim->count(CUDL_SIM_PRIMARY_RETAINS);
        }
        void *plugin = dlopen(getenv("CUDL_TEST_PLUGIN"), RTLD_NOW);
        int (*run)(void);
        assert_non_null(plugin);
        assert_null(dlsym(plugin, "cudaMalloc"));
        *(void **)&run = dlsym(plugin, "plugin_run");
        assert_ok(run());
        assert_true(sim->count(CUDL_SIM_OBJECTS) > objects);
        dlclose(plugin);
        assert_int_equal(sim->count(CUDL_SIM_OBJECTS), objects);
        assert_int_equal(sim->count(CUDL_SIM_PRIMARY_RETAINS), retains);
    }
}

int main(void)
{
#define CASE(name) cmocka_unit_test_teardown(name, reset_all)
    const struct CMUnitTest tests[] = {
        CASE(closing_a_plugin_gives_back_all_that_its_runtime_took),
        CASE(code_is_loaded_on_first_use_and_only_once),
        CASE(each_device_has_its_own_variables),
        CASE(peers_reach_each_other_before_they_were_current),
        CASE(a_thread_passes_over_a_device_that_is_taken),
        CASE(a_kernel_outlives_another_image_that_registered_it_too),
        CASE(code_for_the_other_major_version_gets_no_wrong_layout),
        CASE(shared_memory_beyond_32_bits_is_refused),
        CASE(every_driver_failure_is_reported_and_recovered_from),
        CASE(threads_launch_while_images_come_and_go),
        CASE(devices_share_a_managed_variable_or_the_second_is_refused),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
