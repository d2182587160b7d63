/*
 * The graph nodes whose parameters differ from the driver's. A setter with `in_exec` changes the
 * node in an instantiated graph, and without it in the graph itself.
 */
#include "calls.h"
#include "copies.h"
#include "images.h"

#include <cuda.h>
#include <string.h>

static cudaError_t convert_kernel(const struct cudaKernelNodeParams *given,
                                  struct cudli_kernel_node *params)
{
    if (!given)
        return cudaErrorInvalidValue;
    *params = (struct cudli_kernel_node){
        .launch = {NULL, given->gridDim, given->blockDim, given->sharedMemBytes,
                   given->kernelParams, given->extra},
    };
    return cudli_rt_function_of(given->func, &params->launch.function);
}

cudaError_t cudli_rt_add_kernel_node(cudl_graph_node *node, cudl_graph graph,
                                     const cudl_graph_node *after, size_t count,
                                     const struct cudaKernelNodeParams *given)
{
    struct cudli_kernel_node params;
    CUDLI_RETURN_ON_ERROR(convert_kernel(given, &params));
    return cudli_rt_table->GraphAddKernelNode_v2(node, graph, after, count, &params);
}

cudaError_t cudli_rt_set_kernel_node(cudl_graph_exec exec, cudl_graph_node node,
                                     const struct cudaKernelNodeParams *given, bool in_exec)
{
    struct cudli_kernel_node params;
    CUDLI_RETURN_ON_ERROR(convert_kernel(given, &params));
    return in_exec ? cudli_rt_table->GraphExecKernelNodeSetParams_v2(exec, node, &params)
                   : cudli_rt_table->GraphKernelNodeSetParams_v2(node, &params);
}

cudaError_t cudli_rt_get_kernel_node(cudl_graph_node node, struct cudaKernelNodeParams *out)
{
    struct cudli_kernel_node params = {0};
    if (!out)
        return cudaErrorInvalidValue;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->GraphKernelNodeGetParams_v2(node, &params));
    const void *kernel = cudli_rt_host_of_function(params.launch.function);
    if (!kernel)
        kernel = params.kernel;
    if (!kernel)
        return cudaErrorInvalidDeviceFunction;
    *out = (struct cudaKernelNodeParams){
        (void *)kernel,          params.launch.grid,
        params.launch.block,     params.launch.shared_bytes,
        params.launch.arguments, params.launch.extra,
    };
    return cudaSuccess;
}

cudaError_t cudli_rt_add_copy_node(cudl_graph_node *node, cudl_graph graph,
                                   const cudl_graph_node *after, size_t count,
                                   const struct cudaMemcpy3DParms *given)
{
    struct cudli_copy3d copy;
    CUDLI_RETURN_ON_ERROR(cudli_rt_convert_copy(given, &copy));
    return cudli_rt_table->GraphAddMemcpyNode(node, graph, after, count, &copy,
                                              cudli_rt_current_context());
}

cudaError_t cudli_rt_set_copy_node(cudl_graph_exec exec, cudl_graph_node node,
                                   const struct cudaMemcpy3DParms *given, bool in_exec)
{
    struct cudli_copy3d copy;
    CUDLI_RETURN_ON_ERROR(cudli_rt_convert_copy(given, &copy));
    if (!in_exec)
        return cudli_rt_table->GraphMemcpyNodeSetParams(node, &copy);
    return cudli_rt_table->GraphExecMemcpyNodeSetParams(exec, node, &copy,
                                                        cudli_rt_current_context());
}

cudaError_t cudli_rt_get_copy_node(cudl_graph_node node, struct cudaMemcpy3DParms *out)
{
    struct cudli_copy3d copy;
    if (!out)
        return cudaErrorInvalidValue;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->GraphMemcpyNodeGetParams(node, &copy));
    return cudli_rt_restore_copy(&copy, out);
}

static struct cudaMemcpy3DParms linear_copy(void *to, const void *from, size_t bytes, int kind)
{
    return (struct cudaMemcpy3DParms){
        .srcPtr.ptr = (void *)from, .dstPtr.ptr = to, .extent = {bytes, 1, 1}, .kind = kind};
}

cudaError_t cudli_rt_add_copy_node_1d(cudl_graph_node *node, cudl_graph graph,
                                      const cudl_graph_node *after, size_t count, void *to,
                                      const void *from, size_t bytes, int kind)
{
    struct cudaMemcpy3DParms copy = linear_copy(to, from, bytes, kind);
    return cudli_rt_add_copy_node(node, graph, after, count, &copy);
}

cudaError_t cudli_rt_set_copy_node_1d(cudl_graph_exec exec, cudl_graph_node node, void *to,
                                      const void *from, size_t bytes, int kind, bool in_exec)
{
    struct cudaMemcpy3DParms copy = linear_copy(to, from, bytes, kind);
    return cudli_rt_set_copy_node(exec, node, &copy, in_exec);
}

