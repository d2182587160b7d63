/* Waiting for and writing values on a stream. */
#include "memory/memory.h"
#include "work.h"

static size_t width(const struct cudli_memory_op *operation)
{
    return operation->operation == CUDL_STREAM_MEM_OP_WAIT_VALUE_64 ||
                   operation->operation == CUDL_STREAM_MEM_OP_WRITE_VALUE_64
               ? 8
               : 4;
}

static bool is_wait(const struct cudli_memory_op *operation)
{
    return operation->operation == CUDL_STREAM_MEM_OP_WAIT_VALUE_32 ||
           operation->operation == CUDL_STREAM_MEM_OP_WAIT_VALUE_64;
}

/* The program may write the value at any time, as it may with a GPU, so this race is allowed. */
__attribute__((no_sanitize("thread"))) static uint64_t peek(const void *place, size_t bytes)
{
    return bytes == 8 ? *(const volatile uint64_t *)place : *(const volatile uint32_t *)place;
}

__attribute__((no_sanitize("thread"))) static void poke(void *place, size_t bytes, uint64_t value)
{
    if (bytes == 8)
        *(volatile uint64_t *)place = value;
    else
        *(volatile uint32_t *)place = (uint32_t)value;
}

bool sim_value_ready(const struct cudli_memory_op *operation)
{
    const char *place = is_wait(operation) ? sim_view(operation->address, width(operation)) : NULL;
    if (!place)
        return true;
    /* Moved to the top, 32 bits compare as 64 do. */
    int shift = width(operation) == 8 ? 0 : 32;
    uint64_t found = peek(place, width(operation)) << shift;
    uint64_t wanted = operation->value << shift;
    switch (operation->flags) {
    case CUDL_STREAM_WAIT_VALUE_GEQ:
        return (int64_t)(found - wanted) >= 0;
    case CUDL_STREAM_WAIT_VALUE_EQ:
        return found == wanted;
    case CUDL_STREAM_WAIT_VALUE_AND:
        return (found & wanted) != 0;
    default:
        return ~(found | wanted) >> shift != 0;
    }
}

cudl_status sim_value_run(const struct cudli_memory_op *operation)
{
    if (operation->operation == CUDL_STREAM_MEM_OP_BARRIER)
        return CUDL_SUCCESS;
    char *place = sim_view(operation->address, width(operation));
    if (place && !is_wait(operation))
        poke(place, width(operation), operation->value);
    return place ? CUDL_SUCCESS : CUDL_ERROR_ILLEGAL_ADDRESS;
}

static cudl_status check(const struct cudli_memory_op *operation, cudl_device device, bool first)
{
    int kind = operation->operation;
    CUDLI_RETURN_ON_ERROR(sim_check_enumerator(CUDLI_KIND_STREAM_OPERATION, kind,
                                               CUDL_STREAM_MEM_OP_WAIT_VALUE_32,
                                               CUDL_STREAM_MEM_OP_WRITE_VALUE_64));
    if (kind == CUDL_STREAM_MEM_OP_BARRIER)
        return first ? CUDL_ERROR_INVALID_VALUE : CUDL_SUCCESS;
    if (kind == CUDL_STREAM_MEM_OP_FLUSH_REMOTE_WRITES ||
        kind == CUDL_STREAM_MEM_OP_ATOMIC_REDUCTION)
        return CUDL_ERROR_NOT_SUPPORTED;
    if (width(operation) == 8 &&
        !sim_attribute(device, first ? CUDL_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS_V1
                                     : CUDL_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS))
        return CUDL_ERROR_NOT_SUPPORTED;
    if (is_wait(operation) &&
        ((operation->flags & CUDL_STREAM_WAIT_VALUE_FLUSH) ||
         (operation->flags == CUDL_STREAM_WAIT_VALUE_NOR &&
          !sim_attribute(device, first ? CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR_V1
                                       : CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR))))
        return CUDL_ERROR_NOT_SUPPORTED;
    unsigned last_flag =
        is_wait(operation) ? CUDL_STREAM_WAIT_VALUE_NOR : CUDL_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER;
    bool valid = operation->flags <= last_flag && operation->address % width(operation) == 0;
    return valid && sim_view(operation->address, width(operation)) ? CUDL_SUCCESS
                                                                   : CUDL_ERROR_INVALID_VALUE;
}

