/* Decides which bridges and guards a driver needs, and words a bridge's failures. */
#include "bridges.h"

static bool is_needed(const struct cudli_state *state, const struct cudli_bridge_row *row)
{
    if (state->version < row->first_version || state->version >= row->end_version)
        return false;
    if (row->through == row->slot)
        return state->states[row->slot] == CUDL_SYMBOL_NATIVE;
    bool missing = state->states[row->slot] == CUDL_SYMBOL_MISSING;
    if (row->through == CUDLI_VIA_CUDL)
        return missing && state->version != 0;
    /* A bridge through a newer call is there to replace a native call that may be switched off. */
    const struct cudli_row *calls = cudli_driver_registry.rows;
    if (calls[row->through].since > calls[row->slot].since)
        return state->states[row->through] == CUDL_SYMBOL_NATIVE;
    return missing && state->states[row->through] != CUDL_SYMBOL_MISSING;
}

/* At the end of a chain of bridges, `via` names the call that the driver itself serves. */
static void mark_bridged(struct cudli_state *state, const struct cudli_bridge_row *row)
{
    bool chained =
        row->through != CUDLI_VIA_CUDL && state->states[row->through] == CUDL_SYMBOL_BRIDGED;
    state->via[row->slot] = chained ? state->via[row->through] : row->through;
    state->states[row->slot] = CUDL_SYMBOL_BRIDGED;
}

void cudli_bridge_all(struct cudli_state *state, cudl_table *table)
{
    for (size_t i = 0; cudli_bridge_rows[i].slot < CUDLI_SLOT_COUNT; i++) {
        const struct cudli_bridge_row *row = &cudli_bridge_rows[i];
        if (!is_needed(state, row))
            continue;
        cudl_entry_fn entry = cudli_bridge_entry(i);
        cudli_slot_set(table, row->slot, entry ? entry : cudli_slot_get(table, row->through));
        if (row->through != row->slot)
            mark_bridged(state, row);
    }
}

cudl_status cudli_refuse(size_t slot, const char *what)
{
    cudli_missing(slot);
    return cudli_fail_entry(CUDL_ERROR_NOT_SUPPORTED, "With %s, %s", what, cudl_last_error());
}

cudl_status cudli_reject(size_t slot, const char *what)
{
    return cudli_fail_entry(CUDL_ERROR_INVALID_VALUE, "%s was given %s.",
                            cudli_row_name(&cudli_driver_registry, slot), what);
}
