/*
 * NVRTC matches a header in memory by its name as written, and searches for that header's quoted
 * includes in the folder of that name. So each spelling of a file's name gets a one-line header,
 * which includes a single clean copy that is named after the file's real path.
 */
#include "bom_headers.h"

#include "base/paths.h"
#include "base/text.h"
#include "compile/cache/headers.h"
#include "compile/name_set.h"
#include "compile/source_text.h"

#include <stdlib.h>
#include <string.h>

/* The groups of the name set. */
enum {
    CHECKED = 'c', /* paths that have been read */
    UNCLEAN = 'u', /* those of them that need a clean copy */
    WRITTEN = 'w', /* names as written that have been dealt with */
    COPIED = 'p',  /* paths that have their copy */
};

struct bom_headers {
    const char **matches; /* a name as written, then a path; a NULL ends them */
    struct cudli_name_set seen;
    struct cudli_bytes *names;
    struct cudli_bytes *texts;
};

static bool is_unclean(struct bom_headers *all, const char *path)
{
    char *bytes;
    size_t size;
    struct cudli_file_info info;
    if (cudli_name_set_add(&all->seen, CHECKED, cudli_view_of(path)) &&
        cudli_file_info(path, &info) == 0 && info.kind == CUDLI_FILE_REGULAR &&
        cudli_file_read(path, CUDL_COMPILE_INPUT_LIMIT, &bytes, &size) == 0) {
        if (cudli_source_is_unclean((struct cudli_view){bytes, size}))
            cudli_name_set_add(&all->seen, UNCLEAN, cudli_view_of(path));
        free(bytes);
    }
    return cudli_name_set_has(&all->seen, UNCLEAN, cudli_view_of(path));
}

static bool means_one_file(const struct bom_headers *all, const char *written, const char *path)
{
    for (const char **match = all->matches; *match; match += 2)
        if (strcmp(match[0], written) == 0 && !cudli_same_file(match[1], path))
            return false;
    return true;
}

/* `#pragma once` needs all the paths of a file to share a copy. */
static const char *first_path(struct bom_headers *all, const char *path)
{
    for (const char **match = all->matches; *match; match += 2)
        if (is_unclean(all, match[1]) && cudli_same_file(match[1], path))
            return match[1];
    return path;
}

static void add_clean_copy(struct bom_headers *all, const char *written, const char *path)
{
    cudli_string_list_add(all->names, "", written);
    cudli_bytes_print(all->texts, "#include \"%s (tidied)\"\n%c", path, '\0');
    char *bytes;
    size_t size;
    if (!cudli_name_set_add(&all->seen, COPIED, cudli_view_of(path)) ||
        cudli_file_read(path, CUDL_COMPILE_INPUT_LIMIT, &bytes, &size) != 0)
        return;
    cudli_string_list_add(all->names, path, " (tidied)");
    cudli_source_add_line_mark(all->texts, path);
    if (!cudli_text_add(all->texts, (struct cudli_view){bytes, size}))
        cudli_bytes_print(all->texts, "#error This file is not text.\n");
    cudli_string_list_add(all->texts, "", "");
    free(bytes);
}

void cudli_bom_headers_add(const struct cudli_job *job, struct cudli_bytes *names,
                           struct cudli_bytes *texts, struct cudli_bytes *notes)
{
    struct cudli_bytes matches = {0};
    int count;
    cudli_headers_list_matches(job, &matches);
    struct bom_headers all = {cudli_string_list_array(&matches, &count), .names = names,
                              .texts = texts};
    for (const char **match = all.matches; match && *match; match += 2) {
        if (!is_unclean(&all, match[1]) ||
            !cudli_name_set_add(&all.seen, WRITTEN, cudli_view_of(match[0])))
            continue;
        if (means_one_file(&all, match[0], match[1]))
            add_clean_copy(&all, match[0], first_path(&all, match[1]));
        else
            cudli_bytes_print(notes,
                              "%s: note: NVRTC cannot read a byte-order mark or CR line ends, and "
                              "\"%s\" names other files too. Save this one as plain UTF-8.\n",
                              match[1], match[0]);
    }
    names->failed |= all.seen.names.failed;
    free(all.matches);
    cudli_name_set_free(&all.seen);
    cudli_bytes_free(&matches);
}
