#include "key.h"

#include "base/process.h"
#include "compile/arguments.h"
#include "records.h"

#include <string.h>

/* Raising this ends the hits of every stored entry. To end fewer, rename a cudli_pipeline. */
enum {
    REVISION = 2
};

/* What the compilers read from the environment. An open variable can name any file. */
static const char plain_variables[] = "LLVM_OVERRIDE_PRODUCER\0NVVM_IR_VER_CHK\0NV_NVVM_VERSION\0"
                                      "LIBNVVM_NVVM_VERSION\0";
static const char open_variables[] = "NVRTC_APPEND_FLAGS\0NVRTCWIZ\0NVVMCCWIZ\0EDG_BASE\0"
                                     "EDG_MODULES_PATH\0DUMP_KNOBS_TO_FILE\0";

/* The compilers read these even when cudl is told to ignore the environment. */
static void add_environment(struct cudli_job *job, struct cudli_bytes *key)
{
    for (const char *name = plain_variables; *name; name += strlen(name) + 1) {
        const char *value = cudli_process_getenv(name);
        if (value) {
            cudli_record_add(key, "ENVN", cudli_view_of(name));
            cudli_record_add(key, "ENVV", cudli_view_of(value));
        }
    }
    for (const char *name = open_variables; *name; name += strlen(name) + 1)
        if (cudli_process_getenv(name))
            cudli_dependencies_forbid_caching(&job->dependencies, name, "is set");
}

static void add_identity(struct cudli_job *job, const char *path, struct cudli_bytes *key)
{
    unsigned char id[CUDLI_BUILD_ID_MAX];
    size_t length = cudli_build_id_read(path, id);
    struct cudli_file_stat file_stat;
    if (length)
        cudli_record_add(key, "BLID", (struct cudli_view){(const char *)id, length});
    else if (cudli_file_stat_get(path, &file_stat) == 0 && cudli_file_stat_settle(&file_stat))
        cudli_record_add_file_stat(key, path, &file_stat);
    else
        cudli_dependencies_forbid_caching(&job->dependencies, path, "cannot be identified");
}

static void add_tools(struct cudli_job *job, struct cudli_bytes *key)
{
    static const cudl_toolkit_part libraries[] = {CUDL_TOOLKIT_NVRTC, CUDL_TOOLKIT_NVRTC_BUILTINS,
                                                  CUDL_TOOLKIT_NVVM, CUDL_TOOLKIT_NVJITLINK};
    for (size_t i = 0; i < CUDLI_COUNT_OF(libraries); i++) {
        const char *path = cudl_toolkit_get_part_path(job->toolkit, libraries[i]);
        if (path) {
            cudli_record_add_number(key, "PART", libraries[i]);
            add_identity(job, path, key);
        }
    }
    if (job->ptxas[0])
        add_identity(job, job->ptxas, key);
    for (const char *const *folder = cudli_job_toolkit_includes(job); *folder; folder++)
        cudli_record_add(key, "TINC", cudli_view_of(*folder));
    cudli_record_add(key, "LDEV", cudli_view_of(job->libdevice));
    cudli_record_add(key, "LBIT",
                     (struct cudli_view){job->options.libdevice, job->options.libdevice_bytes});
}

static void add_list(struct cudli_bytes *key, const char *tag, const char *const *strings,
                     size_t count)
{
    for (size_t i = 0; i < count; i++)
        cudli_record_add(key, tag, cudli_view_of(strings[i]));
}

static void add_arguments(struct cudli_job *job, struct cudli_bytes *key)
{
    add_list(key, "ARGU", job->options.arguments, job->options.argument_count);
    bool has_places = cudli_job_has(job, CUDL_COMPILE_LINE_INFO);
    struct cudli_argument argument;
    for (size_t i = 0; cudli_arguments_next(job, &i, &argument);) {
        has_places |= argument.role == CUDLI_ARGUMENT_PLACES;
        if (argument.role == CUDLI_ARGUMENT_UNKNOWN)
            cudli_dependencies_forbid_caching(&job->dependencies, argument.text,
                                              "is an argument that may name a file");
    }
    char here[CUDLI_PATH_MAX];
    if (has_places && cudli_file_real_path(".", here) == 0)
        cudli_record_add(key, "HERE", cudli_view_of(here));
}

void cudli_key_build(struct cudli_job *job, const char *pipeline, struct cudli_bytes *key)
{
    const cudl_compile_options *options = &job->options;
    cudli_record_add_number(key, "REVN", REVISION);
    cudli_record_add(key, "ROUT", cudli_view_of(pipeline));
    cudli_record_add_number(key, "ARCH", (uint64_t)job->architecture);
    cudli_record_add(key, "SUFX", cudli_view_of(job->suffix));
    cudli_record_add_number(key, "EXCT", job->exact);
    cudli_record_add_number(key, "DRVR", (uint64_t)options->driver_version);
    cudli_record_add_number(key, "OUTP", options->output);
    cudli_record_add_number(key, "FLAG", options->flags);
    add_tools(job, key);
    add_environment(job, key);
    add_arguments(job, key);
    add_list(key, "INCL", options->include_folders, options->include_folder_count);
    add_list(key, "DEFN", options->defines, options->define_count);
    add_list(key, "EXPR", options->expressions, options->expression_count);
    add_list(key, "HDRN", options->header_names, options->header_count);
    cudli_record_add(key, "HDRT", cudli_bytes_view(&job->header_texts));
    for (size_t i = 0; i < job->input_count; i++) {
        cudli_record_add_number(key, "KIND", job->inputs[i].kind);
        cudli_record_add(key, "NAME", cudli_view_of(job->inputs[i].name));
        cudli_record_add(key, "CODE", job->inputs[i].code);
    }
    if (key->failed)
        cudli_dependencies_forbid_caching(&job->dependencies, "the host", "ran out of memory");
}
