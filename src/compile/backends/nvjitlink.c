/* Linking with nvJitLink. */
#include "abi.h"
#include "compile/arguments.h"
#include "nvjitlink_table.h"
#include "tools.h"

#include <stdlib.h>

enum {
    FIRST_WITH_PLAIN_NAMES = 12040,
    FIRST_WITH_OWN_CACHE = 12090,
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

static void list_arguments(const struct cudli_job *job, bool optimise, bool own,
                           struct cudli_bytes *words)
{
    cudli_bytes_print(words, "-arch=sm_%d%s%c", job->architecture, job->suffix, '\0');
    if (optimise)
        cudli_string_list_add(words, "", "-lto");
    if (job->result->kind == CUDL_CODE_PTX)
        cudli_string_list_add(words, "", "-ptx");
    /* For its own cache nvJitLink would load the driver and initialise it, which breaks fork(). */
    if (cudli_tool_version(job, CUDL_TOOLKIT_NVJITLINK) >= FIRST_WITH_OWN_CACHE)
        cudli_string_list_add(words, "", "-no-cache");
    cudli_arguments_add_flags(job, CUDLI_DIALECT_NVJITLINK, words);
    if (own)
        cudli_arguments_add_given(job, words);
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
                                 size_t count, bool own)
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

    bool optimise = false;
    for (size_t i = 0; i < count; i++)
        optimise |= inputs[i].kind == CUDL_CODE_LTO_IR;
    struct cudli_bytes words = {0};
    int argument_count;
    list_arguments(job, optimise, own, &words);
    const char **arguments = cudli_string_list_array(&words, &argument_count);
    int error = 0;
    if (arguments)
        error = link_all(&calls, arguments, argument_count, inputs, count, job->result);
    job->result->image.failed |= !arguments;
    free(arguments);
    cudli_bytes_free(&words);
    if (count == 1 && inputs->kind == CUDL_CODE_PTX)
        cudli_tool_name_ptx(job, "application ptx input", inputs->name);
    if (!error)
        return CUDL_SUCCESS;
    char reason[80];
    snprintf(reason, sizeof reason, "nvJitLink failed with code %d%s", error,
             error == CUDLI_NVJITLINK_ERROR_UNRECOGNIZED_OPTION ? ", an unknown argument" : "");
    return cudli_job_fail(job, CUDL_ERROR_LINK_FAILED, reason);
}
