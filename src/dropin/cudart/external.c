/* Memory and semaphores that Vulkan or another API exported. The driver's structs are longer. */
#include "calls.h"
#include "formats.h"

#include <cuda.h>
#include <stdlib.h>
#include <string.h>

cudaError_t cudli_rt_import_memory(cudl_external_memory *memory,
                                   const struct cudaExternalMemoryHandleDesc *given)
{
    if (!given)
        return cudaErrorInvalidValue;
    CUDA_EXTERNAL_MEMORY_HANDLE_DESC own = {.type = (CUexternalMemoryHandleType)given->type,
                                            .size = given->size,
                                            .flags = given->flags};
    memcpy(&own.handle, &given->handle, sizeof given->handle);
    return cudli_rt_table->ImportExternalMemory(memory, &own);
}

cudaError_t cudli_rt_map_external_buffer(void **pointer, cudl_external_memory memory,
                                         const struct cudaExternalMemoryBufferDesc *given)
{
    if (!given)
        return cudaErrorInvalidValue;
    CUDA_EXTERNAL_MEMORY_BUFFER_DESC own = {given->offset, given->size, given->flags, {0}};
    return cudli_rt_table->ExternalMemoryGetMappedBuffer((cudl_device_ptr *)pointer, memory, &own);
}

cudaError_t cudli_rt_map_external_mipmap(cudl_mipmapped_array *mipmap, cudl_external_memory memory,
                                         const struct cudaExternalMemoryMipmappedArrayDesc *given)
{
    if (!given)
        return cudaErrorInvalidValue;
    struct cudli_external_array own = {.offset = given->offset, .levels = given->numLevels};
    CUDLI_RETURN_ON_ERROR(
        cudli_rt_convert_shape(&given->formatDesc, given->extent, given->flags, &own.array));
    return cudli_rt_table->ExternalMemoryGetMappedMipmappedArray(mipmap, memory, &own);
}

cudaError_t cudli_rt_import_semaphore(cudl_external_semaphore *semaphore,
                                      const struct cudaExternalSemaphoreHandleDesc *given)
{
    if (!given)
        return cudaErrorInvalidValue;
    CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC own = {.type = (CUexternalSemaphoreHandleType)given->type,
                                               .flags = given->flags};
    memcpy(&own.handle, &given->handle, sizeof given->handle);
    return cudli_rt_table->ImportExternalSemaphore(semaphore, &own);
}

cudaError_t cudli_rt_signal_semaphores_v1(const cudl_external_semaphore *semaphores,
                                          const struct cudaExternalSemaphoreSignalParams_v1 *given,
                                          unsigned count, cudaStream_t stream)
{
    if (!given)
        return cudaErrorInvalidValue;
    CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS *own = calloc((size_t)count + 1, sizeof *own);
    if (!own)
        return cudaErrorMemoryAllocation;
    for (unsigned i = 0; i < count; i++) {
        memcpy(&own[i].params, given[i].params, sizeof given[i].params);
        own[i].flags = given[i].flags;
    }
    cudaError_t status =
        cudli_rt_table->SignalExternalSemaphoresAsync(semaphores, own, count, stream);
    free(own);
    return status;
}

cudaError_t cudli_rt_wait_semaphores_v1(const cudl_external_semaphore *semaphores,
                                        const struct cudaExternalSemaphoreWaitParams_v1 *given,
                                        unsigned count, cudaStream_t stream)
{
    if (!given)
        return cudaErrorInvalidValue;
    CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS *own = calloc((size_t)count + 1, sizeof *own);
    if (!own)
        return cudaErrorMemoryAllocation;
    for (unsigned i = 0; i < count; i++) {
        memcpy(&own[i].params, given[i].params, sizeof given[i].params);
        own[i].flags = given[i].flags;
    }
    cudaError_t status =
        cudli_rt_table->WaitExternalSemaphoresAsync(semaphores, own, count, stream);
    free(own);
    return status;
}
