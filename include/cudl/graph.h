/** @file
 * Graphs: work that is described once and launched many times. <cudl/graph_node.h> builds a graph
 * node by node, and <cudl/capture.h> records one from a stream.
 *
 * One thread at a time may use a graph, its nodes, or an executable graph. A call that returns a
 * list fills at most `capacity` elements, and sets `count` to the length of the whole list. Pass a
 * capacity of 0 to learn only the length.
 */
#ifndef CUDL_GRAPH_H
#define CUDL_GRAPH_H

#include <cudl/status.h>

CUDL_BEGIN_DECLS

/** Flags for cudl_graph_instantiate(). Mirrors CUgraphInstantiate_flags. */
typedef enum cudl_instantiate_flags {
    CUDL_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH = 1,
    CUDL_GRAPH_INSTANTIATE_FLAG_UPLOAD = 2,
    CUDL_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH = 4,
    CUDL_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY = 8,
} cudl_instantiate_flags;

/** Why an update was refused. Mirrors CUgraphExecUpdateResult. */
typedef enum cudl_update_outcome {
    CUDL_GRAPH_EXEC_UPDATE_SUCCESS = 0,
    CUDL_GRAPH_EXEC_UPDATE_ERROR = 1,
    CUDL_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED = 2,
    CUDL_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED = 3,
    CUDL_GRAPH_EXEC_UPDATE_ERROR_FUNCTION_CHANGED = 4,
    CUDL_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED = 5,
    CUDL_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED = 6,
    CUDL_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE = 7,
    CUDL_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED = 8,
} cudl_update_outcome;

/** The result of cudl_graph_exec_update(). */
typedef struct cudl_graph_update_info {
    size_t size;                 /**< Set to sizeof(cudl_graph_update_info) before the call. */
    cudl_graph_node node;        /**< The node at fault, or NULL. */
    cudl_graph_node from_node;   /**< The start of the edge at fault. NULL before CUDA 12.0. */
    cudl_update_outcome outcome; /**< The reason, which is vaguer before CUDA 12.0. */
    int reserved;                /**< Zero. */
} cudl_graph_update_info;

/** Create an empty graph. Free it with cudl_graph_destroy(). */
CUDL_API cudl_status cudl_graph_create(cudl_graph *graph);

/** Destroy a graph and its nodes. Executable graphs instantiated from it remain valid. */
CUDL_API cudl_status cudl_graph_destroy(cudl_graph graph);

/** Copy a graph. Free the copy with cudl_graph_destroy(). */
CUDL_API cudl_status cudl_graph_clone(cudl_graph graph, cudl_graph *clone);

/** Find the copy of `original` in a clone of its graph. */
CUDL_API cudl_status cudl_graph_find_in_clone(cudl_graph clone, cudl_graph_node original,
                                              cudl_graph_node *node);

/** List all nodes of a graph. */
CUDL_API cudl_status cudl_graph_get_nodes(cudl_graph graph, size_t capacity, cudl_graph_node *nodes,
                                          size_t *count);

/** List the nodes of a graph that depend on no other node. */
CUDL_API cudl_status cudl_graph_get_roots(cudl_graph graph, size_t capacity, cudl_graph_node *nodes,
                                          size_t *count);

/** List the edges: `to[i]` depends on `from[i]`. */
CUDL_API cudl_status cudl_graph_get_edges(cudl_graph graph, size_t capacity, cudl_graph_node *from,
                                          cudl_graph_node *to, size_t *count);

/** Make `to` run after `from`. */
CUDL_API cudl_status cudl_graph_add_edge(cudl_graph graph, cudl_graph_node from,
                                         cudl_graph_node to);

/** Undo cudl_graph_add_edge(). */
CUDL_API cudl_status cudl_graph_remove_edge(cudl_graph graph, cudl_graph_node from,
                                            cudl_graph_node to);

/**
 * Make an executable graph that runs in the current context. Free it with
 * cudl_graph_exec_destroy().
 *
 * Of the cudl_instantiate_flags, USE_NODE_PRIORITY needs CUDA 11.7 and DEVICE_LAUNCH needs 12.0.
 * UPLOAD uses the legacy default stream.
 */
CUDL_API cudl_status cudl_graph_instantiate(cudl_graph graph, unsigned int flags,
                                            cudl_graph_exec *exec);

/** Destroy an executable graph. Pending launches still run. */
CUDL_API cudl_status cudl_graph_exec_destroy(cudl_graph_exec exec);

/** Launch an executable graph in stream order. */
CUDL_API cudl_status cudl_graph_exec_launch(cudl_graph_exec exec, cudl_stream stream);

/**
 * Send an executable graph to the device ahead of its first launch, so that the launch starts
 * sooner. On CUDA 11.0 this does nothing, and the first launch does the upload.
 */
CUDL_API cudl_status cudl_graph_exec_upload(cudl_graph_exec exec, cudl_stream stream);

/**
 * Give an executable graph all the parameters of `graph`, which must have the same nodes and edges
 * as the graph that it was instantiated from. `info` may be NULL.
 *
 * After CUDL_ERROR_GRAPH_EXEC_UPDATE_FAILURE, `exec` is unchanged: instantiate the graph instead.
 */
CUDL_API cudl_status cudl_graph_exec_update(cudl_graph_exec exec, cudl_graph graph,
                                            cudl_graph_update_info *info);

CUDL_END_DECLS

#endif
