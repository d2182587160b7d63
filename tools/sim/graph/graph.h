/* Graphs, and capturing streams into them. */
#ifndef SIM_GRAPH_H
#define SIM_GRAPH_H

#include "stream/work.h"

struct sim_node {
    struct sim_object object;
    struct sim_graph *graph;
    struct sim_work work;
    uint64_t original;    /* the id of the node that this node was cloned from */
    cudl_context context; /* the one that was current when the node was added, or NULL */
    bool disabled;
    struct sim_hints hints;
};

/* An edge: `to` runs after `from`. */
struct sim_link {
    struct sim_node *from;
    struct sim_node *to;
    struct cudli_edge data;
};

/* References to a user object that a graph owns. */
struct sim_hold {
    struct sim_user_object *object;
    uint64_t count;
};

/* Where a new node goes: the arguments that all of the driver's calls to add a node share. */
struct sim_placement {
    cudl_graph_node *added;
    cudl_graph graph;
    const cudl_graph_node *after;
    size_t count;
    const struct cudli_edge *edges; /* NULL for plain edges */
};

/* The nodes and the links are each in the order in which they were added. */
struct sim_graph {
    struct sim_object object;
    struct sim_node **nodes;
    size_t node_count;
    struct sim_link *links;
    size_t link_count;
    struct sim_hold *holds;
    size_t hold_count;
    struct sim_reference exec; /* the executable graph that was last made from it */
};

/* graphs.c */
/* Whether the edge has no data, which makes it an ordinary dependency. NULL is plain. */
bool sim_edge_is_plain(const struct cudli_edge *edge);
/* The node's index in its graph's `nodes`. */
size_t sim_node_place(const struct sim_node *node);
struct sim_graph *sim_graph_new(void);
/* The clone is marked internal. A caller that hands it to the program must clear that mark. */
cudl_status sim_graph_clone(const struct sim_graph *graph, struct sim_graph **clone);
/* The node of `clone` that was copied from the node `handle`, or NULL. */
struct sim_node *sim_graph_find_clone(const struct sim_graph *clone, cudl_graph_node handle);
/* Adds a node. The call takes ownership of `work`, even if it fails. `edges` may be NULL. */
cudl_status sim_node_add(cudl_graph handle, const cudl_graph_node *after,
                         const struct cudli_edge *edges, size_t count, struct sim_work *work,
                         cudl_graph_node *added);
cudl_status sim_work_clone(const struct sim_work *work, struct sim_work *clone);
void sim_work_clear(struct sim_work *work);

/* Passed as a node's type when the parameters are a CUDA_KERNEL_NODE_PARAMS_v1. */
enum {
    SIM_FIRST_KERNEL_NODE = -1
};

/* nodes.c. `params` is the driver's struct for that type of node, or points to its one handle. */
/* Replaces a node's work. Fails if `node` is NULL or of another type. */
cudl_status sim_node_set(struct sim_node *node, int type, const void *params);
/* Checks `params`, and adds the node that they describe. */
cudl_status sim_node_describe(struct sim_placement place, int type, const void *params);
/* For a query: finds the work of a node of the given type, and checks that `output` is given. */
cudl_status sim_node_work(cudl_graph_node handle, int type, const void *output,
                          const struct sim_work **work);

/* generic_nodes.c */
/* Checks a CUgraphNodeParams, and finds in it the `params` that the calls above take. */
cudl_status sim_node_unwrap(struct cudli_node *params, void **inner);

/* allocations.c */
cudl_status sim_allocation_node_add(struct sim_placement place,
                                    struct cudli_allocation_node *params);
cudl_status sim_free_node_add(struct sim_placement place, cudl_device_ptr address);
/* cuMemAllocAsync and cuMemFreeAsync on a stream that is capturing. */
cudl_status sim_capture_allocation(struct sim_stream *stream, cudl_device device, size_t bytes,
                                   cudl_device_ptr *address);
cudl_status sim_capture_free(struct sim_stream *stream, cudl_device_ptr address);
/* A graph with allocation or free nodes cannot be cloned, nested, cut or instantiated twice. */
bool sim_graph_has_memory(const struct sim_graph *graph);
/* Count the nodes that name a graph's allocation. They ignore any other kind of work. */
void sim_graph_memory_retain(const struct sim_work *work);
void sim_graph_memory_release(const struct sim_work *work);
/* Before a launch: fails if what the graph allocates is still allocated, unless `auto_free`. */
cudl_status sim_graph_memory_prepare(const struct sim_graph *graph, bool auto_free);
/* Accounts for an allocation or free node as the graph is launched. */
cudl_status sim_graph_memory_launch(const struct sim_work *work);
/* Removes the graph memory that neither a node nor pending work needs any more. */
void sim_graph_memory_settle(void);

/* user_objects.c */
/* Gives `clone` the references that `graph` has. */
cudl_status sim_user_objects_share(const struct sim_graph *graph, struct sim_graph *clone);
/* Keeps the graph's user objects alive until the work that is now pending has run. */
void sim_user_objects_note_launch(const struct sim_graph *graph);
/* For a graph that is being destroyed. */
void sim_user_objects_release(struct sim_graph *graph);

/* capture.c. As in the driver, a check that fails also invalidates the capture concerned. */
/*
 * For a call that is unsafe during a capture, such as cuMemAlloc. Fails if this thread is
 * capturing, or another thread is in global mode, unless the capture modes allow the call.
 */
cudl_status sim_capture_check_unsafe(void);
/*
 * For a call that gives work to `stream`. Fails if the stream's capture is invalid, or if the
 * stream is the legacy stream and would have to wait for a capturing stream.
 */
cudl_status sim_capture_check_stream(const struct sim_stream *stream);
/* For querying an event. Fails if the event was last recorded in a capture. */
cudl_status sim_capture_check_event(const struct sim_event *event);
/* Returns `status`, the result of checking a launch. A failure invalidates the stream's capture. */
cudl_status sim_capture_check_work(const struct sim_stream *stream, cudl_status status);
/* For a call that cannot be captured. Fails if the stream, or any in the context, is capturing. */
cudl_status sim_capture_forbid(const struct sim_stream *stream);
cudl_status sim_capture_forbid_context(const struct sim_context *context);
/* The graph that a capturing stream adds to. */
struct sim_graph *sim_capture_graph(const struct sim_stream *stream);
/* What work, cuEventRecord and cuStreamWaitEvent do in a capture. */
cudl_status sim_capture_add(struct sim_stream *stream, struct sim_work *work);
cudl_status sim_capture_record(struct sim_event *event, const struct sim_stream *stream);
cudl_status sim_capture_wait(const struct sim_event *event, struct sim_stream *stream);
/* Takes a stream that is being destroyed out of its capture. */
void sim_capture_leave(struct sim_stream *stream);
void sim_frontier_clear(struct sim_frontier *frontier);

#endif
