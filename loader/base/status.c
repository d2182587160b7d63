/* Names a result code from cudl's own list, or else asks the driver if one is loaded. */
#include "status_names.h"

#include <stdatomic.h>

static cudli_status_fallback *_Atomic fallback;

void cudli_status_set_fallback(cudli_status_fallback *describe)
{
    atomic_store(&fallback, describe);
}

static const char *ask_fallback(cudl_status status, bool description)
{
    cudli_status_fallback *describe = atomic_load(&fallback);
    const char *text = describe ? describe(status, description) : NULL;
    return text ? text : "unknown";
}

const char *cudl_status_name(cudl_status status)
{
    const char *name = cudli_status_name(status);
    return name ? name : ask_fallback(status, false);
}

const char *cudl_status_description(cudl_status status)
{
    const char *description = cudli_status_description(status);
    return description ? description : ask_fallback(status, true);
}
