/* Allocating, copying and filling through libcudart. */
#include "runtime/call.h"

static cudl_status about_bytes(cudl_status status, size_t bytes)
{
    if (status == CUDL_SUCCESS)
        return status;
    return cudli_fail(status, "%s It was for %zu bytes.", cudl_last_error(), bytes);
}

static cudl_status about_rows(cudl_status status, size_t width_bytes, size_t height)
{
    if (status == CUDL_SUCCESS)
        return status;
    return cudli_fail(status, "%s It was for %zu rows of %zu bytes.", cudl_last_error(), height,
                      width_bytes);
}

static cudl_status with_free_bytes(const cudl_runtime *runtime, cudl_status status)
{
    size_t free_bytes;
    size_t total;
    if (status != CUDL_ERROR_OUT_OF_MEMORY || runtime->table.MemGetInfo(&free_bytes, &total) != 0)
        return status;
    return cudli_fail(status, "%s The device has %zu of %zu bytes free.", cudl_last_error(),
                      free_bytes, total);
}

/* libcudart would crash on a NULL that it takes for host memory. */
static cudl_status check_ends(const char *caller, const void *to, const void *from, bool is_empty)
{
    if (is_empty || (to && from))
        return CUDL_SUCCESS;
    return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: `%s` is NULL.", caller, to ? "from" : "to");
}

cudl_status cudl_runtime_memory_get_info(const cudl_runtime *runtime, size_t *free_bytes,
                                         size_t *total_bytes)
{
    size_t unused = 0;
    size_t total = 0;
    cudl_status status = CUDLI_RUNTIME_CALL(runtime, MemGetInfo, (&unused, &total));
    if (free_bytes)
        *free_bytes = unused;
    if (total_bytes)
        *total_bytes = total;
    return status;
}

cudl_status cudl_runtime_memory_allocate(const cudl_runtime *runtime, size_t bytes, void **memory)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(memory));
    *memory = NULL;
    cudl_status status = CUDLI_RUNTIME_CALL(runtime, Malloc, (memory, bytes));
    return with_free_bytes(runtime, about_bytes(status, bytes));
}

cudl_status cudl_runtime_memory_allocate_pitched(const cudl_runtime *runtime, size_t width_bytes,
                                                 size_t height, void **memory, size_t *pitch)
{
    if (pitch)
        *pitch = 0;
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(memory));
    *memory = NULL;
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(pitch));
    if (height && width_bytes > SIZE_MAX / 2 / height)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: %zu rows of %zu bytes overflow a size.",
                          __func__, height, width_bytes);
    cudl_status status =
        CUDLI_RUNTIME_CALL(runtime, MallocPitch, (memory, pitch, width_bytes, height));
    return with_free_bytes(runtime, about_rows(status, width_bytes, height));
}

cudl_status cudl_runtime_memory_allocate_managed(const cudl_runtime *runtime, size_t bytes,
                                                 unsigned int flags, void **memory)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(memory));
    *memory = NULL;
    if (bytes == 0)
        return CUDLI_RUNTIME_NEED(runtime);
    if (!flags)
        flags = CUDL_MEM_ATTACH_GLOBAL;
    return about_bytes(CUDLI_RUNTIME_CALL(runtime, MallocManaged, (memory, bytes, flags)), bytes);
}

cudl_status cudl_runtime_memory_free(const cudl_runtime *runtime, void *memory)
{
    return memory ? CUDLI_RUNTIME_CALL(runtime, Free, (memory)) : CUDL_SUCCESS;
}

cudl_status cudl_runtime_host_allocate(const cudl_runtime *runtime, size_t bytes,
                                       unsigned int flags, void **memory)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(memory));
    *memory = NULL;
    return about_bytes(CUDLI_RUNTIME_CALL(runtime, HostAlloc, (memory, bytes, flags)), bytes);
}

cudl_status cudl_runtime_host_free(const cudl_runtime *runtime, void *memory)
{
    return memory ? CUDLI_RUNTIME_CALL(runtime, FreeHost, (memory)) : CUDL_SUCCESS;
}

