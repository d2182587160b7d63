/*
 * NVRTC matches a header in memory by the name as written, and seeks its quoted includes in the
 * folder of that name. So each way to write a file's name leads on to one copy in its folder.
 */
#include "bom_headers.h"

#include "base/paths.h"
#include "code/code.h"
#include "compile/cache/headers.h"
#include "compile/name_set.h"

#include <stdlib.h>
#include <string.h>

/* The letters that names are filed under. */
enum {
    CHECKED = 'c',
    MARKED = 'm',
    WRITTEN = 'w',
    COPIED = 'p',
};

struct stand_ins {
    const char **matches; /* a name as written, then a path; a NULL ends them */
    struct cudli_name_set seen;
    struct cudli_bytes *names;
    struct cudli_bytes *texts;
};

static bool is_marked(struct stand_ins *all, const char *path)
{
    FILE *file = NULL;
    struct cudli_file_info info;
    if (cudli_name_set_add(&all->seen, CHECKED, cudli_view_of(path)) &&
        cudli_file_info(path, &info) == 0 && info.kind == CUDLI_FILE_REGULAR &&
        (file = cudli_file_open(path, "r"))) {
        char start[3];
        if (fread(start, 1, 3, file) == 3 && memcmp(start, "\xef\xbb\xbf", 3) == 0)
            cudli_name_set_add(&all->seen, MARKED, cudli_view_of(path));
        fclose(file);
    }
    return cudli_name_set_has(&all->seen, MARKED, cudli_view_of(path));
}

static bool means_one_file(const struct stand_ins *all, const char *written, const char *path)
{
    for (const char **match = all->matches; *match; match += 2)
        if (strcmp(match[0], written) == 0 && !cudli_same_file(match[1], path))
            return false;
    return true;
}

/* `#pragma once` needs all the paths of a file to share a copy. */
static const char *first_path(struct stand_ins *all, const char *path)
{
    for (const char **match = all->matches; *match; match += 2)
        if (is_marked(all, match[1]) && cudli_same_file(match[1], path))
            return match[1];
    return path;
}

static void add_stand_in(struct stand_ins *all, const char *written, const char *path)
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
    if (!cudli_code_add_text(all->texts, (struct cudli_view){bytes, size}))
        cudli_bytes_print(all->texts, "#error This file is not text.\n");
    cudli_string_list_add(all->texts, "", "");
    free(bytes);
}

bool cudli_bom_headers_add(const struct cudli_job *job, struct cudli_bytes *names,
                           struct cudli_bytes *texts, struct cudli_bytes *notes)
{
    struct cudli_bytes matches = {0};
    int count;
    cudli_headers_list_matches(job, &matches);
    struct stand_ins all = {cudli_string_list_array(&matches, &count), .names = names,
                            .texts = texts};
    size_t before = names->size;
    for (const char **match = all.matches; match && *match; match += 2) {
        if (!is_marked(&all, match[1]) ||
            !cudli_name_set_add(&all.seen, WRITTEN, cudli_view_of(match[0])))
            continue;
        if (means_one_file(&all, match[0], match[1]))
            add_stand_in(&all, match[0], first_path(&all, match[1]));
        else
            cudli_bytes_print(notes,
                              "%s: note: NVRTC cannot read a byte-order mark, and \"%s\" names "
                              "other files too. Save this one without the mark.\n",
                              match[1], match[0]);
    }
    names->failed |= all.seen.names.failed;
    free(all.matches);
    cudli_name_set_free(&all.seen);
    cudli_bytes_free(&matches);
    return names->size > before;
}
