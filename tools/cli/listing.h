/* Picks the driver calls out of what nm, objdump, readelf or dumpbin printed. */
#ifndef CLI_LISTING_H
#define CLI_LISTING_H

#include "driver.h"

struct listing {
    bool used[CUDLI_SLOT_COUNT];
    bool uses_runtime;
    bool cut_short; /* as readelf does to long names without -W */
    size_t unknown_count;
    char **unknown; /* named like driver calls, but not in the registry */
};

/* Adds what `text` holds, and overwrites it on the way. False if memory ran out. */
bool listing_read(struct listing *listing, char *text);

void listing_free(struct listing *listing);

#endif