cudl_status cudl_runtime_host_register(const cudl_runtime *runtime, void *memory, size_t bytes,
                                       unsigned int flags)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(memory));
    return about_bytes(CUDLI_RUNTIME_CALL(runtime, HostRegister, (memory, bytes, flags)), bytes);
}

cudl_status cudl_runtime_host_unregister(const cudl_runtime *runtime, void *memory)
{
    return memory ? CUDLI_RUNTIME_CALL(runtime, HostUnregister, (memory)) : CUDL_SUCCESS;
}

cudl_status cudl_runtime_memory_copy(const cudl_runtime *runtime, void *to, const void *from,
                                     size_t bytes)
{
    CUDLI_RETURN_ON_ERROR(check_ends(__func__, to, from, !bytes));
    cudl_status status =
        CUDLI_RUNTIME_CALL(runtime, Memcpy, (to, from, bytes, CUDLI_cudaMemcpyDefault));
    return about_bytes(status, bytes);
}

cudl_status cudl_runtime_memory_copy_async(const cudl_runtime *runtime, void *to, const void *from,
                                           size_t bytes, cudl_stream stream)
{
    CUDLI_RETURN_ON_ERROR(check_ends(__func__, to, from, !bytes));
    cudl_status status = CUDLI_RUNTIME_CALL(runtime, MemcpyAsync,
                                            (to, from, bytes, CUDLI_cudaMemcpyDefault, stream));
    return about_bytes(status, bytes);
}

cudl_status cudl_runtime_memory_copy_rows(const cudl_runtime *runtime, void *to, size_t to_pitch,
                                          const void *from, size_t from_pitch, size_t width_bytes,
                                          size_t height)
{
    CUDLI_RETURN_ON_ERROR(check_ends(__func__, to, from, !width_bytes || !height));
    cudl_status status = CUDLI_RUNTIME_CALL(
        runtime, Memcpy2D,
        (to, to_pitch, from, from_pitch, width_bytes, height, CUDLI_cudaMemcpyDefault));
    return about_rows(status, width_bytes, height);
}

cudl_status cudl_runtime_memory_copy_rows_async(const cudl_runtime *runtime, void *to,
                                                size_t to_pitch, const void *from,
                                                size_t from_pitch, size_t width_bytes,
                                                size_t height, cudl_stream stream)
{
    CUDLI_RETURN_ON_ERROR(check_ends(__func__, to, from, !width_bytes || !height));
    cudl_status status = CUDLI_RUNTIME_CALL(
        runtime, Memcpy2DAsync,
        (to, to_pitch, from, from_pitch, width_bytes, height, CUDLI_cudaMemcpyDefault, stream));
    return about_rows(status, width_bytes, height);
}

cudl_status cudl_runtime_memory_fill(const cudl_runtime *runtime, void *memory, unsigned char value,
                                     size_t bytes)
{
    return about_bytes(CUDLI_RUNTIME_CALL(runtime, Memset, (memory, value, bytes)), bytes);
}

cudl_status cudl_runtime_memory_fill_async(const cudl_runtime *runtime, void *memory,
                                           unsigned char value, size_t bytes, cudl_stream stream)
{
    return about_bytes(CUDLI_RUNTIME_CALL(runtime, MemsetAsync, (memory, value, bytes, stream)),
                       bytes);
}

cudl_status cudl_runtime_memory_prefetch(const cudl_runtime *runtime, const void *memory,
                                         size_t bytes, cudl_device device, cudl_stream stream)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_RUNTIME_NEED(runtime));
    /* libcudart 13 gave the old name a new signature. */
    cudl_memory_location location = {CUDL_MEM_LOCATION_TYPE_DEVICE, device};
    if (device == CUDL_DEVICE_CPU)
        location = (cudl_memory_location){CUDL_MEM_LOCATION_TYPE_HOST, 0};
    int code = runtime->major >= 13
                   ? runtime->table.MemPrefetchAsync_13(memory, bytes, location, 0, stream)
                   : runtime->table.MemPrefetchAsync(memory, bytes, device, stream);
    return about_bytes(cudli_runtime_check(runtime, code, __func__, "cudaMemPrefetchAsync"), bytes);
}
