/* NVVM IR through libnvvm. */
#include "abi/compilers.h"
#include "base/sized.h"
#include "code/detect.h"
#include "compile/arguments.h"
#include "compile/link_inputs.h"
#include "compile/numerics.h"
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
    unsigned wanted = CUDL_TOOLKIT_LIBDEVICE | CUDL_TOOLKIT_NVJITLINK | CUDL_TOOLKIT_NVCC;
    cudl_status status = cudli_job_find_toolkit(job, required, wanted);
    if (status == CUDL_ERROR_VERSION_MISMATCH &&
        cudli_job_find_newer_toolkit(job, required, wanted))
        status = CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(status);
    if (job->options.output == CUDL_CODE_AUTO || job->options.output == CUDL_CODE_CUBIN)
        cudli_ptxas_find(job);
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

static int describe_ir(const struct cudli_nvvm_table *calls, cudl_nvvm_info *info)
{
    int error =
        calls->IRVersion(&info->ir_major, &info->ir_minor, &info->debug_major, &info->debug_minor);
    bool has_i128 = info->ir_major > 1 || info->ir_minor >= 8;
    info->triple = "nvptx64-nvidia-cuda";
    info->data_layout =
        has_i128 ? LAYOUT_INTEGERS "i128:128:128-" LAYOUT_REST : LAYOUT_INTEGERS LAYOUT_REST;
    return error;
}

/* One run of libnvvm over the job's source. */
struct nvvm_run {
    const struct cudli_nvvm_table *calls;
    struct cudli_view libdevice;
    struct cudli_view extra_module; /* may be empty */
    cudl_code_kind output;          /* PTX or LTO-IR */
    struct cudli_bytes *image;
};

/* Unverified IR can crash the compiler, and with it the process. */
static int verify_and_compile(const struct cudli_job *job, const struct nvvm_run *run,
                              void *program)
{
    struct cudli_bytes list = {0};
    cudli_string_list_add(&list, "-arch=compute", strchr(job->result->arch, '_'));
    if (run->output == CUDL_CODE_LTO_IR)
        cudli_string_list_add(&list, "", "-gen-lto");
    cudli_arguments_add_flags(job, CUDLI_DIALECT_NVVM, &list);
    cudli_arguments_add_given(job, &list);
    int count;
    const char **arguments = cudli_string_list_array(&list, &count);
    int error = arguments ? run->calls->VerifyProgram(program, count, arguments)
                          : CUDLI_NVVM_ERROR_OUT_OF_MEMORY;
    if (!error)
        error = run->calls->CompileProgram(program, count, arguments);
    free(arguments);
    cudli_bytes_free(&list);
    return error;
}

static int add_modules(const struct cudli_job *job, const struct nvvm_run *run, void *program)
{
    const struct cudli_nvvm_table *calls = run->calls;
    const struct cudli_input *input = job->inputs;
    int error = calls->AddModuleToProgram(program, input->code.data, input->code.size, input->name);
    if (!error && run->extra_module.size > 0)
        error = calls->AddModuleToProgram(program, run->extra_module.data, run->extra_module.size,
                                          "cudl");
    if (error)
        return error;
    /* Only bitcode can be read lazily. */
    return (cudli_code_is_bitcode(run->libdevice) ? calls->LazyAddModuleToProgram
                                                  : calls->AddModuleToProgram)(
        program, run->libdevice.data, run->libdevice.size, "libdevice");
}

static cudl_status compile(struct cudli_job *job, const struct nvvm_run *run)
{
    const struct cudli_nvvm_table *calls = run->calls;
    struct cudli_bytes *log = &job->result->log;
    void *program = NULL;
    int error = calls->CreateProgram(&program);
    if (!error) {
        error = add_modules(job, run, program);
        if (!error)
            error = verify_and_compile(job, run, program);
        cudli_tool_fetch(calls->GetProgramLogSize, calls->GetProgramLog, program, true, log);
        if (!error)
            error = cudli_tool_fetch(calls->GetCompiledResultSize, calls->GetCompiledResult,
                                     program, run->output == CUDL_CODE_PTX, run->image);
        calls->DestroyProgram(&program);
    }
    if (log->size > 0 && log->data[log->size - 1] != '\n')
        cudli_bytes_print(log, "\n");
    if (error == CUDLI_NVVM_ERROR_OUT_OF_MEMORY || run->image->failed)
        return cudli_job_out_of_memory(job);
    return error ? cudli_job_fail(job, CUDL_ERROR_COMPILE_FAILED, calls->GetErrorString(error))
                 : CUDL_SUCCESS;
}

