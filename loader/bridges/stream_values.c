/*
 * Waiting for and writing values on a stream. The two versions have one signature, but the first
 * is off unless the kernel module has NVreg_EnableStreamMemOPs=1. So each stands in for the other,
 * and the second is used wherever the driver has it.
 */
#include "bridges.h"

#include "abi/constants.h"
#include "abi/structs.h"

static cudl_status require_first_operations(unsigned count, const struct cudli_memory_op *list)
{
    for (unsigned i = 0; list && i < count; i++)
        if (list[i].operation >= CUDL_STREAM_MEM_OP_BARRIER)
            return cudli_refuse(CUDLI_SLOT(StreamBatchMemOp_v2), "a barrier or a reduction");
    return CUDL_SUCCESS;
}

static cudl_status batch_v2(cudl_stream stream, unsigned count, void *list, unsigned flags)
{
    CUDLI_RETURN_ON_ERROR(require_first_operations(count, list));
    return cudli_direct.StreamBatchMemOp(stream, count, list, flags);
}

static cudl_status batch_v2_ptsz(cudl_stream stream, unsigned count, void *list, unsigned flags)
{
    CUDLI_RETURN_ON_ERROR(require_first_operations(count, list));
    return cudli_direct.StreamBatchMemOp_ptsz(stream, count, list, flags);
}

/* The first version lets a write skip its barrier. The second rejects the flag, so it keeps it. */
static unsigned with_barrier(unsigned flags)
{
    return flags & ~(unsigned)CUDL_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER;
}

static cudl_status write32(cudl_stream stream, cudl_device_ptr to, unsigned value, unsigned flags)
{
    return cudli_direct.StreamWriteValue32_v2(stream, to, value, with_barrier(flags));
}

static cudl_status write32_ptsz(cudl_stream stream, cudl_device_ptr to, unsigned value,
                                unsigned flags)
{
    return cudli_direct.StreamWriteValue32_v2_ptsz(stream, to, value, with_barrier(flags));
}

static cudl_status write64(cudl_stream stream, cudl_device_ptr to, uint64_t value, unsigned flags)
{
    return cudli_direct.StreamWriteValue64_v2(stream, to, value, with_barrier(flags));
}

static cudl_status write64_ptsz(cudl_stream stream, cudl_device_ptr to, uint64_t value,
                                unsigned flags)
{
    return cudli_direct.StreamWriteValue64_v2_ptsz(stream, to, value, with_barrier(flags));
}

typedef cudl_status batch_fn(cudl_stream, unsigned, void *, unsigned);

static cudl_status batch_on_v2(batch_fn *second, cudl_stream stream, unsigned count,
                               struct cudli_memory_op *list, unsigned flags)
{
    struct cudli_memory_op copy[256]; /* the driver takes no more */
    if (!list || count > sizeof copy / sizeof *copy)
        return second(stream, count, list, flags);
    for (unsigned i = 0; i < count; i++) {
        copy[i] = list[i];
        if (list[i].operation == CUDL_STREAM_MEM_OP_WRITE_VALUE_32 ||
            list[i].operation == CUDL_STREAM_MEM_OP_WRITE_VALUE_64)
            copy[i].flags = with_barrier(list[i].flags);
    }
    return second(stream, count, copy, flags);
}

static cudl_status batch(cudl_stream stream, unsigned count, void *list, unsigned flags)
{
    return batch_on_v2(cudli_direct.StreamBatchMemOp_v2, stream, count, list, flags);
}

static cudl_status batch_ptsz(cudl_stream stream, unsigned count, void *list, unsigned flags)
{
    return batch_on_v2(cudli_direct.StreamBatchMemOp_v2_ptsz, stream, count, list, flags);
}

/*
 * Each version has attributes of its own, and CUDA 12 moved the plain names from the first set to
 * the second. Whichever a program asks for, it must hear about the version that will serve it.
 */
static cudl_status attribute_of_first(int *value, int attribute, cudl_device device)
{
    if (attribute == CUDL_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS)
        attribute = CUDL_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS_V1;
    else if (attribute == CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR)
        attribute = CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR_V1;
    return cudli_state->native.DeviceGetAttribute(value, attribute, device);
}

