/* Telling a part's version from names and notes, since loading it takes milliseconds. */
#include "discovery.h"

#include "base/paths.h"

#include <stdlib.h>

static const char digits[] = "0123456789";

/* Reads the "12.4" that `text` starts with. `rest` gets what follows. */
static int leading_version(const char *text, const char **rest)
{
    size_t major = strspn(text, digits);
    size_t minor = major && text[major] == '.' ? strspn(text + major + 1, digits) : 0;
    *rest = text;
    if (major > 2 || minor == 0 || minor > 2)
        return 0;
    *rest = text + major + 1 + minor;
    return (int)(strtol(text, NULL, 10) * 1000 + strtol(text + major + 1, NULL, 10) * 10);
}

int cudli_version_of_link(const char *path)
{
    char target[CUDLI_PATH_MAX];
    if (!cudli_link_target(path, target))
        return 0;
    const char *name = cudli_path_name(target);
    const char *rest;
    int version = leading_version(name + strcspn(name, digits), &rest);
    /* With no third number it is a soname, and every 11.x has the soname of an earlier one. */
    return *rest == '.' ? version : 0;
}

/* Reads the "124.dll" of a file name that has no room for a dot. */
static int packed_version(const char *text)
{
    if (strspn(text, digits) != 3 || strcmp(text + 3, ".dll") != 0)
        return 0;
    int packed = (int)strtol(text, NULL, 10);
    return packed / 10 * 1000 + packed % 10 * 10;
}

struct entry_search {
    const char *prefix;
    int major;
    int newest;
    char *found;
};

static bool keep_newest(const char *path, void *user)
{
    struct entry_search *search = user;
    const char *name = cudli_path_name(path);
    size_t length = strlen(search->prefix);
    if (strncmp(name, search->prefix, length) != 0)
        return false;
    int version = packed_version(name + length);
    if (!version)
        version = leading_version(name + length, &name);
    if (version > search->newest && (!search->major || version / 1000 == search->major)) {
        search->newest = version;
        cudli_path_format(search->found, "%s", path);
    }
    return false;
}

int cudli_version_of_entry(const char *folder, const char *prefix, int major,
                           char found[CUDLI_PATH_MAX])
{
    struct entry_search search = {prefix, major, 0, found};
    cudli_folder_each(folder, keep_newest, &search);
    return search.newest;
}

static int version_of_record(const char *site_packages, enum cudli_part part, int major)
{
    char prefix[64];
    char found[CUDLI_PATH_MAX];
    if (!cudli_part_wheel(part, major, prefix, sizeof prefix - 1))
        return 0;
    char *end = prefix;
    for (; *end; end++)
        if (*end == '-')
            *end = '_';
    memcpy(end, "-", sizeof "-");
    return cudli_version_of_entry(site_packages, prefix, major, found);
}

int cudli_version_of_wheel(const char *site_packages, enum cudli_part part, int major)
{
    if (major >= 13)
        return version_of_record(site_packages, part, major);
    int version = major ? version_of_record(site_packages, part, major) : 0;
    for (int other = 12; !version && other >= CUDLI_OLDEST_TOOLKIT_MAJOR; other--)
        if (other != major)
            version = version_of_record(site_packages, part, other);
    return version;
}

/* The version that follows `label` near the start of a file, as "12.4" or as 12040. */
static int labelled_version(const char *folder, const char *name, const char *label)
{
    enum {
        HEAD_SIZE = 24576 /* cuda.h has it at 13 to 15 kB */
    };
    char path[CUDLI_PATH_MAX];
    struct cudli_file_info info;
    if (!cudli_path_format(path, "%s/%s", folder, name) || cudli_file_info(path, &info) != 0 ||
        info.kind != CUDLI_FILE_REGULAR)
        return 0;
    FILE *file = cudli_file_open(path, "r");
    if (!file)
        return 0;
    char head[HEAD_SIZE];
    setvbuf(file, NULL, _IONBF, 0);
    head[fread(head, 1, sizeof head - 1, file)] = '\0';
    fclose(file);
    const char *text = strstr(head, label);
    int version = 0;
    if (text) {
        text += strlen(label);
        text += strspn(text, " \t\r\n:\"");
        version = leading_version(text, &text);
        size_t length = strspn(text, digits);
        if (!version && (length == 4 || length == 5))
            version = (int)strtol(text, NULL, 10);
    }
    return version;
}

int cudli_version_of_headers(const char *folder)
{
    return labelled_version(folder, "cuda.h", "#define CUDA_VERSION");
}

int cudli_version_of_root(const char *root)
{
    char records[CUDLI_PATH_MAX];
    char found[CUDLI_PATH_MAX];
    int version = labelled_version(root, "version.json", "\"version\"");
    if (!version)
        version = labelled_version(root, "version.txt", "CUDA Version");
    if (!version && cudli_path_format(records, "%s/conda-meta", root))
        version = cudli_version_of_entry(records, "cuda-version-", 0, found);
    return version;
}
