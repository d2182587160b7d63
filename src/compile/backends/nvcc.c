/*
 * CUDA C through nvcc. It hands its own arguments to a shell, so the source's name, the expressions
 * and any macro with unusual characters travel in the text of the source instead.
 */
#include "base/paths.h"
#include "compile/arguments.h"
#include "compile/numerics.h"
#include "compile/source_text.h"
#include "compile/subprocess.h"
#include "toolkit/toolkits.h"
#include "tools.h"

#include <string.h>

#define EXPRESSION_VARIABLE "cudl_expression_%zu"

static cudl_status check_path(const struct cudli_job *job, const char *path)
{
    const char *bad = strchr(path, ',') ? "," : strpbrk(path, cudli_shell_letters);
    if (!bad && !strstr(path, "\\\\") && path[strlen(path) - 1] != '\\')
        return CUDL_SUCCESS;
    return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                      "%s: nvcc would misread the '%c' in %s. Use NVRTC, or another folder.",
                      job->caller, bad ? *bad : '\\', path);
}

static cudl_status write_header(const struct cudli_job *job, const char *folder, const char *name,
                                const char *body)
{
    if (cudli_path_is_rooted(name) || strstr(name, "../") || strstr(name, "..\\"))
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: for nvcc a header in memory needs a relative name with no \"..\", "
                          "unlike %s.",
                          job->caller, name);
    char path[CUDLI_PATH_MAX];
    struct cudli_bytes text = {0};
    cudli_source_add_line_mark(&text, name);
    cudli_bytes_add(&text, cudli_view_of(body));
    cudl_status status = cudli_tool_write(job, folder, name, &text, path);
    cudli_bytes_free(&text);
    return status;
}

/* Such a macro can go on the command line, and so also reaches the headers that nvcc adds. */
static bool is_safe_in_shell(const char *define)
{
    return !define[strspn(define, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                                  "0123456789_=.+-")];
}

static cudl_status write_source(const struct cudli_job *job, const char *folder,
                                char path[CUDLI_PATH_MAX])
{
    const cudl_compile_options *options = &job->options;
    struct cudli_bytes text = {0};
    for (size_t i = 0; i < options->define_count; i++)
        if (!is_safe_in_shell(options->defines[i]))
            cudli_source_add_definition(&text, options->defines[i]);
    cudli_source_add_line_mark(&text, job->inputs[0].name);
    cudli_bytes_add(&text, job->inputs[0].code);
    cudli_bytes_print(&text, "\n\n");
    /* An address instantiates a template, and shows its lowered name in the PTX. */
    for (size_t i = 0; i < options->expression_count; i++) {
        cudli_source_add_line_mark(&text, options->expressions[i]);
        cudli_bytes_print(&text,
                          "__device__ const void *" EXPRESSION_VARIABLE " = (const void *)(%s);\n",
                          i, options->expressions[i]);
    }
    cudli_numerics_add_marker(job, &text);
    cudl_status status = cudli_tool_write(job, folder, "cudl_source.cu", &text, path);
    cudli_bytes_free(&text);
    return status;
}

static cudl_status add_folder(const struct cudli_job *job, const char *folder,
                              struct cudli_bytes *arguments)
{
    cudli_string_list_add(arguments, "--include-path=", folder);
    return check_path(job, folder);
}

/* Quoted includes must be searched for in the folder of the source's name, and angled ones must
 * not. */
static cudl_status add_source_folder(const struct cudli_job *job, struct cudli_bytes *arguments)
{
    const char *name = job->inputs[0].name;
    char folder[CUDLI_PATH_MAX];
    cudli_path_format(folder, "%.*s.", (int)(cudli_path_name(name) - name), name);
    if (!cudli_host_compiler_has_iquote)
        return add_folder(job, folder, arguments);
    cudli_bytes_print(arguments, "--compiler-options=-iquote,\"%s\"%c", folder, '\0');
    return check_path(job, folder);
}