static cudl_status attribute_of_second(int *value, int attribute, cudl_device device)
{
    if (attribute == CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_MEM_OPS_V1) {
        CUDLI_RETURN_ON_ERROR(cudli_state->native.DeviceGetAttribute(value, attribute, device));
        *value = 1; /* The second version has no such attribute: 32-bit values always work. */
        return CUDL_SUCCESS;
    }
    if (attribute == CUDL_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS_V1)
        attribute = CUDL_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS;
    else if (attribute == CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR_V1)
        attribute = CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR;
    return cudli_state->native.DeviceGetAttribute(value, attribute, device);
}

static void bridge_second_to_first(struct cudli_state *state, cudl_table *table)
{
    if (FILLS(StreamWaitValue32_v2, StreamWaitValue32))
        table->StreamWaitValue32_v2 = table->StreamWaitValue32;
    if (FILLS(StreamWaitValue32_v2_ptsz, StreamWaitValue32_ptsz))
        table->StreamWaitValue32_v2_ptsz = table->StreamWaitValue32_ptsz;
    if (FILLS(StreamWaitValue64_v2, StreamWaitValue64))
        table->StreamWaitValue64_v2 = table->StreamWaitValue64;
    if (FILLS(StreamWaitValue64_v2_ptsz, StreamWaitValue64_ptsz))
        table->StreamWaitValue64_v2_ptsz = table->StreamWaitValue64_ptsz;
    if (FILLS(StreamWriteValue32_v2, StreamWriteValue32))
        table->StreamWriteValue32_v2 = table->StreamWriteValue32;
    if (FILLS(StreamWriteValue32_v2_ptsz, StreamWriteValue32_ptsz))
        table->StreamWriteValue32_v2_ptsz = table->StreamWriteValue32_ptsz;
    if (FILLS(StreamWriteValue64_v2, StreamWriteValue64))
        table->StreamWriteValue64_v2 = table->StreamWriteValue64;
    if (FILLS(StreamWriteValue64_v2_ptsz, StreamWriteValue64_ptsz))
        table->StreamWriteValue64_v2_ptsz = table->StreamWriteValue64_ptsz;
    if (FILLS(StreamBatchMemOp_v2, StreamBatchMemOp))
        table->StreamBatchMemOp_v2 = batch_v2;
    if (FILLS(StreamBatchMemOp_v2_ptsz, StreamBatchMemOp_ptsz))
        table->StreamBatchMemOp_v2_ptsz = batch_v2_ptsz;
}

static void bridge_first_to_second(struct cudli_state *state, cudl_table *table)
{
    if (OVERRIDES(StreamWaitValue32, StreamWaitValue32_v2))
        table->StreamWaitValue32 = table->StreamWaitValue32_v2;
    if (OVERRIDES(StreamWaitValue32_ptsz, StreamWaitValue32_v2_ptsz))
        table->StreamWaitValue32_ptsz = table->StreamWaitValue32_v2_ptsz;
    if (OVERRIDES(StreamWaitValue64, StreamWaitValue64_v2))
        table->StreamWaitValue64 = table->StreamWaitValue64_v2;
    if (OVERRIDES(StreamWaitValue64_ptsz, StreamWaitValue64_v2_ptsz))
        table->StreamWaitValue64_ptsz = table->StreamWaitValue64_v2_ptsz;
    if (OVERRIDES(StreamWriteValue32, StreamWriteValue32_v2))
        table->StreamWriteValue32 = write32;
    if (OVERRIDES(StreamWriteValue32_ptsz, StreamWriteValue32_v2_ptsz))
        table->StreamWriteValue32_ptsz = write32_ptsz;
    if (OVERRIDES(StreamWriteValue64, StreamWriteValue64_v2))
        table->StreamWriteValue64 = write64;
    if (OVERRIDES(StreamWriteValue64_ptsz, StreamWriteValue64_v2_ptsz))
        table->StreamWriteValue64_ptsz = write64_ptsz;
    if (OVERRIDES(StreamBatchMemOp, StreamBatchMemOp_v2))
        table->StreamBatchMemOp = batch;
    if (OVERRIDES(StreamBatchMemOp_ptsz, StreamBatchMemOp_v2_ptsz))
        table->StreamBatchMemOp_ptsz = batch_ptsz;
}

void cudli_bridge_stream_values(struct cudli_state *state, cudl_table *table)
{
    bridge_second_to_first(state, table);
    bridge_first_to_second(state, table);
    bool second = state->states[CUDLI_SLOT(StreamWaitValue32_v2)] == CUDL_SYMBOL_NATIVE;
    table->DeviceGetAttribute = second ? attribute_of_second : attribute_of_first;
}
