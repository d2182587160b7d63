#include "support.h"

#include "arch/targets.h"
#include "base/settings.h"
#include "cubin.h"
#include "detect.h"
#include "lower.h"
#include "ptx_lexer.h"

enum {
    FIRST_WITH_ZSTD = 12040,
    FIRST_WITH_TILE_IR = 13010,
    ENTRY_VERSION_OF_ABI_7 = 17,
    HIGHEST_ARCHITECTURE = 255,
};

bool cudli_driver_reads_packing(int release, enum cudli_packing packing)
{
    return packing != CUDLI_PACKING_ZSTD || release >= FIRST_WITH_ZSTD;
}

/* A driver loads any cubin of its own major version, but links only those up to its own release. */
static bool takes_cubin_of(int built_by, int release, bool linking)
{
    return linking ? built_by <= release : built_by / 1000 <= release / 1000;
}

/* Whether the entry's header alone shows that the driver takes the cubin. */
static bool surely_takes_cubin(const struct cudli_fatbin_entry *entry, int release, bool linking)
{
    int newest = entry->version <= ENTRY_VERSION_OF_ABI_7 ? 12090 : cudli_newest_known_cuda();
    return takes_cubin_of(newest, release, linking);
}

struct cudli_view cudli_image_measure(const char *image)
{
    struct cudli_view unbounded = {image, PTRDIFF_MAX};
    if (cudli_image_starts(image, CUDLI_FATBIN_MAGIC))
        return (struct cudli_view){image, cudli_fatbin_measure(unbounded)};
    if (cudli_image_starts(image, "\177ELF\2\1"))
        return (struct cudli_view){image, cudli_elf_measure(unbounded)};
    return cudli_view_of(image);
}

static bool fatbin_is_old_enough(struct cudli_view entries, int release, bool linking)
{
    for (struct cudli_fatbin_entry entry; cudli_fatbin_next(&entries, &entry);)
        if (!cudli_driver_reads_packing(release, entry.packing) ||
            (entry.kind == CUDLI_ENTRY_PTX && entry.version > cudli_ptx_of_cuda(release)) ||
            (entry.kind == CUDLI_ENTRY_CUBIN && !surely_takes_cubin(&entry, release, linking)))
            return false;
    return entries.size == 0;
}

bool cudli_image_is_old_enough(const char *image, int release, bool linking)
{
    if (cudli_image_starts(image, CUDLI_FATBIN_MAGIC))
        return fatbin_is_old_enough(cudli_fatbin_entries_of(image), release, linking);
    if (cudli_image_starts(image, "\177ELF\2\1")) {
        if (cudli_elf_machine((struct cudli_view){image, PTRDIFF_MAX}) != CUDLI_ELF_MACHINE_CUDA)
            return false;
        struct cudli_elf cubin = cudli_elf_header_of(image);
        int newest =
            cubin.abi_version < 8 ? cudli_cubin_release(&cubin) : cudli_newest_known_cuda();
        return takes_cubin_of(newest, release, linking);
    }
    if (cudli_code_is_tile_ir((struct cudli_view){image, strnlen(image, 8)}))
        return release >= FIRST_WITH_TILE_IR;
    struct cudli_ptx_header header;
    return cudli_ptx_read_header(image, &header) && header.version <= cudli_ptx_of_cuda(release);
}

size_t cudli_recipient_gpus(const struct cudli_recipient *recipient, int gpus[CUDLI_MAX_GPU_KINDS])
{
    size_t count = 0;
    for (size_t i = 0; i < recipient->gpu_count && count < CUDLI_MAX_GPU_KINDS; i++) {
        size_t place = 0;
        while (place < count && gpus[place] != recipient->gpus[i])
            place++;
        gpus[place] = recipient->gpus[i];
        count += place == count;
    }
    for (int gpu = 1; !recipient->gpu_count && gpu <= HIGHEST_ARCHITECTURE; gpu++) {
        int since = cudli_architecture_since(gpu);
        if (since && since <= recipient->release && count < CUDLI_MAX_GPU_KINDS)
            gpus[count++] = gpu;
    }
    return count;
}

