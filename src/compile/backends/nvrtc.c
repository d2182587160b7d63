/* CUDA C through NVRTC. */
#include "abi.h"
#include "base/settings.h"
#include "bom_headers.h"
#include "compile/arguments.h"
#include "compile/cache/headers.h"
#include "compile/subprocess.h"
#include "nvrtc_table.h"
#include "tools.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_WITH_LIST = 11020,
    FIRST_WITH_LTO_IR = 12000,
    FIRST_WITH_OWN_CACHE = 12090,
};

struct nvrtc {
    struct cudli_nvrtc_table calls;
    int version;
    void *program;
    char name[CUDLI_PATH_MAX];
    struct cudli_bytes marked;       /* the source, if `name` is not its own */
    struct cudli_bytes header_names; /* words */
    struct cudli_bytes header_texts;
};

static cudl_status load(struct cudli_job *job, struct nvrtc *nvrtc)
{
    /* NVRTC asks for its builtins by bare name, and finds them only if they are loaded already. */
    void *library;
    CUDLI_RETURN_ON_ERROR(cudli_tool_load(job, CUDL_TOOLKIT_NVRTC_BUILTINS, &library));
    CUDLI_RETURN_ON_ERROR(cudli_tool_load(job, CUDL_TOOLKIT_NVRTC, &library));
    int major = 0;
    int minor = 0;
    cudli_nvrtc_bind(&nvrtc->calls, CUDLI_OLDEST_DRIVER, library);
    if (nvrtc->calls.Version(&major, &minor) != 0)
        return cudli_fail(CUDL_ERROR_NO_TOOLKIT, "%s: %s is not NVRTC. Reinstall that toolkit.",
                          job->caller,
                          cudl_toolkit_get_part_path(job->toolkit, CUDL_TOOLKIT_NVRTC));
    nvrtc->version = major * 1000 + minor * 10;
    cudli_nvrtc_bind(&nvrtc->calls, nvrtc->version, library);
    cudli_job_credit(job, "NVRTC", nvrtc->version);
    return CUDL_SUCCESS;
}

static cudl_status choose_form(struct cudli_job *job, const struct nvrtc *nvrtc)
{
    int known[128];
    int count = 0;
    if (nvrtc->version < FIRST_WITH_LIST || nvrtc->calls.GetNumSupportedArchs(&count) != 0 ||
        count > (int)(sizeof known / sizeof *known) || nvrtc->calls.GetSupportedArchs(known) != 0)
        return cudli_job_choose_form_by_version(job, CUDL_TOOLKIT_NVRTC);
    int best = 0;
    for (int i = 0; i < count; i++)
        if (known[i] <= job->architecture && known[i] > best)
            best = known[i];
    return cudli_job_choose_form(job, CUDL_TOOLKIT_NVRTC, best);
}

static void add_folder(struct cudli_bytes *words, const char *folder)
{
    char spelling[CUDLI_PATH_MAX];
    cudli_path_for_compiler(folder, spelling);
    cudli_string_list_add(words, "--include-path=", spelling);
}

static void list_arguments(const struct cudli_job *job, int version, struct cudli_bytes *words)
{
    const cudl_compile_options *options = &job->options;
    cudli_string_list_add(words, "--gpu-architecture=", job->result->arch);
    if (job->result->kind == CUDL_CODE_LTO_IR)
        cudli_string_list_add(words, "", "-dlto");
    /* For its own cache NVRTC would load the driver and initialise it, which breaks fork(). */
    if (version >= FIRST_WITH_OWN_CACHE)
        cudli_string_list_add(words, "", "--no-cache");
    cudli_arguments_add_flags(job, CUDLI_DIALECT_NVCC, words);
    for (size_t i = 0; i < options->define_count; i++)
        cudli_string_list_add(words, "--define-macro=", options->defines[i]);
    for (size_t i = 0; i < options->include_folder_count; i++)
        add_folder(words, options->include_folders[i]);
    cudli_arguments_add_given(job, words);
    for (const char *const *folder = cudli_job_toolkit_includes(job); *folder; folder++)
        add_folder(words, *folder);
}

static int create(const struct cudli_job *job, struct nvrtc *nvrtc)
{
    const char *source = job->inputs[0].code.data;
    cudli_path_for_compiler(job->inputs[0].name, nvrtc->name);
    if (strcmp(nvrtc->name, job->inputs[0].name) != 0) {
        cudli_source_add_line_mark(&nvrtc->marked, job->inputs[0].name);
        cudli_bytes_add(&nvrtc->marked, job->inputs[0].code);
        source = cudli_bytes_view(&nvrtc->marked).data;
    }
    int count;
    const char **names = cudli_string_list_array(&nvrtc->header_names, &count);
    const char **texts = cudli_string_list_array(&nvrtc->header_texts, &count);
    int error = CUDLI_NVRTC_ERROR_OUT_OF_MEMORY;
    if (names && texts && !nvrtc->marked.failed)
        error =
            nvrtc->calls.CreateProgram(&nvrtc->program, source, nvrtc->name, count, texts, names);
    free(names);
    free(texts);
    for (size_t i = 0; !error && i < job->options.expression_count; i++)
        error = nvrtc->calls.AddNameExpression(nvrtc->program, job->options.expressions[i]);
    return error;
}

