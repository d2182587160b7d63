/* cudl_compile_link(): chooses a linker, and checks that the link lost no kernel and no flag. */
#include "base/settings.h"
#include "base/sized.h"
#include "code/detect.h"
#include "compile/backends/tools.h"
#include "link_inputs.h"
#include "name_set.h"
#include "numerics.h"
#include "pipeline.h"

#include <cudl/loader.h>

#include <string.h>

enum {
    MOST_INPUTS = 1 << 20
};

static bool prunes_on_purpose(const struct cudli_job *job)
{
    for (size_t i = 0; i < job->options.argument_count; i++)
        if (strstr(job->options.arguments[i], "-kernels-used"))
            return true;
    return false;
}

/* Writes an error to the log for each kernel that should be in `kept` and is not. */
static bool report_lost_kernels(struct cudli_job *job, const struct cudli_name_set *kept)
{
    struct cudli_bytes *log = &job->result->log;
    size_t logged = log->size;
    const struct cudli_bytes *kernels = &job->survey->kernels;
    bool pruned = prunes_on_purpose(job);
    for (const char *kernel, *input = NULL; !pruned &&
                                            (kernel = cudli_string_list_next(kernels, input)) &&
                                            (input = cudli_string_list_next(kernels, kernel));)
        if (!cudli_name_set_has(kept, 'k', cudli_view_of(kernel)))
            cudli_bytes_print(log,
                              "error: the link left out the kernel %s of %s. Compile that input "
                              "for sm_%d%s, as relocatable code (nvcc -dc).\n",
                              kernel, input, job->architecture, job->suffix);
    for (size_t i = 0; i < job->options.expression_count; i++)
        if (!cudli_name_set_has(kept, 'k', cudli_view_of(job->options.expressions[i])))
            cudli_bytes_print(log, "error: the link left out the kernel %s. No input has it.\n",
                              job->options.expressions[i]);
    if (log->size == logged && kept->count == 0)
        cudli_bytes_print(log, "error: the link left no kernel. Compile each input as relocatable, "
                               "and list the kernels of NVVM IR in @llvm.used.\n");
    return log->size > logged;
}

/* Both linkers can succeed and leave a kernel out. */
static cudl_status check_kernels(struct cudli_job *job)
{
    struct cudli_bytes names = {0};
    struct cudli_name_set kept = {0};
    cudli_link_list_kernels(cudli_bytes_view(&job->result->image), &names);
    for (const char *name = NULL; (name = cudli_string_list_next(&names, name));)
        cudli_name_set_add(&kept, 'k', cudli_view_of(name));
    cudl_status status = CUDL_SUCCESS;
    if (names.failed || kept.names.failed || job->result->image.failed)
        status = cudli_job_out_of_memory(job);
    else if (report_lost_kernels(job, &kept))
        status = cudli_job_fail(job, CUDL_ERROR_LINK_FAILED, "");
    cudli_bytes_free(&names);
    cudli_name_set_free(&kept);
    return status;
}

static cudl_status fail_flags(struct cudli_job *job, const char *problem)
{
    cudli_bytes_print(&job->result->log, "error: %s\n", problem);
    return cudli_job_fail(job, CUDL_ERROR_LINK_FAILED, "");
}

/* Links again, with `more_flags` beside the job's own, to a cubin or to PTX. */
static cudl_status relink(struct cudli_job *job, unsigned more_flags, cudl_code_kind kind)
{
    uint64_t flags = job->options.flags;
    cudli_compilation_reset(job->result);
    cudli_job_set_form(job, kind, job->architecture);
    job->options.flags |= more_flags;
    cudl_status status =
        cudli_nvjitlink_link(job, job->inputs, job->input_count, CUDLI_LINK_OPTIMIZE);
    job->options.flags = flags;
    return status;
}

/* Square roots were settled when LTO-IR was compiled, so `late_flags` go into the linked PTX. */
static cudl_status relink_through_ptx(struct cudli_job *job, unsigned more_flags,
                                      unsigned late_flags)
{
    bool possible = job->options.argument_count == 0 || job->result->kind == CUDL_CODE_PTX;
    for (size_t i = 0; i < job->input_count; i++)
        possible &= job->inputs[i].kind == CUDL_CODE_LTO_IR;
    if (!possible)
        return fail_flags(job, "this link cannot add flush-to-zero or fast square roots to LTO-IR. "
                               "Give those flags to its compile too.");
    bool wants_cubin = job->result->kind == CUDL_CODE_CUBIN;
    CUDLI_RETURN_ON_ERROR(relink(job, more_flags, CUDL_CODE_PTX));
    struct cudli_bytes ptx = job->result->image;
    job->result->image = (struct cudli_bytes){.failed = ptx.failed};
    cudli_numerics_apply(cudli_bytes_view(&ptx).data, late_flags, &job->result->image);
    cudli_bytes_free(&ptx);
    return wants_cubin ? cudli_assemble(job) : CUDL_SUCCESS;
}

