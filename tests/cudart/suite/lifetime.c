/* The last error, lazy start, other libraries' contexts, resets, faults, fork and exit. */
#include "suite.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void on_another_thread(void *(*body)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, body, NULL);
    pthread_join(thread, NULL);
}

static void *fail_on_new_thread(__attribute__((unused)) void *unused)
{
    int device = -1;
    SEE(cudaPeekAtLastError());
    SEE(cudaGetDevice(&device));
    SEE(current_context() != NULL);
    SEE(cudaFree(pattern()));
    SEE(current_context() != NULL);
    return NULL;
}

static void last_error(void)
{
    SEE(cudaSetDevice(-1));
    SEE(cudaDeviceSynchronize());
    SEE(cudaPeekAtLastError());
    on_another_thread(fail_on_new_thread);
    SEE(cudaPeekAtLastError());
    SEE(cudaMemcpy(pattern(), pattern(), 1, 9));
    SEE(cudaGetLastError());
    SEE(cudaGetLastError());
}

static void error_names(void)
{
    static char names[16384];
    for (int code = -1; code <= 10001; code++) {
        const char *name = cudaGetErrorName(code);
        if (strncmp(name, "cuda", 4) == 0)
            snprintf(names + strlen(names), 100, "%d %s %d", code, name,
                     strcmp(cudaGetErrorString(code), cudaGetErrorString(-1)) != 0);
    }
    SEE(checksum(names, strlen(names)));
    say("an unknown code", "%s; %s", cudaGetErrorName(-1), cudaGetErrorString(-1));
    /* Programs search for these texts. */
    say("texts", "%s; %s; %s", cudaGetErrorString(0), cudaGetErrorString(1), cudaGetErrorString(2));
}

/* Shows the result of a call on a thread with no context, and whether the call gave it one. */
#define SEE_UNBOUND(...) (driver()->CtxSetCurrent(NULL), see_unbound(#__VA_ARGS__, __VA_ARGS__))
static void see_unbound(const char *what, int status)
{
    say(what, "%d%s", status, current_context() ? " bound" : "");
}

/* Helper threads make such calls, and must not get a context on device 0 for it. */
static void handles_on_a_thread_with_no_context(void)
{
    const struct cudaChannelFormatDesc bytes = {8, 0, 0, 0, cudaChannelFormatKindSigned};
    cudaEvent_t event;
    cudaStream_t stream;
    cudaArray_t array;
    cudaKernel_t kernel;
    const char *name;
    float milliseconds;
    unsigned flags;
    DO(cudaEventCreate(&event));
    DO(cudaStreamCreate(&stream));
    DO(cudaEventRecord(event, stream));
    DO(cudaMallocArray(&array, &bytes, 4, 4, 0));
    SEE_UNBOUND(cudaEventSynchronize(event));
    SEE_UNBOUND(cudaEventQuery(event));
    SEE_UNBOUND(cudaEventElapsedTime(&milliseconds, event, event));
    SEE_UNBOUND(cudaStreamSynchronize(stream));
    SEE_UNBOUND(cudaStreamQuery(stream));
    SEE_UNBOUND(cudaArrayGetInfo(NULL, NULL, &flags, array));
    SEE_UNBOUND(cudaGetKernel(&kernel, store));
    SEE_UNBOUND(cudaFuncGetName(&name, store));
    SEE_UNBOUND(cudaEventDestroy(event));
    SEE_UNBOUND(cudaStreamDestroy(stream));
    SEE_UNBOUND(cudaFreeArray(array));
}

