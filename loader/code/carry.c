#include "carry.h"

#include "arch/targets.h"
#include "base/settings.h"
#include "detect.h"
#include "lower.h"
#include "ptx_lexer.h"

#include <stdlib.h>

cudl_status cudli_carry_fail_memory(void)
{
    return cudli_fail(CUDL_ERROR_OUT_OF_MEMORY, "the host has no room for a copy of the code.");
}

static bool knows_architecture(int release, int architecture)
{
    return cudli_architecture_since(architecture) <= release;
}

/*
 * The target to give PTX. If the release does not know the PTX's own, the next one that it knows
 * has all the same instructions: sm_88 came after CUDA 12, which has sm_89.
 */
static struct cudli_code_target target_for(int release, struct cudli_code_target own)
{
    if (own.suffix || knows_architecture(release, own.architecture))
        return own;
    for (int later = own.architecture + 1; later < own.architecture + 20; later++)
        if (cudli_architecture_since(later) && knows_architecture(release, later))
            return (struct cudli_code_target){later, 0};
    return own;
}

/*
 * A driver has a GPU that its release does not know only under a version cap. The cap cannot change
 * the GPU, so code for that very GPU is treated as by the first release that knew it.
 */
static int release_for(const struct cudli_recipient *recipient, int architecture)
{
    for (size_t i = 0; i < recipient->gpu_count; i++)
        if (recipient->gpus[i] == architecture &&
            !knows_architecture(recipient->release, architecture))
            return cudli_architecture_since(architecture);
    return recipient->release;
}

/* Appends the entry's PTX for `target`, and updates the entry's version and target. */
static cudl_status add_carried_ptx(struct cudli_fatbin_entry *entry, struct cudli_view ptx,
                                   struct cudli_code_target target,
                                   const struct cudli_recipient *recipient, struct cudli_bytes *out)
{
    int release = release_for(recipient, target.architecture);
    int version = cudli_ptx_of_cuda(release);
    if (entry->version <= version) {
        cudli_bytes_add(out, ptx);
        /* The real driver would take some constructs that the one named by the cap does not. */
        return recipient->capped ? cudli_ptx_check(ptx.data, release) : CUDL_SUCCESS;
    }
    if (cudli_arch_first_ptx(target.architecture, target.suffix) > version)
        return cudli_fail(
            cudli_ptx_too_new_status(release),
            "PTX for sm_" CUDLI_TARGET_FORMAT " needs CUDA %d.%d.", CUDLI_TARGET_PARTS(target),
            CUDLI_VERSION_PARTS(cudli_arch_first_cuda(target.architecture, target.suffix)));
    entry->version = version;
    entry->target = target;
    cudl_status status = cudli_ptx_lower(ptx.data, version, target.architecture, out);
    return status == CUDL_ERROR_UNSUPPORTED_PTX_VERSION ? cudli_ptx_too_new_status(release)
                                                        : status;
}

/* Adds the entry to `fatbin` in a form that the driver takes, or leaves `fatbin` as it was. */
static cudl_status add_carried_entry(struct cudli_fatbin_entry entry,
                                     struct cudli_code_target target,
                                     const struct cudli_recipient *recipient,
                                     struct cudli_bytes *fatbin)
{
    if (entry.kind == CUDLI_ENTRY_CUBIN &&
        cudli_entry_check_cubin(&entry, recipient) != CUDL_SUCCESS)
        return CUDL_ERROR_NO_BINARY_FOR_GPU;
    size_t size_before = fatbin->size;
    struct cudli_bytes storage = {0};
    struct cudli_view code;
    cudl_status status = cudli_fatbin_unpack(&entry, &storage, &code);
    size_t start = cudli_fatbin_begin_entry(fatbin, &entry);
    if (status == CUDL_SUCCESS && entry.kind == CUDLI_ENTRY_PTX)
        status = add_carried_ptx(&entry, code, target, recipient, fatbin);
    else if (status == CUDL_SUCCESS)
        cudli_bytes_add(fatbin, code);
    cudli_bytes_free(&storage);
    if (status == CUDL_SUCCESS)
        cudli_fatbin_end_entry(fatbin, &entry, start);
    else
        fatbin->size = size_before;
    return fatbin->failed ? cudli_carry_fail_memory() : status;
}

