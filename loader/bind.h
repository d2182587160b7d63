/*
 * The binder fills a table of function pointers from a library's exports. It serves the driver and
 * NVIDIA's other libraries alike, each described by a registry that is generated from
 * loader/registry. A function's index in its registry is its slot in the table.
 */
#ifndef CUDLI_BIND_H
#define CUDLI_BIND_H

#include <cudl/loader.h>
#include <cudl/table.h>

#include <stdatomic.h>

/* One exported function. Versions are major * 1000 + minor * 10. */
struct cudli_row {
    uint16_t name;           /* offset into the registry's names */
    uint16_t since;          /* the first CUDA version that exports the function */
    uint16_t lookup;         /* the version that cuGetProcAddress knows the function by */
    uint8_t last_major;      /* the last major version with this signature; 0 if there is none */
    uint8_t base_length : 7; /* the length of the name without _v2, _ptsz and the like */
    uint8_t per_thread : 1;  /* whether this is a _ptsz or _ptds variant */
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

/* Read and write a slot of any table. Every table is a size_t followed by the slots. */
cudl_entry_fn cudli_slot_get(const void *table, size_t slot);
void cudli_slot_set(void *table, size_t slot, cudl_entry_fn entry);

/* Convert between data and function pointers. POSIX allows that, but ISO C has no cast for it. */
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

/*
 * Sets this thread's error message to say that the library `title` lacks the function in `slot`,
 * and returns the message. The driver's functions use cudli_missing() instead.
 */
const char *cudli_library_lacks(const char *title, const struct cudli_registry *registry,
                                size_t slot);

#endif
