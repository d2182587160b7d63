/** @file
 * Adding, reading and changing the nodes of a graph.
 *
 * Each cudl_graph_add_*() call adds a node that runs after the `count` nodes of `after`. The graph
 * owns the node. The output `node` may be NULL. To build a chain it may also point into `after`,
 * and then a failure leaves it unchanged. A node's parameters are copied. Copies and fills will run
 * in the context that is current when the node is added.
 *
 * cudl_graph_node_set_*() changes a node in its graph. cudl_graph_exec_set_*() changes later
 * launches of an executable graph, and takes a node of the graph that it was instantiated from.
 *
 * The rules for threads and for lists are those of <cudl/graph.h>.
 */
#ifndef CUDL_GRAPH_NODE_H
#define CUDL_GRAPH_NODE_H

#include <cudl/copy.h>
#include <cudl/launch.h>

CUDL_BEGIN_DECLS

/** What a node does. Mirrors CUgraphNodeType. */
typedef enum cudl_graph_node_type {
    CUDL_GRAPH_NODE_TYPE_KERNEL = 0,
    CUDL_GRAPH_NODE_TYPE_MEMCPY = 1,
    CUDL_GRAPH_NODE_TYPE_MEMSET = 2,
    CUDL_GRAPH_NODE_TYPE_HOST = 3,
    CUDL_GRAPH_NODE_TYPE_GRAPH = 4,
    CUDL_GRAPH_NODE_TYPE_EMPTY = 5,
    CUDL_GRAPH_NODE_TYPE_WAIT_EVENT = 6,
    CUDL_GRAPH_NODE_TYPE_EVENT_RECORD = 7,
    CUDL_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL = 8,
    CUDL_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT = 9,
    CUDL_GRAPH_NODE_TYPE_MEM_ALLOC = 10,
    CUDL_GRAPH_NODE_TYPE_MEM_FREE = 11,
    CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP = 12,
    CUDL_GRAPH_NODE_TYPE_CONDITIONAL = 13,
    CUDL_GRAPH_NODE_TYPE_MEMCPY_BATCH = 14,
    CUDL_GRAPH_NODE_TYPE_EXTERNAL_ENGINE = 17,
    CUDL_GRAPH_NODE_TYPE_FABRIC_CPY_BATCH = 18,
} cudl_graph_node_type;

/** Add a kernel launch. */
CUDL_API cudl_status cudl_graph_add_kernel(cudl_graph graph, const cudl_graph_node *after,
                                           size_t count, const cudl_launch_config *config,
                                           cudl_graph_node *node);

/** Add a copy, which may not be empty or name contexts. */
CUDL_API cudl_status cudl_graph_add_copy(cudl_graph graph, const cudl_graph_node *after,
                                         size_t count, const cudl_copy_region *region,
                                         cudl_graph_node *node);

/** Add a fill, which may not be empty or skip rows between slices. */
CUDL_API cudl_status cudl_graph_add_fill(cudl_graph graph, const cudl_graph_node *after,
                                         size_t count, const cudl_fill_region *region,
                                         cudl_graph_node *node);

/** Add a call of `function` on the host. */
CUDL_API cudl_status cudl_graph_add_host_function(cudl_graph graph, const cudl_graph_node *after,
                                                  size_t count, cudl_host_fn function, void *user,
                                                  cudl_graph_node *node);

/** Add a copy of a whole graph as one node. */
CUDL_API cudl_status cudl_graph_add_child(cudl_graph graph, const cudl_graph_node *after,
                                          size_t count, cudl_graph child, cudl_graph_node *node);

/** Add a node that does no work, to join the dependencies of other nodes. */
CUDL_API cudl_status cudl_graph_add_empty(cudl_graph graph, const cudl_graph_node *after,
                                          size_t count, cudl_graph_node *node);

/** Add a record of an event, which must outlive the launches. Needs CUDA 11.1. */
CUDL_API cudl_status cudl_graph_add_event_record(cudl_graph graph, const cudl_graph_node *after,
                                                 size_t count, cudl_event event,
                                                 cudl_graph_node *node);

