/* CUDA C through NVRTC. */
#include "abi/compilers.h"
#include "base/settings.h"
#include "bom_headers.h"
#include "code/ptx_lexer.h"
#include "compile/arguments.h"
#include "compile/numerics.h"
#include "compile/source_text.h"
#include "compile/standard_headers.h"
#include "compile/subprocess.h"
#include "missing_header.h"
#include "nvrtc_table.h"
#include "tools.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_WITH_LIST = 11020,
    FIRST_WITH_DIAG_SUPPRESS = 11080,
    FIRST_WITH_STACK_OPTION = 11080,
    FIRST_WITH_LTO_IR = 12000,
    FIRST_WITH_OWN_CACHE = 12090,
};

struct nvrtc {
    struct cudli_nvrtc_table calls;
    int version;
    void *program;
    char name[CUDLI_PATH_MAX];       /* the source's, as NVRTC can read it */
    struct cudli_bytes source;       /* with what cudl adds to it */
    struct cudli_bytes header_names; /* string lists: the headers in memory */
    struct cudli_bytes header_texts;
    const char *standard_folder; /* where cudl's standard headers have been written, or NULL */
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
    return CUDL_SUCCESS;
}

static cudl_status choose_form(struct cudli_job *job, const struct nvrtc *nvrtc)
{
    int known[128];
    int count = 0;
    if (nvrtc->version < FIRST_WITH_LIST || nvrtc->calls.GetNumSupportedArchs(&count) != 0 ||
        count > (int)CUDLI_COUNT_OF(known) || nvrtc->calls.GetSupportedArchs(known) != 0)
        return cudli_job_choose_form_by_version(job, CUDL_TOOLKIT_NVRTC);
    int best = 0;
    for (int i = 0; i < count; i++)
        if (known[i] <= job->architecture && known[i] > best)
            best = known[i];
    return cudli_job_choose_form(job, CUDL_TOOLKIT_NVRTC, best);
}

static void add_folder(struct cudli_bytes *list, const char *folder)
{
    char spelling[CUDLI_PATH_MAX];
    cudli_path_for_compiler(folder, spelling);
    cudli_string_list_add(list, "--include-path=", spelling);
}

static void add_common_arguments(const struct cudli_job *job, const struct nvrtc *nvrtc,
                                 struct cudli_bytes *list)
{
    cudli_string_list_add(list, "--gpu-architecture=", job->result->arch);
    /* For its own cache NVRTC would load the driver and initialise it, which breaks fork(). */
    if (nvrtc->version >= FIRST_WITH_OWN_CACHE)
        cudli_string_list_add(list, "", "--no-cache");
    /* NVRTC would raise the stack limit of the whole process, though it runs on cudl's stack. */
    bool user_decides = false;
    for (size_t i = 0; i < job->options.argument_count; i++)
        user_decides |= strstr(job->options.arguments[i], "-modify-stack-limit") != NULL;
    if (nvrtc->version >= FIRST_WITH_STACK_OPTION && cudli_nvrtc_has_stack_option && !user_decides)
        cudli_string_list_add(list, "", "--modify-stack-limit=false");
}

static void list_arguments(const struct cudli_job *job, const struct nvrtc *nvrtc,
                           struct cudli_bytes *list)
{
    const cudl_compile_options *options = &job->options;
    add_common_arguments(job, nvrtc, list);
    if (job->result->kind == CUDL_CODE_LTO_IR)
        cudli_string_list_add(list, "", "-dlto");
    cudli_arguments_add_flags(job, CUDLI_DIALECT_NVCC, list);
    for (size_t i = 0; i < options->define_count; i++)
        cudli_string_list_add(list, "--define-macro=", options->defines[i]);
    for (size_t i = 0; i < options->include_folder_count; i++)
        add_folder(list, options->include_folders[i]);
    cudli_arguments_add_given(job, list);
    for (const char *const *folder = cudli_job_toolkit_includes(job); *folder; folder++)
        add_folder(list, *folder);
    if (nvrtc->standard_folder)
        add_folder(list, nvrtc->standard_folder);
    /* libcu++ defines INT8_MAX and its kin again, to the same values. Warning 47 reports that. */
    if (nvrtc->standard_folder && job->reaches_libcudacxx &&
        nvrtc->version >= FIRST_WITH_DIAG_SUPPRESS)
        cudli_string_list_add(list, "", "--diag-suppress=47");
}

