/* cuGetProcAddress, answered from the table so that callers get bridges, the cap and the trace. */
#include "bridges.h"

#include <string.h>

struct match {
    size_t slot;      /* CUDLI_SLOT_COUNT if none suits */
    bool known;       /* some row has this base name */
    int last_release; /* the newest that the registry knows */
};

/*
 * Finds the newest version of the call `base` that CUDA `version` knows. If the call has any
 * per-thread variant, a request for one is never answered with a plain entry.
 */
static struct match match_row(const char *base, int version, bool per_thread)
{
    const struct cudli_registry *registry = &cudli_driver_registry;
    struct match match = {0};
    size_t length = strlen(base);
    size_t newest[2] = {CUDLI_SLOT_COUNT, CUDLI_SLOT_COUNT}; /* plain, and per-thread */
    bool has_variants = false;
    for (size_t slot = 0; slot < registry->count; slot++) {
        const struct cudli_row *row = &registry->rows[slot];
        if (row->since > match.last_release)
            match.last_release = row->since;
        if (row->base_length != length || memcmp(cudli_row_name(registry, slot), base, length) != 0)
            continue;
        match.known = true;
        has_variants |= row->per_thread;
        size_t *best = &newest[row->per_thread];
        if (row->lookup <= version &&
            (*best == CUDLI_SLOT_COUNT || row->lookup > registry->rows[*best].lookup))
            *best = slot;
    }
    match.slot = newest[per_thread && has_variants];
    return match;
}

static cudl_status ask_driver(const char *base, void **address, int version, uint64_t flags,
                              int *outcome)
{
    const cudl_table *native = &cudli_state->native;
    cudl_status status = CUDL_ERROR_NOT_FOUND;
    if (cudli_state->states[CUDLI_SLOT(GetProcAddress_v2)] == CUDL_SYMBOL_NATIVE)
        status = native->GetProcAddress_v2(base, address, version, flags, outcome);
    else if (cudli_state->states[CUDLI_SLOT(GetProcAddress)] == CUDL_SYMBOL_NATIVE)
        status = native->GetProcAddress(base, address, version, flags);
    if (*address)
        *outcome = CUDL_GET_PROC_ADDRESS_SUCCESS;
    /* From 13.1 a driver rejects a version above its own, where earlier ones find nothing. */
    bool too_new = status == CUDL_ERROR_INVALID_VALUE && version > cudli_state->search.version;
    return status == CUDL_ERROR_NOT_FOUND || too_new ? CUDL_SUCCESS : status;
}

cudl_status cudli_bridge_look_up_v2(const char *base, void **address, int version, uint64_t flags,
                                    void *given_outcome)
{
    const uint64_t known_flags =
        CUDL_GET_PROC_ADDRESS_LEGACY_STREAM | CUDL_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    if (!base || !address || (flags & ~known_flags))
        return cudli_reject(CUDLI_SLOT(GetProcAddress), "a NULL pointer or unknown flags");
    int unwanted;
    int *outcome = given_outcome ? given_outcome : &unwanted;
    *address = NULL;
    *outcome = CUDL_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;

    /* With both flags, the driver returns the per-thread variant. */
    bool per_thread = flags & CUDL_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    struct match match = match_row(base, version, per_thread);
    if (!match.known)
        return ask_driver(base, address, version, flags, outcome);
    if (version > match.last_release) {
        /* A driver that lacks even the newest known form would pass off an older one as this. */
        if (cudli_driver_registry.rows[match.slot].since > cudli_state->version)
            return CUDL_SUCCESS;
        return ask_driver(base, address, version, flags, outcome);
    }
    if (match.slot == CUDLI_SLOT_COUNT) {
        *outcome = CUDL_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    } else if (cudli_slot_available(match.slot)) {
        *address = cudli_entry_to_address(cudl_table_entry(match.slot));
        *outcome = CUDL_GET_PROC_ADDRESS_SUCCESS;
    } else {
        cudli_missing(match.slot); /* so that cudl_last_error() names the version needed */
    }
    return CUDL_SUCCESS;
}

cudl_status cudli_bridge_look_up(const char *base, void **address, int version, uint64_t flags)
{
    CUDLI_RETURN_ON_ERROR(cudli_bridge_look_up_v2(base, address, version, flags, NULL));
    return *address ? CUDL_SUCCESS : CUDL_ERROR_NOT_FOUND;
}
