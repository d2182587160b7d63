/*
 * The disk cache of compilations. Nothing that goes wrong in it fails a compile: an entry that
 * cannot be read is a miss, and one that cannot be written is left out.
 */
#ifndef CUDLI_COMPILE_CACHE_CACHE_H
#define CUDLI_COMPILE_CACHE_CACHE_H

#include "base/files.h"
#include "compile/compilation.h"

struct cudli_cache {
    char folder[CUDLI_PATH_MAX];
    uint64_t limit; /* in bytes */
};

/*
 * The folder is `given`, else CUDL_CACHE_DIR, else one in the user's cache folder. Returns false if
 * there is none of the three.
 */
bool cudli_cache_find_folder(const char *given, char folder[CUDLI_PATH_MAX]);

/*
 * Reads CUDL_CACHE_LIMIT, where 0 means that the cache is off. If the value is not understood,
 * stores the default limit and returns false.
 */
bool cudli_cache_read_limit(uint64_t *limit);

/* Fills a zeroed compilation and returns true, if `key` has an entry whose dependencies hold. */
bool cudli_cache_load(const struct cudli_cache *cache, struct cudli_view key,
                      cudl_compilation *compilation);

/* Writes the entry for `key`. `name` is the source's, for listings. Returns 0 or an errno. */
int cudli_cache_store(const struct cudli_cache *cache, struct cudli_view key,
                      struct cudli_view dependencies, const char *name,
                      const cudl_compilation *compilation);

/* Makes the path of the entry for `key`. Returns false if the path is too long. */
bool cudli_cache_entry_path(const struct cudli_cache *cache, struct cudli_view key,
                            char path[CUDLI_PATH_MAX]);

/* Accounts for a new entry of `size` bytes, and evicts older entries if the cache would overflow.
 */
void cudli_cache_make_room(const struct cudli_cache *cache, uint64_t size);

#endif
