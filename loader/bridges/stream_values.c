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
    return cudli_state.native.DeviceGetAttribute(value, attribute, device);
}

static cudl_status attribute_of_second(int *value, int attribute, cudl_device device)
{
    if (attribute == CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_MEM_OPS_V1) {
        CUDLI_RETURN_ON_ERROR(cudli_state.native.DeviceGetAttribute(value, attribute, device));
        *value = 1; /* The second version has no such attribute: 32-bit values always work. */
        return CUDL_SUCCESS;
    }
    if (attribute == CUDL_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS_V1)
        attribute = CUDL_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS;
    else if (attribute == CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR_V1)
        attribute = CUDL_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR;
    return cudli_state.native.DeviceGetAttribute(value, attribute, device);
}

#define PAIR(call, twin)                                    \
    {                                                       \
        CUDLI_SLOT(call##twin), CUDLI_SLOT(call##_v2##twin) \
    }

void cudli_bridge_stream_values(struct cudli_state *state, cudl_table *table)
{
    static const uint16_t pairs[][2] = {
        PAIR(StreamWaitValue32, ),  PAIR(StreamWaitValue32, _ptsz),
        PAIR(StreamWaitValue64, ),  PAIR(StreamWaitValue64, _ptsz),
        PAIR(StreamWriteValue32, ), PAIR(StreamWriteValue32, _ptsz),
        PAIR(StreamWriteValue64, ), PAIR(StreamWriteValue64, _ptsz),
        PAIR(StreamBatchMemOp, ),   PAIR(StreamBatchMemOp, _ptsz),
    };
    if (FILLS(StreamBatchMemOp_v2, StreamBatchMemOp))
        table->StreamBatchMemOp_v2 = batch_v2;
    if (FILLS(StreamBatchMemOp_v2_ptsz, StreamBatchMemOp_ptsz))
        table->StreamBatchMemOp_v2_ptsz = batch_v2_ptsz;
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        size_t first = pairs[i][0];
        size_t second = pairs[i][1];
        if (cudli_bridge_overrides(state, first, second))
            cudli_slot_set(table, first, cudli_slot_get(table, second));
        else if (cudli_bridge_fills(state, second, first))
            cudli_slot_set(table, second, cudli_slot_get(table, first));
    }
    bool second = state->states[CUDLI_SLOT(StreamWaitValue32_v2)] == CUDL_SYMBOL_NATIVE;
    table->DeviceGetAttribute = second ? attribute_of_second : attribute_of_first;
}