/* The flags of LTO-IR show only in the linked image, so it may take a second link to apply them. */
static cudl_status link_lto_ir(struct cudli_job *job)
{
    CUDLI_RETURN_ON_ERROR(
        cudli_nvjitlink_link(job, job->inputs, job->input_count, CUDLI_LINK_OPTIMIZE));
    struct cudli_markers markers =
        cudli_numerics_find_markers(cudli_bytes_view(&job->result->image));
    unsigned asked = cudli_numerics_of(job);
    unsigned in_all = markers.count >= job->survey->lto_modules ? markers.in_all : 0;
    unsigned missing = markers.in_any & ~asked;
    unsigned late = asked & ~in_all & (CUDL_COMPILE_FLUSH_TO_ZERO | CUDL_COMPILE_FAST_SQRT);
    /* Fusing is only ever allowed, never promised, so ruling it out harms no other module. */
    if (missing & ~(in_all | CUDL_COMPILE_NO_FMA))
        return fail_flags(job,
                          "the LTO-IR inputs were compiled with different numeric flags, and a "
                          "link applies one set to all. Compile them alike, or as cubins.");
    if (late)
        return relink_through_ptx(job, missing, late);
    return missing ? relink(job, missing, job->result->kind) : CUDL_SUCCESS;
}

static cudl_status link_with_nvjitlink(struct cudli_job *job)
{
    CUDLI_RETURN_ON_ERROR(cudli_job_choose_form_by_version(job, CUDL_TOOLKIT_NVJITLINK));
    /* One PTX module is a whole program, whose calls need not pay for being relocatable. */
    const struct cudli_input *first = job->inputs;
    if (job->input_count == 1 && first->kind == CUDL_CODE_PTX && job->options.argument_count == 0 &&
        job->result->kind == CUDL_CODE_CUBIN && strstr(first->code.data, ".func") &&
        cudli_assemble_with_nvrtc(job, first->code.data))
        return check_kernels(job);
    CUDLI_RETURN_ON_ERROR(
        job->survey->lto_modules > 0
            ? link_lto_ir(job)
            : cudli_nvjitlink_link(job, job->inputs, job->input_count, CUDLI_LINK_PLAIN));
    return check_kernels(job);
}

static cudl_status link_in_driver(struct cudli_job *job)
{
    CUDLI_RETURN_ON_ERROR(cudli_driver_link(job, job->inputs, job->input_count));
    /* The simulator keeps every kernel, in a cubin that has no table of symbols. */
    cudl_driver_info driver = {.size = sizeof driver};
    CUDLI_RETURN_ON_ERROR(cudl_driver_get_info(&driver));
    return driver.simulated ? CUDL_SUCCESS : check_kernels(job);
}

/* Returns what the job asks for that the driver's linker cannot do, or NULL. */
static const char *beyond_the_driver(const struct cudli_job *job)
{
    if (job->survey->lto_modules > 0)
        return "LTO-IR";
    if (job->options.output == CUDL_CODE_PTX)
        return "PTX as the output";
    return job->options.argument_count ? "arguments" : NULL;
}

struct version_range {
    int oldest;
    int newest;
};

static bool has_nvjitlink_in(const cudl_toolkit *toolkit, const void *user)
{
    const struct version_range *range = user;
    int version = cudl_toolkit_get_part_version(toolkit, CUDL_TOOLKIT_NVJITLINK);
    return version >= range->oldest && version <= range->newest;
}

/*
 * nvJitLink reads the output of compilers up to its own version. LTO-IR shows only its major
 * version, so for LTO-IR this takes the newest nvJitLink of that major version.
 */
