/*
 * Pending work, and the order that it runs in. Nothing runs until something asks for it, and then
 * only what that request needs. Where a wait needs operations that nothing orders, the newest runs
 * first. A missing dependency therefore shows up as a wrong result every time.
 */
#include "memory/memory.h"
#include "module/code.h"

#include "base/hash_table.h"

struct sim_use {
    cudl_device_ptr address;
    uint64_t id;
};

struct sim_operation {
    struct sim_operation *next;
    uint64_t id;
    struct sim_work work;
    size_t done; /* for a batch of wait and write operations: how many have run */
    bool running;
    size_t use_count;
    struct sim_use uses[]; /* the regions that the work named when it was queued */
};

/* A stream's pending work. The queue exists until it is empty, even if the stream is destroyed. */
struct sim_queue {
    struct cudli_hash_entry entry; /* the key is the stream's id */
    struct sim_queue *next;
    struct sim_queue **link; /* what points to this queue in the list */
    struct sim_stream stream;
    struct sim_operation *head;
    struct sim_operation *tail;
    uint64_t eager_until; /* the last operation that the host can see without asking the driver */
};

static struct sim_queue *queues;
static struct cudli_hash_table queues_by_stream; /* valid while there are queues */
static size_t eager_queues;                      /* queues with `eager_until` ahead of them */
static cudl_sim_progress progress;

static const struct sim_sync_point everything = {.last = UINT64_MAX};

struct sim_sync_point sim_context_point(struct sim_context *context)
{
    return (struct sim_sync_point){.context = context, .last = sim.last_id};
}

struct sim_sync_point sim_stream_point(const struct sim_stream *stream)
{
    struct sim_sync_point point = sim_context_point(stream->object.context);
    point.stream = stream->legacy ? 0 : stream->object.id;
    point.blocking_only = stream->legacy;
    return point;
}

static bool is_blocking(const struct sim_queue *queue)
{
    return !(queue->stream.flags & CUDL_STREAM_NON_BLOCKING);
}

static bool covers(struct sim_sync_point point, const struct sim_queue *queue)
{
    return queue->head->id <= point.last &&
           (!point.context || point.context == queue->stream.object.context) &&
           (!point.stream || point.stream == queue->stream.object.id) &&
           (!point.blocking_only || is_blocking(queue));
}

static struct sim_queue *queue_of(uint64_t stream)
{
    return queues ? cudli_hash_table_find(&queues_by_stream, stream) : NULL;
}

/* The next queue that `point` covers, or for NULL the first. */
static struct sim_queue *next_covered(struct sim_sync_point point, const struct sim_queue *after)
{
    if (point.stream) {
        struct sim_queue *queue = after ? NULL : queue_of(point.stream);
        return queue && covers(point, queue) ? queue : NULL;
    }
    struct sim_queue *queue = after ? after->next : queues;
    while (queue && !covers(point, queue))
        queue = queue->next;
    return queue;
}

static bool is_pending(struct sim_sync_point point)
{
    return next_covered(point, NULL) != NULL;
}

/* A queue whose next operation must run before the next operation of `queue`, or NULL. */
static struct sim_queue *cause_of(const struct sim_queue *queue)
{
    const struct sim_work *work = &queue->head->work;
    struct sim_queue *other = work->type == CUDL_GRAPH_NODE_TYPE_WAIT_EVENT
                                  ? next_covered(work->event.point, NULL)
                                  : NULL;
    if (other || !is_blocking(queue))
        return other;
    struct sim_sync_point earlier = {.context = queue->stream.object.context,
                                     .blocking_only = true,
                                     .last = queue->head->id - 1};
    while ((other = next_covered(earlier, other)) && !queue->stream.legacy && !other->stream.legacy)
        continue;
    return other;
}

static struct sim_queue *first_cause(struct sim_queue *queue)
{
    for (struct sim_queue *cause; (cause = cause_of(queue));)
        queue = cause;
    return queue;
}

/* Whether the next operation waits for a value, which any stream or the host may write. */
static bool is_starved(const struct sim_queue *queue)
{
    const struct sim_work *work = &queue->head->work;
    if (queue->stream.object.context->fault)
        return false;
    if (work->type == CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP)
        return !sim_value_ready((const struct cudli_memory_op *)work->data + queue->head->done);
    return work->type == CUDL_GRAPH_NODE_TYPE_WAIT_EVENT && work->event.signal &&
           work->event.signal->counts[SIM_COMPLETED] < work->event.record_number;
}

/* Who asks for work to run. */
enum sim_request {
    SIM_STEP, /* a test, which gets the oldest operation */
    SIM_WAIT, /* a wait, which gets the newest */
    SIM_POLL, /* a query, which gets the newest that cannot block */
};

/* The queue with an operation that `point` needs and that can run now. */
static struct sim_queue *choose(struct sim_sync_point point, enum sim_request request,
                                bool *starved)
{
    struct sim_queue *best = NULL;
    for (struct sim_queue *queue = NULL; (queue = next_covered(point, queue));) {
        struct sim_queue *cause = first_cause(queue);
        if (is_starved(cause))
            *starved = true;
        else if (!cause->head->running &&
                 (request != SIM_POLL || cause->head->work.type != CUDL_GRAPH_NODE_TYPE_HOST) &&
                 (!best || (cause->head->id < best->head->id) == (request == SIM_STEP)))
            best = cause;
    }
    return best;
}

