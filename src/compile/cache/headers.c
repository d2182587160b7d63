#include "headers.h"

#include "arch/targets.h"
#include "base/paths.h"
#include "base/settings.h"
#include "base/text.h"
#include "compile/arguments.h"
#include "compile/name_set.h"
#include "compile/source_text.h"
#include "compile/standard_headers.h"
#include "includes.h"
#include "macros.h"
#include "toolkit/toolkits.h"

#include <errno.h>
#include <string.h>

/* The groups of the walk's name set. */
enum {
    IN_MEMORY = 'i',     /* the names of the headers in the options */
    ABSENT = 'a',        /* paths with no file */
    ABSENT_FOLDER = 'd', /* paths with no folder */
    TESTED = 't',        /* files that a __has_include found */
    INCLUDED = 'f',      /* files that an #include found */
    SCANNED = 's',       /* files, by the identity of their folder and their name */
    WATCHED = 'w',       /* folders */
    STANDARD = 'c',      /* the names of cudl's standard headers that an #include reached */
};

/* A cache entry holds the text of a user's header up to this size, and else its file status. */
enum {
    LARGEST_KEPT = 1 << 20
};

/* The letters that stand for a kind of include in the walk's list of computed includes. */
enum {
    PLAIN_INCLUDE = 'i',
    NEXT_INCLUDE = 'n',
    TEST_OF_INCLUDE = 't',
};

struct walk {
    const struct cudli_job *job;
    struct cudli_dependencies *dependencies;
    struct cudli_bytes folders; /* a string list: the include folders, in search order */
    struct cudli_bytes queue;   /* a string list: the files to scan */
    size_t queue_done;          /* the offset of the next of those files */
    /* A string list with two strings for each computed include: its file, then kind and operand. */
    struct cudli_bytes computed;
    struct cudli_bytes text; /* the text being scanned; reused, because fresh pages are slow */
    struct cudli_name_set seen;
    struct cudli_macros macros;
    struct cudli_pastes pastes;
    struct cudli_bytes *matches; /* for cudli_headers_list_matches(); else NULL */
    const char *includer;        /* the file whose directive is being followed */
    bool met_unclean_header;
    bool met_libcudacxx;
    cudl_status status;
};

static bool is_toolkit_file(const struct walk *walk, const char *path)
{
    for (const char *const *folder = cudli_job_toolkit_includes(walk->job); *folder; folder++)
        if (strncmp(path, *folder, strlen(*folder)) == 0 && path[strlen(*folder)] == '/')
            return true;
    return false;
}

/*
 * Records that there is no file at `path`. If a folder above it is missing too, records only the
 * highest such folder: one record then stands for hundreds, and a hit has that much less to check.
 */
static void note_absent(struct walk *walk, const char *path)
{
    char folder[CUDLI_PATH_MAX];
    size_t missing_length = 0;
    struct cudli_file_stat file_stat;
    cudli_path_copy(folder, path);
    for (;;) {
        size_t length = (size_t)(cudli_path_name(folder) - folder);
        memcpy(folder + length, ".", 2);
        if (length <= 1 || cudli_name_set_has(&walk->seen, WATCHED, cudli_view_of(folder)) ||
            cudli_file_stat_get(folder, &file_stat) != ENOENT)
            break;
        missing_length = length - 1;
        folder[missing_length] = '\0';
    }
    /* A file that comes and goes during the compile shows only in the nearest existing folder. */
    if (cudli_name_set_add(&walk->seen, WATCHED, cudli_view_of(folder)))
        cudli_dependencies_watch(walk->dependencies, folder);
    cudli_path_format(folder, "%.*s", (int)missing_length, path);
    if (missing_length == 0)
        cudli_dependencies_add_absent(walk->dependencies, path);
    else if (cudli_name_set_add(&walk->seen, ABSENT_FOLDER, cudli_view_of(folder)))
        cudli_dependencies_add_absent_folder(walk->dependencies, folder);
}

