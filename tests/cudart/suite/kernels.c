/* Launches, the compiler's calls, attributes, occupancy, variables and libraries. */
#include "suite.h"

static const char no_kernel[4096];

static int launch_idle(dim3 grid, dim3 block, size_t shared)
{
    return cudaLaunchKernel(idle, grid, block, NULL, shared, NULL);
}

static void launches(void)
{
    int *out = device_memory(4);
    int value = 5;
    void *arguments[] = {&out, &value};
    SEE(launch_store(store, out, 1, NULL));
    SEE(read_int(out));
    SEE(cudaLaunchKernel_ptsz(store, ONE, ONE, arguments, 0, NULL));
    SEE(read_int(out));
    SEE(cudaLaunchKernel(store, ONE, ONE, NULL, 0, NULL));
    SEE(launch_idle((dim3){0, 1, 1}, ONE, 0));
    SEE(launch_idle((dim3){1, 70000, 1}, ONE, 0));
    SEE(launch_idle(ONE, (dim3){1, 0, 1}, 0));
    SEE(launch_idle(ONE, (dim3){2048, 1, 1}, 0));
    SEE(launch_idle(ONE, (dim3){64, 64, 1}, 0));
    SEE(launch_idle(ONE, (dim3){1, 1, 65}, 0));
    SEE(launch_idle(ONE, ONE, 1 << 20));
    SEE(launch_store(NULL, out, 1, NULL));
    SEE(launch_store(no_kernel, out, 1, NULL));
    SEE(launch_store(counter, out, 1, NULL));
    SEE(launch_store(absent, out, 1, NULL));
    value = 6;
    SEE(cudaLaunchCooperativeKernel(store, ONE, ONE, arguments, 0, NULL));
    SEE(read_int(out));
    SEE(cudaLaunchCooperativeKernel(idle, (dim3){1 << 20, 1, 1}, ONE, NULL, 0, NULL));
    SEE(cudaLaunchCooperativeKernel(idle, (dim3){0, 1, 1}, ONE, NULL, 0, NULL));

    struct cudli_launch_attribute cooperative = {CUDL_LAUNCH_ATTRIBUTE_COOPERATIVE, .number = 1};
    value = 7;
    SEE(cudaLaunchKernelExC(&(cudaLaunchConfig_t){ONE, ONE, 0, NULL, &cooperative, 1}, store,
                            arguments));
    SEE(read_int(out));
    SEE(cudaLaunchKernelExC(&(cudaLaunchConfig_t){.gridDim = ONE}, idle, NULL));
}

static void compiler_calls(void)
{
    int *out = device_memory(4);
    int value = 9;
    dim3 grid = {0};
    dim3 block = {0};
    size_t shared = 0;
    cudaStream_t stream = NULL;
    cudaKernel_t kernel = NULL;
    /* The arguments of a launch may themselves launch kernels, to any depth. */
    for (unsigned depth = 1; depth <= 20; depth++)
        DO(__cudaPushCallConfiguration((dim3){depth, 2, 3}, ONE, depth, CUDL_STREAM_LEGACY));
    for (unsigned depth = 20; depth >= 1; depth--) {
        DO(__cudaPopCallConfiguration(&grid, &block, &shared, &stream));
        DO(grid.x != depth || shared != depth || stream != CUDL_STREAM_LEGACY);
    }
    SEE(__cudaGetKernel(&kernel, store));
    SEE(__cudaLaunchKernel(kernel, ONE, ONE, (void *[]){&out, &value}, 0, NULL));
    SEE(read_int(out));
    SEE(__cudaLaunchKernel(kernel, grid, (dim3){0}, (void *[]){&out, &value}, 0, NULL));
    SEE(cudaGetLastError());
}

static void attributes(void)
{
    struct cudaFuncAttributes got = {0};
    int blocks = -1;
    size_t bytes = 0;
    SEE(cudaFuncSetAttribute(store, CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 50000));
    SEE(cudaFuncSetAttribute(store, CUDL_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 50));
    SEE(cudaFuncSetAttribute(store, CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1 << 20));
    SEE(cudaFuncSetAttribute(store, CUDL_FUNC_ATTRIBUTE_NUM_REGS, 1));
    SEE(cudaFuncGetAttributes(&got, store));
    say("attributes", "%zu %zu %zu %d %d %d %d %d %d", got.sharedSizeBytes, got.constSizeBytes,
        got.localSizeBytes, got.maxThreadsPerBlock, got.ptxVersion, got.numRegs > 0,
        got.maxDynamicSharedSizeBytes, got.preferredShmemCarveout, got.requiredClusterWidth);
    SEE(cudaFuncGetAttributes(&got, no_kernel));
    SEE(cudaFuncGetAttributes(&got, absent));
    SEE(cudaFuncSetAttribute(no_kernel, CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 0));
    SEE(cudaFuncSetCacheConfig(store, CUDL_FUNC_CACHE_PREFER_L1));
    SEE(cudaFuncSetCacheConfig(store, 99));
    SEE(cudaFuncSetSharedMemConfig(store, 1));
    SEE(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 1024, 0) + (blocks > 0));
    SEE(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 0, 0));
    SEE(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, no_kernel, 32, 0));
    SEE(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, store, 32, 0, 9));
    SEE(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, store, 1, 32) + (bytes > 0));
}

