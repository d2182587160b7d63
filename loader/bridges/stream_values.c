/*
 * Bridges for waiting for and writing values on a stream. The two versions of each call have one
 * signature, but the first is off unless the kernel module has NVreg_EnableStreamMemOPs=1. So each
 * version stands in for the other, and the second is used wherever the driver has it.
 */
#include "checks.h"

cudl_status cudli_bridge_run_operations_v2(cudl_stream stream, unsigned count, void *list,
                                           unsigned flags, bool per_thread)
{
    CUDLI_RETURN_ON_ERROR(cudli_as_refusal(cudli_check_operations(list, count)));
    return CUDLI_VARIANT(cudli_direct, StreamBatchMemOp, per_thread)(stream, count, list, flags);
}

/* The first version lets a write skip its memory barrier. The second rejects that flag. */
static unsigned with_barrier(unsigned flags)
{
    return flags & ~(unsigned)CUDL_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER;
}

cudl_status cudli_bridge_write_value_32(cudl_stream stream, cudl_device_ptr to, unsigned value,
                                        unsigned flags, bool per_thread)
{
    return CUDLI_VARIANT(cudli_direct, StreamWriteValue32_v2, per_thread)(stream, to, value,
                                                                          with_barrier(flags));
}

cudl_status cudli_bridge_write_value_64(cudl_stream stream, cudl_device_ptr to, uint64_t value,
                                        unsigned flags, bool per_thread)
{
    return CUDLI_VARIANT(cudli_direct, StreamWriteValue64_v2, per_thread)(stream, to, value,
                                                                          with_barrier(flags));
}

cudl_status cudli_bridge_run_operations(cudl_stream stream, unsigned count, void *list,
                                        unsigned flags, bool per_thread)
{
    struct cudli_memory_op copy[256]; /* the driver rejects a longer batch */
    if (list && count <= CUDLI_COUNT_OF(copy)) {
        for (unsigned i = 0; i < count; i++) {
            copy[i] = ((const struct cudli_memory_op *)list)[i];
            if (copy[i].operation == CUDL_STREAM_MEM_OP_WRITE_VALUE_32 ||
                copy[i].operation == CUDL_STREAM_MEM_OP_WRITE_VALUE_64)
                copy[i].flags = with_barrier(copy[i].flags);
        }
        list = copy;
    }
    return CUDLI_VARIANT(cudli_direct, StreamBatchMemOp_v2, per_thread)(stream, count, list, flags);
}
