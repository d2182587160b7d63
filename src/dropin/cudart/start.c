/* Starts the runtime on the first call, and takes it down when its library is unloaded. */
#include "calls.h"
#include "images.h"

#include <stdlib.h>

_Thread_local struct cudli_rt_thread cudli_rt_thread;
atomic_int cudli_rt_start_status = CUDLI_RT_NOT_STARTED;
const cudl_table *cudli_rt_table;
struct cudli_rt_device *cudli_rt_devices;
int cudli_rt_devices_count;
bool cudli_rt_driver_is_12;
bool cudli_rt_in_child;
atomic_bool cudli_rt_exiting;

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;

const cudl_table *cudli_rt_load_table(void)
{
    const cudl_table *table = NULL;
    cudl_table_get(sizeof *table, &table);
    return table;
}

static void note_child(void)
{
    cudli_rt_in_child = true;
}

/*
 * A handler given to atexit() also runs when its library is unloaded, so it cannot tell the two
 * apart. One that is registered under a key of its own runs only at exit, or when asked to.
 */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __cxa_atexit(void (*handler)(void *), void *argument, void *key);
void __cxa_finalize(void *key);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void note_exit(__attribute__((unused)) void *unused)
{
    cudli_rt_exiting = true;
}

static cudaError_t initialise_driver(const cudl_table *table, int *count)
{
    if (!cudl_driver_available())
        return cudaErrorInsufficientDriver;
    CUDLI_RETURN_ON_ERROR(table->Init(0));
    CUDLI_RETURN_ON_ERROR(table->DeviceGetCount(count));
    return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

static cudaError_t publish(const cudl_table *table, int count)
{
    cudli_rt_devices = calloc((size_t)count, sizeof *cudli_rt_devices);
    if (!cudli_rt_devices || pthread_atfork(NULL, NULL, note_child) != 0 ||
        __cxa_atexit(note_exit, NULL, &cudli_rt_exiting) != 0)
        return cudaErrorMemoryAllocation;
    for (int i = 0; i < count; i++)
        pthread_mutex_init(&cudli_rt_devices[i].lock, NULL);
    cudl_driver_info driver = {.size = sizeof driver};
    cudl_driver_get_info(&driver);
    cudli_rt_driver_is_12 = driver.version >= 12000;
    cudli_rt_devices_count = count;
    cudli_rt_table = table;
    return cudaSuccess;
}

cudaError_t cudli_rt_start(void)
{
    /* Loading takes the system loader's lock, which a constructor on another thread may hold while
     * it waits for `start_lock`. So racing threads each initialise the driver, with no lock. */
    const cudl_table *table = cudli_rt_load_table();
    int count = 0;
    cudaError_t status = initialise_driver(table, &count);

    pthread_mutex_lock(&start_lock);
    if (cudli_rt_start_status == CUDLI_RT_NOT_STARTED)
        cudli_rt_start_status = status == cudaSuccess ? publish(table, count) : status;
    pthread_mutex_unlock(&start_lock);
    return cudli_rt_start_status;
}

/* The priority puts this after the library's exit handlers and static destructors. */
__attribute__((destructor(101))) static void stop(void)
{
    /* At exit the driver has shut down first, and other threads may still be inside the runtime. */
    bool exiting = cudli_rt_exiting;
    __cxa_finalize(&cudli_rt_exiting);
    if (exiting || cudli_rt_in_child || cudli_rt_start_status != cudaSuccess)
        return;
    cudli_rt_start_status = cudaErrorCudartUnloading;
    cudli_rt_unload_all_images();
    cudli_rt_forget_context_ids();
    for (int i = 0; i < cudli_rt_devices_count; i++) {
        if (cudli_rt_devices[i].retained)
            cudli_rt_table->DevicePrimaryCtxRelease_v2(i);
        free(cudli_rt_devices[i].properties);
    }
    free(cudli_rt_devices);
}

cudaError_t cudli_rt_runtime_version(int *version)
{
    if (!version)
        return cudaErrorInvalidValue;
    *version = cudli_rt_release.version;
    return cudaSuccess;
}

cudaError_t cudli_rt_driver_version(int *version)
{
    if (!version)
        return cudaErrorInvalidValue;
    *version = 0;
    return cudl_driver_available() ? cudli_rt_load_table()->DriverGetVersion(version) : cudaSuccess;
}

cudaError_t cudli_rt_entry_point(const char *name, void **address, unsigned version,
                                 unsigned long long flags, int *found, cudl_stream default_stream)
{
    int driver_version = 0;
    cudli_rt_table->DriverGetVersion(&driver_version);
    /* The program's own version may be newer than the driver's, since the table bridges calls. */
    if (version > (unsigned)driver_version && version > (unsigned)cudli_rt_release.version) {
        if (found)
            *found = CUDL_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
        return cudaErrorInvalidValue;
    }
    if (flags == CUDL_GET_PROC_ADDRESS_DEFAULT && default_stream)
        flags = CUDL_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    return cudli_rt_table->GetProcAddress_v2(name, address, (int)version, flags, found);
}

cudaError_t cudli_rt_nothing(void)
{
    return cudaSuccess;
}

cudaError_t cudli_rt_undeclared(void)
{
    return cudli_fail(cudaErrorNotSupported,
                      "No public header says what this call of libcudart takes or does.");
}
