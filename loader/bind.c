#include "bind.h"

#include "base/error.h"
#include "base/process.h"
#include "base/settings.h"

#include <sched.h>
#include <string.h>

_Static_assert(sizeof(void *) == 8 && sizeof(cudl_entry_fn) == 8, "CUDA is 64-bit only");

cudl_entry_fn cudli_slot_get(const void *table, size_t slot)
{
    cudl_entry_fn entry;
    memcpy(&entry, (const char *)table + sizeof(size_t) + slot * sizeof entry, sizeof entry);
    return entry;
}

void cudli_slot_set(void *table, size_t slot, cudl_entry_fn entry)
{
    memcpy((char *)table + sizeof(size_t) + slot * sizeof entry, &entry, sizeof entry);
}

cudl_entry_fn cudli_entry_from_address(void *address)
{
    cudl_entry_fn entry;
    memcpy(&entry, &address, sizeof entry);
    return entry;
}

void *cudli_entry_to_address(cudl_entry_fn entry)
{
    void *address;
    memcpy(&address, &entry, sizeof address);
    return address;
}

void cudli_bind(const struct cudli_registry *registry, int version, cudl_resolver_fn resolve,
                void *user, void *table, uint8_t *states)
{
    for (size_t slot = 0; slot < registry->count; slot++) {
        const struct cudli_row *row = &registry->rows[slot];
        if (version < row->since || (row->last_major && version / 1000 > row->last_major))
            continue;
        void *address = resolve(cudli_row_name(registry, slot), user);
        if (!address)
            continue;
        cudli_slot_set(table, slot, cudli_entry_from_address(address));
        if (states)
            states[slot] = CUDL_SYMBOL_NATIVE;
    }
}

size_t cudli_registry_find(const struct cudli_registry *registry, const char *symbol)
{
    size_t slot = 0;
    while (slot < registry->count && strcmp(cudli_row_name(registry, slot), symbol) != 0)
        slot++;
    return slot;
}

cudl_status cudli_cap_read(int *cap)
{
    const char *text = cudli_setting("CUDL_MAX_CUDA");
    if (!text)
        return CUDL_SUCCESS;
    int version = cudli_release_parse(text);
    if (version < CUDLI_OLDEST_DRIVER)
        return cudli_fail(CUDL_ERROR_BAD_SETTING,
                          "CUDL_MAX_CUDA is \"%s\". Set it to a CUDA version from 11.0 on, such as "
                          "11.4, or unset it.",
                          text);
    if (*cap == 0 || version < *cap)
        *cap = version;
    return CUDL_SUCCESS;
}

bool cudli_publish_claim(atomic_long *claimant, bool (*is_published)(void))
{
    long self = cudli_process_id();
    bool vacant = atomic_exchange(claimant, self) != self || cudli_process_is_ending();
    if (vacant && !is_published())
        return true;
    while (!is_published())
        sched_yield();
    return false;
}

const char *cudli_library_lacks(const char *title, const struct cudli_registry *registry,
                                size_t slot)
{
    cudli_set_error("The loaded %s lacks %s, which came with version %d.%d.", title,
                    cudli_row_name(registry, slot),
                    CUDLI_VERSION_PARTS(registry->rows[slot].since));
    return cudl_last_error();
}