cudaError_t cudli_rt_add_copy_node_to_symbol(cudl_graph_node *node, cudl_graph graph,
                                             const cudl_graph_node *after, size_t count,
                                             const void *symbol, const void *from, size_t bytes,
                                             size_t offset, int kind)
{
    void *to;
    CUDLI_RETURN_ON_ERROR(
        cudli_rt_symbol_range(symbol, offset, bytes, kind, cudaMemcpyHostToDevice, &to));
    return cudli_rt_add_copy_node_1d(node, graph, after, count, to, from, bytes, kind);
}

cudaError_t cudli_rt_add_copy_node_from_symbol(cudl_graph_node *node, cudl_graph graph,
                                               const cudl_graph_node *after, size_t count, void *to,
                                               const void *symbol, size_t bytes, size_t offset,
                                               int kind)
{
    void *from;
    CUDLI_RETURN_ON_ERROR(
        cudli_rt_symbol_range(symbol, offset, bytes, kind, cudaMemcpyDeviceToHost, &from));
    return cudli_rt_add_copy_node_1d(node, graph, after, count, to, from, bytes, kind);
}

cudaError_t cudli_rt_set_copy_node_to_symbol(cudl_graph_exec exec, cudl_graph_node node,
                                             const void *symbol, const void *from, size_t bytes,
                                             size_t offset, int kind, bool in_exec)
{
    void *to;
    CUDLI_RETURN_ON_ERROR(
        cudli_rt_symbol_range(symbol, offset, bytes, kind, cudaMemcpyHostToDevice, &to));
    return cudli_rt_set_copy_node_1d(exec, node, to, from, bytes, kind, in_exec);
}

cudaError_t cudli_rt_set_copy_node_from_symbol(cudl_graph_exec exec, cudl_graph_node node, void *to,
                                               const void *symbol, size_t bytes, size_t offset,
                                               int kind, bool in_exec)
{
    void *from;
    CUDLI_RETURN_ON_ERROR(
        cudli_rt_symbol_range(symbol, offset, bytes, kind, cudaMemcpyDeviceToHost, &from));
    return cudli_rt_set_copy_node_1d(exec, node, to, from, bytes, kind, in_exec);
}

/*
 * The driver's form of a node of any type. Most types have the runtime's layout already, and some
 * only add a context to it.
 */
static cudaError_t convert_node(const struct cudaGraphNodeParams *given, CUgraphNodeParams *node)
{
    if (!given)
        return cudaErrorInvalidValue;
    memcpy(node, given, sizeof *node);
    struct cudli_kernel_node kernel;
    struct cudli_copy3d copy;
    switch (given->type) {
    case CUDL_GRAPH_NODE_TYPE_KERNEL:
        CUDLI_RETURN_ON_ERROR(convert_kernel(&given->kernel, &kernel));
        memcpy(&node->kernel, &kernel, sizeof kernel);
        break;
    case CUDL_GRAPH_NODE_TYPE_MEMCPY:
        CUDLI_RETURN_ON_ERROR(cudli_rt_convert_copy(&given->memcpy.copyParams, &copy));
        memcpy(&node->memcpy.copyParams, &copy, sizeof copy);
        node->memcpy.copyCtx = cudli_rt_current_context();
        break;
    case CUDL_GRAPH_NODE_TYPE_MEMSET:
        node->memset.ctx = cudli_rt_current_context();
        break;
    case CUDL_GRAPH_NODE_TYPE_CONDITIONAL:
        node->conditional.ctx = cudli_rt_current_context();
        break;
    default:
        break;
    }
    return cudaSuccess;
}

cudaError_t cudli_rt_add_node(cudl_graph_node *node, cudl_graph graph, const cudl_graph_node *after,
                              const void *edges, size_t count, struct cudaGraphNodeParams *given)
{
    CUgraphNodeParams params;
    CUDLI_RETURN_ON_ERROR(convert_node(given, &params));
    CUDLI_RETURN_ON_ERROR(
        cudli_rt_table->GraphAddNode_v2(node, graph, after, edges, count, &params));
    /* The driver answers in the parameters: an allocation's address, or a condition's bodies. */
    if (given->type == CUDL_GRAPH_NODE_TYPE_MEM_ALLOC)
        memcpy(given->reserved1, params.reserved1, sizeof params.reserved1);
    else if (given->type == CUDL_GRAPH_NODE_TYPE_CONDITIONAL)
        given->conditional.phGraph_out = params.conditional.phGraph_out;
    return cudaSuccess;
}

cudaError_t cudli_rt_set_node(cudl_graph_exec exec, cudl_graph_node node,
                              const struct cudaGraphNodeParams *given, bool in_exec)
{
    CUgraphNodeParams params;
    CUDLI_RETURN_ON_ERROR(convert_node(given, &params));
    return in_exec ? cudli_rt_table->GraphExecNodeSetParams(exec, node, &params)
                   : cudli_rt_table->GraphNodeSetParams(node, &params);
}

cudaError_t cudli_rt_print_graph(cudl_graph graph, const char *path, unsigned flags)
{
    return cudli_rt_table->GraphDebugDotPrint(graph, path,
                                              flags | CUDL_GRAPH_DEBUG_DOT_FLAGS_RUNTIME_TYPES);
}