static bool is_first_version(void)
{
    return !strstr(sim_thread.row->symbol, "_v2");
}

static cudl_status prepare(const struct cudli_operations_node *batch, cudl_device device,
                           bool first, struct sim_work *work)
{
    if (batch->flags || batch->count > 256 || (batch->count && !batch->list))
        return CUDL_ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < batch->count; i++)
        CUDLI_RETURN_ON_ERROR(check(&batch->list[i], device, first));
    *work = (struct sim_work){.type = CUDL_GRAPH_NODE_TYPE_BATCH_MEM_OP,
                              .data_bytes = batch->count * sizeof *batch->list};
    work->data = batch->count ? sim_duplicate(batch->list, work->data_bytes) : NULL;
    return work->data || !batch->count ? CUDL_SUCCESS : CUDL_ERROR_OUT_OF_MEMORY;
}

cudl_status sim_values_prepare(const struct cudli_operations_node *batch, struct sim_work *work)
{
    struct sim_context *context;
    if (!batch || !batch->count)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(sim_context_get(batch->context, &context));
    return prepare(batch, context->device, false, work);
}

static cudl_status submit(cudl_stream handle, unsigned count, struct cudli_memory_op *list,
                          unsigned flags)
{
    struct sim_stream *stream;
    struct sim_work work;
    CUDLI_RETURN_ON_ERROR(sim_stream_get(handle, &stream));
    bool first = is_first_version();
    cudl_device device = stream->object.context->device;
    if (first && !sim_attribute(device, CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_MEM_OPS_V1))
        return CUDL_ERROR_NOT_SUPPORTED;
    CUDLI_RETURN_ON_ERROR(
        prepare(&(struct cudli_operations_node){NULL, count, list, flags}, device, first, &work));
    return count ? sim_submit(stream, &work) : CUDL_SUCCESS;
}

static cudl_status submit_one(cudl_stream stream, int kind, cudl_device_ptr address, uint64_t value,
                              unsigned flags)
{
    bool write =
        kind == CUDL_STREAM_MEM_OP_WRITE_VALUE_32 || kind == CUDL_STREAM_MEM_OP_WRITE_VALUE_64;
    if (write && flags && !is_first_version())
        return CUDL_ERROR_INVALID_VALUE;
    return submit(stream, 1,
                  &(struct cudli_memory_op){
                      .operation = kind, .address = address, .value = value, .flags = flags},
                  0);
}

cudl_status sim_cuStreamBatchMemOp_v2(cudl_stream stream, unsigned count, void *list,
                                      unsigned flags)
{
    return submit(stream, count, list, flags);
}

cudl_status sim_cuStreamWaitValue32_v2(cudl_stream stream, cudl_device_ptr address, unsigned value,
                                       unsigned flags)
{
    return submit_one(stream, CUDL_STREAM_MEM_OP_WAIT_VALUE_32, address, value, flags);
}

cudl_status sim_cuStreamWaitValue64_v2(cudl_stream stream, cudl_device_ptr address, uint64_t value,
                                       unsigned flags)
{
    return submit_one(stream, CUDL_STREAM_MEM_OP_WAIT_VALUE_64, address, value, flags);
}

cudl_status sim_cuStreamWriteValue32_v2(cudl_stream stream, cudl_device_ptr address, unsigned value,
                                        unsigned flags)
{
    return submit_one(stream, CUDL_STREAM_MEM_OP_WRITE_VALUE_32, address, value, flags);
}

cudl_status sim_cuStreamWriteValue64_v2(cudl_stream stream, cudl_device_ptr address, uint64_t value,
                                        unsigned flags)
{
    return submit_one(stream, CUDL_STREAM_MEM_OP_WRITE_VALUE_64, address, value, flags);
}
