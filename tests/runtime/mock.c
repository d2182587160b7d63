/*
 * A stand-in for libcudart MAJOR, with two devices whose memory is the host's. Work runs at once,
 * except that a host function stays pending until something waits.
 */
#include "mock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PROPERTIES_SIZE = MAJOR == 11 ? 728 : MAJOR == 12 ? 1032 : 1008,
    BUDGET = 1 << 28,
};

struct mock_state mock_state = {.limits = {1024}};
static struct mock_state *const state = &mock_state;
static int last_error;
static cudl_host_fn pending;
static void *pending_user;

static int fail(int code)
{
    return last_error = code;
}

static int check_device(int device)
{
    return device == 0 || device == 1 ? 0 : fail(101);
}

static int drain(void)
{
    cudl_host_fn function = pending;
    pending = NULL;
    if (function)
        function(pending_user);
    return 0;
}

static int allocate(void **memory, size_t bytes)
{
    if (bytes > BUDGET)
        return fail(2);
    *memory = bytes ? malloc(bytes) : NULL;
    state->objects += bytes != 0;
    return 0;
}

static int release(void *memory)
{
    free(memory);
    state->objects--;
    return 0;
}

#if MAJOR <= 11
void cudaBindTexture(void)
{
}
#endif
#if MAJOR >= 11
void cudaCtxResetPersistingL2Cache(void)
{
}
#endif

int cudaRuntimeGetVersion(int *version)
{
    state->initialised |= MAJOR <= 11;
    *version = MAJOR * 1000 + 20;
    return 0;
}

int cudaDriverGetVersion(int *version)
{
    const char *given = getenv("MOCK_DRIVER_VERSION");
    *version = given ? (int)strtol(given, NULL, 10) : 13020;
    return 0;
}

const char *cudaGetErrorName(int code)
{
    return code == 2     ? "cudaErrorMemoryAllocation"
           : code == 101 ? "cudaErrorInvalidDevice"
                         : "other";
}

const char *cudaGetErrorString(int code)
{
    return code == 2 ? "out of memory" : "a mock failure";
}

int cudaPeekAtLastError(void)
{
    return last_error;
}

int cudaGetLastError(void)
{
    int code = last_error;
    last_error = 0;
    return code;
}

int cudaGetDeviceCount(int *count)
{
    int driver;
    cudaDriverGetVersion(&driver);
    if (state->next_failure || driver / 1000 < MAJOR)
        return fail(state->next_failure ? state->next_failure : 35);
    *count = 2;
    return 0;
}

/* After the name, each word holds its own offset, and the upper half of a size_t the next one. */
static int describe(char *properties, int size, int device)
{
    if (check_device(device))
        return last_error;
    for (int offset = 0; offset < size; offset += (int)sizeof offset)
        memcpy(properties + offset, &offset, sizeof offset);
    snprintf(properties, 256, "Mock %d", device);
    state->properties_size = size;
    return 0;
}

int cudaGetDeviceProperties(char *properties, int device)
{
    return describe(properties, MAJOR == 12 ? 728 : PROPERTIES_SIZE, device);
}

#if MAJOR == 12
int cudaGetDeviceProperties_v2(char *properties, int device)
{
    return describe(properties, PROPERTIES_SIZE, device);
}
#endif

int cudaChooseDevice(int *device, const char *properties)
{
    memcpy(state->wanted, properties, PROPERTIES_SIZE);
    *device = strcmp(properties, "Mock 1") == 0;
    return 0;
}

/* Attribute 120 came with CUDA 11.8. */
int cudaDeviceGetAttribute(int *value, int attribute, int device)
{
    if (check_device(device))
        return last_error;
    int driver;
    cudaDriverGetVersion(&driver);
    if (attribute > (MAJOR == 11 || driver < 11080 ? 119 : 200))
        return fail(1);
    *value = 10000 + attribute;
    return 0;
}

int cudaGetDevice(int *device)
{
    *device = state->device;
    return 0;
}

int cudaSetDevice(int device)
{
    if (check_device(device))
        return last_error;
    state->device = device;
    return 0;
}

