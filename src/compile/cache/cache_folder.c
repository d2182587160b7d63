/* The cache's folder as a whole: listing, evicting and clearing. */
#include "cache.h"

#include "base/paths.h"
#include "base/sized.h"
#include "compile/file_stat.h"
#include "compile/private_files.h"
#include "entry.h"

#include <cudl/cache.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    TALLY_UNIT = 4096,
    SECOND = 1000000000,
    DRAFT_LIFE_SECONDS = 3600,
};

static const char tally_name[] = "usage.cudl-tally";

/* A file with the name of an entry, or of the draft of one. */
struct item {
    char name[32];
    uint64_t size;
    uint64_t used_ns;
    bool draft;
};

struct listing {
    const char *folder;
    struct cudli_bytes block;
    struct item *items; /* the most recently used first */
    size_t count;
};

static bool add_item(const char *path, void *user)
{
    const char *name = cudli_path_name(path);
    struct cudli_file_stat file_stat;
    if (strspn(name, "0123456789abcdef") != 16 || strncmp(name + 16, ".cudl", 5) != 0)
        return false;
    bool draft = name[21] == '.' && strlen(name) == 28;
    if ((name[21] && !draft) || cudli_file_stat_get(path, &file_stat) != 0 ||
        file_stat.kind != CUDLI_FILE_REGULAR)
        return false;
    struct item item = {.size = file_stat.size, .used_ns = file_stat.modified_ns, .draft = draft};
    memcpy(item.name, name, strlen(name));
    cudli_bytes_add(user, (struct cudli_view){(const char *)&item, sizeof item});
    return false;
}

static int latest_first(const void *first, const void *second)
{
    const struct item *a = first;
    const struct item *b = second;
    return a->used_ns == b->used_ns ? strcmp(a->name, b->name) : a->used_ns < b->used_ns ? 1 : -1;
}

static struct listing list_folder(const char *folder)
{
    struct listing listing = {.folder = folder};
    cudli_folder_each(folder, add_item, &listing.block);
    listing.items = (struct item *)(void *)listing.block.data;
    listing.count = listing.items ? listing.block.size / sizeof(struct item) : 0;
    if (listing.count)
        qsort(listing.items, listing.count, sizeof(struct item), latest_first);
    return listing;
}

/* Returns the item's path, and whether cudl wrote that file: a name alone does not prove it. */
static bool is_ours(const struct listing *listing, const struct item *item,
                    char path[CUDLI_PATH_MAX])
{
    char *start;
    size_t size;
    if (!cudli_path_format(path, "%s/%s", listing->folder, item->name) ||
        cudli_private_read(path, CUDLI_ENTRY_MAGIC_SIZE, &start, &size) != 0)
        return false;
    bool ours = cudli_entry_is_ours((struct cudli_view){start, size});
    free(start);
    return ours;
}

/* Deletes abandoned drafts, and if need be the entries least recently used. Returns what is left.
 */
static uint64_t evict(const struct cudli_cache *cache, uint64_t incoming)
{
    struct listing listing = list_folder(cache->folder);
    uint64_t total = incoming;
    for (size_t i = 0; i < listing.count; i++)
        total += listing.items[i].size;
    /* A tenth is left free, so that the next stores need not list the folder again. */
    uint64_t goal = cache->limit - cache->limit / 10;
    uint64_t abandoned = cudli_file_time_now() - (uint64_t)DRAFT_LIFE_SECONDS * SECOND;
    for (size_t i = listing.count; i-- > 0;) {
        const struct item *item = &listing.items[i];
        char path[CUDLI_PATH_MAX];
        if (total <= goal && !(item->draft && item->used_ns < abandoned))
            continue;
        if (is_ours(&listing, item, path))
            cudli_file_remove(path);
        total -= item->size;
    }
    cudli_bytes_free(&listing.block);
    return total;
}

/* The tally only overstates what is stored, so the folder is listed just when it may be full. */
void cudli_cache_make_room(const struct cudli_cache *cache, uint64_t size)
{
    char tally[CUDLI_PATH_MAX];
    if (!cudli_path_format(tally, "%s/%s", cache->folder, tally_name))
        return;
    uint64_t units = size / TALLY_UNIT + 1;
    uint64_t total = cudli_tally_add(tally, units);
    if (total > units && total <= cache->limit / TALLY_UNIT)
        return;
    /* Whoever finds no tally counts afresh, so dying at this point loses nothing. */
    cudli_file_remove(tally);
    cudli_tally_add(tally, evict(cache, size) / TALLY_UNIT + 1);
}