static int create(const struct cudli_job *job, struct nvrtc *nvrtc)
{
    cudli_path_for_compiler(job->inputs[0].name, nvrtc->name);
    if (strcmp(nvrtc->name, job->inputs[0].name) != 0)
        cudli_source_add_line_mark(&nvrtc->source, job->inputs[0].name);
    cudli_bytes_add(&nvrtc->source, job->inputs[0].code);
    cudli_numerics_add_marker(job, &nvrtc->source);
    const char *source = cudli_bytes_view(&nvrtc->source).data;
    int count;
    const char **names = cudli_string_list_array(&nvrtc->header_names, &count);
    const char **texts = cudli_string_list_array(&nvrtc->header_texts, &count);
    int error = CUDLI_NVRTC_ERROR_OUT_OF_MEMORY;
    if (names && texts && !nvrtc->source.failed)
        error =
            nvrtc->calls.CreateProgram(&nvrtc->program, source, nvrtc->name, count, texts, names);
    free(names);
    free(texts);
    for (size_t i = 0; !error && i < job->options.expression_count; i++)
        error = nvrtc->calls.AddNameExpression(nvrtc->program, job->options.expressions[i]);
    return error;
}

/* Frees the string list `list`. */
static int compile(const struct nvrtc *nvrtc, struct cudli_bytes *list, struct cudli_bytes *log)
{
    int count;
    const char **arguments = cudli_string_list_array(list, &count);
    int error = arguments ? nvrtc->calls.CompileProgram(nvrtc->program, count, arguments)
                          : CUDLI_NVRTC_ERROR_OUT_OF_MEMORY;
    free(arguments);
    cudli_bytes_free(list);
    cudli_tool_fetch(nvrtc->calls.GetProgramLogSize, nvrtc->calls.GetProgramLog, nvrtc->program,
                     true, log);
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
    struct cudli_bytes list = {0};
    cudli_bytes_free(&job->result->log);
    int error = create(job, nvrtc);
    if (!error) {
        list_arguments(job, nvrtc, &list);
        error = compile(nvrtc, &list, &job->result->log);
    }
    if (!error)
        error = collect(job, nvrtc);
    if (nvrtc->program)
        nvrtc->calls.DestroyProgram(&nvrtc->program);
    nvrtc->program = NULL;
    cudli_bytes_free(&nvrtc->source);
    return error;
}

static int attempt_with_clean_headers(struct cudli_job *job, struct nvrtc *nvrtc)
{
    for (size_t i = 0; i < job->options.header_count; i++)
        cudli_string_list_add(&nvrtc->header_names, "", job->options.header_names[i]);
    cudli_bytes_add(&nvrtc->header_texts, cudli_bytes_view(&job->header_texts));
    struct cudli_bytes notes = {0};
    if (job->has_unclean_header)
        cudli_bom_headers_add(job, &nvrtc->header_names, &nvrtc->header_texts, &notes);
    int error = attempt(job, nvrtc);
    if (error)
        cudli_bytes_add(&job->result->log, cudli_bytes_view(&notes));
    cudli_bytes_free(&notes);
    cudli_bytes_free(&nvrtc->header_names);
    cudli_bytes_free(&nvrtc->header_texts);
    return error;
}

/* NVRTC searches headers in memory first, so only files in a last include folder can come last. */
static cudl_status write_standard_headers(struct cudli_job *job, const char *folder)
{
    cudl_status status = CUDL_SUCCESS;
    for (const struct cudli_standard_header *each = cudli_standard_headers;
         each->name && status == CUDL_SUCCESS; each++) {
        char path[CUDLI_PATH_MAX];
        struct cudli_bytes text = {0};
        cudli_bytes_print(&text, "#line 1 \"<cudl>/%s\"\n%s", each->name, each->text);
        status = cudli_tool_write(job, folder, each->name, &text, path);
        cudli_bytes_free(&text);
    }
    cudli_dependencies_add_standard_headers(&job->dependencies);
    return status;
}

