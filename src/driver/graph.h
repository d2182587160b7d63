/* What the files that build graphs share. */
#ifndef CUDLI_DRIVER_GRAPH_H
#define CUDLI_DRIVER_GRAPH_H

#include "call.h"

/* Refuses a list of dependencies that is NULL or holds NULL. */
cudl_status cudli_require_nodes(const char *call, const cudl_graph_node *after, size_t count);

/* Checks where a node is to go, and clears `node` unless it lies in `after`. */
cudl_status cudli_node_begin(const char *call, cudl_graph graph, const cudl_graph_node *after,
                             size_t count, cudl_graph_node *node);

/* Refuses a node that is NULL or of another type, which some driver calls take on trust. */
cudl_status cudli_node_require(const char *call, cudl_graph_node node, cudl_graph_node_type type);

#endif
