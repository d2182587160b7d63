#include "dependencies.h"

#include "base/paths.h"
#include "compile/standard_headers.h"
#include "records.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void cudli_dependencies_forbid_caching(struct cudli_dependencies *dependencies, const char *subject,
                                       const char *phrase)
{
    if (!dependencies->uncacheable[0])
        snprintf(dependencies->uncacheable, sizeof dependencies->uncacheable, "%.400s %.100s",
                 subject, phrase);
}

static void add_file_stat(struct cudli_dependencies *dependencies, struct cudli_bytes *records,
                          const char *path)
{
    struct cudli_file_stat file_stat;
    if (cudli_file_stat_get(path, &file_stat) != 0)
        cudli_dependencies_forbid_caching(dependencies, path, "cannot be read");
    else if (!cudli_file_stat_settle(&file_stat))
        cudli_dependencies_forbid_caching(dependencies, path, "has changed too recently");
    else
        cudli_record_add_file_stat(records, path, &file_stat);
}

void cudli_dependencies_add_file_stat(struct cudli_dependencies *dependencies, const char *path)
{
    add_file_stat(dependencies, &dependencies->stored, path);
}

void cudli_dependencies_watch(struct cudli_dependencies *dependencies, const char *path)
{
    add_file_stat(dependencies, &dependencies->watched, path);
}

void cudli_dependencies_add_absent(struct cudli_dependencies *dependencies, const char *path)
{
    cudli_record_add(&dependencies->stored, "NONE", (struct cudli_view){path, strlen(path) + 1});
}

void cudli_dependencies_add_absent_folder(struct cudli_dependencies *dependencies, const char *path)
{
    cudli_record_add(&dependencies->stored, "NDIR", (struct cudli_view){path, strlen(path) + 1});
}

void cudli_dependencies_add_standard_headers(struct cudli_dependencies *dependencies)
{
    const char *digest = cudli_standard_headers_digest;
    cudli_record_add(&dependencies->stored, "STDH",
                     (struct cudli_view){digest, strlen(digest) + 1});
}

void cudli_dependencies_add_text(struct cudli_dependencies *dependencies, const char *path,
                                 struct cudli_view text)
{
    cudli_record_start(&dependencies->stored, "TEXT", strlen(path) + 1 + text.size);
    cudli_string_list_add(&dependencies->stored, "", path);
    cudli_bytes_add(&dependencies->stored, text);
}

static bool has_text(const char *path, struct cudli_view text)
{
    char *bytes;
    size_t size;
    bool same = cudli_file_read(path, text.size, &bytes, &size) == 0 &&
                cudli_view_equal((struct cudli_view){bytes, size}, text);
    free(bytes);
    return same;
}

static bool has_file_stat(const struct cudli_file_stat *file_stat, struct cudli_view numbers)
{
    const uint64_t now[] = {file_stat->size, file_stat->number, file_stat->modified_ns,
                            file_stat->changed_ns};
    bool same = numbers.size == sizeof now;
    for (size_t i = 0; same && i < CUDLI_COUNT_OF(now); i++)
        same = cudli_number_get(numbers.data + 8 * i, 8) == now[i];
    return same;
}

/* `folder` is a handle of the folder of the record's path, or -1. */
static bool holds(const struct cudli_record *record, int folder)
{
    const char *path = record->body.data;
    const char *end = memchr(path, '\0', record->body.size);
    if (!end)
        return false;
    if (strcmp(record->tag, "STDH") == 0)
        return strcmp(path, cudli_standard_headers_digest) == 0;
    struct cudli_view rest = {end + 1, record->body.size - (size_t)(end + 1 - path)};
    struct cudli_file_stat file_stat;
    int error = cudli_file_stat_get_in(folder, path, &file_stat);
    if (strcmp(record->tag, "NONE") == 0)
        return error == ENOENT || file_stat.kind == CUDLI_FILE_FOLDER;
    if (strcmp(record->tag, "NDIR") == 0)
        return error == ENOENT || (!error && file_stat.kind != CUDLI_FILE_FOLDER);
    if (strcmp(record->tag, "TEXT") == 0)
        return file_stat.kind == CUDLI_FILE_REGULAR && file_stat.size == rest.size &&
               has_text(path, rest);
    return strcmp(record->tag, "STMP") == 0 && !error && has_file_stat(&file_stat, rest);
}

/* The part of a record's path up to its last separator. Empty if there is none. */
static struct cudli_view folder_of(const struct cudli_record *record)
{
    const char *path = record->body.data;
    bool is_path = memchr(path, '\0', record->body.size) && *cudli_path_name(path);
    return (struct cudli_view){path, is_path ? (size_t)(cudli_path_name(path) - path) : 0};
}

static int compare_folders(const void *first, const void *second)
{
    struct cudli_view a = folder_of(first);
    struct cudli_view b = folder_of(second);
    int order =
        a.size != b.size ? (a.size > b.size) - (a.size < b.size) : memcmp(a.data, b.data, a.size);
    return order ? order : (a.data > b.data) - (a.data < b.data);
}

void cudli_dependencies_sort(struct cudli_dependencies *dependencies)
{
    struct cudli_bytes array = {0};
    struct cudli_bytes sorted = {0};
    struct cudli_record record;
    for (struct cudli_view rest = cudli_bytes_view(&dependencies->stored);
         cudli_record_take(&rest, &record);)
        cudli_bytes_add(&array, (struct cudli_view){(const char *)&record, sizeof record});
    struct cudli_record *records = (void *)array.data;
    size_t count = records ? array.size / sizeof record : 0;
    if (count > 1)
        qsort(records, count, sizeof record, compare_folders);
    for (size_t i = 0; i < count; i++)
        cudli_record_add(&sorted, records[i].tag, records[i].body);
    sorted.failed |= array.failed || dependencies->stored.failed;
    cudli_bytes_free(&array);
    cudli_bytes_free(&dependencies->stored);
    dependencies->stored = sorted;
}

/* A CUB kernel has 700 records. Walking each one's whole path would be most of the time of a hit.
 */
bool cudli_dependencies_hold(struct cudli_view records)
{
    struct cudli_record record;
    struct cudli_view open_folder = cudli_view_of("");
    int handle = -1;
    bool held = true;
    while (held && cudli_record_take(&records, &record)) {
        struct cudli_view folder = folder_of(&record);
        if (!cudli_view_equal(folder, open_folder)) {
            char path[CUDLI_PATH_MAX];
            struct cudli_view ahead = records;
            struct cudli_record next;
            bool shared = cudli_record_take(&ahead, &next) &&
                          cudli_view_equal(folder, folder_of(&next)) &&
                          cudli_path_format(path, "%.*s", (int)folder.size, folder.data);
            cudli_folder_handle_close(handle);
            handle = shared ? cudli_folder_handle_open(path) : -1;
            open_folder = folder;
        }
        held = holds(&record, handle);
    }
    cudli_folder_handle_close(handle);
    return held && records.size == 0;
}

void cudli_dependencies_free(struct cudli_dependencies *dependencies)
{
    cudli_bytes_free(&dependencies->stored);
    cudli_bytes_free(&dependencies->watched);
}