/* A host function may block until another thread calls the driver, so it runs without the lock. */
static void run_host(struct sim_operation *operation, cudl_status fault)
{
    const struct sim_host_work *host = &operation->work.host;
    operation->running = true;
    sim_thread.in_callback = true;
    sim_unlock();
    if (host->callback)
        host->callback(host->stream, fault, host->user);
    else if (fault == CUDL_SUCCESS)
        host->function(host->user);
    sim_lock();
    sim_thread.in_callback = false;
}

static bool uses_freed_memory(const struct sim_operation *operation)
{
    for (size_t i = 0; i < operation->use_count; i++) {
        const struct sim_region *region = sim_region_at(operation->uses[i].address);
        if (!region || region->id != operation->uses[i].id)
            return true;
    }
    return false;
}

static cudl_status run_on_device(const struct sim_queue *queue)
{
    const struct sim_work *work = &queue->head->work;
    bool stale = uses_freed_memory(queue->head);
    cudl_status status = CUDL_ERROR_ILLEGAL_ADDRESS;
    /* A kernel need not use every pointer that it is given. */
    if (work->type == CUDL_GRAPH_NODE_TYPE_KERNEL)
        status = sim_kernel_run(work, &queue->stream);
    else if (work->type == CUDL_GRAPH_NODE_TYPE_MEMCPY && !stale)
        status = sim_copy_run(work);
    else if (work->type == CUDL_GRAPH_NODE_TYPE_MEMSET && !stale)
        status = sim_fill_run(&work->fill);
    else if (work->type == CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP)
        status = sim_value_run((const struct cudli_memory_op *)work->data + queue->head->done);
    sim.bad_accesses += stale || status == CUDL_ERROR_ILLEGAL_ADDRESS;
    return status;
}

static void retire(struct sim_queue *queue)
{
    struct sim_operation *operation = queue->head;
    queue->head = operation->next;
    eager_queues -= operation->id == queue->eager_until;
    if (operation->work.type == CUDL_GRAPH_NODE_TYPE_WAIT_EVENT ||
        operation->work.type == CUDL_GRAPH_NODE_TYPE_EVENT_RECORD)
        sim_signal_release(operation->work.event.signal);
    free(operation->work.data);
    free(operation);
    if (queue->head)
        return;
    *queue->link = queue->next;
    if (queue->next)
        queue->next->link = queue->link;
    cudli_hash_table_remove(&queues_by_stream, &queue->entry);
    if (!queues)
        cudli_hash_table_destroy(&queues_by_stream);
    free(queue);
}

static void run(struct sim_queue *queue)
{
    struct sim_operation *operation = queue->head;
    struct sim_context *context = queue->stream.object.context;
    switch (operation->work.type) {
    case CUDL_GRAPH_NODE_TYPE_HOST:
        run_host(operation, context->fault);
        break;
    case CUDL_GRAPH_NODE_TYPE_EVENT_RECORD:
        sim_event_complete(&operation->work.event, operation->id);
        break;
    case CUDL_GRAPH_NODE_TYPE_MEM_FREE:
        if (operation->use_count && !uses_freed_memory(operation))
            sim_region_remove(sim_region_at(operation->work.freed));
        break;
    case CUDL_GRAPH_NODE_TYPE_WAIT_EVENT:
    case CUDL_GRAPH_NODE_TYPE_EMPTY:
        break;
    default:
        if (!context->fault)
            sim_device_fault(context->device, run_on_device(queue));
    }
    if (operation->work.type != CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP ||
        ++operation->done * sizeof(struct cudli_memory_op) == operation->work.data_bytes)
        retire(queue);
    sim_wake();
}

static bool run_next(struct sim_sync_point point, enum sim_request request)
{
    bool starved = false;
    struct sim_queue *queue = choose(point, request, &starved);
    if (!queue && starved)
        queue = choose(everything, request, &starved);
    if (queue)
        run(queue);
    return queue != NULL;
}

size_t sim_step(struct sim_sync_point point, size_t most)
{
    SIM_ASSERT_LOCKED();
    size_t ran = 0;
    while (ran < most && !sim_is_exiting() && run_next(point, SIM_STEP))
        ran++;
    return ran;
}

cudl_status sim_wait(struct sim_sync_point point)
{
    SIM_ASSERT_LOCKED();
    sim.blocked_calls += is_pending(point);
    while (is_pending(point))
        if (progress == CUDL_SIM_FREEZE || !run_next(point, SIM_WAIT))
            sim_sleep();
    return point.context ? point.context->fault : CUDL_SUCCESS;
}

