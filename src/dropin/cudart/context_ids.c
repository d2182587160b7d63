/*
 * Tells one life of a context from the next.
 *
 * From CUDA 12.0 the driver does that. Before, the runtime allocates a witness in each context that
 * it uses: one byte of pinned memory, which the driver frees with the context. The witness's buffer
 * id is unique in the process, so it serves as the context's id, and the context is alive exactly
 * as long as that address has that buffer id.
 */
#include "state.h"

#include <stdlib.h>

struct witness {
    cudl_context context;
    void *address;
    uint64_t id;
};

struct listed_witness {
    struct witness witness;
    struct listed_witness *next;
};

static pthread_mutex_t witnesses_lock = PTHREAD_MUTEX_INITIALIZER;
static struct listed_witness *witnesses;
static _Thread_local struct witness last_witness;

/* 0 if nothing is allocated at `address`. This form of the query needs no current context. */
static cudaError_t buffer_id(const void *address, uint64_t *id)
{
    int attribute = CUDL_POINTER_ATTRIBUTE_BUFFER_ID;
    *id = 0;
    return cudli_rt_table->PointerGetAttributes(1, &attribute, (void *[]){id},
                                                cudli_rt_address(address));
}

/* A query that fails, as it may after a fault on the device, does not show that a context died. */
static bool is_alive(const struct witness *witness)
{
    uint64_t id;
    return buffer_id(witness->address, &id) != CUDL_SUCCESS || id == witness->id;
}

static cudaError_t allocate_witness(struct witness *witness)
{
    /* Another thread may be capturing a graph, which a plain allocation would spoil. */
    int mode = CUDL_STREAM_CAPTURE_MODE_RELAXED;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->ThreadExchangeStreamCaptureMode(&mode));
    cudaError_t status = cudli_rt_table->MemAllocHost_v2(&witness->address, 1);
    if (status == cudaSuccess) {
        status = buffer_id(witness->address, &witness->id);
        if (status != cudaSuccess)
            cudli_rt_table->MemFreeHost(witness->address);
    }
    cudli_rt_table->ThreadExchangeStreamCaptureMode(&mode);
    return status;
}

/* Finds or makes the witness of the current context, and drops the dead ones that it passes. */
static cudaError_t find_witness(cudl_context context, struct witness *found)
{
    for (struct listed_witness **link = &witnesses; *link;) {
        struct listed_witness *listed = *link;
        if (!is_alive(&listed->witness)) {
            *link = listed->next;
            free(listed);
        } else if (listed->witness.context == context) {
            *found = listed->witness;
            return cudaSuccess;
        } else {
            link = &listed->next;
        }
    }
    struct listed_witness *listed = malloc(sizeof *listed);
    if (!listed)
        return cudaErrorMemoryAllocation;
    *listed = (struct listed_witness){{.context = context}, witnesses};
    cudaError_t status = allocate_witness(&listed->witness);
    if (status != cudaSuccess) {
        free(listed);
        return status;
    }
    witnesses = listed;
    *found = listed->witness;
    return cudaSuccess;
}

__attribute__((noinline)) static cudaError_t id_by_witness(cudl_context context, uint64_t *id)
{
    if (context != last_witness.context || !is_alive(&last_witness)) {
        pthread_mutex_lock(&witnesses_lock);
        cudaError_t status = find_witness(context, &last_witness);
        pthread_mutex_unlock(&witnesses_lock);
        CUDLI_RETURN_ON_ERROR(status);
    }
    *id = last_witness.id;
    return cudaSuccess;
}

/* A primary context that the runtime does not hold may be inactive. */
static bool is_inactive_primary(cudl_context context)
{
    for (int i = 0; i < cudli_rt_devices_count; i++) {
        unsigned flags;
        int active = 1;
        if (!cudli_rt_devices[i].retained && cudli_rt_devices[i].primary == context)
            cudli_rt_table->DevicePrimaryCtxGetState(i, &flags, &active);
        if (!active)
            return true;
    }
    return false;
}

cudaError_t cudli_rt_context_id(uint64_t *id)
{
    cudl_context context = NULL;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->CtxGetCurrent(&context));
    if (!context)
        return CUDL_ERROR_INVALID_CONTEXT;
    if (is_inactive_primary(context))
        return CUDL_ERROR_CONTEXT_IS_DESTROYED;
    if (!cudli_rt_driver_is_12)
        return id_by_witness(context, id);
    unsigned long long own = 0;
    cudaError_t status = cudli_rt_table->CtxGetId(NULL, &own);
    *id = own + 1;
    return status;
}

cudl_context cudli_rt_live_context(uint64_t id)
{
    cudl_context context = NULL;
    pthread_mutex_lock(&witnesses_lock);
    for (const struct listed_witness *listed = witnesses; listed; listed = listed->next) {
        if (listed->witness.id == id && is_alive(&listed->witness))
            context = listed->witness.context;
    }
    pthread_mutex_unlock(&witnesses_lock);
    return context;
}

void cudli_rt_forget_context_ids(void)
{
    while (witnesses) {
        struct listed_witness *listed = witnesses;
        const struct witness *witness = &listed->witness;
        if (is_alive(witness) && cudli_rt_table->CtxPushCurrent_v2(witness->context) == 0) {
            cudli_rt_table->MemFreeHost(witness->address);
            cudli_rt_table->CtxPopCurrent_v2(&(cudl_context){NULL});
        }
        witnesses = listed->next;
        free(listed);
    }
}