static cudl_status find_nvjitlink(struct cudli_job *job)
{
    const struct cudli_link_survey *survey = job->survey;
    struct version_range range = {survey->release, UINT16_MAX};
    bool found = false;
    if (survey->lto_major) {
        struct version_range newer = {survey->lto_major * 1000, survey->lto_major * 1000 + 999};
        range.oldest = newer.oldest = newer.oldest > range.oldest ? newer.oldest : range.oldest;
        while (
            cudli_job_find_toolkit_if(job, CUDL_TOOLKIT_NVJITLINK, 0, has_nvjitlink_in, &newer)) {
            newer.oldest = cudli_tool_version(job, CUDL_TOOLKIT_NVJITLINK) + 1;
            found = true;
        }
    }
    if (found ||
        cudli_job_find_toolkit_if(job, CUDL_TOOLKIT_NVJITLINK, 0, has_nvjitlink_in, &range))
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(cudli_job_find_toolkit(job, CUDL_TOOLKIT_NVJITLINK, 0));
    int version = cudli_tool_version(job, CUDL_TOOLKIT_NVJITLINK);
    if (version >= range.oldest)
        return CUDL_SUCCESS;
    return cudli_fail(CUDL_ERROR_VERSION_MISMATCH,
                      "%s: %s is code of CUDA %d.%d, and nvJitLink is only %d.%d. Install one as "
                      "new as the compiler.",
                      job->caller,
                      range.oldest == survey->release ? survey->newest_input : "LTO-IR",
                      CUDLI_VERSION_PARTS(range.oldest), CUDLI_VERSION_PARTS(version));
}

static cudl_status link_inputs(struct cudli_job *job)
{
    const struct cudli_pipeline in_driver = {NULL, link_in_driver};
    const char *beyond = beyond_the_driver(job);
    if (cudli_job_has(job, CUDL_COMPILE_USE_DRIVER_LINKER)) {
        if (beyond)
            return cudli_fail(CUDL_ERROR_NOT_SUPPORTED,
                              "%s: the driver's linker cannot take %s. Use nvJitLink.", job->caller,
                              beyond);
        return cudli_pipeline_run(job, in_driver);
    }
    cudl_status status = find_nvjitlink(job);
    if (status == CUDL_SUCCESS)
        return cudli_pipeline_run(job, (struct cudli_pipeline){"link 2", link_with_nvjitlink});
    if (beyond || (status != CUDL_ERROR_NO_TOOLKIT && status != CUDL_ERROR_VERSION_MISMATCH))
        return status;
    char reason[CUDLI_MESSAGE_SIZE];
    snprintf(reason, sizeof reason, "%s", cudl_last_error());
    cudl_status linked = cudli_pipeline_run(job, in_driver);
    if (linked == CUDL_ERROR_NO_DRIVER || linked == CUDL_ERROR_NO_DEVICE)
        return cudli_fail(status, "%s", reason);
    return linked;
}

static cudl_status read_inputs(struct cudli_job *job, const cudl_compile_input *inputs)
{
    for (size_t i = 0; i < job->input_count; i++) {
        cudl_compile_input input;
        CUDLI_RETURN_ON_ERROR(cudli_sized_read(
            &input, sizeof input, (const char *)inputs + i * inputs->size, "cudl_compile_input"));
        const char *name = input.name ? input.name : "input";
        CUDLI_RETURN_ON_ERROR(
            cudli_job_set_input(job, i, input.kind, name, input.code, input.code_bytes));
        if (job->inputs[i].kind < CUDL_CODE_PTX)
            return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                              "%s: %s is %s. Compile it first, as relocatable.", job->caller, name,
                              cudli_code_title(job->inputs[i].kind));
    }
    if (job->options.output == CUDL_CODE_LTO_IR || cudli_job_has(job, CUDL_COMPILE_RELOCATABLE))
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: a link makes a whole program, not an input for another link.",
                          job->caller);
    CUDLI_RETURN_ON_ERROR(cudli_job_find_target(job));
    job->exact = true;
    return CUDL_SUCCESS;
}

static cudl_status read_and_link(struct cudli_job *job, const void *inputs)
{
    CUDLI_RETURN_ON_ERROR(read_inputs(job, inputs));
    struct cudli_link_survey survey = {0};
    job->survey = &survey;
    cudl_status status = cudli_link_survey_inputs(job, &survey);
    if (status == CUDL_SUCCESS)
        status = link_inputs(job);
    job->survey = NULL;
    cudli_bytes_free(&survey.kernels);
    /* The expressions of a link are lowered already, so each is its own name. */
    for (size_t i = 0; status == CUDL_SUCCESS && i < 2 * job->options.expression_count; i++)
        cudli_string_list_add(&job->result->names, "", job->options.expressions[i / 2]);
    return status;
}

cudl_status cudl_compile_link(const cudl_compile_input *inputs, size_t count,
                              const cudl_compile_options *options, cudl_compilation **compilation)
{
    if (compilation)
        *compilation = NULL;
    if (!compilation || !inputs || count == 0 || count > MOST_INPUTS)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "%s: give from 1 to %d inputs, and a place for the compilation.",
                          __func__, MOST_INPUTS);
    const struct cudli_job_request request = {
        .caller = __func__,
        .options = options,
        .input_count = count,
        .work = read_and_link,
        .user = inputs,
    };
    return cudli_job_run(&request, compilation);
}
