/* The disk cache. No fault in it is an error: it is a miss, or an entry that is not written. */
#ifndef CUDLI_COMPILE_CACHE_CACHE_H
#define CUDLI_COMPILE_CACHE_CACHE_H

#include "base/files.h"
#include "compile/compilation.h"

struct cudli_cache {
    char folder[CUDLI_PATH_MAX];
    uint64_t limit;
};

/* Settles where the cache is and how large; NULL and 0 ask for the defaults. False if it is off. */
bool cudli_cache_open(const char *folder, uint64_t limit, struct cudli_cache *cache);

/* The halves of that. The second leaves the default in `limit` if CUDL_CACHE_LIMIT is no size. */
bool cudli_cache_find_folder(const char *given, char folder[CUDLI_PATH_MAX]);
bool cudli_cache_read_limit(uint64_t *limit);

/* Fills a zeroed compilation, if the key has an entry whose dependencies still hold. */
bool cudli_cache_load(const struct cudli_cache *cache, struct cudli_view key,
                      cudl_compilation *compilation);

void cudli_cache_store(const struct cudli_cache *cache, struct cudli_view key,
                       struct cudli_view dependencies, const char *name,
                       const cudl_compilation *compilation);

/* The path of the entry for `key`. */
bool cudli_cache_entry_path(const struct cudli_cache *cache, struct cudli_view key,
                            char path[CUDLI_PATH_MAX]);

/* Accounts for an entry of `size` bytes to come, and evicts others if it needs their room. */
void cudli_cache_make_room(const struct cudli_cache *cache, uint64_t size);

#endif
