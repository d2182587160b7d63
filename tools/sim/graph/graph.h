/* Graphs, and capturing streams into them. */
#ifndef SIM_GRAPH_H
#define SIM_GRAPH_H

#include "stream/work.h"

struct sim_node {
    struct sim_object object;
    struct sim_graph *graph;
    struct sim_work work;
    uint64_t original; /* the id of the node that it was cloned from */
    bool disabled;
    struct sim_hints hints;
};

struct sim_link {
    struct sim_node *from;
    struct sim_node *to;
    struct cudli_edge data;
};

/* Both lists are in the order in which their items were added. */
struct sim_graph {
    struct sim_object object;
    struct sim_node **nodes;
    size_t node_count;
    struct sim_link *links;
    size_t link_count;
};

/* graphs.c */
bool sim_edge_is_plain(const struct cudli_edge *edge);
/* Its index in its graph's list. */
size_t sim_node_place(const struct sim_node *node);
struct sim_graph *sim_graph_new(void);
/* The clone is internal until the caller says otherwise. */
cudl_status sim_graph_clone(const struct sim_graph *graph, struct sim_graph **clone);
struct sim_node *sim_graph_find_clone(const struct sim_graph *clone, cudl_graph_node handle);
/* Adds a node, which takes the work even if it fails. `edges` may be NULL. */
cudl_status sim_node_add(cudl_graph handle, const cudl_graph_node *after,
                         const struct cudli_edge *edges, size_t count, struct sim_work *work,
                         cudl_graph_node *added);
cudl_status sim_work_clone(const struct sim_work *work, struct sim_work *clone);
void sim_work_clear(struct sim_work *work);

/* In place of a node's type: a kernel, described by the first version of its parameters. */
enum {
    SIM_FIRST_KERNEL_NODE = -1
};

/* nodes.c. `params` is the driver's struct for that type of node, or points to its one handle. */
/* A NULL `node` is a bad handle. */
cudl_status sim_node_set(struct sim_node *node, int type, const void *params);
/* Finds those in the struct that describes any node. */
cudl_status sim_node_unwrap(const struct cudli_node *params, const void **inner);

/* capture.c. A check that fails also invalidates the capture that it fails for. */
/* For a call that a capture in this thread or a global one elsewhere rules out. */
cudl_status sim_capture_check_unsafe(void);
/* For giving work to a stream: the legacy one would wait for capturing ones. */
cudl_status sim_capture_check_stream(const struct sim_stream *stream);
cudl_status sim_capture_check_event(const struct sim_event *event);
/* Gives back the result of checking a launch for the stream. */
cudl_status sim_capture_check_work(const struct sim_stream *stream, cudl_status status);
/* For what cannot be captured. */
cudl_status sim_capture_forbid(const struct sim_stream *stream);
cudl_status sim_capture_forbid_context(const struct sim_context *context);
cudl_status sim_capture_add(struct sim_stream *stream, struct sim_work *work);
cudl_status sim_capture_record(struct sim_event *event, const struct sim_stream *stream);
cudl_status sim_capture_wait(const struct sim_event *event, struct sim_stream *stream);
/* For a stream that is being destroyed. */
void sim_capture_leave(struct sim_stream *stream);
void sim_frontier_clear(struct sim_frontier *frontier);

#endif
