#include "headers.h"

#include "base/paths.h"
#include "compile/arguments.h"
#include "includes.h"
#include "name_set.h"
#include "toolkit/toolkits.h"

#include <errno.h>
#include <string.h>

/* The letters that names are filed under. */
enum {
    IN_MEMORY = 'i',
    ABSENT = 'a',
    TESTED = 't',
    INCLUDED = 'f',
    SCANNED = 's', /* by its real folder and its name */
    WATCHED = 'w',
    MACRO = 'm',
    TESTED_WORD = 'n',
};

/* A larger header is known by its stamp, as the toolkit's are. */
enum {
    LARGEST_KEPT = 1 << 20
};

struct walk {
    const struct cudli_job *job;
    struct cudli_dependencies *dependencies;
    struct cudli_bytes folders; /* words, in search order */
    struct cudli_bytes queue;   /* words: the files to scan */
    struct cudli_bytes text;    /* what is being scanned; fresh pages would cost more than that */
    struct cudli_name_set seen;
    struct cudli_pastes pastes;
    struct cudli_bytes *matches; /* if not NULL, the walk lists these and goes on despite doubts */
    const char *includer;
};

const char *const *cudli_headers_of_toolkit(const struct cudli_job *job)
{
    cudl_toolkit_info info = {.size = sizeof info};
    cudl_toolkit_get_info(job->toolkit, &info);
    return info.include_folders;
}

void cudli_headers_add_definition(struct cudli_bytes *text, const char *define)
{
    int length = (int)strcspn(define, "=");
    cudli_bytes_print(text, "#define %.*s %s\n", length, define,
                      define[length] ? define + length + 1 : "1");
}

void cudli_headers_add_line_mark(struct cudli_bytes *text, const char *name)
{
    cudli_bytes_print(text, "#line 1 \"");
    for (; *name; name++)
        cudli_bytes_print(text, strchr("\"\\\r\n", *name) ? "\\%03o" : "%c", (unsigned char)*name);
    cudli_bytes_print(text, "\"\n");
}

static bool is_toolkit_file(const struct walk *walk, const char *path)
{
    for (const char *const *folder = cudli_headers_of_toolkit(walk->job); *folder; folder++)
        if (strncmp(path, *folder, strlen(*folder)) == 0 && path[strlen(*folder)] == '/')
            return true;
    return false;
}

/* A file that comes and goes during the compile shows only in the nearest folder that exists. */
static void watch_folder_of(struct walk *walk, const char *path)
{
    char folder[CUDLI_PATH_MAX];
    struct cudli_file_stat stamp;
    for (size_t length = strlen(path); length > 0;) {
        cudli_path_format(folder, "%.*s", (int)(length - 1), path);
        length = (size_t)(cudli_path_name(folder) - folder);
        memcpy(folder + length, ".", 2);
        if (!cudli_name_set_add(&walk->seen, WATCHED, cudli_view_of(folder)))
            return;
        if (cudli_file_stat_get(folder, &stamp) == 0) {
            cudli_dependencies_watch(walk->dependencies, folder);
            return;
        }
    }
}

/* Notes what is at `path`, and gives whether that is a file. */
static bool probe(struct walk *walk, const char *path, bool tested)
{
    struct cudli_view name = cudli_view_of(path);
    if (cudli_name_set_has(&walk->seen, ABSENT, name))
        return false;
    if (!cudli_name_set_add(&walk->seen, tested ? TESTED : INCLUDED, name))
        return true;
    struct cudli_file_stat stamp;
    if (cudli_file_stat_get(path, &stamp) == ENOENT || stamp.kind == CUDLI_FILE_FOLDER) {
        cudli_name_set_add(&walk->seen, ABSENT, name);
        cudli_dependencies_add_absent(walk->dependencies, path);
        watch_folder_of(walk, path);
        return false;
    }
    if (stamp.kind != CUDLI_FILE_REGULAR)
        cudli_dependencies_doubt(walk->dependencies, path, "is not a plain file that can be read");
    else if (tested)
        cudli_dependencies_add_stamp(walk->dependencies, path);
    else
        cudli_string_list_add(&walk->queue, "", path);
    return true;
}

static void note_match(struct walk *walk, const struct cudli_include *include, const char *path)
{
    if (walk->matches)
        cudli_bytes_print(walk->matches, "%.*s%c%s%c", (int)include->name.size, include->name.data,
                          '\0', path, '\0');
}