static cudl_status prepare(const struct cudli_job *job, const char *folder,
                           struct cudli_bytes *arguments)
{
    const cudl_compile_options *options = &job->options;
    char sources[CUDLI_PATH_MAX];
    char source[CUDLI_PATH_MAX];
    cudli_path_format(sources, "%s/sources", folder);
    cudli_string_list_add(arguments, "",
                          cudl_toolkit_get_part_path(job->toolkit, CUDL_TOOLKIT_NVCC));
    CUDLI_RETURN_ON_ERROR(add_folder(job, sources, arguments));
    CUDLI_RETURN_ON_ERROR(add_source_folder(job, arguments));
    for (size_t i = 0; i < options->include_folder_count; i++)
        CUDLI_RETURN_ON_ERROR(add_folder(job, options->include_folders[i], arguments));
    for (size_t i = 0; i < options->define_count; i++)
        if (is_safe_in_shell(options->defines[i]))
            cudli_string_list_add(arguments, "-D", options->defines[i]);
    const char *text = NULL;
    for (size_t i = 0; (text = cudli_string_list_next(&job->header_texts, text)); i++)
        CUDLI_RETURN_ON_ERROR(write_header(job, sources, options->header_names[i], text));
    CUDLI_RETURN_ON_ERROR(write_source(job, sources, source));
    cudli_string_list_add(arguments, "", source);
    /* For compute_XX, nvcc would write PTX to the file that is meant for LTO-IR. */
    bool is_ptx = job->result->kind == CUDL_CODE_PTX;
    cudli_string_list_add(arguments,
                          is_ptx ? "--gpu-architecture=compute" : "--gpu-architecture=sm",
                          strchr(job->result->arch, '_'));
    cudli_arguments_add_flags(job, CUDLI_DIALECT_NVCC, arguments);
    cudli_arguments_add_given(job, arguments);
    return CUDL_SUCCESS;
}

static cudl_status run(struct cudli_job *job, const char *folder, struct cudli_bytes *arguments,
                       cudl_code_kind kind, struct cudli_bytes *output)
{
    char product[CUDLI_PATH_MAX];
    size_t shared = arguments->size;
    cudli_path_format(product, "%s/product-%d", folder, (int)kind);
    cudli_string_list_add(arguments, "--output-file=", product);
    if (kind == CUDL_CODE_LTO_IR) {
        cudli_string_list_add(arguments, "", "-dlto");
        cudli_string_list_add(arguments, "", "-rdc=true");
        cudli_string_list_add(arguments, "", "-ltoir");
    } else {
        cudli_string_list_add(arguments, "", kind == CUDL_CODE_PTX ? "-ptx" : "-cubin");
    }
    cudl_status status = cudli_tool_run(job, arguments, folder, product, output);
    arguments->size = shared;
    return status;
}

static cudl_status read_names(struct cudli_job *job, const char *ptx)
{
    for (size_t i = 0; i < job->options.expression_count; i++) {
        char start[64];
        snprintf(start, sizeof start, " " EXPRESSION_VARIABLE " = ", i);
        const char *name = strstr(ptx, start);
        if (!name)
            return cudli_fail(CUDL_ERROR_NOT_FOUND, "%s: \"%s\" names no kernel or variable.",
                              job->caller, job->options.expressions[i]);
        name += strlen(start);
        name += strncmp(name, "generic(", 8) == 0 ? 8 : 0;
        cudli_string_list_add(&job->result->names, "", job->options.expressions[i]);
        cudli_bytes_print(&job->result->names, "%.*s%c", (int)strcspn(name, ");"), name, '\0');
    }
    return CUDL_SUCCESS;
}

static cudl_status find_names(struct cudli_job *job, const char *folder,
                              struct cudli_bytes *arguments)
{
    cudl_compilation *result = job->result;
    if (result->kind == CUDL_CODE_PTX)
        return read_names(job, cudli_bytes_view(&result->image).data);
    struct cudli_bytes ptx = {0};
    size_t logged = result->log.size;
    cudl_status status = run(job, folder, arguments, CUDL_CODE_PTX, &ptx);
    if (status == CUDL_SUCCESS) {
        /* The second run only repeats the warnings. */
        result->log.size = logged;
        cudli_bytes_extend(&result->log, 0);
        status = read_names(job, cudli_bytes_view(&ptx).data);
    }
    cudli_bytes_free(&ptx);
    return status;
}

static cudl_status compile_in(struct cudli_job *job, const char *folder)
{
    struct cudli_bytes arguments = {0};
    cudl_status status = prepare(job, folder, &arguments);
    if (status == CUDL_SUCCESS)
        status = run(job, folder, &arguments, job->result->kind, &job->result->image);
    if (status == CUDL_SUCCESS && job->options.expression_count > 0)
        status = find_names(job, folder, &arguments);
    cudli_bytes_free(&arguments);
    return status;
}

cudl_status cudli_nvcc_compile(struct cudli_job *job)
{
    cudli_job_credit(job, "nvcc", cudl_toolkit_get_part_version(job->toolkit, CUDL_TOOLKIT_NVCC));
    CUDLI_RETURN_ON_ERROR(cudli_job_choose_form_by_version(job, CUDL_TOOLKIT_NVCC));
    return cudli_tool_in_temporary_folder(job, compile_in);
}
