/* Compares each slot with dlsym(), and cudl's cuGetProcAddress with the loaded driver's. */
#include "base/library.h"
#include "state.h"

#include <stdio.h>

/* The slot whose export lies at `address`, or CUDLI_SLOT_COUNT. */
static size_t slot_at(const void *address)
{
    size_t slot = 0;
    while (slot < CUDLI_SLOT_COUNT &&
           cudli_entry_to_address(cudli_slot_get(&cudli_state->native, slot)) != address)
        slot++;
    return slot;
}

static bool agrees(const char *base, int version, uint64_t flags)
{
    void *own = NULL;
    void *theirs = NULL;
    cudli_table()->GetProcAddress(base, &own, version, flags);
    cudli_state->native.GetProcAddress(base, &theirs, version, flags);
    if (own == (theirs ? cudli_entry_to_address(cudl_table_entry(slot_at(theirs))) : NULL))
        return true;
    printf("%s at %d with flags %d differs\n", base, version, (int)flags);
    return false;
}

int main(void)
{
    if (!cudl_driver_available())
        return 2;
    int compared = 0;
    int wrong = 0;
    for (size_t slot = 0; slot < CUDLI_SLOT_COUNT; slot++) {
        const struct cudli_row *row = &cudli_driver_registry.rows[slot];
        if (cudli_state->states[slot] == CUDL_SYMBOL_MISSING || row->since > cudli_state->version)
            continue;
        const char *name = cudli_row_name(&cudli_driver_registry, slot);
        void *exported = cudli_library_resolve(name, cudli_state->search.user);
        wrong += exported && slot_at(exported) != slot;
        char base[128];
        snprintf(base, sizeof base, "%.*s", row->base_length, name);
        for (uint64_t flags = 0; flags <= 2; flags++, compared += 2)
            wrong += !agrees(base, row->lookup, flags) + !agrees(base, row->lookup - 1, flags);
    }
    return wrong > 0 || compared < 3000;
}
