/*
 * A stand-in for NVRTC 12.4, for tests with no toolkit. Its "code" is text: its edition, its
 * options, and the source with each #include expanded. Besides #warning and #error it obeys
 * `#pragma mock write FILE TEXT` and `#pragma mock remove FILE`, to change files in mid-compile.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

struct program {
    const char *source;
    const char *name;
    int header_count;
    const char **headers;
    const char **header_names;
    int option_count;
    const char **options;
    FILE *code_stream;
    FILE *log_stream;
    char *code;
    char *log;
    size_t code_size;
    size_t log_size;
    char lowered[256];
    bool failed;
};

__attribute__((constructor)) static void announce(void)
{
    if (getenv("MOCK_NVRTC_ANNOUNCE"))
        fputs("the mock NVRTC was loaded\n", stderr);
}

static void expand(struct program *program, const char *name, const char *text, int depth);

static bool expand_file(struct program *program, const char *folder, size_t length,
                        const char *name, int depth)
{
    char path[4096];
    snprintf(path, sizeof path, "%.*s%s%s", (int)length, folder, length ? "/" : "", name);
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    char *text = NULL;
    size_t capacity = 0;
    expand(program, path, getdelim(&text, &capacity, '\0', file) > 0 ? text : "", depth + 1);
    free(text);
    fclose(file);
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
        fprintf(program->code_stream, "missing %s\n", rest);
    if (sscanf(line, "#pragma mock write %255s %255[^\n]", path, rest) == 2 &&
        (file = fopen(path, "w"))) {
        fprintf(file, "%s\n", rest);
        fclose(file);
    }
    if (sscanf(line, "#pragma mock remove %255s", path) == 1)
        remove(path);
    if (strncmp(line, "#error", 6) == 0 || strncmp(line, "#warning", 8) == 0)
        fprintf(program->log_stream, "%s(%d): %s\n", name, number, line + 1);
    program->failed |= strncmp(line, "#error", 6) == 0;
}

static void expand(struct program *program, const char *name, const char *text, int depth)
{
    for (int number = 1; *text; number++) {
        char line[512];
        int length = (int)strcspn(text, "\n");
        snprintf(line, sizeof line, "%.*s", length, text);
        fprintf(program->code_stream, "%.*s\n", length, text);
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
    if (!(*program = malloc(sizeof **program + (size_t)count * sizeof *headers)))
        return 1;
    **program = (struct program){.source = source, .name = name, .header_count = count};
    (*program)->headers = memcpy(*program + 1, headers, (size_t)count * sizeof *headers);
    (*program)->header_names = names;
    return 0;
}

int nvrtcDestroyProgram(struct program **program)
{
    free((*program)->code);
    free((*program)->log);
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
    program->code_stream = open_memstream(&program->code, &program->code_size);
    program->log_stream = open_memstream(&program->log, &program->log_size);
    fprintf(program->code_stream, "edition %d\n", MOCK_EDITION);
    for (int i = 0; i < count; i++)
        fprintf(program->code_stream, "option %s\n", options[i]);
    expand(program, program->name, program->source, 0);
    fclose(program->code_stream);
    fclose(program->log_stream);
    return program->failed ? 6 : 0;
}

int nvrtcGetLoweredName(struct program *program, const char *expression, const char **name)
{
    snprintf(program->lowered, sizeof program->lowered, "lowered_%s", expression);
    *name = program->lowered;
    return 0;
}

#define GETTERS(name, member)                                       \
    int nvrtcGet##name##Size(struct program *program, size_t *size) \
    {                                                               \
        *size = program->member##_size + 1;                         \
        return 0;                                                   \
    }                                                               \
    int nvrtcGet##name(struct program *program, char *bytes)        \
    {                                                               \
        memcpy(bytes, program->member, program->member##_size + 1); \
        return 0;                                                   \
    }

GETTERS(ProgramLog, log)
GETTERS(PTX, code)
GETTERS(CUBIN, code)
GETTERS(LTOIR, code)