int cudaSetValidDevices(const int *devices, int count)
{
    for (int i = 0; i < count; i++)
        if (check_device(devices[i]))
            return last_error;
    return cudaSetDevice(count ? devices[0] : 0);
}

int cudaGetDeviceFlags(unsigned *flags)
{
    *flags = state->device_flags;
    return 0;
}

int cudaSetDeviceFlags(unsigned flags)
{
    state->device_flags = flags;
    return 0;
}

int cudaDeviceGetLimit(size_t *value, int limit)
{
    *value = limit < 4 ? state->limits[limit] : *value;
    return limit < 4 ? 0 : fail(215);
}

int cudaDeviceSetLimit(int limit, size_t value)
{
    if (limit >= 4)
        return fail(215);
    state->limits[limit] = value;
    return 0;
}

int cudaDeviceSynchronize(void)
{
    return drain();
}

int cudaDeviceReset(void)
{
    state->limits[0] = 1024;
    return 0;
}

int cudaDeviceCanAccessPeer(int *possible, int device, int peer)
{
    *possible = device == 0 && peer == 1;
    return check_device(device) || check_device(peer) ? last_error : 0;
}

static int set_peer(int peer, bool enabled)
{
    if (check_device(peer) || state->peer_enabled == enabled)
        return fail(peer != 1 ? 101 : enabled ? 704 : 705);
    state->peer_enabled = enabled;
    return 0;
}

int cudaDeviceEnablePeerAccess(int peer, unsigned flags)
{
    return flags ? fail(1) : set_peer(peer, true);
}

int cudaDeviceDisablePeerAccess(int peer)
{
    return set_peer(peer, false);
}

int cudaMemGetInfo(size_t *free_bytes, size_t *total)
{
    *free_bytes = BUDGET;
    *total = (size_t)BUDGET * 2;
    return 0;
}

int cudaMalloc(void **memory, size_t bytes)
{
    return allocate(memory, bytes);
}

int cudaMallocPitch(void **memory, size_t *pitch, size_t width, size_t height)
{
    *pitch = (width + 511) / 512 * 512;
    return allocate(memory, *pitch * height);
}

int cudaMallocManaged(void **memory, size_t bytes, unsigned flags)
{
    return bytes && (flags == 1 || flags == 2) ? allocate(memory, bytes) : fail(1);
}

int cudaHostAlloc(void **memory, size_t bytes, unsigned flags)
{
    state->flags = flags;
    return allocate(memory, bytes);
}

int cudaFree(void *memory)
{
    return release(memory);
}

int cudaFreeHost(void *memory)
{
    return release(memory);
}

int cudaHostRegister(void *memory, size_t bytes, unsigned flags)
{
    if (state->registered == memory || !bytes)
        return fail(bytes ? 712 : 1);
    state->registered = memory;
    state->flags = flags;
    return 0;
}

int cudaHostUnregister(void *memory)
{
    if (state->registered != memory)
        return fail(713);
    state->registered = NULL;
    return 0;
}

int cudaMemcpy2DAsync(char *to, size_t to_pitch, const char *from, size_t from_pitch, size_t width,
                      size_t height, int kind, cudl_stream stream)
{
    if (kind != 4 || width > to_pitch || width > from_pitch)
        return fail(kind != 4 ? 21 : 12);
    for (size_t row = 0; width && row < height; row++)
        memcpy(to + row * to_pitch, from + row * from_pitch, width);
    state->stream = stream;
    return 0;
}

int cudaMemcpy2D(char *to, size_t to_pitch, const char *from, size_t from_pitch, size_t width,
                 size_t height, int kind)
{
    return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, NULL);
}

