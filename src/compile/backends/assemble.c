/*
 * Turns PTX into a cubin. ptxas comes first, because it compiles the whole program at once. The
 * linkers compile PTX as relocatable code, whose calls cost registers: 46 in place of 28 for a
 * kernel that takes the sine of a double.
 */
#include "arch/targets.h"
#include "base/paths.h"
#include "base/settings.h"
#include "code/ptx_lexer.h"
#include "compile/arguments.h"
#include "compile/subprocess.h"
#include "tools.h"

#include <string.h>

enum {
    FIRST_RELOCATABLE_PTX = 31
};

static bool wants_object(const struct cudli_job *job)
{
    return cudli_job_has(job, CUDL_COMPILE_RELOCATABLE);
}

/* ptxas lies beside nvcc. The wheels of CUDA 11 and 12 have no nvcc, and ship it with libdevice. */
static cudl_toolkit_part part_beside_ptxas(const cudl_toolkit *toolkit)
{
    return cudl_toolkit_get_part_path(toolkit, CUDL_TOOLKIT_NVCC) ? CUDL_TOOLKIT_NVCC
                                                                  : CUDL_TOOLKIT_LIBDEVICE;
}

static bool locate_ptxas(const cudl_toolkit *toolkit, char path[CUDLI_PATH_MAX])
{
    cudl_toolkit_part part = part_beside_ptxas(toolkit);
    const char *beside = cudl_toolkit_get_part_path(toolkit, part);
    struct cudli_file_info info;
    if (!beside)
        return false;
    if (part == CUDL_TOOLKIT_NVCC)
        cudli_path_format(path, "%.*sptxas%s", (int)(cudli_path_name(beside) - beside), beside,
                          cudli_program_suffix);
    else
        cudli_path_format(path, "%s/../../bin/ptxas%s", beside, cudli_program_suffix);
    return cudli_file_info(path, &info) == 0;
}

void cudli_ptxas_find(struct cudli_job *job)
{
    if (!locate_ptxas(job->toolkit, job->ptxas))
        job->ptxas[0] = '\0';
}

/* What an assembler must be able to do. */
struct requirement {
    int release; /* 0 for any */
    int architecture;
};

/* A part of unknown version is taken to fit. */
static bool part_fits(const cudl_toolkit *toolkit, cudl_toolkit_part part,
                      const struct requirement *need)
{
    int version = cudl_toolkit_get_part_version(toolkit, part);
    return cudl_toolkit_get_part_path(toolkit, part) &&
           (!version || (version >= need->release &&
                         cudli_toolkit_target(version, need->architecture) == need->architecture));
}

static bool has_fitting_ptxas(const cudl_toolkit *toolkit, const void *need)
{
    char path[CUDLI_PATH_MAX];
    return part_fits(toolkit, part_beside_ptxas(toolkit), need) && locate_ptxas(toolkit, path);
}

static bool has_fitting_nvjitlink(const cudl_toolkit *toolkit, const void *need)
{
    return part_fits(toolkit, CUDL_TOOLKIT_NVJITLINK, need);
}

static bool find_fitting(struct cudli_job *job, int release)
{
    const unsigned all = CUDL_TOOLKIT_NVCC | CUDL_TOOLKIT_LIBDEVICE | CUDL_TOOLKIT_NVJITLINK;
    const struct requirement need = {release, job->architecture};
    return cudli_job_find_toolkit_if(job, 0, all, has_fitting_ptxas, &need) ||
           (!wants_object(job) && cudli_job_find_toolkit_if(job, CUDL_TOOLKIT_NVJITLINK, 0,
                                                            has_fitting_nvjitlink, &need));
}

void cudli_assembler_find(struct cudli_job *job, int release)
{
    /* An assembler that is too old serves only to be named in the error. */
    if (find_fitting(job, release) ||
        (job->options.output == CUDL_CODE_CUBIN && find_fitting(job, 0)))
        cudli_ptxas_find(job);
}

static cudl_status run_ptxas(struct cudli_job *job, const char *folder)
{
    char input[CUDLI_PATH_MAX];
    char product[CUDLI_PATH_MAX];
    cudl_compilation *result = job->result;
    CUDLI_RETURN_ON_ERROR(cudli_tool_write(job, folder, "input.ptx", &result->image, input));
    cudli_path_format(product, "%s/product", folder);
    struct cudli_bytes command = {0};
    struct cudli_bytes cubin = {0};
    cudli_string_list_add(&command, "", job->ptxas);
    cudli_string_list_add(&command, "", input);
    cudli_string_list_add(&command, "--gpu-name=", result->arch);
    cudli_string_list_add(&command, "--output-file=", product);
    cudli_arguments_add_for_assembler(job, "", &command);
    cudl_status status = cudli_tool_run(job, &command, folder, product, &cubin);
    cudli_bytes_free(&command);
    if (status == CUDL_ERROR_IO)
        return status;
    cudli_bytes_free(&result->image);
    result->image = cubin;
    cudli_job_credit(job, "ptxas",
                     cudl_toolkit_get_part_version(job->toolkit, part_beside_ptxas(job->toolkit)));
    cudli_tool_name_ptx(job, input, job->inputs[0].name);
    return status == CUDL_ERROR_COMPILE_FAILED ? cudli_job_fail(job, status, "") : status;
}

