/* Argument checks for the calls that add and change a graph's nodes. */
#ifndef CUDLI_DRIVER_GRAPH_H
#define CUDLI_DRIVER_GRAPH_H

#include "call.h"

/* Refuses a list of dependencies that is NULL or holds NULL. */
cudl_status cudli_require_nodes(const char *call, const cudl_graph_node *after, size_t count);

/*
 * Checks the graph and the dependencies of a new node. Sets the output `*node` to NULL, unless
 * `node` points into `after`, as it does when the caller builds a chain.
 */
cudl_status cudli_node_begin(const char *call, cudl_graph graph, const cudl_graph_node *after,
                             size_t count, cudl_graph_node *node);

/* Refuses a node that is NULL or of another type. Some driver calls do not check the type. */
cudl_status cudli_node_require(const char *call, cudl_graph_node node, cudl_graph_node_type type);

#endif
