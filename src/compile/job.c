#include "job.h"

#include "base/settings.h"
#include "base/sized.h"
#include "base/text.h"
#include "code/detect.h"
#include "code/ptx_lexer.h"
#include "process_guard.h"
#include "source_text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALL_FLAGS = CUDL_COMPILE_LINE_INFO * 2 - 1,
    MOST_STRINGS = 1 << 20,
};

cudl_status cudli_job_out_of_memory(const struct cudli_job *job)
{
    return cudli_fail(CUDL_ERROR_OUT_OF_HOST_MEMORY, "%s: the host ran out of memory.",
                      job->caller);
}

static cudl_status check_limit(const struct cudli_job *job, const char *name, size_t size)
{
    if (size <= CUDL_COMPILE_INPUT_LIMIT)
        return CUDL_SUCCESS;
    return cudli_fail(CUDL_ERROR_TOO_LARGE,
                      "%s: %s is over the limit of 256 MiB. Split it, and link the parts.",
                      job->caller, name);
}

static cudl_status check_strings(const struct cudli_job *job, const char *field,
                                 const char *const *strings, size_t count, bool may_be_empty)
{
    if (count > MOST_STRINGS)
        return cudli_fail(CUDL_ERROR_TOO_LARGE, "%s: %zu %s are more than the limit of %d.",
                          job->caller, count, field, MOST_STRINGS);
    for (size_t i = 0; i < count; i++) {
        if (!strings || !strings[i] || (!strings[i][0] && !may_be_empty))
            return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: %s[%zu] is NULL or empty.",
                              job->caller, field, i);
        CUDLI_RETURN_ON_ERROR(
            check_limit(job, field, strnlen(strings[i], CUDL_COMPILE_INPUT_LIMIT + 1)));
    }
    return CUDL_SUCCESS;
}

static cudl_status check_lists(const struct cudli_job *job)
{
    const cudl_compile_options *given = &job->options;
    const struct {
        const char *field;
        const char *const *strings;
        size_t count;
        bool may_be_empty;
    } lists[] = {
        {"include_folders", given->include_folders, given->include_folder_count, false},
        {"defines", given->defines, given->define_count, false},
        {"header_names", given->header_names, given->header_count, false},
        {"header_texts", given->header_texts, given->header_count, true},
        {"expressions", given->expressions, given->expression_count, false},
        {"arguments", given->arguments, given->argument_count, false},
    };
    for (size_t i = 0; i < CUDLI_COUNT_OF(lists); i++)
        CUDLI_RETURN_ON_ERROR(check_strings(job, lists[i].field, lists[i].strings, lists[i].count,
                                            lists[i].may_be_empty));
    for (size_t i = 0; i < given->define_count; i++)
        if (strpbrk(given->defines[i], "\r\n"))
            return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: defines[%zu] has more than one line.",
                              job->caller, i);
    for (size_t i = 0; i < given->argument_count; i++) {
        const char *name = given->arguments[i] + strspn(given->arguments[i], "-");
        if (name > given->arguments[i] &&
            (strncmp(name, "arch", 4) == 0 || strncmp(name, "gpu-arch", 8) == 0))
            return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                              "%s: cudl passes the architecture itself. Give it as the arch, not "
                              "as the argument %s.",
                              job->caller, given->arguments[i]);
    }
    return CUDL_SUCCESS;
}

static cudl_status check_options(const struct cudli_job *job)
{
    const cudl_compile_options *given = &job->options;
    const char *fault = NULL;
    if (given->flags & ~(uint64_t)ALL_FLAGS)
        fault = "hold a flag that this cudl does not know";
    else if (given->output && (given->output < CUDL_CODE_PTX || given->output > CUDL_CODE_LTO_IR))
        fault = "ask for an output that is not a cubin, PTX or LTO-IR";
    else if (given->driver_version && given->driver_version < CUDLI_OLDEST_DRIVER)
        fault = "hold no driver_version from 11.0 on. Write 12.4 as 12040";
    else if (!given->libdevice != !given->libdevice_bytes)
        fault = "need both libdevice and libdevice_bytes, or neither";
    else if (given->libdevice && given->libdevice_path)
        fault = "give libdevice both as bytes and as a path";
    if (fault)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: the options %s.", job->caller, fault);
    CUDLI_RETURN_ON_ERROR(check_limit(job, "libdevice", given->libdevice_bytes));
    return check_lists(job);
}