int cudaMemcpyAsync(char *to, const char *from, size_t bytes, int kind, cudl_stream stream)
{
    return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

int cudaMemcpy(char *to, const char *from, size_t bytes, int kind)
{
    return cudaMemcpyAsync(to, from, bytes, kind, NULL);
}

int cudaMemsetAsync(void *memory, int value, size_t bytes, cudl_stream stream)
{
    memset(memory, value, bytes);
    state->stream = stream;
    return 0;
}

int cudaMemset(void *memory, int value, size_t bytes)
{
    return cudaMemsetAsync(memory, value, bytes, NULL);
}

#if MAJOR >= 13
int cudaMemPrefetchAsync(const void *memory, size_t bytes, cudl_memory_location location,
                         unsigned flags, cudl_stream stream)
{
    if (flags || (location.type == 1 ? location.id < 0 : location.type != 2))
        return fail(1);
    int device = location.type == 2 ? -1 : location.id;
#else
int cudaMemPrefetchAsync(const void *memory, size_t bytes, int device, cudl_stream stream)
{
#endif
    state->prefetched_to = device;
    state->stream = stream;
    return memory && bytes ? 0 : fail(1);
}

int cudaStreamCreateWithPriority(void **stream, unsigned flags, int priority)
{
    state->flags = flags;
    state->priority = priority;
    return allocate(stream, 1);
}

int cudaStreamDestroy(void *stream)
{
    return release(stream);
}

int cudaStreamSynchronize(cudl_stream stream)
{
    state->stream = stream;
    return drain();
}

int cudaStreamQuery(cudl_stream stream)
{
    state->stream = stream;
    return pending ? fail(600) : 0;
}

int cudaStreamWaitEvent(cudl_stream stream, cudl_event event, unsigned flags)
{
    state->stream = stream;
    state->event = event;
    return flags ? fail(1) : 0;
}

int cudaLaunchHostFunc(cudl_stream stream, cudl_host_fn function, void *user)
{
    state->stream = stream;
    pending = function;
    pending_user = user;
    return 0;
}

int cudaEventCreateWithFlags(void **event, unsigned flags)
{
    state->flags = flags;
    return flags == 4 ? fail(1) : allocate(event, 1);
}

int cudaEventDestroy(void *event)
{
    return release(event);
}

int cudaEventRecord(cudl_event event, cudl_stream stream)
{
    return cudaStreamWaitEvent(stream, event, 0);
}

int cudaEventQuery(cudl_event event)
{
    state->event = event;
    return pending ? fail(600) : 0;
}

int cudaEventSynchronize(cudl_event event)
{
    state->event = event;
    return drain();
}

int cudaEventElapsedTime(float *milliseconds, cudl_event start, cudl_event end)
{
    if (pending)
        return fail(600);
    *milliseconds = end == state->event && start != end ? 1.5F : -1.5F;
    return 0;
}

int cudaLaunchKernel(mock_kernel *kernel, cudl_dim3 grid, cudl_dim3 block, void **arguments,
                     size_t shared_bytes, cudl_stream stream)
{
    if (kernel != state->kernel || !grid.x || block.x * block.y * block.z > 1024)
        return fail(kernel != state->kernel ? 98 : 9);
    kernel(grid, block, (unsigned)shared_bytes, arguments);
    state->stream = stream;
    return 0;
}

int cudaLaunchCooperativeKernel(mock_kernel *kernel, cudl_dim3 grid, cudl_dim3 block,
                                void **arguments, size_t shared_bytes, cudl_stream stream)
{
    if (grid.x > 10000)
        return fail(720);
    return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

/* Three size_t, then ints that each hold their offset. */
int cudaFuncGetAttributes(int *words, mock_kernel *kernel)
{
    if (kernel != state->kernel)
        return fail(98);
    for (int i = 0; i < (MAJOR == 11 ? 56 : 144) / 4; i++)
        words[i] = i < 6 && i % 2 ? 0 : i * 4;
    if (state->dynamic_shared)
        words[11] = state->dynamic_shared;
    return 0;
}

int cudaFuncSetAttribute(mock_kernel *kernel, int attribute, int value)
{
    if (kernel != state->kernel || attribute != 8)
        return fail(attribute != 8 ? 1 : 98);
    state->dynamic_shared = value;
    return 0;
}

int cudaFuncSetCacheConfig(mock_kernel *kernel, int preference)
{
    state->flags = (unsigned)preference;
    return kernel == state->kernel ? 0 : fail(98);
}