static bool probe_in(struct walk *walk, struct cudli_view folder,
                     const struct cudli_include *include)
{
    char path[CUDLI_PATH_MAX];
    bool slash = folder.size > 0 && folder.data[folder.size - 1] != '/';
    if (folder.size + include->name.size + sizeof "/.stdh" > sizeof path) {
        cudli_dependencies_doubt(walk->dependencies, walk->includer, "names too long a path");
        return true;
    }
    cudli_path_format(path, "%.*s%s%.*s", (int)folder.size, folder.data, slash ? "/" : "",
                      (int)include->name.size, include->name.data);
    if (probe(walk, path, include->tested)) {
        note_match(walk, include, path);
        return true;
    }
    /* NVRTC also tries a name that has no extension with this one. */
    if (!strchr(cudli_path_name(path), '.')) {
        memcpy(path + strlen(path), ".stdh", sizeof ".stdh");
        probe(walk, path, include->tested);
    }
    return false;
}

static void note_words(struct walk *walk, struct cudli_view name)
{
    for (size_t start = 0, end = 0; start < name.size; start = ++end) {
        while (end < name.size && !strchr("/.-+ ", name.data[end]))
            end++;
        cudli_name_set_add(&walk->seen, TESTED_WORD,
                           (struct cudli_view){name.data + start, end - start});
    }
}

static void seek(struct walk *walk, const struct cudli_include *include)
{
    if (include->tested && !include->quoted)
        note_words(walk, include->name);
    if (!include->next && cudli_name_set_has(&walk->seen, IN_MEMORY, include->name))
        return;
    if (cudli_path_is_rooted(include->name.data)) {
        probe_in(walk, cudli_view_of(""), include);
        return;
    }
    struct cudli_view beside = {walk->includer,
                                (size_t)(cudli_path_name(walk->includer) - walk->includer)};
    if (include->quoted && probe_in(walk, beside, include) && !include->next)
        return;
    for (const char *folder = NULL; (folder = cudli_string_list_next(&walk->folders, folder));)
        if (probe_in(walk, cudli_view_of(folder), include) && !include->next)
            return;
}

static void on_include(const struct cudli_include *include, void *user)
{
    struct walk *walk = user;
    size_t matched = walk->matches ? walk->matches->size : 0;
    seek(walk, include);
    if (include->tested && walk->matches && walk->matches->size == matched)
        note_match(walk, include, "");
}

static void on_macro(struct cudli_view name, void *user)
{
    cudli_name_set_add(&((struct walk *)user)->seen, MACRO, name);
}

static void scan(struct walk *walk, const char *name)
{
    walk->includer = name;
    struct cudli_include_visitor visitor = {on_include, on_macro, walk, is_toolkit_file(walk, name),
                                            &walk->pastes};
    const char *doubt = cudli_includes_scan(&walk->text, &visitor);
    if (doubt)
        cudli_dependencies_doubt(walk->dependencies, name, doubt);
}

static void scan_copy(struct walk *walk, const char *name, struct cudli_view text)
{
    walk->text.size = 0;
    cudli_bytes_add(&walk->text, text);
    scan(walk, name);
}

static bool read_file(struct walk *walk, const char *path)
{
    struct cudli_file_info info;
    if (cudli_file_info(path, &info) != 0 || info.size > CUDL_COMPILE_INPUT_LIMIT)
        return false;
    walk->text.size = 0;
    char *place = cudli_bytes_extend(&walk->text, info.size);
    FILE *file = place ? cudli_file_open(path, "r") : NULL;
    if (!file)
        return false;
    bool whole = fread(place, 1, info.size, file) == info.size && getc(file) == EOF;
    fclose(file);
    return whole;
}

/* Headers that include each other through ".." have no end of spellings. */
static bool is_first_spelling(struct walk *walk, const char *path)
{
    const char *name = cudli_path_name(path);
    char place[CUDLI_PATH_MAX];
    struct cudli_file_info folder;
    if (!cudli_path_format(place, "%.*s.", (int)(name - path), path) ||
        cudli_file_info(place, &folder) != 0)
        return true;
    cudli_path_format(place, "%llx %llx %s", (unsigned long long)folder.volume,
                      (unsigned long long)folder.number, name);
    return cudli_name_set_add(&walk->seen, SCANNED, cudli_view_of(place));
}

static void scan_file(struct walk *walk, const char *path)
{
    bool first = is_first_spelling(walk, path);
    bool by_stamp = !first || is_toolkit_file(walk, path);
    if (by_stamp)
        cudli_dependencies_add_stamp(walk->dependencies, path);
    else
        cudli_dependencies_watch(walk->dependencies, path);
    if (!first)
        return;
    if (!read_file(walk, path)) {
        cudli_dependencies_doubt(walk->dependencies, path, "cannot be read");
        return;
    }
    if (!by_stamp && walk->text.size > LARGEST_KEPT)
        cudli_dependencies_add_stamp(walk->dependencies, path);
    else if (!by_stamp)
        cudli_dependencies_add_text(walk->dependencies, path, cudli_bytes_view(&walk->text));
    scan(walk, path);
}

