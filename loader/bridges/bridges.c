#include "bridges.h"

#include "base/settings.h"

static void mark(struct cudli_state *state, size_t slot, size_t other)
{
    bool chained = state->states[other] == CUDL_SYMBOL_BRIDGED;
    state->via[slot] = chained ? state->via[other] : (uint16_t)other;
    state->states[slot] = CUDL_SYMBOL_BRIDGED;
}

bool cudli_bridge_fills(struct cudli_state *state, size_t slot, size_t other)
{
    if (state->states[slot] != CUDL_SYMBOL_MISSING || state->states[other] == CUDL_SYMBOL_MISSING)
        return false;
    mark(state, slot, other);
    return true;
}

bool cudli_bridge_overrides(struct cudli_state *state, size_t slot, size_t other)
{
    if (state->states[other] != CUDL_SYMBOL_NATIVE)
        return false;
    mark(state, slot, other);
    return true;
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

void cudli_bridge_all(struct cudli_state *state, cudl_table *table)
{
    cudli_bridge_contexts(state, table);
    cudli_bridge_memory(state, table);
    cudli_bridge_streams(state, table);
    cudli_bridge_stream_values(state, table);
    cudli_bridge_capture(state, table);
    cudli_bridge_graphs(state, table);
    cudli_bridge_edges(state, table);
    cudli_bridge_graph_nodes(state, table);
    cudli_bridge_lookup(state, table);
}
