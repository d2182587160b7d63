/* Links with nvJitLink. */
#include "abi/compilers.h"
#include "compile/arguments.h"
#include "compile/numerics.h"
#include "nvjitlink_table.h"
#include "tools.h"

#include <stdlib.h>

enum {
    FIRST_WITH_PLAIN_NAMES = 12040,
};

static const int input_types[] = {
    [CUDL_CODE_PTX] = CUDLI_NVJITLINK_INPUT_PTX,
    [CUDL_CODE_CUBIN] = CUDLI_NVJITLINK_INPUT_CUBIN,
    [CUDL_CODE_LTO_IR] = CUDLI_NVJITLINK_INPUT_LTOIR,
    [CUDL_CODE_FATBIN] = CUDLI_NVJITLINK_INPUT_FATBIN,
    [CUDL_CODE_OBJECT] = CUDLI_NVJITLINK_INPUT_OBJECT,
    [CUDL_CODE_ARCHIVE] = CUDLI_NVJITLINK_INPUT_LIBRARY,
};

static void use_first_names(struct cudli_nvjitlink_table *calls)
{
    calls->Create = calls->Create_12_0;
    calls->Destroy = calls->Destroy_12_0;
    calls->AddData = calls->AddData_12_0;
    calls->Complete = calls->Complete_12_0;
    calls->GetLinkedCubinSize = calls->GetLinkedCubinSize_12_0;
    calls->GetLinkedCubin = calls->GetLinkedCubin_12_0;
    calls->GetLinkedPtxSize = calls->GetLinkedPtxSize_12_0;
    calls->GetLinkedPtx = calls->GetLinkedPtx_12_0;
    calls->GetErrorLogSize = calls->GetErrorLogSize_12_0;
    calls->GetErrorLog = calls->GetErrorLog_12_0;
    calls->GetInfoLogSize = calls->GetInfoLogSize_12_0;
    calls->GetInfoLog = calls->GetInfoLog_12_0;
}

static bool drops_unused_variables(const struct cudli_job *job)
{
    for (size_t i = 0; i < job->options.argument_count; i++)
        if (strstr(job->options.arguments[i], "-variables"))
            return true;
    return false;
}

static void list_arguments(const struct cudli_job *job, enum cudli_link_mode mode,
                           struct cudli_bytes *list)
{
    cudli_bytes_print(list, "-arch=sm_%d%s%c", job->architecture, job->suffix, '\0');
    if (job->result->kind == CUDL_CODE_PTX)
        cudli_string_list_add(list, "", "-ptx");
    if (mode == CUDLI_LINK_ASSEMBLE) {
        cudli_arguments_add_for_assembler(job, "-Xptxas=", list);
        return;
    }
    if (mode == CUDLI_LINK_OPTIMIZE)
        cudli_string_list_add(list, "", "-lto");
    if (mode == CUDLI_LINK_OPTIMIZE && drops_unused_variables(job))
        cudli_string_list_add(list, "-variables-used=", "*" CUDLI_MARKER_PREFIX "*");
    cudli_arguments_add_flags(job, CUDLI_DIALECT_NVJITLINK, list);
    cudli_arguments_add_given(job, list);
}

/*
 * For a cache of its own nvJitLink would call cuInit(). That breaks fork(), and before 12.5 it
 * fails the link on a machine that has a driver but no GPU. The option against it has two dashes
 * from 12.1 to 12.4, and 12.0 has no cache. A library's file need not tell its version, so this
 * asks it.
 */
static void turn_off_cache(const struct cudli_nvjitlink_table *calls, struct cudli_bytes *list)
{
    static const char *const spellings[] = {"-no-cache", "--no-cache"};
    for (size_t i = 0; i < CUDLI_COUNT_OF(spellings) && !list->failed; i++) {
        void *linker = NULL;
        const char *arch = list->data;
        int error = calls->Create(&linker, 2, (const char *[]){arch, spellings[i]});
        if (linker)
            calls->Destroy(&linker);
        if (error != CUDLI_NVJITLINK_ERROR_UNRECOGNIZED_OPTION) {
            cudli_string_list_add(list, "", spellings[i]);
            return;
        }
    }
}

static int finish(const struct cudli_nvjitlink_table *calls, void *linker, cudl_compilation *result)
{
    int error = calls->Complete(linker);
    if (error)
        return error;
    if (result->kind == CUDL_CODE_PTX)
        return cudli_tool_fetch(calls->GetLinkedPtxSize, calls->GetLinkedPtx, linker, true,
                                &result->image);
    size_t size = 0;
    error = calls->GetLinkedCubinSize(linker, &size);
    char *place = error ? NULL : cudli_bytes_extend(&result->image, size);
    return place ? calls->GetLinkedCubin(linker, place) : error;
}

static int link_all(const struct cudli_nvjitlink_table *calls, const char **arguments,
                    int argument_count, const struct cudli_input *inputs, size_t count,
                    cudl_compilation *result)
{
    void *linker = NULL;
    int error = calls->Create(&linker, (unsigned)argument_count, arguments);
    for (const struct cudli_input *input = inputs; !error && input < inputs + count; input++)
        error = calls->AddData(linker, input_types[input->kind], input->code.data,
                               input->code.size + (input->kind == CUDL_CODE_PTX), input->name);
    if (!error)
        error = finish(calls, linker, result);
    if (linker) {
        cudli_tool_fetch(calls->GetErrorLogSize, calls->GetErrorLog, linker, true, &result->log);
        cudli_tool_fetch(calls->GetInfoLogSize, calls->GetInfoLog, linker, true, &result->log);
        calls->Destroy(&linker);
    }
    return error;
}

cudl_status cudli_nvjitlink_link(struct cudli_job *job, const struct cudli_input *inputs,
                                 size_t count, enum cudli_link_mode mode)
{
    void *library;
    struct cudli_nvjitlink_table calls;
    int version = cudli_tool_version(job, CUDL_TOOLKIT_NVJITLINK);
    CUDLI_RETURN_ON_ERROR(cudli_tool_load(job, CUDL_TOOLKIT_NVJITLINK, &library));
    cudli_nvjitlink_bind(&calls, version, library);
    if (version < FIRST_WITH_PLAIN_NAMES)
        use_first_names(&calls);
    cudli_job_credit(job, "nvJitLink",
                     cudl_toolkit_get_part_version(job->toolkit, CUDL_TOOLKIT_NVJITLINK));

    struct cudli_bytes list = {0};
    int argument_count;
    list_arguments(job, mode, &list);
    turn_off_cache(&calls, &list);
    const char **arguments = cudli_string_list_array(&list, &argument_count);
    int error = 0;
    if (arguments)
        error = link_all(&calls, arguments, argument_count, inputs, count, job->result);
    job->result->image.failed |= !arguments;
    free(arguments);
    cudli_bytes_free(&list);
    if (count == 1 && inputs->kind == CUDL_CODE_PTX)
        cudli_tool_name_ptx(job, "application ptx input", inputs->name);
    if (!error)
        return CUDL_SUCCESS;
    char reason[80];
    snprintf(reason, sizeof reason, "nvJitLink failed with code %d%s", error,
             error == CUDLI_NVJITLINK_ERROR_UNRECOGNIZED_OPTION ? ", an unknown argument" : "");
    return cudli_job_fail(job, CUDL_ERROR_LINK_FAILED, reason);
}