static void pools_on_a_thread_with_no_context(void)
{
    cudaMemPool_t pool;
    uint64_t threshold = 0;
    struct cudli_pool_properties properties = {.type = CUDL_MEM_ALLOCATION_TYPE_PINNED,
                                               .location = {CUDL_MEM_LOCATION_TYPE_DEVICE, 0}};
    SEE_UNBOUND(cudaMemPoolCreate(&pool, (void *)&properties));
    SEE_UNBOUND(cudaMemPoolSetAttribute(pool, CUDL_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
    SEE_UNBOUND(cudaMemPoolGetAttribute(pool, CUDL_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
    SEE_UNBOUND(cudaMemPoolTrimTo(pool, 0));
    SEE_UNBOUND(cudaMemPoolDestroy(pool));
    SEE_UNBOUND(cudaDeviceGetDefaultMemPool(&pool, 0));
}

static void lazy_start(void)
{
    int value;
    unsigned flags = 99;
    struct cudaDeviceProp properties;
    struct cudaPointerAttributes attributes;
    SEE(cudaRuntimeGetVersion(&value) + value);
    SEE(cudaGetLastError());
    SEE(driver()->DeviceGetCount(&value));
    SEE(cudaGetDeviceCount(&value));
    SEE(cudaGetDevice(&value) + value);
    SEE(NEWEST(cudaGetDeviceProperties, _v2)(&properties, 0));
    SEE(cudaDeviceGetAttribute(&value, CUDL_DEVICE_ATTRIBUTE_WARP_SIZE, 0));
    SEE(cudaPointerGetAttributes(&attributes, &value));
    SEE(cudaGetDeviceFlags(&flags));
    SEE(flags);
    SEE(cudaDeviceReset());
    SEE(primary_is_active());
    SEE(cudaSetDeviceFlags(CUDL_CTX_SCHED_YIELD));
    SEE(primary_is_active());
    SEE(current_context() != NULL);
    SEE(cudaGetDeviceFlags(&flags));
    SEE(flags);
    SEE(cudaInitDevice(0, CUDL_CTX_SCHED_SPIN, cudaInitDeviceFlagsAreValid));
    SEE(primary_is_active());
    SEE(cudaGetDeviceFlags(&flags));
    SEE(flags);
    SEE(driver()->CtxSetCurrent(NULL));
    SEE(cudaInitDevice(0, 0, 0));
    SEE(current_context() != NULL);
    SEE(cudaSetDevice(0));
    SEE(current_context() != NULL);
    SEE(cudaGetDeviceFlags(&flags));
    SEE(flags);
}

static void use_kernel_and_variable(void)
{
    void *address = NULL;
    SEE(cudaGetSymbolAddress(&address, counter));
    SEE(read_int(address));
    SEE(launch_store(store, address, 42, NULL));
    SEE(read_int(address));
}

static void *reset_device(__attribute__((unused)) void *unused)
{
    SEE(cudaDeviceReset());
    return NULL;
}

static void *choose_and_reset_device(void *unused)
{
    DO(cudaSetDevice(0));
    return reset_device(unused);
}

static void resets(void)
{
    int device = -1;
    unsigned flags = 99;
    SEE(cudaSetDeviceFlags(CUDL_CTX_SCHED_YIELD));
    use_kernel_and_variable();
    SEE(cudaFree(&device));
    SEE(cudaDeviceReset());
    SEE(cudaPeekAtLastError());
    SEE(primary_is_active());
    SEE(current_context() != NULL);
    SEE(cudaGetDevice(&device) + device);
    SEE(cudaGetDeviceFlags(&flags));
    SEE(flags);
    SEE(primary_is_active());
    use_kernel_and_variable();
    on_another_thread(reset_device);
    use_kernel_and_variable();
    on_another_thread(choose_and_reset_device);
    use_kernel_and_variable();
}

static void resets_by_another_library(void)
{
    cudl_context primary;
    DO(driver()->Init(0));
    DO(driver()->DevicePrimaryCtxRetain(&primary, 0));
    DO(driver()->CtxSetCurrent(primary));
    use_kernel_and_variable();
    SEE(driver()->DevicePrimaryCtxRelease_v2(0));
    SEE(primary_is_active());
    SEE(driver()->DevicePrimaryCtxReset_v2(0));
    use_kernel_and_variable();
    /* This time the context is alive again, under the same handle, before the runtime looks. */
    SEE(driver()->DevicePrimaryCtxReset_v2(0));
    DO(driver()->DevicePrimaryCtxRetain(&primary, 0));
    use_kernel_and_variable();
    SEE(driver()->DevicePrimaryCtxRelease_v2(0));
    SEE(primary_is_active());
}

static void managed_variable_after_reset(void)
{
    int value = -1;
    SEE(__cudaInitModule(managed_image));
    SEE(primary_is_active());
    *managed = 8;
    SEE(cudaDeviceReset());
    SEE(cudaFree(NULL));
    SEE(cudaMemcpyFromSymbol(&value, managed, 4, 0, cudaMemcpyDefault));
    SEE(value);
    SEE(*managed);
}

static void own_context(void)
{
    cudl_context own;
    int device = -1;
    unsigned flags = 99;
    DO(driver()->Init(0));
    DO(driver()->CtxCreate_v2(&own, CUDL_CTX_SCHED_YIELD, 0));
    use_kernel_and_variable();
    SEE(current_context() == own);
    SEE(primary_is_active());
    SEE(cudaGetDeviceFlags(&flags));
    SEE(flags);
    SEE(cudaSetDevice(0));
    SEE(current_context() == own);
    use_kernel_and_variable();
    DO(driver()->CtxSetCurrent(own));
    use_kernel_and_variable();
    SEE(cudaSetDeviceFlags(CUDL_CTX_SCHED_SPIN));
    SEE(current_context() == own);
    DO(driver()->CtxSetCurrent(own));
    SEE(cudaDeviceReset());
    SEE(current_context() == own);
    SEE(primary_is_active());
    use_kernel_and_variable();
    DO(driver()->CtxSetCurrent(own));
    DO(driver()->CtxDestroy_v2(own));
    SEE(cudaGetDevice(&device) + device);
    SEE(cudaFree(NULL));
}

static void device_fault(void)
{
    int value;
    void *address;
    unsigned flags;
    struct cudaDeviceProp properties;
    SEE(cudaLaunchKernel(fault, ONE, ONE, NULL, 0, NULL));
    SEE(cudaDeviceSynchronize());
    SEE(cudaGetLastError());
    SEE(cudaGetLastError());
    SEE(cudaMalloc(&address, 4));
    SEE(cudaFree(NULL));
    SEE(cudaLaunchKernel(idle, ONE, ONE, NULL, 0, NULL));
    SEE(cudaGetDeviceCount(&value));
    SEE(cudaGetDevice(&value));
    SEE(cudaSetDevice(0));
    SEE(cudaGetDeviceFlags(&flags));
    SEE(NEWEST(cudaGetDeviceProperties, _v2)(&properties, 0));
    SEE(cudaDeviceReset());
}

static void use_what_is_left(void)
{
    int value;
    void *address;
    struct cudaDeviceProp properties;
    SEE(cudaGetLastError());
    SEE(cudaMalloc(&address, 4));
    SEE(cudaGetLastError());
    SEE(cudaGetLastError());
    SEE(cudaFree(NULL));
    SEE(cudaLaunchKernel(idle, ONE, ONE, NULL, 0, NULL));
    SEE(cudaGetDeviceCount(&value));
    SEE(cudaGetDevice(&value));
    SEE(cudaSetDevice(0));
    SEE(NEWEST(cudaGetDeviceProperties, _v2)(&properties, 0));
    SEE(cudaDeviceReset());
}

static void fork_and_exit(void)
{
    atexit(use_what_is_left);
    SEE(cudaLaunchKernel(idle, ONE, ONE, NULL, 0, NULL));
    SEE(cudaDeviceSynchronize());
    if (fork() == 0) {
        use_what_is_left();
        _exit(0);
    }
    int status = -1;
    wait(&status);
    SEE(status);
    SEE(cudaDeviceSynchronize());
}

static void use_kernel_at_exit(void)
{
    use_kernel_and_variable();
}

static void handler_registered_after_first_use(void)
{
    SEE(cudaFree(NULL));
    atexit(use_kernel_at_exit);
}

const struct scenario lifetime_scenarios[] = {
    {"lifetime/last error", last_error, false},
    {"lifetime/error names", error_names, false},
    {"lifetime/no context", handles_on_a_thread_with_no_context, false},
    {"lifetime/no context, pools", pools_on_a_thread_with_no_context, false},
    {"lifetime/lazy start", lazy_start, true},
    {"lifetime/resets", resets, true},
    {"lifetime/another library", resets_by_another_library, true},
    {"lifetime/managed variable", managed_variable_after_reset, true},
    {"lifetime/own context", own_context, true},
    {"lifetime/fault", device_fault, true},
    {"lifetime/fork and exit", fork_and_exit, true},
    {"lifetime/late exit handler", handler_registered_after_first_use, true},
    {0},
};
