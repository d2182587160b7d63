/* Bridges for instantiating, uploading and updating graphs. */
#include "checks.h"

/* A graph's first launch uploads it. Only the native call's checks are left to make here. */
cudl_status cudli_bridge_upload_graph(cudl_graph_exec exec, cudl_stream stream, bool per_thread)
{
    if (!exec)
        return cudli_reject(CUDLI_SLOT(GraphUpload), "a NULL pointer");
    return cudli_require_no_capture(stream, per_thread);
}

cudl_status cudli_bridge_instantiate_with_flags(cudl_graph_exec *exec, cudl_graph graph,
                                                unsigned long long flags)
{
    /* Before CUDA 11.4 no graph can allocate, so a launch has nothing to free. */
    flags &= ~(unsigned long long)CUDL_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    CUDLI_RETURN_ON_ERROR(
        cudli_as_refusal(cudli_require_value(CUDLI_KIND_INSTANTIATE_FLAG, flags)));
    if (flags)
        return cudli_reject(CUDLI_SLOT(GraphInstantiateWithFlags), "unknown flags");
    return cudli_direct.GraphInstantiate_v2(exec, graph, NULL, NULL, 0);
}

/*
 * Of the older calls, only the one without flags reports the node at fault. Some drivers leave even
 * that output empty for a cycle, which is the commonest fault.
 */
static void find_fault(cudl_graph graph, struct cudli_instantiation *params)
{
    cudl_graph_exec exec = NULL;
    if (cudli_direct.GraphInstantiate_v2(&exec, graph, &params->failed_node, NULL, 0) ==
        CUDL_SUCCESS) {
        cudli_direct.GraphExecDestroy(exec);
        return;
    }
    cudl_graph_node blocked = cudli_find_cycle(graph);
    if (!blocked)
        return;
    params->result = CUDL_GRAPH_INSTANTIATE_INVALID_STRUCTURE;
    params->failed_node = params->failed_node ? params->failed_node : blocked;
}

static cudl_status instantiate(cudl_graph_exec *exec, cudl_graph graph,
                               struct cudli_instantiation *params)
{
    uint64_t flags = params->flags & ~(uint64_t)CUDL_GRAPH_INSTANTIATE_FLAG_UPLOAD;
    CUDLI_RETURN_ON_ERROR(cudli_as_refusal(
        cudli_require_value(CUDLI_KIND_INSTANTIATE_FLAG,
                            flags & ~(uint64_t)CUDL_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)));
    cudl_status status = flags ? cudli_direct.GraphInstantiateWithFlags(exec, graph, flags)
                               : cudli_direct.GraphInstantiate_v2(exec, graph, NULL, NULL, 0);
    if (status == CUDL_ERROR_INVALID_VALUE || status == CUDL_ERROR_NOT_SUPPORTED)
        find_fault(graph, params);
    return status;
}

cudl_status cudli_bridge_instantiate_with_params(cudl_graph_exec *exec, cudl_graph graph,
                                                 void *given, bool per_thread)
{
    struct cudli_instantiation *params = given;
    if (!params)
        return cudli_reject(CUDLI_SLOT(GraphInstantiateWithParams), "no parameters");
    params->failed_node = NULL;
    params->result = CUDL_GRAPH_INSTANTIATE_ERROR;
    CUDLI_RETURN_ON_ERROR(instantiate(exec, graph, params));
    cudl_status status = CUDL_SUCCESS;
    if (params->flags & CUDL_GRAPH_INSTANTIATE_FLAG_UPLOAD)
        status = CUDLI_VARIANT(cudli_direct, GraphUpload, per_thread)(*exec, params->upload_stream);
    if (status != CUDL_SUCCESS) {
        cudli_direct.GraphExecDestroy(*exec);
        *exec = NULL;
        return status;
    }
    params->result = CUDL_GRAPH_INSTANTIATE_SUCCESS;
    return CUDL_SUCCESS;
}

cudl_status cudli_bridge_update_graph(cudl_graph_exec exec, cudl_graph graph, void *given)
{
    struct cudli_update_result unused;
    struct cudli_update_result *result = given ? given : &unused;
    *result = (struct cudli_update_result){.result = CUDL_GRAPH_EXEC_UPDATE_ERROR};
    return cudli_direct.GraphExecUpdate(exec, graph, &result->node, &result->result);
}
