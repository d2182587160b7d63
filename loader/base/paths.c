#include "paths.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

bool cudli_path_format(char path[CUDLI_PATH_MAX], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, CUDLI_PATH_MAX, format, arguments);
    va_end(arguments);
    return length >= 0 && length < CUDLI_PATH_MAX;
}

/* Looks for the least entry above `previous` whose name is `before`, anything, then `after`. */
struct next_match {
    const char *before;
    size_t before_length;
    const char *after;
    size_t after_length;
    char previous[CUDLI_PATH_MAX];
    char least[CUDLI_PATH_MAX];
};

static bool keep_least(const char *path, void *user)
{
    struct next_match *next = user;
    const char *name = cudli_path_name(path);
    size_t length = strlen(name);
    if (length >= next->before_length + next->after_length &&
        memcmp(name, next->before, next->before_length) == 0 &&
        memcmp(name + length - next->after_length, next->after, next->after_length) == 0 &&
        strcmp(path, next->previous) > 0 && (!next->least[0] || strcmp(path, next->least) < 0))
        cudli_path_copy(next->least, path);
    return false;
}

bool cudli_path_match(const char *root, const char *pattern, cudli_path_visitor *visit, void *user)
{
    char path[CUDLI_PATH_MAX];
    const char *star = strchr(pattern, '*');
    if (!star)
        return cudli_path_format(path, "%s%s", root, pattern) && visit(path, user);

    const char *name = star;
    while (name > pattern && name[-1] != '/')
        name--;
    int folder_length = name > pattern ? (int)(name - pattern - 1) : 0;
    if (!cudli_path_format(path, "%s%.*s", root, folder_length, pattern))
        return false;
    struct next_match next = {name, (size_t)(star - name), star + 1, strcspn(star + 1, "/"), "",
                              ""};
    for (;;) {
        cudli_folder_each(path, keep_least, &next);
        if (!next.least[0])
            return false;
        memcpy(next.previous, next.least, sizeof next.previous);
        next.least[0] = '\0';
        if (cudli_path_match(next.previous, next.after + next.after_length, visit, user))
            return true;
    }
}

bool cudli_same_file(const char *first, const char *second)
{
    struct cudli_file_info a;
    struct cudli_file_info b;
    return cudli_file_info(first, &a) == 0 && cudli_file_info(second, &b) == 0 &&
           a.volume == b.volume && a.number == b.number;
}

/* Pipes and the kernel's own files have no size to ask for, so the block grows as it fills. */
int cudli_stream_read(FILE *stream, size_t limit, char **bytes, size_t *size)
{
    char *block = NULL;
    size_t length = 0;
    int error = 0;
    for (size_t capacity = 16384; !error; capacity *= 2) {
        char *grown = capacity < SIZE_MAX / 2 ? realloc(block, capacity + 1) : NULL;
        if (!grown) {
            error = ENOMEM;
            break;
        }
        block = grown;
        length += fread(block + length, 1, capacity - length, stream);
        block[length] = '\0';
        if (ferror(stream))
            error = errno ? errno : EIO;
        else if (length > limit)
            error = EFBIG;
        else if (length < capacity)
            break;
    }
    if (error)
        free(block);
    *bytes = error ? NULL : block;
    *size = error ? 0 : length;
    return error;
}

int cudli_file_read(const char *path, size_t limit, char **bytes, size_t *size)
{
    *bytes = NULL;
    *size = 0;
    FILE *file = cudli_file_open(path, "r");
    if (!file)
        return errno ? errno : EIO;
    int error = cudli_stream_read(file, limit, bytes, size);
    fclose(file);
    return error;
}
