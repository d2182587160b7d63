/* What the compilers have in common: loading the libraries, and running the programs. */
#include "tools.h"

#include "base/library.h"
#include "base/paths.h"
#include "compile/private_files.h"
#include "compile/process_guard.h"
#include "compile/subprocess.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

cudl_status cudli_tool_load(struct cudli_job *job, cudl_toolkit_part part, void **library)
{
    const char *path = cudl_toolkit_get_part_path(job->toolkit, part);
    char reason[512];
    const char *refusal = job->uses_libraries ? NULL : cudli_process_guard_enter();
    if (refusal)
        return cudli_fail(CUDL_ERROR_NOT_SUPPORTED, "%s: %s", job->caller, refusal);
    job->uses_libraries = true;
    *library = cudli_library_open_loaded(path);
    if (!*library && (*library = cudli_library_open(path, reason, sizeof reason)))
        cudli_process_guard_cover_library();
    if (!*library)
        return cudli_fail(CUDL_ERROR_NO_TOOLKIT, "%s: cannot load %s: %s. Reinstall that toolkit.",
                          job->caller, path, reason);
    /* The key names the file, while the process may still hold the one from before an upgrade. */
    if (!cudli_library_is_current(*library, path))
        cudli_dependencies_forbid_caching(&job->dependencies, path,
                                          "was replaced after it was loaded");
    return CUDL_SUCCESS;
}

int cudli_tool_version(const struct cudli_job *job, cudl_toolkit_part part)
{
    int version = cudl_toolkit_get_part_version(job->toolkit, part);
    return version ? version : UINT16_MAX;
}

int cudli_tool_fetch(int (*get_size)(void *, size_t *), int (*get)(void *, char *), void *handle,
                     bool text, struct cudli_bytes *bytes)
{
    size_t size = 0;
    int error = get_size(handle, &size);
    char *place = error || size == 0 ? NULL : cudli_bytes_extend(bytes, size);
    if (!place)
        return error;
    place[0] = '\0';
    error = get(handle, place);
    if (text)
        bytes->size -= size - strlen(place);
    return error;
}

void cudli_tool_name_ptx(struct cudli_job *job, const char *alias, const char *name)
{
    /* The lines of PTX that libnvvm made are not those of the user's file. */
    const char *prefix = job->inputs[0].kind == CUDL_CODE_NVVM_IR ? "the PTX of " : "";
    struct cudli_bytes *log = &job->result->log;
    struct cudli_bytes renamed = {.failed = log->failed};
    const char *at = cudli_bytes_view(log).data;
    for (const char *found; (found = strstr(at, alias)); at = found + strlen(alias))
        cudli_bytes_print(&renamed, "%.*s%s%s", (int)(found - at), at, prefix, name);
    cudli_bytes_add(&renamed, cudli_view_of(at));
    cudli_bytes_free(log);
    *log = renamed;
}

struct folder_work {
    struct cudli_job *job;
    cudl_status (*work)(struct cudli_job *, const char *);
    cudl_status status;
};

static void do_work(const char *folder, void *user)
{
    struct folder_work *call = user;
    call->status = call->work(call->job, folder);
}

cudl_status cudli_tool_in_temporary_folder(struct cudli_job *job,
                                           cudl_status (*work)(struct cudli_job *,
                                                               const char *folder))
{
    struct folder_work call = {job, work, CUDL_SUCCESS};
    int error = cudli_with_temporary_folder(do_work, &call);
    if (error)
        return cudli_fail(CUDL_ERROR_IO, "%s: cannot make a temporary folder: %s. Check TMPDIR.",
                          job->caller, strerror(error));
    return call.status;
}

cudl_status cudli_tool_write(const struct cudli_job *job, const char *folder, const char *name,
                             const struct cudli_bytes *bytes, char path[CUDLI_PATH_MAX])
{
    if (bytes->failed)
        return cudli_job_out_of_memory(job);
    int error = cudli_path_format(path, "%s/%s", folder, name) ? cudli_private_make_parents(path)
                                                               : ENAMETOOLONG;
    if (!error)
        error = cudli_private_replace(path, bytes->data, bytes->size);
    if (error)
        return cudli_fail(CUDL_ERROR_IO, "%s: cannot write %s: %s.", job->caller, path,
                          strerror(error));
    return CUDL_SUCCESS;
}

static void add_file(struct cudli_bytes *bytes, const char *path)
{
    char *data;
    size_t size;
    bytes->failed |= cudli_file_read(path, INT32_MAX, &data, &size) == ENOMEM;
    cudli_bytes_add(bytes, (struct cudli_view){data, size});
    free(data);
}

cudl_status cudli_tool_run(struct cudli_job *job, const struct cudli_bytes *command,
                           const char *folder, const char *product, struct cudli_bytes *output)
{
    char log[CUDLI_PATH_MAX];
    int count;
    const char **arguments = cudli_string_list_array(command, &count);
    if (!arguments)
        return cudli_job_out_of_memory(job);
    int exit_status = 0;
    int error = cudli_path_format(log, "%s/log", folder)
                    ? cudli_subprocess_run(arguments, folder, log, &exit_status)
                    : ENAMETOOLONG;
    free(arguments);
    /* The program has ended, but this process ignores SIGCHLD or reaped it elsewhere. */
    if (error == ECHILD) {
        struct cudli_file_info info;
        exit_status = cudli_file_info(product, &info) != 0 || info.size == 0;
        error = 0;
    }
    if (error)
        return cudli_fail(CUDL_ERROR_IO, "%s: cannot run %s to its end: %s.", job->caller,
                          command->data, strerror(error));
    add_file(&job->result->log, log);
    if (exit_status == 0) {
        add_file(output, product);
        return CUDL_SUCCESS;
    }
    cudli_bytes_print(&job->result->log, "error: %s %s %d\n", command->data,
                      exit_status > 0 ? "exited with status" : "was ended by signal",
                      abs(exit_status));
    return cudli_job_fail(job, CUDL_ERROR_COMPILE_FAILED, "");
}
