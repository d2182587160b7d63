#include "cache.h"

#include "base/paths.h"
#include "base/settings.h"
#include "compile/private_files.h"
#include "dependencies.h"
#include "entry.h"
#include "records.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool cudli_cache_find_folder(const char *given, char folder[CUDLI_PATH_MAX])
{
    char parent[CUDLI_PATH_MAX];
    if (given && given[0]) {
        bool fits = cudli_path_format(folder, "%s", given);
        cudli_path_expand_home(folder);
        return fits && folder[0] != '~';
    }
    /* A tilde that is left names the home of another user, or of one who has none. */
    if (cudli_setting_path("CUDL_CACHE_DIR", folder))
        return folder[0] != '~';
    return cudli_user_cache_folder(parent) && cudli_path_format(folder, "%s/cudl", parent);
}

bool cudli_cache_read_limit(uint64_t *limit)
{
    const char *text = cudli_setting("CUDL_CACHE_LIMIT");
    *limit = 0;
    if (text &&
        (cudli_switch_parse(text) == 0 || cudli_size_parse(text, limit) <= CUDLI_SIZE_ROUNDED))
        return true;
    *limit = (uint64_t)1 << 30;
    return !text;
}

bool cudli_cache_entry_path(const struct cudli_cache *cache, struct cudli_view key,
                            char path[CUDLI_PATH_MAX])
{
    return cudli_path_format(path, "%s/%016llx.cudl", cache->folder,
                             (unsigned long long)cudli_checksum(key));
}

bool cudli_cache_load(const struct cudli_cache *cache, struct cudli_view key,
                      cudl_compilation *compilation)
{
    char path[CUDLI_PATH_MAX];
    char *bytes;
    size_t size;
    if (!cudli_cache_entry_path(cache, key, path) ||
        cudli_private_read(path, CUDLI_ENTRY_LIMIT, &bytes, &size) != 0)
        return false;
    struct cudli_entry entry;
    bool hit = cudli_entry_decode((struct cudli_view){bytes, size}, &entry) &&
               cudli_view_equal(entry.parts[CUDLI_ENTRY_KEY], key) &&
               cudli_dependencies_hold(entry.parts[CUDLI_ENTRY_DEPENDENCIES]);
    if (hit) {
        /* The file's block becomes the image's. Fresh pages for a copy would cost more than a move.
         */
        struct cudli_view image = entry.parts[CUDLI_ENTRY_IMAGE];
        entry.parts[CUDLI_ENTRY_IMAGE].size = 0;
        cudli_entry_unpack(&entry, compilation);
        memmove(bytes, image.data, image.size);
        bytes[image.size] = '\0';
        cudli_bytes_free(&compilation->image);
        compilation->image =
            (struct cudli_bytes){.data = bytes, .size = image.size, .capacity = size};
        bytes = NULL;
        cudli_file_touch(path);
    }
    free(bytes);
    return hit;
}

static int write_entry(const struct cudli_cache *cache, const char *path,
                       const struct cudli_bytes *file)
{
    if (file->failed)
        return ENOMEM;
    if (file->size > cache->limit || file->size > CUDLI_ENTRY_LIMIT)
        return EFBIG;
    int error = cudli_private_make_parents(path);
    if (error)
        return error;
    cudli_cache_make_room(cache, file->size);
    return cudli_private_replace(path, file->data, file->size);
}

int cudli_cache_store(const struct cudli_cache *cache, struct cudli_view key,
                      struct cudli_view dependencies, const char *name,
                      const cudl_compilation *compilation)
{
    char path[CUDLI_PATH_MAX];
    struct cudli_bytes file = {0};
    cudli_entry_encode(key, dependencies, name, compilation, &file);
    int error =
        cudli_cache_entry_path(cache, key, path) ? write_entry(cache, path, &file) : ENAMETOOLONG;
    cudli_bytes_free(&file);
    return error;
}
