/* Bridges for instantiating and updating graphs. */
#include "bridges.h"

#include "abi/constants.h"
#include "abi/structs.h"

static cudl_status instantiate_with_flags(cudl_graph_exec *exec, cudl_graph graph,
                                          unsigned long long flags)
{
    if (flags)
        return cudli_refuse(CUDLI_SLOT(GraphInstantiateWithFlags), "flags");
    return cudli_direct.GraphInstantiate_v2(exec, graph, NULL, NULL, 0);
}

static cudl_status instantiate_and_upload(cudl_graph_exec *exec, cudl_graph graph,
                                          struct cudli_instantiation *params, cudl_stream stream)
{
    bool upload = params->flags & CUDL_GRAPH_INSTANTIATE_FLAG_UPLOAD;
    uint64_t flags = params->flags & ~(uint64_t)CUDL_GRAPH_INSTANTIATE_FLAG_UPLOAD;
    if (flags & CUDL_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
        return cudli_refuse(CUDLI_SLOT(GraphInstantiateWithParams), "launch from the device");
    if (flags)
        CUDLI_RETURN_ON_ERROR(cudli_direct.GraphInstantiateWithFlags(exec, graph, flags));
    else
        CUDLI_RETURN_ON_ERROR(
            cudli_direct.GraphInstantiate_v2(exec, graph, &params->failed_node, NULL, 0));
    cudl_status status = upload ? cudli_direct.GraphUpload(*exec, stream) : CUDL_SUCCESS;
    if (status != CUDL_SUCCESS) {
        cudli_direct.GraphExecDestroy(*exec);
        *exec = NULL;
    }
    return status;
}

static cudl_status instantiate(cudl_graph_exec *exec, cudl_graph graph,
                               struct cudli_instantiation *params, cudl_stream default_stream)
{
    if (!params)
        return cudli_reject(CUDLI_SLOT(GraphInstantiateWithParams), "no parameters");
    params->failed_node = NULL;
    cudl_stream stream = params->upload_stream ? params->upload_stream : default_stream;
    cudl_status status = instantiate_and_upload(exec, graph, params, stream);
    params->result =
        status == CUDL_SUCCESS ? CUDL_GRAPH_INSTANTIATE_SUCCESS : CUDL_GRAPH_INSTANTIATE_ERROR;
    return status;
}

static cudl_status instantiate_with_params(cudl_graph_exec *exec, cudl_graph graph, void *params)
{
    return instantiate(exec, graph, params, NULL);
}

static cudl_status instantiate_with_params_ptsz(cudl_graph_exec *exec, cudl_graph graph,
                                                void *params)
{
    return instantiate(exec, graph, params, CUDL_STREAM_PER_THREAD);
}

static cudl_status update_v2(cudl_graph_exec exec, cudl_graph graph, void *given)
{
    struct cudli_update_result *result = given;
    if (!result)
        return cudli_reject(CUDLI_SLOT(GraphExecUpdate_v2), "no place for the result");
    *result = (struct cudli_update_result){.result = CUDL_GRAPH_EXEC_UPDATE_ERROR};
    return cudli_direct.GraphExecUpdate(exec, graph, &result->node, &result->result);
}

void cudli_bridge_graphs(struct cudli_state *state, cudl_table *table)
{
    if (FILLS(GraphInstantiateWithFlags, GraphInstantiate_v2))
        table->GraphInstantiateWithFlags = instantiate_with_flags;
    if (FILLS(GraphInstantiateWithParams, GraphInstantiate_v2))
        table->GraphInstantiateWithParams = instantiate_with_params;
    if (FILLS(GraphInstantiateWithParams_ptsz, GraphInstantiate_v2))
        table->GraphInstantiateWithParams_ptsz = instantiate_with_params_ptsz;
    if (FILLS(GraphExecUpdate_v2, GraphExecUpdate))
        table->GraphExecUpdate_v2 = update_v2;
}