cudl_status sim_poll(struct sim_sync_point point)
{
    SIM_ASSERT_LOCKED();
    while (progress == CUDL_SIM_RUN && run_next(point, SIM_POLL))
        continue;
    if (point.context)
        CUDLI_RETURN_ON_ERROR(point.context->fault);
    return is_pending(point) ? CUDL_ERROR_NOT_READY : CUDL_SUCCESS;
}

static struct sim_sync_point eager_point(const struct sim_queue *queue)
{
    return (struct sim_sync_point){.stream = queue->stream.object.id, .last = queue->eager_until};
}

bool sim_has_eager(void)
{
    return eager_queues > 0;
}

static bool needs_worker(void)
{
    return progress == CUDL_SIM_RUN && !sim_is_exiting() && sim_has_eager();
}

bool sim_run_eager(void)
{
    if (!needs_worker())
        return false;
    for (const struct sim_queue *queue = queues; queue; queue = queue->next)
        if (covers(eager_point(queue), queue) && run_next(eager_point(queue), SIM_STEP))
            return true;
    sim_sleep();
    return true;
}

void sim_progress_set(cudl_sim_progress wanted)
{
    progress = wanted;
    if (needs_worker())
        sim_worker_start();
    sim_wake();
}

static void note_use(struct sim_operation *operation, cudl_device_ptr address)
{
    const struct sim_region *region = sim_region_at(address);
    if (region)
        operation->uses[operation->use_count++] = (struct sim_use){address, region->id};
}

/* Any aligned word of a kernel's arguments may be a pointer. */
static void note_uses(struct sim_operation *operation)
{
    const struct sim_work *work = &operation->work;
    if (work->type == CUDL_GRAPH_NODE_TYPE_KERNEL) {
        const cudl_device_ptr *words = work->data;
        for (size_t i = work->kernel.argument_count; i < work->data_bytes / sizeof *words; i++)
            note_use(operation, words[i]);
    } else if (work->type == CUDL_GRAPH_NODE_TYPE_MEMCPY) {
        note_use(operation, sim_copy_address(&work->copy.from));
        note_use(operation, sim_copy_address(&work->copy.to));
    } else if (work->type == CUDL_GRAPH_NODE_TYPE_MEMSET) {
        note_use(operation, work->fill.address);
    } else if (work->type == CUDL_GRAPH_NODE_TYPE_MEM_FREE) {
        note_use(operation, work->freed);
    }
}

static struct sim_queue *add_queue(const struct sim_stream *stream)
{
    struct sim_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return NULL;
    *queue = (struct sim_queue){
        .entry.key = stream->object.id, .next = queues, .link = &queues, .stream = *stream};
    if (queues)
        queues->link = &queue->next;
    else
        cudli_hash_table_init(&queues_by_stream);
    queues = queue;
    cudli_hash_table_add(&queues_by_stream, &queue->entry);
    return queue;
}

cudl_status sim_enqueue(struct sim_stream *stream, struct sim_work *work)
{
    SIM_ASSERT_LOCKED();
    struct sim_queue *queue = queue_of(stream->object.id);
    size_t most_uses =
        work->type == CUDL_GRAPH_NODE_TYPE_KERNEL ? work->data_bytes / sizeof(cudl_device_ptr) : 2;
    struct sim_operation *operation =
        calloc(1, sizeof *operation + most_uses * sizeof *operation->uses);
    if (operation && !queue)
        queue = add_queue(stream);
    if (!operation || !queue) {
        free(operation);
        free(work->data);
        return CUDL_ERROR_OUT_OF_MEMORY;
    }
    operation->id = ++sim.last_id;
    operation->work = *work;
    note_uses(operation);
    *(queue->head ? &queue->tail->next : &queue->head) = operation;
    queue->tail = operation;
    if (work->type == CUDL_GRAPH_NODE_TYPE_HOST ||
        work->type == CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP ||
        (work->type == CUDL_GRAPH_NODE_TYPE_EVENT_RECORD && work->event.signal)) {
        eager_queues += queue->eager_until < queue->head->id;
        queue->eager_until = operation->id;
        if (needs_worker())
            sim_worker_start();
    }
    sim_wake();
    return CUDL_SUCCESS;
}

uint64_t sim_pending_count(void)
{
    uint64_t total = 0;
    for (const struct sim_queue *queue = queues; queue; queue = queue->next)
        for (const struct sim_operation *operation = queue->head; operation;
             operation = operation->next)
            total++;
    return total;
}

static bool uses(const struct sim_operation *operation, uint64_t id)
{
    if (operation->work.looks_done)
        return false;
    for (size_t i = 0; i < operation->use_count; i++)
        if (operation->uses[i].id == id)
            return true;
    const struct sim_function *function =
        operation->work.type == CUDL_GRAPH_NODE_TYPE_KERNEL
            ? sim_object_follow(SIM_FUNCTION, operation->work.kernel.function)
            : NULL;
    return function && function->module->object.id == id;
}

bool sim_pending_uses(uint64_t id)
{
    for (const struct sim_queue *queue = queues; queue; queue = queue->next)
        for (const struct sim_operation *operation = queue->head; operation;
             operation = operation->next)
            if (uses(operation, id))
                return true;
    return false;
}