static cudl_status link_alone(struct cudli_job *job, bool in_driver)
{
    struct cudli_bytes ptx = job->result->image;
    struct cudli_input input = {CUDL_CODE_PTX, job->inputs[0].name, cudli_bytes_view(&ptx), {0}};
    job->result->image = (struct cudli_bytes){0};
    cudl_status status = in_driver ? cudli_driver_link(job, &input, 1)
                                   : cudli_nvjitlink_link(job, &input, 1, CUDLI_LINK_ASSEMBLE);
    cudli_bytes_free(&ptx);
    if (status == CUDL_ERROR_LINK_FAILED)
        return cudli_job_fail(job, CUDL_ERROR_COMPILE_FAILED, "");
    return status;
}

static cudl_status fail_no_assembler(const struct cudli_job *job, int release)
{
    cudl_toolkit_part part =
        job->ptxas[0] ? part_beside_ptxas(job->toolkit) : CUDL_TOOLKIT_NVJITLINK;
    int found = cudl_toolkit_get_part_version(job->toolkit, part);
    if (found && found < release)
        return cudli_fail(CUDL_ERROR_VERSION_MISMATCH,
                          "%s: %s is PTX of CUDA %d.%d, and the assembler is only %d.%d. Install "
                          "one as new as the compiler.",
                          job->caller, job->inputs[0].name, CUDLI_VERSION_PARTS(release),
                          CUDLI_VERSION_PARTS(found));
    return cudli_fail(CUDL_ERROR_NO_TOOLKIT,
                      "%s: no tool here makes a cubin for sm_%d from %s. Install %s, from CUDA "
                      "%d.%d or later.",
                      job->caller, job->architecture, job->inputs[0].name,
                      wants_object(job) || found ? "ptxas" : "nvJitLink or ptxas",
                      CUDLI_VERSION_PARTS(release));
}

/* With no fitting assembler, the PTX stays for the driver to compile, now or when it loads it. */
static cudl_status leave_to_driver(struct cudli_job *job, int release)
{
    if (job->options.output != CUDL_CODE_CUBIN) {
        if (job->inputs[0].kind == CUDL_CODE_PTX && job->options.argument_count > 0)
            cudli_bytes_print(&job->result->log,
                              "%s: warning: it stays PTX, so no assembler reads the argument %s\n",
                              job->inputs[0].name, job->options.arguments[0]);
        cudli_job_set_form(job, CUDL_CODE_PTX, job->architecture);
        return CUDL_SUCCESS;
    }
    cudl_status status = wants_object(job) ? CUDL_ERROR_NO_DEVICE : link_alone(job, true);
    if (status != CUDL_ERROR_NO_DEVICE && status != CUDL_ERROR_NO_DRIVER)
        return status;
    return fail_no_assembler(job, release);
}

/* NVRTC states the job's architecture as the .target, which must not change what the PTX means. */
static bool suits_nvrtc(const struct cudli_job *job, const struct cudli_ptx_header *header)
{
    int target = header->target.architecture;
    bool same_scheduling = (target >= 70) == (job->architecture >= 70);
    return target >= 30 && same_scheduling &&
           header->version >= cudli_arch_first_ptx(target, header->target.suffix);
}

bool cudli_assemble_with_nvrtc(struct cudli_job *job, const char *ptx)
{
    struct cudli_ptx_header header;
    if (!cudli_ptx_read_header(ptx, &header) || !suits_nvrtc(job, &header))
        return false;
    const struct requirement need = {cudli_cuda_of_ptx(header.version), job->architecture};
    return part_fits(job->toolkit, CUDL_TOOLKIT_NVRTC, &need) && cudli_nvrtc_assemble(job, ptx);
}

static cudl_status assemble_in_process(struct cudli_job *job, const struct cudli_ptx_header *header,
                                       const struct requirement *need)
{
    const char *ptx = cudli_bytes_view(&job->result->image).data;
    if (cudli_assemble_with_nvrtc(job, ptx))
        return CUDL_SUCCESS;
    /* The driver compiles a whole program when it loads PTX, so that beats a relocatable compile.
     */
    bool has_calls = strstr(ptx, ".func") != NULL;
    if (header->version < FIRST_RELOCATABLE_PTX ||
        (has_calls && !suits_nvrtc(job, header) && job->options.output != CUDL_CODE_CUBIN))
        return leave_to_driver(job, need->release);
    return link_alone(job, false);
}

cudl_status cudli_assemble(struct cudli_job *job)
{
    struct cudli_ptx_header header = {0};
    cudli_ptx_read_header(cudli_bytes_view(&job->result->image).data, &header);
    const struct requirement need = {cudli_cuda_of_ptx(header.version), job->architecture};
    cudl_code_kind output = job->options.output;
    bool wanted = output == CUDL_CODE_CUBIN || (output == CUDL_CODE_AUTO && !wants_object(job));
    if (!wanted || !job->toolkit || cudli_job_has(job, CUDL_COMPILE_USE_DRIVER_LINKER))
        return leave_to_driver(job, need.release);

    bool has_nvjitlink = !wants_object(job) && has_fitting_nvjitlink(job->toolkit, &need);
    cudli_job_set_form(job, CUDL_CODE_CUBIN, job->architecture);
    if (job->ptxas[0] && part_fits(job->toolkit, part_beside_ptxas(job->toolkit), &need)) {
        /* Some processes cannot run a program: they have no writable folder, or a sandbox forbids
         * it. */
        cudl_status status = cudli_tool_in_temporary_folder(job, run_ptxas);
        if (status != CUDL_ERROR_IO || !has_nvjitlink)
            return status;
    }
    return has_nvjitlink ? assemble_in_process(job, &header, &need)
                         : leave_to_driver(job, need.release);
}
