/* NVVM IR through libnvvm. */
#include "abi.h"
#include "base/sized.h"
#include "code/code.h"
#include "compile/arguments.h"
#include "nvvm_kernels.h"
#include "nvvm_table.h"
#include "tools.h"

#include <stdlib.h>
#include <string.h>

#define LAYOUT_INTEGERS "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-"
#define LAYOUT_REST "f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"

cudl_status cudli_nvvm_find(struct cudli_job *job)
{
    const char *place = job->options.libdevice_path;
    unsigned required = CUDL_TOOLKIT_NVVM;
    if (!place && !job->options.libdevice)
        required |= CUDL_TOOLKIT_LIBDEVICE;
    CUDLI_RETURN_ON_ERROR(cudli_job_find_toolkit(
        job, required, CUDL_TOOLKIT_LIBDEVICE | CUDL_TOOLKIT_NVJITLINK | CUDL_TOOLKIT_NVCC));
    if (job->options.libdevice)
        return CUDL_SUCCESS;
    if (!place)
        place = cudl_toolkit_get_part_path(job->toolkit, CUDL_TOOLKIT_LIBDEVICE);
    return cudli_libdevice_find(job->caller, place, job->architecture, job->libdevice);
}

static cudl_status load(struct cudli_job *job, struct cudli_nvvm_table *calls,
                        struct cudli_view *libdevice)
{
    void *library;
    CUDLI_RETURN_ON_ERROR(cudli_libdevice_read(job, libdevice));
    CUDLI_RETURN_ON_ERROR(cudli_tool_load(job, CUDL_TOOLKIT_NVVM, &library));
    cudli_nvvm_bind(calls, cudli_tool_version(job, CUDL_TOOLKIT_NVVM), library);
    return CUDL_SUCCESS;
}

/* Unverified IR can crash the compiler, and with it the process. */
static int verify_and_compile(const struct cudli_job *job, const struct cudli_nvvm_table *calls,
                              void *program)
{
    struct cudli_bytes words = {0};
    cudli_string_list_add(&words, "-arch=compute", strchr(job->result->arch, '_'));
    if (job->result->kind == CUDL_CODE_LTO_IR)
        cudli_string_list_add(&words, "", "-gen-lto");
    cudli_arguments_add_flags(job, CUDLI_DIALECT_NVVM, &words);
    cudli_arguments_add_given(job, &words);
    int count;
    const char **arguments = cudli_string_list_array(&words, &count);
    int error = arguments ? calls->VerifyProgram(program, count, arguments)
                          : CUDLI_NVVM_ERROR_OUT_OF_MEMORY;
    if (!error)
        error = calls->CompileProgram(program, count, arguments);
    free(arguments);
    cudli_bytes_free(&words);
    return error;
}

static int compile(struct cudli_job *job, const struct cudli_nvvm_table *calls, void *program,
                   struct cudli_view libdevice)
{
    const struct cudli_input *input = job->inputs;
    cudl_compilation *result = job->result;
    int error = calls->AddModuleToProgram(program, input->code.data, input->code.size, input->name);
    /* Only bitcode can be read lazily. */
    if (!error && cudli_code_is_bitcode(libdevice))
        error = calls->LazyAddModuleToProgram(program, libdevice.data, libdevice.size, "libdevice");
    else if (!error)
        error = calls->AddModuleToProgram(program, libdevice.data, libdevice.size, "libdevice");
    if (!error)
        error = verify_and_compile(job, calls, program);
    cudli_tool_fetch(calls->GetProgramLogSize, calls->GetProgramLog, program, true, &result->log);
    if (result->log.size > 0 && result->log.data[result->log.size - 1] != '\n')
        cudli_bytes_print(&result->log, "\n");
    if (!error)
        error = cudli_tool_fetch(calls->GetCompiledResultSize, calls->GetCompiledResult, program,
                                 result->kind != CUDL_CODE_LTO_IR, &result->image);
    return error;
}

/* libnvvm lets both of these mistakes pass in silence. */
static void warn_of_lost_kernels(const struct cudli_job *job)
{
    const struct cudli_input *input = job->inputs;
    cudl_compilation *result = job->result;
    const char *warning = NULL;
    if (result->kind == CUDL_CODE_LTO_IR) {
        if (cudli_code_is_bitcode(input->code) && cudli_nvvm_bitcode_keeps_none(input->code))
            warning = "a link drops each kernel that is not listed in @llvm.used";
    } else if (!cudli_job_has(job, CUDL_COMPILE_RELOCATABLE) &&
               !strstr(cudli_bytes_view(&result->image).data, ".entry")) {
        warning = "no function is marked as a kernel in !nvvm.annotations";
    }
    if (warning)
        cudli_bytes_print(&result->log, "%s: warning: %s\n", input->name, warning);
}

