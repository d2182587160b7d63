#include "link_inputs.h"

#include "arch/targets.h"
#include "code/archive.h"
#include "code/cubin.h"
#include "code/declarations.h"
#include "code/detect.h"
#include "code/embedded.h"
#include "code/fatbin.h"
#include "code/ptx_lexer.h"
#include "numerics.h"

/* The sixth byte of LTO-IR is the minor version of its container: 57 in CUDA 12.1, 64 in 12.9. */
enum {
    LTO_VERSION_OFFSET = 5,
    FIRST_LTO_VERSION_OF_CUDA_13 = 65,
};

struct inspection {
    struct cudli_job *job;
    struct cudli_link_survey *survey;
    struct cudli_input *input;
    size_t fatbin_count;
    bool has_unusable_code;       /* one of the fatbins has nothing for the job's architecture */
    bool has_ptx_entry;           /* the linker would compile the PTX of one of the fatbins */
    struct cudli_bytes rewritten; /* those PTX entries with the numeric flags, as a fatbin */
};

/* Faults in the PTX are the linker's to report, so this reads the headings only. */
static void list_ptx_kernels(const char *ptx, struct cudli_bytes *names)
{
    bool external = false;
    for (struct cudli_view token = cudli_ptx_token_at(ptx); token.size > 0;
         token = cudli_ptx_token_after(token)) {
        if (!external && cudli_ptx_token_is(token, ".entry")) {
            struct cudli_view name = cudli_ptx_token_after(token);
            cudli_bytes_print(names, "%.*s%c", (int)name.size, name.data, '\0');
        }
        external = cudli_ptx_token_is(token, ".extern");
    }
}

void cudli_link_list_kernels(struct cudli_view code, struct cudli_bytes *names)
{
    if (cudli_code_binary_kind(code) == CUDL_CODE_AUTO) {
        list_ptx_kernels(code.data, names);
        return;
    }
    struct cudli_declarations declarations = {0};
    names->failed |= cudli_declarations_read_cubin(code, &declarations) == CUDL_ERROR_OUT_OF_MEMORY;
    for (size_t i = 0; i < declarations.count; i++)
        if (declarations.symbols[i].kind == CUDLI_SYMBOL_KERNEL && declarations.symbols[i].defined)
            cudli_string_list_add(names, "", declarations.symbols[i].name);
    cudli_declarations_free(&declarations);
}

static void expect_kernels_of(struct inspection *inspection, struct cudli_view code)
{
    struct cudli_bytes names = {0};
    struct cudli_bytes *kernels = &inspection->survey->kernels;
    cudli_link_list_kernels(code, &names);
    for (const char *name = NULL; (name = cudli_string_list_next(&names, name));) {
        cudli_string_list_add(kernels, "", name);
        cudli_string_list_add(kernels, "", inspection->input->name);
    }
    kernels->failed |= names.failed;
    cudli_bytes_free(&names);
}

/* `code` is PTX or a cubin that the linker will read. */
static void inspect_code(struct inspection *inspection, struct cudli_view code)
{
    struct cudli_ptx_header header = {0};
    struct cudli_elf cubin;
    int release = 0;
    if (cudli_code_binary_kind(code) == CUDL_CODE_AUTO) {
        if (cudli_ptx_read_header(code.data, &header))
            release = cudli_cuda_of_ptx(header.version);
    } else if (cudli_elf_open(code, &cubin) == CUDL_SUCCESS) {
        header.target = cudli_cubin_target(&cubin);
        release = cudli_cubin_release(&cubin);
    }
    cudli_job_adopt_suffix(inspection->job, header.target);
    if (release > inspection->survey->release) {
        inspection->survey->release = release;
        inspection->survey->newest_input = inspection->input->name;
    }
    expect_kernels_of(inspection, code);
}

static void inspect_entry(struct inspection *inspection, const struct cudli_fatbin_entry *entry,
                          bool usable)
{
    struct cudli_bytes storage = {0};
    struct cudli_view code;
    unsigned flags = cudli_numerics_of(inspection->job);
    inspection->has_ptx_entry |= usable && entry->kind == CUDLI_ENTRY_PTX;
    if (cudli_fatbin_unpack(entry, &storage, &code) != CUDL_SUCCESS) {
        /* The linker has its own decompressors, and reports real damage itself. */
        cudli_bytes_print(&inspection->job->result->log,
                          "%s: warning: cannot check that the link keeps its kernels: %s\n",
                          inspection->input->name, cudl_last_error());
    } else if (!usable) {
        inspection->has_unusable_code = true;
        expect_kernels_of(inspection, code);
    } else {
        inspect_code(inspection, code);
        if (flags && entry->kind == CUDLI_ENTRY_PTX) {
            size_t start = cudli_fatbin_begin_entry(&inspection->rewritten, entry);
            cudli_numerics_apply(code.data, flags, &inspection->rewritten);
            cudli_fatbin_end_entry(&inspection->rewritten, entry, start);
        }
    }
    cudli_bytes_free(&storage);
}

