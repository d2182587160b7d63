/* Answers a program's questions about the load. */
#include "base/library.h"
#include "base/sized.h"
#include "state.h"

#include <string.h>

bool cudl_driver_available(void)
{
    return cudl_driver_load(NULL) == CUDL_SUCCESS;
}

cudl_status cudl_driver_get_info(cudl_driver_info *info)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(info, "cudl_driver_info"));
    CUDLI_RETURN_ON_ERROR(cudl_driver_load(NULL));
    cudl_driver_info own = {
        .path = cudli_state->search.path,
        .version = cudli_state->version,
        .uncapped_version = cudli_state->search.version,
        .adopted = cudli_state->search.adopted,
        .simulated = cudli_state->simulated,
    };
    cudli_sized_write(info, &own, sizeof own);
    return CUDL_SUCCESS;
}

const char *cudli_slot_via(size_t slot)
{
    if (cudli_state->states[slot] != CUDL_SYMBOL_BRIDGED)
        return NULL;
    size_t via = cudli_state->via[slot];
    return via == CUDLI_VIA_CUDL ? "cudl" : cudli_row_name(&cudli_driver_registry, via);
}

size_t cudli_slot_find(const char *symbol)
{
    return cudli_registry_find(&cudli_driver_registry, symbol);
}

size_t cudl_symbol_count(void)
{
    return CUDLI_SLOT_COUNT;
}

cudl_status cudl_symbol_get(size_t index, cudl_symbol_info *info)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(info, "cudl_symbol_info"));
    if (index >= CUDLI_SLOT_COUNT)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "cudl_symbol_get: index is %zu, and there are %d symbols.", index,
                          CUDLI_SLOT_COUNT);
    cudli_table();
    cudl_symbol_info own = {
        .symbol = cudli_row_name(&cudli_driver_registry, index),
        .via = cudli_slot_via(index),
        .since = cudli_driver_registry.rows[index].since,
        .state = (cudl_symbol_state)cudli_state->states[index],
    };
    cudli_sized_write(info, &own, sizeof own);
    return CUDL_SUCCESS;
}

cudl_status cudl_symbol_find(const char *symbol, cudl_symbol_info *info)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(info, "cudl_symbol_info"));
    if (!symbol)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "cudl_symbol_find: symbol is NULL.");
    size_t slot = cudli_slot_find(symbol);
    if (slot == CUDLI_SLOT_COUNT)
        return cudli_fail(CUDL_ERROR_NOT_FOUND,
                          "cudl_symbol_find: cudl knows no driver export named \"%s\".", symbol);
    return cudl_symbol_get(slot, info);
}

/* Under a cap the older driver might lack the export, so a rehearsal must not find it. */
static cudl_status ask_for_newer_export(const char *symbol, void **address)
{
    const struct cudli_search *search = &cudli_state->search;
    bool is_call = strncmp(symbol, "cu", 2) == 0 && symbol[2] >= 'A' && symbol[2] <= 'Z';
    if (is_call && search->resolve == cudli_library_resolve &&
        cudli_state->version == search->version)
        *address = cudli_library_resolve(symbol, search->user);
    if (*address)
        return CUDL_SUCCESS;
    return cudli_fail(CUDL_ERROR_NOT_FOUND,
                      "cudl_symbol_get_address: there is no driver export named \"%s\".", symbol);
}

cudl_status cudl_symbol_get_address(const char *symbol, void **address)
{
    if (address)
        *address = NULL;
    if (!symbol || !address)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "cudl_symbol_get_address: an argument is NULL.");
    const cudl_table *table = cudli_load_for(__builtin_return_address(0));
    CUDLI_RETURN_ON_ERROR(cudl_driver_load(NULL));
    size_t slot = cudli_slot_find(symbol);
    if (slot == CUDLI_SLOT_COUNT)
        return ask_for_newer_export(symbol, address);
    if (!cudli_slot_available(slot))
        return cudli_missing(slot);
    *address = cudli_entry_to_address(cudli_slot_get(table, slot));
    return CUDL_SUCCESS;
}

size_t cudl_candidate_count(void)
{
    cudli_table();
    return cudli_state->search.candidate_count;
}

cudl_status cudl_candidate_get(size_t index, cudl_candidate *candidate)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(candidate, "cudl_candidate"));
    if (index >= cudl_candidate_count())
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "cudl_candidate_get: index is %zu, and there are %zu candidates.", index,
                          cudl_candidate_count());
    cudl_candidate own = cudli_candidate_at(&cudli_state->search, index);
    cudli_sized_write(candidate, &own, sizeof own);
    return CUDL_SUCCESS;
}
