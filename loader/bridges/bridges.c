/* Decides which bridges and guards a driver needs, and words a bridge's failures. */
#include "bridges.h"

void cudli_install_guard(const struct cudli_bridge_site *site, unsigned slot, int end_version,
                         cudl_entry_fn entry)
{
    if (site->state->states[slot] == CUDL_SYMBOL_NATIVE && site->state->version < end_version)
        cudli_slot_set(site->table, slot, entry);
}

static bool is_needed(const struct cudli_state *state, size_t slot, size_t through)
{
    bool missing = state->states[slot] == CUDL_SYMBOL_MISSING;
    if (through == CUDLI_VIA_CUDL)
        return missing && state->version != 0;
    /* A bridge through a newer call is there to replace a native call that may be switched off. */
    const struct cudli_row *rows = cudli_driver_registry.rows;
    if (rows[through].since > rows[slot].since)
        return state->states[through] == CUDL_SYMBOL_NATIVE;
    return missing && state->states[through] != CUDL_SYMBOL_MISSING;
}

void cudli_install_bridge(const struct cudli_bridge_site *site, unsigned slot, unsigned through,
                          cudl_entry_fn entry)
{
    struct cudli_state *state = site->state;
    if (!is_needed(state, slot, through))
        return;
    bool chained = through != CUDLI_VIA_CUDL && state->states[through] == CUDL_SYMBOL_BRIDGED;
    state->via[slot] = chained ? state->via[through] : (uint16_t)through;
    state->states[slot] = CUDL_SYMBOL_BRIDGED;
    cudli_slot_set(site->table, slot, entry ? entry : cudli_slot_get(site->table, through));
}

void cudli_bridge_all(struct cudli_state *state, cudl_table *table)
{
    cudli_install_listed(&(struct cudli_bridge_site){state, table});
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