cudl_status cudli_job_init(struct cudli_job *job, const struct cudli_job_request *request)
{
    size_t input_count = request->input_count;
    *job = (struct cudli_job){.caller = request->caller};
    CUDLI_RETURN_ON_ERROR(cudli_sized_read(&job->options, sizeof job->options, request->options,
                                           "cudl_compile_options"));
    CUDLI_RETURN_ON_ERROR(check_options(job));
    for (size_t i = 0; i < job->options.header_count; i++) {
        cudli_text_add(&job->header_texts, cudli_view_of(job->options.header_texts[i]));
        cudli_string_list_add(&job->header_texts, "", "");
    }
    job->inputs = calloc(input_count, sizeof *job->inputs);
    job->input_count = job->inputs ? input_count : 0;
    job->result = calloc(1, sizeof *job->result);
    if (!job->inputs || !job->result || job->header_texts.failed)
        return cudli_job_out_of_memory(job);
    return CUDL_SUCCESS;
}

void cudli_job_free(struct cudli_job *job)
{
    for (size_t i = 0; i < job->input_count; i++)
        cudli_bytes_free(&job->inputs[i].owned);
    free(job->inputs);
    cudli_bytes_free(&job->header_texts);
    cudl_toolkit_destroy(job->toolkit);
    cudli_dependencies_free(&job->dependencies);
    cudl_compilation_destroy(job->result);
    if (job->uses_libraries)
        cudli_process_guard_leave();
}

cudl_status cudli_job_set_input(struct cudli_job *job, size_t index, cudl_code_kind kind,
                                const char *name, const void *code, size_t size)
{
    struct cudli_input *input = &job->inputs[index];
    if (!code || (unsigned)kind > CUDL_CODE_ARCHIVE)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: %s is %s.", job->caller, name,
                          code ? "of a kind that this cudl does not know" : "NULL");
    struct cudli_view given = {code, size ? size : strnlen(code, CUDL_COMPILE_INPUT_LIMIT + 1)};
    CUDLI_RETURN_ON_ERROR(check_limit(job, name, given.size));
    kind = kind ? kind : cudli_code_kind_of(given);
    *input = (struct cudli_input){.kind = kind, .name = name, .code = given};
    if (kind > CUDL_CODE_PTX || (kind == CUDL_CODE_NVVM_IR && cudli_code_is_bitcode(given)))
        return size ? CUDL_SUCCESS
                    : cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: %s is binary, so give its size.",
                                 job->caller, name);
    if (!(kind == CUDL_CODE_PTX ? cudli_ptx_add_text : cudli_text_add)(&input->owned, given))
        return cudli_fail(
            CUDL_ERROR_INVALID_VALUE,
            "%s: %s is not text: it holds a NUL byte, or damaged UTF-16. Save it as UTF-8.",
            job->caller, name);
    input->code = cudli_bytes_view(&input->owned);
    return input->owned.failed ? cudli_job_out_of_memory(job) : CUDL_SUCCESS;
}

cudl_status cudli_job_check_nesting(const struct cudli_job *job, const char *name,
                                    struct cudli_view text)
{
    size_t line = cudli_source_find_deep_nesting(text);
    if (line == 0)
        return CUDL_SUCCESS;
    return cudli_fail(CUDL_ERROR_TOO_LARGE,
                      "%s: line %zu of %s nests brackets deeper than the limit of %d. Split the "
                      "expression with temporary variables.",
                      job->caller, line, name, CUDL_COMPILE_NESTING_LIMIT);
}

void cudli_job_credit(struct cudli_job *job, const char *title, int version)
{
    char *list = job->result->compiler;
    size_t used = strlen(list);
    char number[24] = "";
    if (version)
        snprintf(number, sizeof number, " %d.%d", CUDLI_VERSION_PARTS(version));
    snprintf(list + used, sizeof job->result->compiler - used, "%s%s%s", used ? ", " : "", title,
             number);
}

static const char *first_error(const char *log)
{
    const char *first = NULL;
    for (const char *marker = "error\0ERROR\0fatal\0"; *marker; marker += strlen(marker) + 1) {
        const char *found = strstr(log, marker);
        if (found && (!first || found < first))
            first = found;
    }
    while (first && first > log && first[-1] != '\n')
        first--;
    return first ? first : log + strspn(log, " \n");
}

cudl_status cudli_job_fail(struct cudli_job *job, cudl_status status, const char *reason)
{
    if (!*first_error(cudl_compilation_get_log(job->result)))
        cudli_bytes_print(&job->result->log, "error: %s\n", reason);
    const char *line = first_error(cudl_compilation_get_log(job->result));
    bool link = status == CUDL_ERROR_LINK_FAILED;
    return cudli_fail(status, "%s: %s did not %s: %.*s", job->caller,
                      link ? "the inputs" : job->inputs[0].name, link ? "link" : "compile",
                      (int)strcspn(line, "\n"), line);
}