/** Add a wait for an event, which must outlive the launches. Needs CUDA 11.1. */
CUDL_API cudl_status cudl_graph_add_event_wait(cudl_graph graph, const cudl_graph_node *after,
                                               size_t count, cudl_event event,
                                               cudl_graph_node *node);

/** Remove a node and its edges. */
CUDL_API cudl_status cudl_graph_node_destroy(cudl_graph_node node);

/** Get a node's type. Sets CUDL_GRAPH_NODE_TYPE_EMPTY on failure. */
CUDL_API cudl_status cudl_graph_node_get_type(cudl_graph_node node, cudl_graph_node_type *type);

/** List the nodes that `node` runs after. */
CUDL_API cudl_status cudl_graph_node_get_dependencies(cudl_graph_node node, size_t capacity,
                                                      cudl_graph_node *nodes, size_t *count);

/** List the nodes that run after `node`. */
CUDL_API cudl_status cudl_graph_node_get_dependents(cudl_graph_node node, size_t capacity,
                                                    cudl_graph_node *nodes, size_t *count);

/** Get a kernel node's launch. The node owns the arguments, which are valid until it is changed. */
CUDL_API cudl_status cudl_graph_node_get_kernel(cudl_graph_node node, cudl_launch_config *config);

/**
 * Change a kernel node's launch. The node's flags and cluster cannot change: leave those fields 0,
 * or repeat their values.
 */
CUDL_API cudl_status cudl_graph_node_set_kernel(cudl_graph_node node,
                                                const cudl_launch_config *config);

/** Get a copy node's region. */
CUDL_API cudl_status cudl_graph_node_get_copy(cudl_graph_node node, cudl_copy_region *region);

/** Change a copy node's region. */
CUDL_API cudl_status cudl_graph_node_set_copy(cudl_graph_node node, const cudl_copy_region *region);

/** Get a fill node's region, as one slice. */
CUDL_API cudl_status cudl_graph_node_get_fill(cudl_graph_node node, cudl_fill_region *region);

/** Change a fill node's region. */
CUDL_API cudl_status cudl_graph_node_set_fill(cudl_graph_node node, const cudl_fill_region *region);

/** Get a host node's function and its argument. Either output may be NULL. */
CUDL_API cudl_status cudl_graph_node_get_host_function(cudl_graph_node node, cudl_host_fn *function,
                                                       void **user);

/** Change a host node's function and its argument. */
CUDL_API cudl_status cudl_graph_node_set_host_function(cudl_graph_node node, cudl_host_fn function,
                                                       void *user);

/** Get the graph that a child graph node holds. The node owns that graph. */
CUDL_API cudl_status cudl_graph_node_get_child(cudl_graph_node node, cudl_graph *child);

/**
 * Change a kernel node's launch in an executable graph. The flags and the cluster cannot change.
 * Changing the function needs CUDA 11.2.
 */
CUDL_API cudl_status cudl_graph_exec_set_kernel(cudl_graph_exec exec, cudl_graph_node node,
                                                const cudl_launch_config *config);

/**
 * Change a copy node in an executable graph. The old copy and the new must each be of one row, and
 * between the same kinds of memory.
 */
CUDL_API cudl_status cudl_graph_exec_set_copy(cudl_graph_exec exec, cudl_graph_node node,
                                              const cudl_copy_region *region);

/**
 * Change a fill node in an executable graph. The old fill and the new must each be of one row, and
 * on the same device.
 */
CUDL_API cudl_status cudl_graph_exec_set_fill(cudl_graph_exec exec, cudl_graph_node node,
                                              const cudl_fill_region *region);

/** Change a host node's function and its argument in an executable graph. */
CUDL_API cudl_status cudl_graph_exec_set_host_function(cudl_graph_exec exec, cudl_graph_node node,
                                                       cudl_host_fn function, void *user);

CUDL_END_DECLS

#endif
