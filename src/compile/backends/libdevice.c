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

/* While jobs run, copies are only ever added, so the list needs no lock. */
static struct copy {
    struct copy *next;
    struct cudli_file_stat file_stat;
    struct cudli_view bitcode;
} * _Atomic copies;

/*
 * Runs when cudl is unloaded, after the destructors of the plugin that it may be linked into. At
 * the exit of a process, another thread may still be compiling with a copy.
 */
__attribute__((destructor(101))) static void free_copies(void)
{
    struct copy *copy = atomic_exchange(&copies, NULL);
    while (copy && !cudli_job_any_running()) {
        struct copy *next = copy->next;
        free((void *)copy->bitcode.data);
        free(copy);
        copy = next;
    }
}

static const struct copy *find_copy(const struct cudli_file_stat *file_stat)
{
    const struct copy *copy = copies;
    while (copy && (copy->file_stat.number != file_stat->number ||
                    copy->file_stat.size != file_stat->size ||
                    copy->file_stat.modified_ns != file_stat->modified_ns ||
                    copy->file_stat.changed_ns != file_stat->changed_ns))
        copy = copy->next;
    return copy;
}

cudl_status cudli_libdevice_read(struct cudli_job *job, struct cudli_view *bitcode)
{
    *bitcode = (struct cudli_view){job->options.libdevice, job->options.libdevice_bytes};
    if (bitcode->data)
        return CUDL_SUCCESS;
    cudli_dependencies_add_file_stat(&job->dependencies, job->libdevice);
    struct cudli_file_stat file_stat;
    int error = cudli_file_stat_get(job->libdevice, &file_stat);
    const struct copy *known = error ? NULL : find_copy(&file_stat);
    if (known) {
        *bitcode = known->bitcode;
        return CUDL_SUCCESS;
    }
    /* A copy of a file that may yet change unseen gets a file status that nothing matches. */
    if (!cudli_file_stat_settle(&file_stat))
        file_stat.changed_ns = 0;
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
    *copy = (struct copy){copies, file_stat, *bitcode};
    while (!atomic_compare_exchange_weak(&copies, &copy->next, copy))
        continue;
    return CUDL_SUCCESS;
}