/* Only libnvvm can tell which functions of bitcode are kernels: it lists them in the PTX. */
static cudl_status list_bitcode_kernels(struct cudli_job *job, struct nvvm_run run,
                                        struct cudli_bytes *kernels)
{
    struct cudli_bytes ptx = {0};
    run.output = CUDL_CODE_PTX;
    run.image = &ptx;
    cudl_status status = compile(job, &run);
    if (status == CUDL_SUCCESS) {
        cudli_link_list_kernels(cudli_bytes_view(&ptx), kernels);
        cudli_bytes_free(&job->result->log);
    }
    if (kernels->size > 0 && cudli_nvvm_bitcode_keeps_none(job->inputs[0].code))
        cudli_bytes_print(
            &job->result->log,
            "%s: note: cudl lists its kernels in @llvm.used, so that a link keeps them\n",
            job->inputs[0].name);
    cudli_bytes_free(&ptx);
    return status;
}

/* A link cannot see into LTO-IR, so this is the last chance to notice. */
static cudl_status check_kernels_are_kept(struct cudli_job *job)
{
    const struct cudli_input *input = job->inputs;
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

static cudl_status compile_to_lto_ir(struct cudli_job *job, struct nvvm_run run)
{
    bool bitcode = cudli_code_is_bitcode(job->inputs[0].code);
    char marker[CUDLI_MARKER_SIZE];
    bool marked = cudli_numerics_name_marker(job, marker);
    struct cudli_bytes kernels = {0};
    struct cudli_bytes module = {0};
    cudl_nvvm_info ir = {0};
    describe_ir(run.calls, &ir);
    cudl_status status = bitcode ? list_bitcode_kernels(job, run, &kernels) : CUDL_SUCCESS;
    if (marked || kernels.size > 0)
        cudli_nvvm_write_keeper(&ir, &kernels, marked ? marker : NULL, &module);
    run.output = CUDL_CODE_LTO_IR;
    run.extra_module = cudli_bytes_view(&module);
    if (status == CUDL_SUCCESS)
        status =
            kernels.failed || module.failed ? cudli_job_out_of_memory(job) : compile(job, &run);
    cudli_bytes_free(&kernels);
    cudli_bytes_free(&module);
    return status == CUDL_SUCCESS && !bitcode ? check_kernels_are_kept(job) : status;
}

cudl_status cudli_nvvm_compile(struct cudli_job *job)
{
    struct cudli_nvvm_table calls;
    cudl_compilation *result = job->result;
    struct nvvm_run run = {.calls = &calls, .output = CUDL_CODE_PTX, .image = &result->image};
    CUDLI_RETURN_ON_ERROR(cudli_job_choose_form_by_version(job, CUDL_TOOLKIT_NVVM));
    CUDLI_RETURN_ON_ERROR(load(job, &calls, &run.libdevice));
    cudli_job_credit(job, "libnvvm",
                     cudl_toolkit_get_part_version(job->toolkit, CUDL_TOOLKIT_NVVM));
    if (result->kind == CUDL_CODE_LTO_IR)
        return compile_to_lto_ir(job, run);
    CUDLI_RETURN_ON_ERROR(compile(job, &run));
    if (!cudli_job_has(job, CUDL_COMPILE_RELOCATABLE) &&
        !strstr(cudli_bytes_view(&result->image).data, ".entry"))
        cudli_bytes_print(&result->log,
                          "%s: warning: no function is marked as a kernel in !nvvm.annotations\n",
                          job->inputs[0].name);
    return result->kind == CUDL_CODE_CUBIN ? cudli_assemble(job) : CUDL_SUCCESS;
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
    if (describe_ir(&calls, info) != 0)
        return cudli_fail(CUDL_ERROR_NO_TOOLKIT, "%s: %s is not libnvvm. Reinstall that toolkit.",
                          job->caller, cudl_toolkit_get_part_path(job->toolkit, CUDL_TOOLKIT_NVVM));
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
