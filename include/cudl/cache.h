/** @file
 * Lists and clears the disk cache in which cudl_compile() keeps its results.
 *
 * A NULL `folder` means CUDL_CACHE_DIR, else cudl in the user's cache folder. A folder that does
 * not exist is an empty cache. Every call is safe while other threads and processes use the cache.
 */
#ifndef CUDL_CACHE_H
#define CUDL_CACHE_H

#include <cudl/compile.h>

CUDL_BEGIN_DECLS

/** A cache as a whole. */
typedef struct cudl_cache_info {
    size_t size;       /**< Set to sizeof(cudl_cache_info) before the call. */
    uint64_t entries;  /**< The number of entries. */
    uint64_t bytes;    /**< The total size of the entries. */
    uint64_t limit;    /**< CUDL_CACHE_LIMIT or its default. 0 turns the cache off. */
    char folder[4096]; /**< The cache's folder. */
} cudl_cache_info;

/** Describe a cache. */
CUDL_API cudl_status cudl_cache_get_info(const char *folder, cudl_cache_info *info);

/** One entry. The strings are cudl's, and hold during the callback only. */
typedef struct cudl_cache_entry {
    size_t size;          /**< sizeof(cudl_cache_entry) in the running cudl. */
    const char *path;     /**< The entry's file. */
    const char *name;     /**< The name of its source. Empty unless `readable`. */
    const char *arch;     /**< What its code is for. Empty unless `readable`. */
    const char *compiler; /**< The tools that made the code. Empty unless `readable`. */
    uint64_t bytes;       /**< The size of its file. */
    int64_t last_used;    /**< In seconds since 1970. */
    cudl_code_kind kind;  /**< The form of its code. */
    bool readable;        /**< False if it is damaged, or in a later release's format. */
    bool reserved[3];
} cudl_cache_entry;

/** Receives one entry of cudl_cache_list(). Returns true to stop. */
typedef bool (*cudl_cache_fn)(const cudl_cache_entry *entry, void *user);

/** Visit each entry, the most recently used first. That does not count as a use. */
CUDL_API cudl_status cudl_cache_list(const char *folder, cudl_cache_fn visit, void *user);

/** Delete every entry, and no other file. `removed`, if not NULL, gets their number. */
CUDL_API cudl_status cudl_cache_clear(const char *folder, uint64_t *removed);

CUDL_END_DECLS

#endif