/* A link cannot see into LTO-IR, so this is the last chance to notice. */
static cudl_status check_kernels_are_kept(struct cudli_job *job)
{
    const struct cudli_input *input = job->inputs;
    if (job->result->kind != CUDL_CODE_LTO_IR || cudli_code_is_bitcode(input->code))
        return CUDL_SUCCESS;
    struct cudli_bytes lost = {0};
    cudli_nvvm_list_unkept(input->code.data, &lost);
    for (const char *name = NULL; (name = cudli_string_list_next(&lost, name));)
        cudli_bytes_print(&job->result->log,
                          "%s: error: a link would drop the kernel %s. List it in @llvm.used.\n",
                          input->name, name);
    cudl_status status = CUDL_SUCCESS;
    if (lost.failed)
        status = cudli_job_out_of_memory(job);
    else if (lost.size)
        status = cudli_job_fail(job, CUDL_ERROR_COMPILE_FAILED, "");
    cudli_bytes_free(&lost);
    return status;
}

cudl_status cudli_nvvm_compile(struct cudli_job *job)
{
    struct cudli_nvvm_table calls;
    struct cudli_view libdevice;
    CUDLI_RETURN_ON_ERROR(cudli_job_choose_form_by_version(job, CUDL_TOOLKIT_NVVM));
    CUDLI_RETURN_ON_ERROR(load(job, &calls, &libdevice));
    cudli_job_credit(job, "libnvvm",
                     cudl_toolkit_get_part_version(job->toolkit, CUDL_TOOLKIT_NVVM));
    void *program = NULL;
    int error = calls.CreateProgram(&program);
    if (!error) {
        error = compile(job, &calls, program, libdevice);
        calls.DestroyProgram(&program);
    }
    if (error == CUDLI_NVVM_ERROR_OUT_OF_MEMORY || job->result->image.failed)
        return cudli_job_out_of_memory(job);
    if (error)
        return cudli_job_fail(job, CUDL_ERROR_COMPILE_FAILED, calls.GetErrorString(error));
    CUDLI_RETURN_ON_ERROR(check_kernels_are_kept(job));
    warn_of_lost_kernels(job);
    return job->result->kind == CUDL_CODE_CUBIN ? cudli_assemble(job) : CUDL_SUCCESS;
}

static cudl_status describe(struct cudli_job *job, const void *user)
{
    cudl_nvvm_info *info = (cudl_nvvm_info *)user;
    struct cudli_nvvm_table calls;
    struct cudli_view libdevice;
    /* With no GPU and no architecture, any libnvvm will do. */
    cudl_status status = cudli_job_find_target(job);
    if (status != CUDL_SUCCESS && (job->options.arch || job->options.device))
        return status;
    CUDLI_RETURN_ON_ERROR(cudli_nvvm_find(job));
    CUDLI_RETURN_ON_ERROR(load(job, &calls, &libdevice));
    if (calls.IRVersion(&info->ir_major, &info->ir_minor, &info->debug_major, &info->debug_minor))
        return cudli_fail(CUDL_ERROR_NO_TOOLKIT, "%s: %s is not libnvvm. Reinstall that toolkit.",
                          job->caller, cudl_toolkit_get_part_path(job->toolkit, CUDL_TOOLKIT_NVVM));
    bool has_i128 = info->ir_major > 1 || info->ir_minor >= 8;
    info->triple = "nvptx64-nvidia-cuda";
    info->data_layout =
        has_i128 ? LAYOUT_INTEGERS "i128:128:128-" LAYOUT_REST : LAYOUT_INTEGERS LAYOUT_REST;
    info->libdevice = libdevice.data;
    info->libdevice_bytes = libdevice.size;
    return CUDL_SUCCESS;
}

cudl_status cudl_nvvm_get_info(const cudl_compile_options *options, cudl_nvvm_info *info)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(info, "cudl_nvvm_info"));
    cudl_nvvm_info own = {0};
    const struct cudli_job_request request = {
        .caller = __func__, .options = options, .input_count = 1, .work = describe, .user = &own};
    CUDLI_RETURN_ON_ERROR(cudli_job_run(&request, NULL));
    cudli_sized_write(info, &own, sizeof own);
    return CUDL_SUCCESS;
}