/* A linker passes over a fatbin that has no code for the architecture, and says nothing. */
static void inspect_fatbin(struct inspection *inspection, struct cudli_view fatbin)
{
    struct cudli_view entries;
    struct cudli_fatbin_entry entry;
    if (cudli_fatbin_open(fatbin, &entries) != CUDL_SUCCESS)
        return;
    inspection->fatbin_count++;
    if (cudli_fatbin_pick(entries, inspection->job->architecture, &entry)) {
        inspect_entry(inspection, &entry, true);
        return;
    }
    struct cudli_fatbin_entry readable = {0};
    while (cudli_fatbin_next(&entries, &entry)) {
        if (entry.kind == CUDLI_ENTRY_LTO_IR &&
            cudli_ptx_runs_on(entry.target, inspection->job->architecture)) {
            inspection->survey->lto_modules++;
            return;
        }
        if (entry.kind == CUDLI_ENTRY_PTX || entry.kind == CUDLI_ENTRY_CUBIN)
            readable = entry;
    }
    if (readable.kind)
        inspect_entry(inspection, &readable, false);
}

/* nvcc puts relocatable code in the first of these sections, and any other in the second. */
static void inspect_object(struct inspection *inspection, struct cudli_view object)
{
    struct cudli_elf elf;
    if (cudli_elf_open(object, &elf) == CUDL_SUCCESS) {
        struct cudli_view relocatable = cudli_elf_section_named(&elf, "__nv_relfatbin").bytes;
        object = relocatable.size ? relocatable : cudli_elf_section_named(&elf, ".nv_fatbin").bytes;
    }
    for (struct cudli_view image; object.size > 0 && cudli_embedded_next(&object, &image);)
        if (cudli_code_binary_kind(image) == CUDL_CODE_FATBIN)
            inspect_fatbin(inspection, image);
}

static void inspect_lto_ir(struct inspection *inspection)
{
    struct cudli_link_survey *survey = inspection->survey;
    uint64_t version = cudli_view_number(inspection->input->code, LTO_VERSION_OFFSET, 1);
    int major = version >= FIRST_LTO_VERSION_OF_CUDA_13 ? 13 : 12;
    survey->lto_modules++;
    survey->lto_major = major > survey->lto_major ? major : survey->lto_major;
}

static void replace_code(struct cudli_input *input, cudl_code_kind kind, struct cudli_bytes *code)
{
    cudli_bytes_free(&input->owned);
    input->kind = kind;
    input->owned = *code;
    input->code = cudli_bytes_view(code);
    *code = (struct cudli_bytes){0};
}

static cudl_status apply_numerics(struct inspection *inspection)
{
    struct cudli_input *input = inspection->input;
    unsigned flags = cudli_numerics_of(inspection->job);
    if (flags && input->kind == CUDL_CODE_PTX) {
        cudli_numerics_apply(input->code.data, flags, &inspection->rewritten);
        replace_code(input, CUDL_CODE_PTX, &inspection->rewritten);
    } else if (flags && inspection->has_ptx_entry) {
        if (inspection->fatbin_count > 1 ||
            (inspection->rewritten.size == 0 && !inspection->rewritten.failed))
            return cudli_fail(CUDL_ERROR_NOT_SUPPORTED,
                              "%s: the numeric flags cannot reach the PTX inside %s. Give its "
                              "objects one by one, or link without those flags.",
                              inspection->job->caller, input->name);
        replace_code(input, CUDL_CODE_FATBIN, &inspection->rewritten);
    }
    return input->owned.failed ? cudli_job_out_of_memory(inspection->job) : CUDL_SUCCESS;
}

static cudl_status inspect_input(struct inspection *inspection)
{
    struct cudli_job *job = inspection->job;
    const struct cudli_input *input = inspection->input;
    const struct cudli_bytes *kernels = &inspection->survey->kernels;
    size_t earlier_kernels = kernels->size;
    if (input->kind == CUDL_CODE_PTX || input->kind == CUDL_CODE_CUBIN)
        inspect_code(inspection, input->code);
    else if (input->kind == CUDL_CODE_LTO_IR)
        inspect_lto_ir(inspection);
    else if (input->kind == CUDL_CODE_FATBIN)
        inspect_fatbin(inspection, input->code);
    else if (input->kind == CUDL_CODE_OBJECT)
        inspect_object(inspection, input->code);
    else
        for (struct cudli_archive archive = {.rest = input->code}; cudli_archive_next(&archive);)
            inspect_object(inspection, archive.bytes);
    if (!inspection->has_unusable_code || inspection->fatbin_count > 1 ||
        kernels->size == earlier_kernels)
        return apply_numerics(inspection);
    cudli_bytes_print(&job->result->log,
                      "error: the link left out the kernel %s of %s, which has no code for sm_%d. "
                      "Compile that input with -arch=sm_%d.\n",
                      kernels->data + earlier_kernels, input->name, job->architecture,
                      job->architecture);
    return cudli_job_fail(job, CUDL_ERROR_LINK_FAILED, "");
}

cudl_status cudli_link_survey_inputs(struct cudli_job *job, struct cudli_link_survey *survey)
{
    for (size_t i = 0; i < job->input_count; i++) {
        struct inspection inspection = {.job = job, .survey = survey, .input = &job->inputs[i]};
        cudl_status status = inspect_input(&inspection);
        cudli_bytes_free(&inspection.rewritten);
        CUDLI_RETURN_ON_ERROR(status);
    }
    return survey->kernels.failed ? cudli_job_out_of_memory(job) : CUDL_SUCCESS;
}