static cudl_status open_listing(const char *caller, const char *given, char folder[CUDLI_PATH_MAX],
                                struct listing *listing)
{
    if (!cudli_cache_find_folder(given, folder))
        return cudli_fail(CUDL_ERROR_NOT_FOUND,
                          "%s: the user has no cache folder. Set CUDL_CACHE_DIR to a full path.",
                          caller);
    struct cudli_file_info info;
    int error = cudli_file_info(folder, &info);
    if (error ? error != ENOENT : info.kind != CUDLI_FILE_FOLDER)
        return cudli_fail(CUDL_ERROR_IO, "%s: cannot list %s: %s.", caller, folder,
                          strerror(error ? error : ENOTDIR));
    *listing = list_folder(folder);
    if (!listing->block.failed)
        return CUDL_SUCCESS;
    cudli_bytes_free(&listing->block);
    return cudli_fail(CUDL_ERROR_OUT_OF_HOST_MEMORY, "%s: no memory to list %s.", caller, folder);
}

cudl_status cudl_cache_get_info(const char *folder, cudl_cache_info *info)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(info, "cudl_cache_info"));
    cudl_cache_info own = {0};
    if (!cudli_cache_read_limit(&own.limit))
        return cudli_fail(
            CUDL_ERROR_BAD_SETTING,
            "%s: CUDL_CACHE_LIMIT is not a size. Set it to one such as 512M, or to off "
            "for no cache.",
            __func__);
    struct listing listing;
    CUDLI_RETURN_ON_ERROR(open_listing(__func__, folder, own.folder, &listing));
    for (size_t i = 0; i < listing.count; i++) {
        char path[CUDLI_PATH_MAX];
        if (!listing.items[i].draft && is_ours(&listing, &listing.items[i], path)) {
            own.entries++;
            own.bytes += listing.items[i].size;
        }
    }
    cudli_bytes_free(&listing.block);
    cudli_sized_write(info, &own, sizeof own);
    return CUDL_SUCCESS;
}

static bool visit_item(const struct item *item, const char *path, cudl_cache_fn visit, void *user)
{
    char *bytes;
    size_t size;
    struct cudli_entry entry;
    bool readable = cudli_private_read(path, CUDLI_ENTRY_LIMIT, &bytes, &size) == 0 &&
                    cudli_entry_decode((struct cudli_view){bytes, size}, &entry);
    cudl_cache_entry shown = {
        .size = sizeof shown,
        .path = path,
        .name = readable ? entry.parts[CUDLI_ENTRY_NAME].data : "",
        .arch = readable ? entry.parts[CUDLI_ENTRY_ARCH].data : "",
        .compiler = readable ? entry.parts[CUDLI_ENTRY_COMPILER].data : "",
        .bytes = item->size,
        .last_used = (int64_t)(item->used_ns / SECOND),
        .kind = readable ? entry.kind : CUDL_CODE_AUTO,
        .readable = readable,
    };
    bool stop = visit(&shown, user);
    free(bytes);
    return stop;
}

cudl_status cudl_cache_list(const char *folder, cudl_cache_fn visit, void *user)
{
    if (!visit)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: the callback is NULL.", __func__);
    char found[CUDLI_PATH_MAX];
    char path[CUDLI_PATH_MAX];
    struct listing listing;
    CUDLI_RETURN_ON_ERROR(open_listing(__func__, folder, found, &listing));
    for (size_t i = 0; i < listing.count; i++) {
        const struct item *item = &listing.items[i];
        if (!item->draft && is_ours(&listing, item, path) && visit_item(item, path, visit, user))
            break;
    }
    cudli_bytes_free(&listing.block);
    return CUDL_SUCCESS;
}

cudl_status cudl_cache_clear(const char *folder, uint64_t *removed)
{
    if (removed)
        *removed = 0;
    char found[CUDLI_PATH_MAX];
    char path[CUDLI_PATH_MAX];
    struct listing listing;
    CUDLI_RETURN_ON_ERROR(open_listing(__func__, folder, found, &listing));
    cudl_status status = CUDL_SUCCESS;
    for (size_t i = 0; i < listing.count; i++) {
        int error = is_ours(&listing, &listing.items[i], path) ? cudli_file_remove(path) : ENOENT;
        if (error && error != ENOENT)
            status = cudli_fail(CUDL_ERROR_IO, "%s: cannot delete %s: %s.", __func__, path,
                                strerror(error));
        if (removed && !error && !listing.items[i].draft)
            ++*removed;
    }
    if (cudli_path_format(path, "%s/%s", found, tally_name))
        cudli_file_remove(path);
    cudli_bytes_free(&listing.block);
    return status;
}
