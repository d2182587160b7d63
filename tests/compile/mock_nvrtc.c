/*
 * A stand-in for NVRTC 12.4, for tests with no toolkit. Its "code" is text: its edition, its
 * options, and the source with each #include expanded. Besides #warning and #error it obeys
 * `#pragma mock write FILE TEXT` and `#pragma mock remove FILE`, to change files in mid-compile,
 * and
 * `#pragma mock wait FILE`, which returns once that file is gone.
 */
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

struct text {
    char *data;
    size_t size;
};

struct program {
    const char *source;
    const char *name;
    int header_count;
    const char **headers;
    const char **header_names;
    int option_count;
    const char **options;
    struct text code;
    struct text log;
    char lowered[256];
    bool failed;
};

__attribute__((constructor)) static void announce(void)
{
    if (getenv("MOCK_NVRTC_ANNOUNCE"))
        fputs("the mock NVRTC was loaded\n", stderr);
}

static void print(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *grown = realloc(text->data, text->size + length + 1);
    if (!grown)
        abort();
    text->data = grown;
    va_start(arguments, format);
    text->size += (size_t)vsnprintf(grown + text->size, length + 1, format, arguments);
    va_end(arguments);
}

static void expand(struct program *program, const char *name, const char *text, int depth);

static bool expand_file(struct program *program, const char *folder, size_t length,
                        const char *name, int depth)
{
    char path[4096];
    snprintf(path, sizeof path, "%.*s%s%s", (int)length, folder, length ? "/" : "", name);
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    struct text text = {0};
    char part[4096];
    do
        print(&text, "%.*s", (int)fread(part, 1, sizeof part, file), part);
    while (!feof(file) && !ferror(file));
    fclose(file);
    expand(program, path, text.data, depth + 1);
    free(text.data);
    return true;
}

static bool include(struct program *program, const char *from, const char *spelling, int depth)
{
    char name[256];
    if (sscanf(spelling + 1, "%255[^\">]", name) != 1)
        return false;
    for (int i = 0; i < program->header_count; i++) {
        if (strcmp(name, program->header_names[i]) == 0) {
            expand(program, name, program->headers[i], depth + 1);
            return true;
        }
    }
    const char *slash = strrchr(from, '/');
    bool found = spelling[0] == '"' &&
                 expand_file(program, from, slash ? (size_t)(slash - from) : 0, name, depth);
    for (int i = 0; !found && i < program->option_count; i++) {
        const char *option = program->options[i];
        const char *folder = strncmp(option, "--include-path=", 15) == 0 ? option + 15
                             : strncmp(option, "-I", 2) == 0             ? option + 2
                                                                         : NULL;
        found = folder && expand_file(program, folder, strlen(folder), name, depth);
    }
    return found;
}

static void obey(struct program *program, const char *name, int number, const char *line, int depth)
{
    char path[256];
    char rest[256];
    FILE *file;
    if (sscanf(line, "#include %255[\"<a-zA-Z0-9_./>]", rest) == 1 && strchr("\"<", rest[0]) &&
        depth < 8 && !include(program, name, rest, depth))
        print(&program->code, "missing %s\n", rest);
    if (sscanf(line, "#pragma mock write %255s %255[^\n]", path, rest) == 2 &&
        (file = fopen(path, "wb"))) {
        fprintf(file, "%s\n", rest);
        fclose(file);
    }
    if (sscanf(line, "#pragma mock remove %255s", path) == 1)
        remove(path);
    while (sscanf(line, "#pragma mock wait %255s", path) == 1 && access(path, F_OK) == 0)
        usleep(1000);
    if (strncmp(line, "#error", 6) == 0 || strncmp(line, "#warning", 8) == 0)
        print(&program->log, "%s(%d): %s\n", name, number, line + 1);
    program->failed |= strncmp(line, "#error", 6) == 0;
}

static void expand(struct program *program, const char *name, const char *text, int depth)
{
    for (int number = 1; *text; number++) {
        char line[512];
        int length = (int)strcspn(text, "\n");
        snprintf(line, sizeof line, "%.*s", length, text);
        print(&program->code, "%.*s\n", length, text);
        obey(program, name, number, line, depth);
        text += length + (text[length] != '\0');
    }
}

int nvrtcVersion(int *major, int *minor)
{
    *major = 12;
    *minor = 4;
    return 0;
}

const char *nvrtcGetErrorString(int result)
{
    return result ? "NVRTC_ERROR_COMPILATION" : "NVRTC_SUCCESS";
}

static const int architectures[] = {50, 70, 75, 80, 86, 90};

int nvrtcGetNumSupportedArchs(int *count)
{
    *count = sizeof architectures / sizeof *architectures;
    return 0;
}

int nvrtcGetSupportedArchs(int *list)
{
    memcpy(list, architectures, sizeof architectures);
    return 0;
}

/* Unlike NVRTC it keeps the caller's strings, but not the array of headers. */
int nvrtcCreateProgram(struct program **program, const char *source, const char *name, int count,
                       const char **headers, const char **names)
{
    if (!(*program = malloc(sizeof **program + 2 * (size_t)count * sizeof *headers)))
        return 1;
    **program = (struct program){.source = source, .name = name, .header_count = count};
    (*program)->headers = memcpy(*program + 1, headers, (size_t)count * sizeof *headers);
    (*program)->header_names =
        memcpy((*program)->headers + count, names, (size_t)count * sizeof *names);
    return 0;
}

int nvrtcDestroyProgram(struct program **program)
{
    free((*program)->code.data);
    free((*program)->log.data);
    free(*program);
    return 0;
}

int nvrtcAddNameExpression(struct program *program, const char *expression)
{
    return program && expression ? 0 : 3;
}

int nvrtcCompileProgram(struct program *program, int count, const char **options)
{
    program->option_count = count;
    program->options = options;
    print(&program->log, "");
    print(&program->code, "edition %d\n", MOCK_EDITION);
    for (int i = 0; i < count; i++)
        print(&program->code, "option %s\n", options[i]);
    expand(program, program->name, program->source, 0);
    return program->failed ? 6 : 0;
}

int nvrtcGetLoweredName(struct program *program, const char *expression, const char **name)
{
    snprintf(program->lowered, sizeof program->lowered, "lowered_%s", expression);
    *name = program->lowered;
    return 0;
}

#define GETTERS(name, member)                                          \
    int nvrtcGet##name##Size(struct program *program, size_t *size)    \
    {                                                                  \
        *size = program->member.size + 1;                              \
        return 0;                                                      \
    }                                                                  \
    int nvrtcGet##name(struct program *program, char *bytes)           \
    {                                                                  \
        memcpy(bytes, program->member.data, program->member.size + 1); \
        return 0;                                                      \
    }

GETTERS(ProgramLog, log)
GETTERS(PTX, code)
GETTERS(CUBIN, code)
GETTERS(LTOIR, code)
