/* Helpers for the calls that allocate device memory. */
#ifndef CUDLI_DRIVER_ALLOCATION_H
#define CUDLI_DRIVER_ALLOCATION_H

#include "call.h"

/* If `status` is "out of memory", adds to the message how much the current device has free. */
cudl_status cudli_hint_at_free_memory(cudl_status status);

static inline cudl_memory_location cudli_on_device(cudl_device device)
{
    return (cudl_memory_location){CUDL_MEM_LOCATION_TYPE_DEVICE, device};
}

#endif
