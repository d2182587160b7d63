/* Choosing libdevice's file, and reading it once. */
#include "base/paths.h"
#include "tools.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct newest {
    char prefix[32];
    long version;
    char *path;
};

/* Matches the prefix, a number and ".bc". */
static bool keep_newest(const char *path, void *user)
{
    struct newest *newest = user;
    const char *name = cudli_path_name(path);
    if (!cudli_view_starts(cudli_view_of(name), newest->prefix))
        return false;
    name += strlen(newest->prefix);
    size_t digits = strspn(name, "0123456789");
    long version = strtol(name, NULL, 10);
    if (digits > 0 && strcmp(name + digits, ".bc") == 0 && version > newest->version) {
        newest->version = version;
        cudli_path_format(newest->path, "%s", path);
    }
    return false;
}

/* Before CUDA 9 each of these families had a file of its own. */
static int family_of(int architecture)
{
    if (architecture / 10 == 2)
        return 20;
    if (architecture / 10 == 3)
        return architecture < 35 ? 30 : 35;
    return architecture / 10 == 5 || architecture / 10 == 6 ? 50 : 0;
}

cudl_status cudli_libdevice_find(const char *caller, const char *place, int architecture,
                                 char path[CUDLI_PATH_MAX])
{
    struct cudli_file_info info;
    int error = cudli_file_info(place, &info);
    if (error || info.kind == CUDLI_FILE_OTHER)
        return cudli_fail(CUDL_ERROR_IO, "%s: cannot read libdevice at %s: %s.", caller, place,
                          error ? strerror(error) : "it is neither a file nor a folder");
    cudli_path_format(path, "%s", place);
    if (info.kind == CUDLI_FILE_REGULAR)
        return CUDL_SUCCESS;
    struct newest newest = {"libdevice.", -1, path};
    cudli_folder_each(place, keep_newest, &newest);
    if (newest.version < 0 && family_of(architecture)) {
        snprintf(newest.prefix, sizeof newest.prefix, "libdevice.compute_%d.",
                 family_of(architecture));
        cudli_folder_each(place, keep_newest, &newest);
    }
    if (newest.version < 0)
        return cudli_fail(CUDL_ERROR_NO_TOOLKIT,
                          "%s: %s holds no libdevice for sm_%d. Use one from CUDA 9 or later.",
                          caller, place, architecture);
    return CUDL_SUCCESS;
}

/* Copies are only ever added, so the list needs no lock. */
static struct copy {
    struct copy *next;
    struct cudli_file_stat stamp;
    struct cudli_view bitcode;
} * _Atomic copies;

static const struct copy *find_copy(const struct cudli_file_stat *stamp)
{
    const struct copy *copy = copies;
    while (copy && (copy->stamp.number != stamp->number || copy->stamp.size != stamp->size ||
                    copy->stamp.modified_ns != stamp->modified_ns ||
                    copy->stamp.changed_ns != stamp->changed_ns))
        copy = copy->next;
    return copy;
}

cudl_status cudli_libdevice_read(struct cudli_job *job, struct cudli_view *bitcode)
{
    *bitcode = (struct cudli_view){job->options.libdevice, job->options.libdevice_bytes};
    if (bitcode->data)
        return CUDL_SUCCESS;
    cudli_dependencies_add_stamp(&job->dependencies, job->libdevice);
    struct cudli_file_stat stamp;
    int error = cudli_file_stat_get(job->libdevice, &stamp);
    const struct copy *known = error ? NULL : find_copy(&stamp);
    if (known) {
        *bitcode = known->bitcode;
        return CUDL_SUCCESS;
    }
    /* A copy of a file that may yet change unseen gets a stamp that nothing matches. */
    if (!cudli_file_stat_settle(&stamp))
        stamp.changed_ns = 0;
    char *bytes;
    error = cudli_file_read(job->libdevice, CUDL_COMPILE_INPUT_LIMIT, &bytes, &bitcode->size);
    if (error)
        return cudli_fail(CUDL_ERROR_IO, "%s: cannot read libdevice at %s: %s.", job->caller,
                          job->libdevice, strerror(error));
    struct copy *copy = malloc(sizeof *copy);
    if (!copy) {
        free(bytes);
        return cudli_job_out_of_memory(job);
    }
    bitcode->data = bytes;
    *copy = (struct copy){copies, stamp, *bitcode};
    while (!atomic_compare_exchange_weak(&copies, &copy->next, copy))
        continue;
    return CUDL_SUCCESS;
}