/* `standard_folder` is an empty folder for cudl's standard headers, or NULL to do without them. */
static cudl_status compile_source(struct cudli_job *job, const char *standard_folder)
{
    struct nvrtc nvrtc = {.standard_folder = standard_folder};
    CUDLI_RETURN_ON_ERROR(load(job, &nvrtc));
    CUDLI_RETURN_ON_ERROR(choose_form(job, &nvrtc));
    if (standard_folder)
        CUDLI_RETURN_ON_ERROR(write_standard_headers(job, standard_folder));
    else
        cudli_job_credit(job, "NVRTC", nvrtc.version);
    int error = attempt_with_clean_headers(job, &nvrtc);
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

/*
 * The standard headers join in only after NVRTC has missed one. A source that compiles without them
 * then gets the same code as from NVRTC alone, whatever it asks __has_include.
 */
cudl_status cudli_nvrtc_compile(struct cudli_job *job)
{
    cudl_status status = compile_source(job, NULL);
    if (status == CUDL_ERROR_COMPILE_FAILED &&
        cudli_standard_header_find(cudli_missing_header(job)))
        return cudli_tool_in_temporary_folder(job, compile_source);
    return status;
}

/*
 * NVRTC takes no PTX as its input, but it copies inline assembly into the PTX that it assembles. So
 * the assembly here closes the function around it, states the whole module, and opens another
 * function for NVRTC's closing brace. Nothing calls either function, so the cubin has neither.
 */
static bool wrap_ptx(const char *ptx, struct cudli_bytes *source)
{
    struct cudli_ptx_header header;
    if (!cudli_ptx_read_header(ptx, &header))
        return false;
    struct cudli_view token = cudli_ptx_token_after(header.target_token);
    if (!cudli_ptx_take(&token, ".address_size") || !cudli_ptx_token_is(token, "64"))
        return false;
    cudli_bytes_print(source,
                      "__device__ __noinline__ __attribute__((used)) void cudl_before_ptx() "
                      "{ asm volatile(\"}");
    for (const char *at = token.data + token.size; *at;) {
        size_t plain = strcspn(at, "\\\"\n?");
        cudli_bytes_add(source, (struct cudli_view){at, plain});
        at += plain;
        if (*at)
            cudli_bytes_print(source, "\\%03o", *at++);
    }
    cudli_bytes_print(source, "\\n.func cudl_after_ptx() {\"); }\n");
    return !source->failed;
}

bool cudli_nvrtc_assemble(struct cudli_job *job, const char *ptx)
{
    struct nvrtc nvrtc = {0};
    struct cudli_bytes list = {0};
    struct cudli_bytes log = {0};
    struct cudli_bytes cubin = {0};
    bool done = wrap_ptx(ptx, &nvrtc.source) && load(job, &nvrtc) == CUDL_SUCCESS &&
                nvrtc.calls.CreateProgram(&nvrtc.program, nvrtc.source.data, "cudl_ptx.cu", 0, NULL,
                                          NULL) == 0;
    if (done) {
        add_common_arguments(job, &nvrtc, &list);
        cudli_arguments_add_for_assembler(job, "-Xptxas=", &list);
        done = compile(&nvrtc, &list, &log) == 0 &&
               cudli_tool_fetch(nvrtc.calls.GetCUBINSize, nvrtc.calls.GetCUBIN, nvrtc.program,
                                false, &cubin) == 0 &&
               cubin.size > 0;
        nvrtc.calls.DestroyProgram(&nvrtc.program);
    }
    if (done) {
        cudli_job_credit(job, "NVRTC", nvrtc.version);
        cudli_bytes_add(&job->result->log, cudli_bytes_view(&log));
        cudli_bytes_free(&job->result->image);
        cudli_bytes_add(&job->result->image, cudli_bytes_view(&cubin));
    }
    cudli_bytes_free(&nvrtc.source);
    cudli_bytes_free(&log);
    cudli_bytes_free(&cubin);
    return done;
}
