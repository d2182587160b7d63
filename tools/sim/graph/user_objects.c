/* User objects: a program's resources whose lives follow those of the graphs that use them. */
#include "graph.h"

#include <limits.h>

struct sim_user_object {
    struct sim_object object;
    cudl_host_fn destroy;
    void *user;
    uint64_t references;
    uint64_t last_use; /* it is destroyed once all operations up to this id have run */
};

/* How many user objects have no references left, and wait for their destructors to run. */
static size_t unreferenced_count;

static void drop(struct sim_user_object *object, uint64_t count)
{
    object->references -= count;
    unreferenced_count += count && !object->references;
}

/* A destructor may take the program's own locks, so it runs without the simulator's. */
void sim_user_objects_finish(void)
{
    struct sim_user_object *object;
    for (size_t i = 0; unreferenced_count && !sim_thread.in_callback &&
                       (object = sim_object_next(SIM_USER_OBJECT, &i));) {
        if (object->references || sim_poll((struct sim_sync_point){.last = object->last_use}))
            continue;
        struct sim_user_object gone = *object;
        sim_object_delete(object);
        unreferenced_count--;
        sim_thread.in_callback = true;
        sim_unlock();
        gone.destroy(gone.user);
        sim_lock();
        sim_thread.in_callback = false;
    }
}

static cudl_status hold(struct sim_graph *graph, struct sim_user_object *object, uint64_t count)
{
    if (!sim_grow(&graph->holds, graph->hold_count, sizeof *graph->holds))
        return CUDL_ERROR_OUT_OF_MEMORY;
    graph->holds[graph->hold_count++] = (struct sim_hold){object, count};
    return CUDL_SUCCESS;
}

cudl_status sim_user_objects_share(const struct sim_graph *graph, struct sim_graph *clone)
{
    for (size_t i = 0; i < graph->hold_count; i++) {
        CUDLI_RETURN_ON_ERROR(hold(clone, graph->holds[i].object, graph->holds[i].count));
        graph->holds[i].object->references += graph->holds[i].count;
    }
    return CUDL_SUCCESS;
}

void sim_user_objects_note_launch(const struct sim_graph *graph)
{
    for (size_t i = 0; i < graph->hold_count; i++)
        graph->holds[i].object->last_use = sim.last_id;
}

void sim_user_objects_release(struct sim_graph *graph)
{
    for (size_t i = 0; i < graph->hold_count; i++)
        drop(graph->holds[i].object, graph->holds[i].count);
    free(graph->holds);
}

static cudl_status get(cudl_user_object handle, unsigned count, struct sim_user_object **object)
{
    *object = sim_object_find(SIM_USER_OBJECT, handle);
    return *object && (*object)->references && count && count <= INT_MAX ? CUDL_SUCCESS
                                                                         : CUDL_ERROR_INVALID_VALUE;
}

cudl_status sim_cuUserObjectCreate(cudl_user_object *handle, void *user, cudl_host_fn destroy,
                                   unsigned count, unsigned flags)
{
    if (!handle || !destroy || !count || count > INT_MAX ||
        flags != CUDL_USER_OBJECT_NO_DESTRUCTOR_SYNC)
        return CUDL_ERROR_INVALID_VALUE;
    struct sim_user_object *object = sim_object_new(SIM_USER_OBJECT, sizeof *object, NULL, NULL);
    if (!object)
        return CUDL_ERROR_OUT_OF_MEMORY;
    *object = (struct sim_user_object){object->object, destroy, user, count, 0};
    *handle = object->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuUserObjectRetain(cudl_user_object handle, unsigned count)
{
    struct sim_user_object *object;
    CUDLI_RETURN_ON_ERROR(get(handle, count, &object));
    object->references += count;
    return CUDL_SUCCESS;
}

/* The references that graphs hold, which the program cannot give up for them. */
static uint64_t held_by_graphs(const struct sim_user_object *object)
{
    uint64_t total = 0;
    const struct sim_graph *graph;
    for (size_t place = 0; (graph = sim_object_next(SIM_GRAPH, &place));)
        for (size_t i = 0; i < graph->hold_count; i++)
            total += graph->holds[i].object == object ? graph->holds[i].count : 0;
    return total;
}

cudl_status sim_cuUserObjectRelease(cudl_user_object handle, unsigned count)
{
    struct sim_user_object *object;
    CUDLI_RETURN_ON_ERROR(get(handle, count, &object));
    if (count > object->references - held_by_graphs(object))
        return CUDL_ERROR_INVALID_VALUE;
    drop(object, count);
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphRetainUserObject(cudl_graph graph_handle, cudl_user_object handle,
                                        unsigned count, unsigned flags)
{
    struct sim_graph *graph = sim_object_find(SIM_GRAPH, graph_handle);
    struct sim_user_object *object;
    CUDLI_RETURN_ON_ERROR(get(handle, count, &object));
    if (!graph || flags > CUDL_GRAPH_USER_OBJECT_MOVE ||
        (flags && count > object->references - held_by_graphs(object)))
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(hold(graph, object, count));
    object->references += flags ? 0 : count;
    return CUDL_SUCCESS;
}

cudl_status sim_cuGraphReleaseUserObject(cudl_graph graph_handle, cudl_user_object handle,
                                         unsigned count)
{
    struct sim_graph *graph = sim_object_find(SIM_GRAPH, graph_handle);
    struct sim_user_object *object;
    CUDLI_RETURN_ON_ERROR(get(graph ? handle : NULL, count, &object));
    size_t kept = 0;
    for (size_t i = 0; i < graph->hold_count; i++) {
        struct sim_hold held = graph->holds[i];
        if (held.object == object) {
            uint64_t taken = held.count < count ? held.count : count;
            held.count -= taken;
            count -= (unsigned)taken;
            drop(object, taken);
        }
        if (held.count)
            graph->holds[kept++] = held;
    }
    graph->hold_count = kept;
    return CUDL_SUCCESS;
}