int cudli_entry_rank(const struct cudli_fatbin_entry *entry,
                     const struct cudli_recipient *recipient, int gpu)
{
    return recipient->ptx_only && entry->kind == CUDLI_ENTRY_CUBIN ? 0
                                                                   : cudli_fatbin_rank(entry, gpu);
}

static cudl_status check_cubin_release(struct cudli_view code,
                                       const struct cudli_recipient *recipient)
{
    struct cudli_elf cubin;
    CUDLI_RETURN_ON_ERROR(cudli_elf_open(code, &cubin));
    int cap = recipient->capped ? cudli_cubin_noted_cap(&cubin) : 0;
    int built_by = cap ? cap : cudli_cubin_release(&cubin);
    if (takes_cubin_of(built_by, recipient->release, recipient->linking))
        return CUDL_SUCCESS;
    struct cudli_code_target target = cudli_cubin_target(&cubin);
    int needed = recipient->linking ? built_by : built_by / 1000 * 1000;
    return cudli_fail(
        recipient->linking ? CUDL_ERROR_NO_BINARY_FOR_GPU : CUDL_ERROR_INVALID_IMAGE,
        "the cubin for sm_" CUDLI_TARGET_FORMAT
        " needs CUDA %d.%d, and only PTX can be carried to an older driver. Build with "
        "nvcc -gencode arch=compute_%d,code=compute_%d as well.",
        CUDLI_TARGET_PARTS(target), CUDLI_VERSION_PARTS(needed), target.architecture,
        target.architecture);
}

cudl_status cudli_entry_check_cubin(const struct cudli_fatbin_entry *entry,
                                    const struct cudli_recipient *recipient)
{
    if (surely_takes_cubin(entry, recipient->release, recipient->linking))
        return CUDL_SUCCESS;
    struct cudli_bytes storage = {0};
    struct cudli_view code;
    cudl_status status = cudli_fatbin_unpack(entry, &storage, &code);
    if (status == CUDL_SUCCESS)
        status = check_cubin_release(code, recipient);
    cudli_bytes_free(&storage);
    return status;
}

static cudl_status check_ptx_version(int version, int release)
{
    if (version <= cudli_ptx_of_cuda(release))
        return CUDL_SUCCESS;
    return cudli_fail(cudli_ptx_too_new_status(release), "PTX %d.%d needs CUDA %d.%d.",
                      version / 10, version % 10, CUDLI_VERSION_PARTS(cudli_cuda_of_ptx(version)));
}

static cudl_status check_ptx_text(const char *ptx, int release)
{
    struct cudli_ptx_header header;
    if (cudli_ptx_read_header(ptx, &header)) {
        CUDLI_RETURN_ON_ERROR(check_ptx_version(header.version, release));
        int first = cudli_arch_first_ptx(header.target.architecture, header.target.suffix);
        if (first > header.version)
            return cudli_fail(CUDL_ERROR_INVALID_PTX,
                              "the target sm_" CUDLI_TARGET_FORMAT
                              " needs .version %d.%d or later.",
                              CUDLI_TARGET_PARTS(header.target), first / 10, first % 10);
    }
    return cudli_ptx_check(ptx, release);
}

static cudl_status check_entry(const struct cudli_fatbin_entry *entry,
                               const struct cudli_recipient *recipient, bool thorough)
{
    if (!cudli_driver_reads_packing(recipient->release, entry->packing))
        return cudli_fail(CUDL_ERROR_INVALID_IMAGE,
                          "the code for sm_" CUDLI_TARGET_FORMAT
                          " is packed with Zstandard, which needs CUDA 12.4.",
                          CUDLI_TARGET_PARTS(entry->target));
    if (entry->kind == CUDLI_ENTRY_CUBIN)
        return cudli_entry_check_cubin(entry, recipient);
    CUDLI_RETURN_ON_ERROR(check_ptx_version(entry->version, recipient->release));
    if (!thorough)
        return CUDL_SUCCESS;
    struct cudli_bytes storage = {0};
    struct cudli_view code;
    cudl_status status = cudli_fatbin_unpack(entry, &storage, &code);
    if (status == CUDL_SUCCESS)
        status = check_ptx_text(code.data, recipient->release);
    cudli_bytes_free(&storage);
    return status;
}