struct candidate {
    struct cudli_view from_here; /* the entries from this one on */
    int rank;
    bool kept;
};

/* The choice of a fatbin's entries, which are tried from the best down. */
struct selection {
    const struct cudli_recipient *recipient;
    struct candidate *candidates;
    size_t count;
    int oldest_ptx; /* the lowest architecture among PTX whose target the release knows */
    struct cudli_bytes *fatbin;
};

static int compare_candidates(const void *first, const void *second)
{
    const struct candidate *a = first;
    const struct candidate *b = second;
    if (a->rank != b->rank)
        return a->rank > b->rank ? -1 : 1;
    return (a->from_here.size < b->from_here.size) - (a->from_here.size > b->from_here.size);
}

static bool list_candidates(struct cudli_view entries, struct selection *selection)
{
    struct cudli_bytes list = {0};
    struct cudli_fatbin_entry entry;
    selection->oldest_ptx = INT32_MAX;
    for (struct cudli_view here = entries; cudli_fatbin_next(&entries, &entry); here = entries) {
        int architecture = entry.target.architecture;
        struct candidate candidate = {
            .from_here = here,
            .rank = cudli_entry_rank(&entry, selection->recipient, architecture)};
        if (candidate.rank)
            cudli_bytes_add(&list, (struct cudli_view){(const char *)&candidate, sizeof candidate});
        if (entry.kind == CUDLI_ENTRY_PTX && !entry.target.suffix &&
            architecture < selection->oldest_ptx &&
            knows_architecture(selection->recipient->release, architecture))
            selection->oldest_ptx = architecture;
    }
    selection->candidates = (struct candidate *)list.data;
    selection->count = list.size / sizeof(struct candidate);
    if (selection->count)
        qsort(selection->candidates, selection->count, sizeof(struct candidate),
              compare_candidates);
    return !list.failed;
}

/* Under a cap, PTX that a real driver of that release could use goes before PTX that it could not.
 */
static bool can_serve(const struct selection *selection, struct cudli_fatbin_entry entry,
                      struct cudli_code_target target, int gpu)
{
    entry.target = target;
    bool too_new = entry.kind == CUDLI_ENTRY_PTX &&
                   !knows_architecture(selection->recipient->release, target.architecture);
    return cudli_fatbin_rank(&entry, gpu) && !(too_new && selection->oldest_ptx <= gpu);
}

/* Succeeds if it finds code for at least one of the GPUs. Otherwise it reports the last refusal. */
static cudl_status serve_gpus(struct selection *selection, const struct cudli_recipient *wanted)
{
    int gpus[CUDLI_MAX_GPU_KINDS];
    size_t waiting = cudli_recipient_gpus(wanted, gpus);
    size_t total = waiting;
    cudl_status status = CUDL_ERROR_NO_BINARY_FOR_GPU;
    for (size_t i = 0; i < selection->count && status != CUDL_ERROR_OUT_OF_MEMORY; i++) {
        struct candidate *candidate = &selection->candidates[i];
        struct cudli_view rest = candidate->from_here;
        struct cudli_fatbin_entry entry;
        cudli_fatbin_next(&rest, &entry);
        struct cudli_code_target target = entry.kind == CUDLI_ENTRY_PTX
                                              ? target_for(wanted->release, entry.target)
                                              : entry.target;
        for (size_t g = waiting; g-- > 0;) {
            if (!can_serve(selection, entry, target, gpus[g]))
                continue;
            if (!candidate->kept)
                status = add_carried_entry(entry, target, selection->recipient, selection->fatbin);
            if (!candidate->kept && status != CUDL_SUCCESS)
                break;
            candidate->kept = true;
            gpus[g] = gpus[--waiting];
        }
    }
    return waiting < total && status != CUDL_ERROR_OUT_OF_MEMORY ? CUDL_SUCCESS : status;
}