/* NVRTC trims and unquotes the paths in its options, and gives -I- a meaning of its own. */
static const char *checked_path(struct walk *walk, const char *path)
{
    size_t length = strlen(path);
    if (length == 0 || strpbrk(path, "\"\t\r\n") || strchr(" -='", path[0]) ||
        path[length - 1] == ' ')
        cudli_dependencies_doubt(walk->dependencies, path,
                                 "is a path that NVRTC may read otherwise");
    return path;
}

/* Lists the folders, and writes as source text all else that the options add to the source. */
static void read_options(struct walk *walk, struct cudli_bytes *text)
{
    const cudl_compile_options *options = &walk->job->options;
    for (size_t i = 0; i < options->include_folder_count; i++)
        cudli_string_list_add(&walk->folders, "", checked_path(walk, options->include_folders[i]));
    for (size_t i = 0; i < options->define_count; i++)
        cudli_headers_add_definition(text, options->defines[i]);
    for (size_t i = 0; i < options->expression_count; i++)
        cudli_bytes_print(text, "%s\n", options->expressions[i]);
    for (size_t i = 0; i < options->header_count; i++)
        cudli_name_set_add(&walk->seen, IN_MEMORY, cudli_view_of(options->header_names[i]));
    struct cudli_argument argument;
    for (size_t i = 0; cudli_arguments_next(walk->job, &i, &argument);) {
        if (argument.role == CUDLI_ARGUMENT_FOLDER)
            cudli_string_list_add(&walk->folders, "", checked_path(walk, argument.value));
        else if (argument.role == CUDLI_ARGUMENT_PRE_INCLUDE)
            cudli_bytes_print(text, "#include_next \"%s\"\n", checked_path(walk, argument.value));
        else if (argument.role == CUDLI_ARGUMENT_DEFINE)
            cudli_headers_add_definition(text, argument.value);
        else if (strstr(argument.value, "__CUDACC_RTC__"))
            cudli_dependencies_doubt(walk->dependencies, argument.text, "undefines __CUDACC_RTC__");
    }
    for (const char *const *folder = cudli_headers_of_toolkit(walk->job); *folder; folder++)
        cudli_string_list_add(&walk->folders, "", *folder);
}

static void check_tested_words(struct walk *walk)
{
    for (const char *word = NULL; (word = cudli_string_list_next(&walk->seen.words, word));)
        if (word[0] == TESTED_WORD &&
            cudli_name_set_has(&walk->seen, MACRO, cudli_view_of(word + 1)))
            cudli_dependencies_doubt(walk->dependencies, word + 1,
                                     "is a macro, and part of a name in __has_include");
}

static void follow(const struct cudli_job *job, struct cudli_dependencies *dependencies,
                   struct cudli_bytes *matches)
{
    struct walk walk = {.job = job, .dependencies = dependencies, .matches = matches};
    read_options(&walk, &walk.text);
    scan(&walk, "an option");
    scan_copy(&walk, job->inputs[0].name, job->inputs[0].code);
    const char *text = NULL;
    for (size_t i = 0; (text = cudli_string_list_next(&job->header_texts, text)); i++)
        scan_copy(&walk, job->options.header_names[i], cudli_view_of(text));
    for (size_t at = 0; at < walk.queue.size && (matches || !dependencies->doubt[0]);) {
        char path[CUDLI_PATH_MAX]; /* the queue moves as it grows */
        cudli_path_format(path, "%s", walk.queue.data + at);
        at += strlen(path) + 1;
        scan_file(&walk, path);
    }
    check_tested_words(&walk);
    const char *pasted = cudli_includes_pasted(&walk.pastes);
    if (pasted)
        cudli_dependencies_doubt(dependencies, pasted, "may be pasted together with ##");
    dependencies->stored.failed |=
        walk.folders.failed || walk.queue.failed || walk.seen.words.failed;
    cudli_bytes_free(&walk.text);
    cudli_bytes_free(&walk.folders);
    cudli_bytes_free(&walk.queue);
    cudli_name_set_free(&walk.seen);
}

void cudli_headers_follow(struct cudli_job *job)
{
    follow(job, &job->dependencies, NULL);
}

void cudli_headers_list_matches(const struct cudli_job *job, struct cudli_bytes *matches)
{
    struct cudli_dependencies unused = {0};
    follow(job, &unused, matches);
    matches->failed |= unused.stored.failed;
    cudli_dependencies_free(&unused);
}