/* Each entry takes 16 bits: the suffix in two, the kind in four, and the architecture in ten. */
static void add_to_summary(struct cudli_image_summary *summary, unsigned kind,
                           struct cudli_code_target target)
{
    unsigned suffix = (target.suffix == 'a') + 2 * (target.suffix == 'f');
    if (summary->count < CUDLI_COUNT_OF(summary->entries))
        summary->entries[summary->count++] =
            (uint16_t)(suffix << 14 | kind % 16 << 10 | (unsigned)target.architecture % 1024);
}

static struct cudli_image_summary summarize_entries(struct cudli_view entries)
{
    struct cudli_image_summary summary = {0};
    for (struct cudli_fatbin_entry entry; cudli_fatbin_next(&entries, &entry);)
        add_to_summary(&summary, entry.kind, entry.target);
    return summary;
}

struct cudli_image_summary cudli_image_summarize(const char *image)
{
    if (cudli_image_starts(image, CUDLI_FATBIN_MAGIC))
        return summarize_entries(cudli_fatbin_entries_of(image));
    struct cudli_image_summary summary = {0};
    struct cudli_ptx_header header;
    if (cudli_image_starts(image, "\177ELF\2\1")) {
        struct cudli_elf cubin = cudli_elf_header_of(image);
        add_to_summary(&summary, CUDLI_ENTRY_CUBIN, cudli_cubin_target(&cubin));
    } else if (cudli_ptx_read_header(image, &header)) {
        add_to_summary(&summary, CUDLI_ENTRY_PTX, header.target);
    }
    return summary;
}

void cudli_explain_no_code(const struct cudli_image_summary *summary,
                           const struct cudli_recipient *recipient)
{
    struct cudli_bytes list = {0};
    for (size_t i = 0; i < summary->count; i++) {
        unsigned kind = summary->entries[i] >> 10 & 15;
        const char *form = kind == CUDLI_ENTRY_CUBIN    ? "a cubin for sm"
                           : kind == CUDLI_ENTRY_PTX    ? "PTX for compute"
                           : kind == CUDLI_ENTRY_LTO_IR ? "LTO-IR for compute"
                                                        : "other code for sm";
        struct cudli_code_target target = {summary->entries[i] % 1024,
                                           "\0af"[summary->entries[i] >> 14]};
        cudli_bytes_print(&list, "%s%s_" CUDLI_TARGET_FORMAT, i ? ", " : "", form,
                          CUDLI_TARGET_PARTS(target));
    }
    const char *holds = list.size ? list.data : "no code";
    int gpu = recipient->gpu_count ? recipient->gpus[0] : 0;
    if (gpu)
        cudli_set_error("the GPU is sm_%d, and the image has %s. Build with nvcc -gencode "
                        "arch=compute_%d,code=compute_%d as well.",
                        gpu, holds, gpu, gpu);
    else
        cudli_set_error("the image has %s, and CUDA %d.%d knows no GPU that can run that. Build "
                        "with nvcc -gencode arch=compute_75,code=compute_75 as well.",
                        holds, CUDLI_VERSION_PARTS(recipient->release));
    cudli_bytes_free(&list);
}

cudl_status cudli_entries_check(struct cudli_view entries, const struct cudli_recipient *recipient,
                                bool thorough)
{
    int gpus[CUDLI_MAX_GPU_KINDS];
    size_t count = cudli_recipient_gpus(recipient, gpus);
    const char *checked = NULL;
    struct cudli_fatbin_entry entry;
    for (size_t i = 0; i < count; i++) {
        struct cudli_fatbin_entry best = {0};
        int best_rank = 0;
        for (struct cudli_view rest = entries; cudli_fatbin_next(&rest, &entry);) {
            int rank = cudli_entry_rank(&entry, recipient, gpus[i]);
            best = rank > best_rank ? entry : best;
            best_rank = rank > best_rank ? rank : best_rank;
        }
        if (best_rank && best.header.data != checked) {
            CUDLI_RETURN_ON_ERROR(check_entry(&best, recipient, thorough));
            checked = best.header.data;
        }
    }
    if (checked)
        return CUDL_SUCCESS;
    struct cudli_image_summary summary = summarize_entries(entries);
    cudli_explain_no_code(&summary, recipient);
    return CUDL_ERROR_NO_BINARY_FOR_GPU;
}

