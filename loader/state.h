/* What loading the driver found out. The state is written once, before the table is published. */
#ifndef CUDLI_STATE_H
#define CUDLI_STATE_H

#include "driver.h"
#include "search.h"

struct cudli_state {
    int version; /* after the cap; 0 with no driver */
    bool simulated;
    uint8_t states[CUDLI_SLOT_COUNT]; /* a cudl_symbol_state each */
    uint16_t via[CUDLI_SLOT_COUNT];   /* the native slot behind a bridged one */
    cudl_table native;                /* the driver's own exports, with no bridge or guard */
    struct cudli_search search;
};

/* In `via`, for a call that cudl serves by itself. */
enum {
    CUDLI_VIA_CUDL = UINT16_MAX
};

#pragma GCC visibility push(hidden)
extern struct cudli_state *cudli_state; /* valid once the table is published */
#pragma GCC visibility pop

/* cudl_driver_load(), with `root` put before the system's paths. Tests pass a made-up root. */
cudl_status cudli_load_under(const char *root, const cudl_driver_options *given);

/* Returns the table. If this loads the driver, it searches as the library at `caller` would. */
const cudl_table *cudli_load_for(const void *caller);

/* Returns the export that serves a bridged slot, "cudl" if none does, or NULL if not bridged. */
const char *cudli_slot_via(size_t slot);

/* The slot of the export with this name, or CUDLI_SLOT_COUNT. */
size_t cudli_slot_find(const char *symbol);

#endif
