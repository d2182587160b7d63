/* Fills a table from a registry: the one binder for the driver and NVIDIA's other libraries. */
#ifndef CUDLI_BIND_H
#define CUDLI_BIND_H

#include <cudl/loader.h>
#include <cudl/table.h>

#include <stdatomic.h>

struct cudli_row {
    uint16_t name; /* offset into the registry's names */
    uint16_t since;
    uint16_t lookup;
    uint8_t last_major; /* 0 while the signature still holds */
    uint8_t base_length : 7;
    uint8_t per_thread : 1;
};

struct cudli_registry {
    const char *names;
    const struct cudli_row *rows;
    unsigned count;
};

static inline const char *cudli_row_name(const struct cudli_registry *registry, size_t slot)
{
    return registry->names + registry->rows[slot].name;
}

/* Every table is a size_t, then one function pointer for each row. */
cudl_entry_fn cudli_slot_get(const void *table, size_t slot);
void cudli_slot_set(void *table, size_t slot, cudl_entry_fn entry);

/* POSIX lets an address from dlsym() be called, and the reverse; ISO C has no cast for either. */
cudl_entry_fn cudli_entry_from_address(void *address);
void *cudli_entry_to_address(cudl_entry_fn entry);

/*
 * Sets each slot whose row suits `version` and whose exact name resolves, and leaves the others.
 * `states`, if not NULL, gets CUDL_SYMBOL_NATIVE for each slot that was set.
 */
void cudli_bind(const struct cudli_registry *registry, int version, cudl_resolver_fn resolve,
                void *user, void *table, uint8_t *states);

/* Returns the slot of the export with this name, or the registry's count if it has none. */
size_t cudli_registry_find(const struct cudli_registry *registry, const char *symbol);

/* Lowers `cap`, where 0 means no cap, to CUDL_MAX_CUDA. Fails if that variable is no version. */
cudl_status cudli_cap_read(int *cap);

/*
 * Decides which thread publishes a library's table. Threads that race each load the library by
 * themselves, and then call this. It returns true to the first, which must publish. It returns
 * false to the others, once `is_published` holds.
 *
 * A lock around the load would deadlock with the system loader's lock when a plugin's constructor
 * uses cudl, and could be held across fork(). `claimant` holds a process id, so that a child can
 * take over the claim of its parent.
 */
bool cudli_publish_claim(atomic_long *claimant, bool (*is_published)(void));

/* Records, and gives, the message for a missing call of a library other than the driver. */
const char *cudli_library_lacks(const char *title, const struct cudli_registry *registry,
                                size_t slot);

#endif