static void names_and_clusters(void)
{
    const char *name = "";
    size_t offset = 0;
    size_t size = 0;
    int count = 0;
    struct cudli_launch_attribute cluster = {CUDL_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                             .cluster = {2, 1, 1}};
    cudaLaunchConfig_t config = {{4, 1, 1}, {32, 1, 1}, 0, NULL, &cluster, 1};
    /* NOLINTNEXTLINE(bugprone-suspicious-string-compare): the sum is 0 if both are. */
    SEE(cudaFuncGetName(&name, store) + strcmp(name, "store"));
    SEE(cudaFuncGetName(&name, no_kernel));
    SEE(cudaFuncGetParamInfo(store, 1, &offset, &size) + offset * 10 + size);
    SEE(cudaFuncGetParamInfo(store, 2, &offset, &size));
    SEE(cudaLaunchKernelExC(&config, idle, NULL));
    SEE(cudaOccupancyMaxActiveClusters(&count, idle, &config) + (count > 0));
    SEE(cudaOccupancyMaxPotentialClusterSize(&count, idle, &config) + count);
    config.gridDim.x = 3;
    SEE(cudaLaunchKernelExC(&config, idle, NULL));
}

static void handles(void)
{
    int *out = device_memory(4);
    int value = 3;
    cudaFunction_t function = NULL;
    cudaKernel_t kernel = NULL;
    struct cudaFuncAttributes got = {0};
    SEE(cudaGetFuncBySymbol(&function, no_kernel));
    SEE(cudaGetKernel(&kernel, no_kernel));
    SEE(cudaGetFuncBySymbol(&function, store));
    SEE(driver()->LaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&out, &value},
                               NULL));
    SEE(read_int(out));
    SEE(cudaGetKernel(&kernel, store));
    SEE(launch_store(kernel, out, 4, NULL));
    SEE(read_int(out));
    SEE(cudaGetKernel(&kernel, idle));
    SEE(cudaKernelSetAttributeForDevice(kernel, 8, 50004, 99));
    SEE(cudaKernelSetAttributeForDevice(kernel, 8, 50004, 0));
    SEE(cudaFuncGetAttributes(&got, kernel) + got.maxDynamicSharedSizeBytes);
    SEE(cudaFuncGetAttributes(&got, idle) + got.maxDynamicSharedSizeBytes);
    SEE(launch_store(function, out, 5, NULL));
    SEE(read_int(out));
    SEE(cudaFuncGetAttributes(&got, function));
    SEE(cudaLaunchCooperativeKernel(function, ONE, ONE, (void *[]){&out, &value}, 0, NULL));
    SEE(cudaGetFuncBySymbol(&function, kernel));
    SEE(cudaGetKernel(&kernel, kernel));
}

static void managed_variable(void)
{
    size_t size = 0;
    void *address = NULL;
    SEE(__cudaInitModule(managed_image));
    if (!SEE(managed != NULL))
        return;
    SEE(*managed);
    SEE(launch_store(store, managed, 8, NULL));
    SEE(cudaDeviceSynchronize());
    SEE(*managed);
    SEE(cudaGetSymbolSize(&size, managed) + size);
    SEE(cudaGetSymbolAddress(&address, managed) + (address == managed));
    SEE(cudaGetSymbolAddress(&address, &managed));
}

static void images(void)
{
    static const char late[] = "late";
    static const char broken[] = "broken";
    int *out = device_memory(4);
    void **image = register_ptx(test_ptx);
    register_kernel(image, late, "store");
    __cudaRegisterFatBinaryEnd(image);
    SEE(launch_store(late, out, 1, NULL));
    SEE(read_int(out));
    __cudaUnregisterFatBinary(image);
    SEE(launch_store(store, out, 2, NULL));
    SEE(read_int(out));

    /* An image that cannot load fails its own kernels, and no others. */
    image = register_ptx(".version 7.0\n.target sm_75\n.address_size 64\n"
                         ".visible .entry broken() { nonsense; }\n");
    register_kernel(image, broken, broken);
    __cudaRegisterFatBinaryEnd(image);
    SEE(cudaLaunchKernel(broken, ONE, ONE, NULL, 0, NULL));
    SEE(cudaLaunchKernel(broken, ONE, ONE, NULL, 0, NULL));
    SEE(launch_store(store, out, 3, NULL));
    SEE(read_int(out));
    __cudaUnregisterFatBinary(image);
}

static void libraries(void)
{
    int *out = device_memory(4);
    cudaLibrary_t library = NULL;
    cudaKernel_t kernel = NULL;
    void *address = NULL;
    size_t size = 0;
    SEE(cudaLibraryLoadFromFile(&library, "/nonexistent", NULL, NULL, 0, NULL, NULL, 0));
    if (SEE(cudaLibraryLoadData(&library, test_ptx, NULL, NULL, 0, NULL, NULL, 0)))
        return;
    SEE(cudaLibraryGetKernel(&kernel, library, "absent"));
    SEE(cudaLibraryGetKernel(&kernel, library, "store"));
    SEE(launch_store(kernel, out, 6, NULL));
    SEE(read_int(out));
    SEE(cudaLibraryGetGlobal(&address, &size, library, "absent"));
    SEE(cudaLibraryGetGlobal(&address, &size, library, "counter") + size);
    SEE(read_int(address));
    SEE(cudaLibraryGetManaged(&address, &size, library, "managed") + size);
    SEE(read_int(address));
    SEE(cudaLibraryUnload(library));
}

const struct scenario kernel_scenarios[] = {
    {"kernels/launches", launches, false},
    {"kernels/compiler calls", compiler_calls, false},
    {"kernels/attributes", attributes, false},
    {"kernels/names and clusters", names_and_clusters, false},
    {"kernels/managed variable", managed_variable, false},
    {"kernels/libraries", libraries, false},
    {"kernels/handles", handles, false},
    {"kernels/images", images, false},
    {0},
};