/* Notes what is at `path`, and returns whether that is a file. */
static bool probe(struct walk *walk, const char *path, bool tested)
{
    struct cudli_view name = cudli_view_of(path);
    if (cudli_name_set_has(&walk->seen, ABSENT, name))
        return false;
    if (!cudli_name_set_add(&walk->seen, tested ? TESTED : INCLUDED, name))
        return true;
    struct cudli_file_stat file_stat;
    if (cudli_file_stat_get(path, &file_stat) == ENOENT || file_stat.kind == CUDLI_FILE_FOLDER) {
        cudli_name_set_add(&walk->seen, ABSENT, name);
        note_absent(walk, path);
        return false;
    }
    if (file_stat.kind != CUDLI_FILE_REGULAR)
        cudli_dependencies_forbid_caching(walk->dependencies, path,
                                          "is not a plain file that can be read");
    else if (tested)
        cudli_dependencies_add_file_stat(walk->dependencies, path);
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
        cudli_dependencies_forbid_caching(walk->dependencies, walk->includer,
                                          "names too long a path");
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

static void search(struct walk *walk, const struct cudli_include *include)
{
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
    if (!include->tested && cudli_standard_header_find(include->name))
        cudli_name_set_add(&walk->seen, STANDARD, include->name);
}

static void follow_include(struct walk *walk, const struct cudli_include *include)
{
    size_t matched = walk->matches ? walk->matches->size : 0;
    walk->met_libcudacxx |= cudli_view_starts(include->name, "cuda/std/");
    search(walk, include);
    if (include->tested && walk->matches && walk->matches->size == matched)
        note_match(walk, include, "");
}

static void on_include(const struct cudli_include *include, void *user)
{
    struct walk *walk = user;
    if (!include->computed)
        follow_include(walk, include);
    /* Behind a wrapper macro, even the words of __has_include(<name>) are expanded. */
    if (!include->computed && (!include->tested || include->quoted))
        return;
    int kind = include->tested ? TEST_OF_INCLUDE : include->next ? NEXT_INCLUDE : PLAIN_INCLUDE;
    cudli_string_list_add(&walk->computed, "", walk->includer);
    cudli_bytes_print(&walk->computed, include->computed ? "%c%.*s%c" : "%c<%.*s>%c", kind,
                      (int)include->name.size, include->name.data, '\0');
}

static void on_macro(struct cudli_view definition, void *user)
{
    cudli_macros_add(&((struct walk *)user)->macros, definition);
}

static void scan(struct walk *walk, const char *name)
{
    walk->includer = name;
    struct cudli_include_visitor visitor = {on_include, on_macro, walk, is_toolkit_file(walk, name),
                                            &walk->pastes};
    if (!visitor.in_toolkit && walk->status == CUDL_SUCCESS)
        walk->status = cudli_job_check_nesting(walk->job, name, cudli_bytes_view(&walk->text));
    const char *problem = cudli_includes_scan(&walk->text, &visitor);
    if (problem)
        cudli_dependencies_forbid_caching(walk->dependencies, name, problem);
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

/* NVRTC will be given a clean copy of the header, so that copy is the one to scan. */
static void clean_text(struct walk *walk, const char *path)
{
    struct cudli_bytes clean = {0};
    if (!cudli_text_add(&clean, cudli_bytes_view(&walk->text)))
        cudli_dependencies_forbid_caching(walk->dependencies, path, "is not text");
    cudli_bytes_free(&walk->text);
    walk->text = clean;
    walk->met_unclean_header = true;
}

static void scan_file(struct walk *walk, const char *path)
{
    bool first = is_first_spelling(walk, path);
    bool by_file_stat = !first || is_toolkit_file(walk, path);
    if (by_file_stat)
        cudli_dependencies_add_file_stat(walk->dependencies, path);
    else
        cudli_dependencies_watch(walk->dependencies, path);
    if (!first)
        return;
    if (!read_file(walk, path)) {
        cudli_dependencies_forbid_caching(walk->dependencies, path, "cannot be read");
        return;
    }
    if (!by_file_stat && walk->text.size > LARGEST_KEPT)
        cudli_dependencies_add_file_stat(walk->dependencies, path);
    else if (!by_file_stat)
        cudli_dependencies_add_text(walk->dependencies, path, cudli_bytes_view(&walk->text));
    if (cudli_source_is_unclean(cudli_bytes_view(&walk->text)))
        clean_text(walk, path);
    scan(walk, path);
}

/* NVRTC trims and unquotes the paths in its options, and gives -I- a meaning of its own. */
static const char *checked_path(struct walk *walk, const char *path)
{
    size_t length = strlen(path);
    if (length == 0 || strpbrk(path, "\"\t\r\n") || strchr(" -='", path[0]) ||
        path[length - 1] == ' ')
        cudli_dependencies_forbid_caching(walk->dependencies, path,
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
        cudli_source_add_definition(text, options->defines[i]);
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
            cudli_source_add_definition(text, argument.value);
        else if (strstr(argument.value, "__CUDACC_RTC__"))
            cudli_dependencies_forbid_caching(walk->dependencies, argument.text,
                                              "undefines __CUDACC_RTC__");
    }
    for (const char *const *folder = cudli_job_toolkit_includes(walk->job); *folder; folder++)
        cudli_string_list_add(&walk->folders, "", *folder);
}

/* Writes the definitions of those of NVRTC's own macros that a header's name is likely to use. */
static void predefine_macros(const struct cudli_job *job, struct cudli_bytes *text)
{
    int version = cudl_toolkit_get_part_version(job->toolkit, CUDL_TOOLKIT_NVRTC);
    cudli_bytes_print(text, "#define __CUDACC_VER_MAJOR__ %d\n#define __CUDACC_VER_MINOR__ %d\n",
                      CUDLI_VERSION_PARTS(version));
    /* The job may yet fall back on PTX for an earlier architecture. */
    for (int earlier = 1; earlier <= job->architecture; earlier++)
        if (earlier == job->architecture || cudli_toolkit_target(version, earlier) == earlier)
            cudli_bytes_print(text, "#define __CUDA_ARCH__ %d0\n", earlier);
}

static void scan_queued_files(struct walk *walk)
{
    while (walk->queue_done < walk->queue.size) {
        char path[CUDLI_PATH_MAX]; /* the queue moves as it grows */
        cudli_path_copy(path, walk->queue.data + walk->queue_done);
        walk->queue_done += strlen(path) + 1;
        scan_file(walk, path);
    }
}

static void scan_standard_headers(struct walk *walk)
{
    for (const struct cudli_standard_header *each = cudli_standard_headers; each->name; each++) {
        struct cudli_view name = cudli_view_of(each->name);
        if (cudli_name_set_has(&walk->seen, STANDARD, name) &&
            cudli_name_set_add(&walk->seen, SCANNED, name))
            scan_copy(walk, each->name, cudli_view_of(each->text));
    }
}

struct computed_include {
    struct walk *walk;
    char kind;
};

static void on_computed_name(struct cudli_view name, bool quoted, void *user)
{
    const struct computed_include *computed = user;
    const struct cudli_include include = {
        .name = name,
        .quoted = quoted,
        .next = computed->kind != PLAIN_INCLUDE,
        .tested = computed->kind == TEST_OF_INCLUDE,
    };
    follow_include(computed->walk, &include);
}

static void follow_computed_includes(struct walk *walk)
{
    for (const char *at = NULL; (walk->includer = cudli_string_list_next(&walk->computed, at)) &&
                                (at = cudli_string_list_next(&walk->computed, walk->includer));) {
        const char *problem = cudli_macros_expand(&walk->macros, at + 1, on_computed_name,
                                                  &(struct computed_include){walk, at[0]});
        if (problem)
            cudli_dependencies_forbid_caching(walk->dependencies, walk->includer, problem);
    }
}

static void follow(struct walk *walk)
{
    const struct cudli_job *job = walk->job;
    struct cudli_dependencies *dependencies = walk->dependencies;
    predefine_macros(job, &walk->text);
    read_options(walk, &walk->text);
    scan(walk, "an option");
    scan_copy(walk, job->inputs[0].name, job->inputs[0].code);
    const char *text = NULL;
    for (size_t i = 0; (text = cudli_string_list_next(&job->header_texts, text)); i++)
        scan_copy(walk, job->options.header_names[i], cudli_view_of(text));
    /* A new file may define a macro anew, and so give a computed include yet another file. */
    for (size_t known = SIZE_MAX; known != walk->seen.count;) {
        known = walk->seen.count;
        scan_queued_files(walk);
        scan_standard_headers(walk);
        follow_computed_includes(walk);
    }
    const char *pasted = cudli_includes_pasted(&walk->pastes);
    if (pasted)
        cudli_dependencies_forbid_caching(dependencies, pasted, "may be pasted together with ##");
    dependencies->stored.failed |= walk->folders.failed || walk->queue.failed ||
                                   walk->computed.failed || walk->seen.names.failed;
    cudli_bytes_free(&walk->text);
    cudli_bytes_free(&walk->folders);
    cudli_bytes_free(&walk->queue);
    cudli_bytes_free(&walk->computed);
    cudli_macros_free(&walk->macros);
    cudli_name_set_free(&walk->seen);
}

cudl_status cudli_headers_follow(struct cudli_job *job)
{
    struct walk walk = {.job = job, .dependencies = &job->dependencies};
    follow(&walk);
    job->has_unclean_header = walk.met_unclean_header;
    job->reaches_libcudacxx = walk.met_libcudacxx;
    return walk.status;
}

void cudli_headers_list_matches(const struct cudli_job *job, struct cudli_bytes *matches)
{
    struct cudli_dependencies unused = {0};
    follow(&(struct walk){.job = job, .dependencies = &unused, .matches = matches});
    matches->failed |= unused.stored.failed;
    cudli_dependencies_free(&unused);
}