static bool has_entry_for(struct cudli_view entries, const struct cudli_recipient *recipient)
{
    int gpus[CUDLI_MAX_GPU_KINDS];
    size_t count = cudli_recipient_gpus(recipient, gpus);
    for (struct cudli_fatbin_entry entry; cudli_fatbin_next(&entries, &entry);)
        for (size_t i = 0; i < count; i++)
            if (cudli_entry_rank(&entry, recipient, gpus[i]))
                return true;
    return false;
}

static cudl_status carry_fatbin(struct cudli_view fatbin, const struct cudli_recipient *recipient,
                                struct cudli_bytes *carried)
{
    struct cudli_view entries;
    CUDLI_RETURN_ON_ERROR(cudli_fatbin_open(fatbin, &entries));
    cudl_status status = cudli_entries_check(entries, recipient, recipient->capped);
    if (status == CUDL_SUCCESS || !has_entry_for(entries, recipient))
        return CUDL_SUCCESS;

    struct selection selection = {.recipient = recipient, .fatbin = carried};
    status = list_candidates(entries, &selection) ? serve_gpus(&selection, recipient)
                                                  : cudli_carry_fail_memory();
    /* A link may have been started with CU_JIT_TARGET, for a GPU other than the current one. */
    if (status == CUDL_SUCCESS && recipient->linking)
        serve_gpus(&selection, &(struct cudli_recipient){.release = recipient->release});
    free(selection.candidates);
    return carried->failed ? cudli_carry_fail_memory() : status;
}

static cudl_status carry_bare_entry(struct cudli_view image, struct cudli_fatbin_entry entry,
                                    const struct cudli_recipient *recipient,
                                    struct cudli_bytes *carried)
{
    if (entry.kind == CUDLI_ENTRY_CUBIN)
        return cudli_entry_check_cubin(&entry, recipient);
    int release = recipient->release;
    entry.target = target_for(release, entry.target);
    bool for_any_gpu = recipient->linking && knows_architecture(release, entry.target.architecture);
    if (entry.version > cudli_ptx_of_cuda(release) && !for_any_gpu)
        CUDLI_RETURN_ON_ERROR(cudli_entry_check_gpus(&entry, recipient));

    struct cudli_view text = {entry.payload.data, entry.payload.size - 1};
    CUDLI_RETURN_ON_ERROR(add_carried_ptx(&entry, text, entry.target, recipient, carried));
    if (carried->failed)
        return cudli_carry_fail_memory();
    if (cudli_view_equal(cudli_bytes_view(carried), cudli_view_part(image, 0, carried->size)))
        cudli_bytes_free(carried);
    return CUDL_SUCCESS;
}

cudl_status cudli_image_carry(struct cudli_view image, const struct cudli_recipient *recipient,
                              struct cudli_bytes *carried)
{
    CUDLI_ASSERT(carried->size == 0);
    cudl_code_kind kind = cudli_code_binary_kind(image);
    if (kind == CUDL_CODE_FATBIN)
        return carry_fatbin(image, recipient, carried);
    if ((kind == CUDL_CODE_OBJECT || kind == CUDL_CODE_ARCHIVE) && recipient->linking)
        return cudli_object_carry(image, recipient, carried);
    if (cudli_code_is_tile_ir(image))
        return cudli_image_check(image, recipient);

    struct cudli_bytes storage = {0};
    struct cudli_fatbin_entry entry;
    cudl_status status = cudli_entry_of_image(image, &storage, &entry);
    if (status == CUDL_SUCCESS)
        status = carry_bare_entry(image, entry, recipient, carried);
    cudli_bytes_free(&storage);
    return status;
}