cudl_status cudli_entry_check_gpus(const struct cudli_fatbin_entry *entry,
                                   const struct cudli_recipient *recipient)
{
    int gpus[CUDLI_MAX_GPU_KINDS];
    for (size_t i = cudli_recipient_gpus(recipient, gpus); i-- > 0;)
        if (cudli_fatbin_rank(entry, gpus[i]))
            return CUDL_SUCCESS;
    struct cudli_image_summary summary = {0};
    add_to_summary(&summary, entry->kind, entry->target);
    cudli_explain_no_code(&summary, recipient);
    return entry->kind == CUDLI_ENTRY_PTX ? CUDL_ERROR_INVALID_PTX : CUDL_ERROR_NO_BINARY_FOR_GPU;
}

cudl_status cudli_entry_of_image(struct cudli_view image, struct cudli_bytes *storage,
                                 struct cudli_fatbin_entry *entry)
{
    cudl_code_kind kind = cudli_code_binary_kind(image);
    if (kind == CUDL_CODE_CUBIN) {
        struct cudli_elf cubin;
        CUDLI_RETURN_ON_ERROR(cudli_elf_open(image, &cubin));
        *entry = cudli_fatbin_entry_of(CUDLI_ENTRY_CUBIN, cudli_cubin_target(&cubin),
                                       10 + (int)cubin.abi_version, image);
        return CUDL_SUCCESS;
    }
    struct cudli_ptx_header header;
    if (kind != CUDL_CODE_AUTO || !cudli_ptx_add_text(storage, image))
        return cudli_fail(CUDL_ERROR_INVALID_IMAGE,
                          "the code is neither PTX, a cubin nor a fatbin.");
    if (storage->failed)
        return cudli_fail(CUDL_ERROR_OUT_OF_MEMORY, "the host has no room for a copy of the PTX.");
    if (!cudli_ptx_read_header(storage->data, &header))
        return cudli_fail(
            strstr(storage->data, ".version") ? CUDL_ERROR_INVALID_PTX : CUDL_ERROR_INVALID_IMAGE,
            "the code is no cubin or fatbin, and does not start with the .version and "
            ".target of PTX.");
    /* The NUL is included, so that cudli_fatbin_unpack() needs no copy. */
    *entry = cudli_fatbin_entry_of(CUDLI_ENTRY_PTX, header.target, header.version,
                                   (struct cudli_view){storage->data, storage->size + 1});
    return CUDL_SUCCESS;
}

cudl_status cudli_image_check(struct cudli_view image, const struct cudli_recipient *recipient)
{
    if (cudli_code_is_tile_ir(image))
        return recipient->release >= FIRST_WITH_TILE_IR
                   ? CUDL_SUCCESS
                   : cudli_fail(CUDL_ERROR_INVALID_IMAGE, "Tile IR needs CUDA 13.1.");
    if (cudli_code_binary_kind(image) == CUDL_CODE_FATBIN) {
        struct cudli_view entries;
        CUDLI_RETURN_ON_ERROR(cudli_fatbin_open(image, &entries));
        return cudli_entries_check(entries, recipient, true);
    }
    struct cudli_bytes storage = {0};
    struct cudli_fatbin_entry entry;
    cudl_status status = cudli_entry_of_image(image, &storage, &entry);
    if (status == CUDL_SUCCESS)
        status = check_entry(&entry, recipient, true);
    if (status == CUDL_SUCCESS)
        status = cudli_entry_check_gpus(&entry, recipient);
    cudli_bytes_free(&storage);
    return status;
}