static int compile(struct cudli_job *job, const struct nvrtc *nvrtc)
{
    struct cudli_bytes words = {0};
    int count;
    list_arguments(job, nvrtc->version, &words);
    const char **arguments = cudli_string_list_array(&words, &count);
    int error = arguments ? nvrtc->calls.CompileProgram(nvrtc->program, count, arguments)
                          : CUDLI_NVRTC_ERROR_OUT_OF_MEMORY;
    free(arguments);
    cudli_bytes_free(&words);
    cudli_tool_fetch(nvrtc->calls.GetProgramLogSize, nvrtc->calls.GetProgramLog, nvrtc->program,
                     true, &job->result->log);
    return error;
}

static int collect(struct cudli_job *job, const struct nvrtc *nvrtc)
{
    const struct cudli_nvrtc_table *calls = &nvrtc->calls;
    cudl_compilation *result = job->result;
    for (size_t i = 0; i < job->options.expression_count; i++) {
        const char *lowered;
        int error = calls->GetLoweredName(nvrtc->program, job->options.expressions[i], &lowered);
        if (error)
            return error;
        cudli_string_list_add(&result->names, "", job->options.expressions[i]);
        cudli_string_list_add(&result->names, "", lowered);
    }
    void *program = nvrtc->program;
    if (result->kind == CUDL_CODE_PTX)
        return cudli_tool_fetch(calls->GetPTXSize, calls->GetPTX, program, true, &result->image);
    if (result->kind == CUDL_CODE_CUBIN)
        return cudli_tool_fetch(calls->GetCUBINSize, calls->GetCUBIN, program, false,
                                &result->image);
    if (nvrtc->version < FIRST_WITH_LTO_IR)
        return cudli_tool_fetch(calls->GetNVVMSize, calls->GetNVVM, program, false, &result->image);
    return cudli_tool_fetch(calls->GetLTOIRSize, calls->GetLTOIR, program, false, &result->image);
}

static int attempt(struct cudli_job *job, struct nvrtc *nvrtc)
{
    int error = create(job, nvrtc);
    if (!error)
        error = compile(job, nvrtc);
    if (!error)
        error = collect(job, nvrtc);
    if (nvrtc->program)
        nvrtc->calls.DestroyProgram(&nvrtc->program);
    nvrtc->program = NULL;
    cudli_bytes_free(&nvrtc->marked);
    return error;
}

/* A byte-order mark is an error in line 1, so only such a failure pays to seek marked files. */
static int attempt_with_headers(struct cudli_job *job, struct nvrtc *nvrtc)
{
    for (size_t i = 0; i < job->options.header_count; i++)
        cudli_string_list_add(&nvrtc->header_names, "", job->options.header_names[i]);
    cudli_bytes_add(&nvrtc->header_texts, cudli_bytes_view(&job->header_texts));
    struct cudli_bytes notes = {0};
    int error = attempt(job, nvrtc);
    if (error && strstr(cudl_compilation_get_log(job->result), "(1): error") &&
        cudli_bom_headers_add(job, &nvrtc->header_names, &nvrtc->header_texts, &notes)) {
        cudli_bytes_free(&job->result->log);
        error = attempt(job, nvrtc);
    }
    if (error)
        cudli_bytes_add(&job->result->log, cudli_bytes_view(&notes));
    cudli_bytes_free(&notes);
    cudli_bytes_free(&nvrtc->header_names);
    cudli_bytes_free(&nvrtc->header_texts);
    return error;
}

cudl_status cudli_nvrtc_compile(struct cudli_job *job)
{
    struct nvrtc nvrtc = {0};
    CUDLI_RETURN_ON_ERROR(load(job, &nvrtc));
    CUDLI_RETURN_ON_ERROR(choose_form(job, &nvrtc));
    int error = attempt_with_headers(job, &nvrtc);
    if (error == CUDLI_NVRTC_ERROR_OUT_OF_MEMORY)
        return cudli_job_out_of_memory(job);
    if (error == CUDLI_NVRTC_ERROR_BUILTIN_OPERATION_FAILURE)
        return cudli_fail(CUDL_ERROR_NO_TOOLKIT, "%s: %s cannot use %s. Reinstall that toolkit.",
                          job->caller, job->result->compiler,
                          cudl_toolkit_get_part_path(job->toolkit, CUDL_TOOLKIT_NVRTC_BUILTINS));
    if (error)
        return cudli_job_fail(job, CUDL_ERROR_COMPILE_FAILED, nvrtc.calls.GetErrorString(error));
    return CUDL_SUCCESS;
}
