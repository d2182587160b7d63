/* Copies of linear memory: plain, between devices, and to and from variables. */
#include "copies.h"
#include "calls.h"

cudaError_t cudli_rt_copy(void *to, const void *from, size_t bytes, int kind, cudaStream_t stream,
                          bool async)
{
    cudl_device_ptr target = cudli_rt_address(to);
    cudl_device_ptr source = cudli_rt_address(from);
    if (!bytes)
        return cudaSuccess;
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return CUDLI_RT_ISSUE(stream, async, MemcpyHtoD_v2, MemcpyHtoDAsync_v2, target, from,
                              bytes);
    case cudaMemcpyDeviceToHost:
        return CUDLI_RT_ISSUE(stream, async, MemcpyDtoH_v2, MemcpyDtoHAsync_v2, to, source, bytes);
    case cudaMemcpyDeviceToDevice:
        return CUDLI_RT_ISSUE(stream, async, MemcpyDtoD_v2, MemcpyDtoDAsync_v2, target, source,
                              bytes);
    case cudaMemcpyHostToHost:
    case cudaMemcpyDefault:
        return CUDLI_RT_ISSUE(stream, async, Memcpy, MemcpyAsync, target, source, bytes);
    default:
        return cudaErrorInvalidMemcpyDirection;
    }
}

cudaError_t cudli_rt_copy_peer(void *to, int to_device, const void *from, int from_device,
                               size_t bytes, cudaStream_t stream, bool async)
{
    cudl_context to_context;
    cudl_context from_context;
    if (!bytes)
        return cudaSuccess;
    CUDLI_RETURN_ON_ERROR(cudli_rt_primary_context(to_device, &to_context));
    CUDLI_RETURN_ON_ERROR(cudli_rt_primary_context(from_device, &from_context));
    return CUDLI_RT_ISSUE(stream, async, MemcpyPeer, MemcpyPeerAsync, cudli_rt_address(to),
                          to_context, cudli_rt_address(from), from_context, bytes);
}

cudaError_t cudli_rt_copy_to_symbol(const void *symbol, const void *from, size_t bytes,
                                    size_t offset, int kind, cudaStream_t stream, bool async)
{
    void *to;
    if (!bytes)
        return cudaSuccess;
    CUDLI_RETURN_ON_ERROR(cudli_rt_need_context());
    CUDLI_RETURN_ON_ERROR(
        cudli_rt_symbol_range(symbol, offset, bytes, kind, cudaMemcpyHostToDevice, &to));
    return cudli_rt_copy(to, from, bytes, kind, stream, async);
}

cudaError_t cudli_rt_copy_from_symbol(void *to, const void *symbol, size_t bytes, size_t offset,
                                      int kind, cudaStream_t stream, bool async)
{
    void *from;
    if (!bytes)
        return cudaSuccess;
    CUDLI_RETURN_ON_ERROR(cudli_rt_need_context());
    CUDLI_RETURN_ON_ERROR(
        cudli_rt_symbol_range(symbol, offset, bytes, kind, cudaMemcpyDeviceToHost, &from));
    return cudli_rt_copy(to, from, bytes, kind, stream, async);
}
