/* Which device code a driver takes as it is. */
#ifndef CUDLI_CODE_SUPPORT_H
#define CUDLI_CODE_SUPPORT_H

#include "fatbin.h"

/* The driver that an image is meant for. */
struct cudli_recipient {
    int release;      /* its CUDA version, such as 11040 */
    const int *gpus;  /* the architectures that may run the code, such as 86 */
    size_t gpu_count; /* 0 for every GPU that the release knows */
    bool linking;     /* the image goes to the linker, which is stricter about cubins */
    bool ptx_only;    /* cubins in a fatbin are ignored, as under CUDA_FORCE_PTX_JIT */
    bool capped;      /* `release` is a cap on a newer driver */
};

/*
 * Whether the driver would load PTX, a cubin or a fatbin as it is. If not, this fails with the
 * driver's own code, and a message that names the cause. With several GPUs, it is enough that one
 * has code, but the code that each would use must load.
 */
cudl_status cudli_image_check(struct cudli_view image, const struct cudli_recipient *recipient);

/*
 * A test that reads headers only and needs no GPU: true if nothing in the image is too new for the
 * release. False means that a closer look is needed. The image is whole, and a NUL ends PTX.
 */
bool cudli_image_is_old_enough(const char *image, int release, bool linking);

/* Compares the start of an image whose size is not given. It stops at the end of a short string. */
static inline bool cudli_image_starts(const char *image, const char *magic)
{
    while (*magic && *magic == *image++)
        magic++;
    return !*magic;
}

/* The extent of an image whose size is not given. The image must be whole. */
struct cudli_view cudli_image_measure(const char *image);

/* The kinds and targets of an image's code, in a form that outlives the image. */
struct cudli_image_summary {
    uint16_t entries[31];
    uint16_t count;
};

/* The image is whole, and a NUL ends PTX. */
struct cudli_image_summary cudli_image_summarize(const char *image);

/* Sets the message for an image with no code for the GPU: both sides' architectures, and the cure.
 */
void cudli_explain_no_code(const struct cudli_image_summary *summary,
                           const struct cudli_recipient *recipient);

/* The rest is for carry.c. */

enum {
    CUDLI_MAX_GPU_KINDS = 64
};

/* Lists the recipient's GPUs, each architecture once, and returns their number. */
size_t cudli_recipient_gpus(const struct cudli_recipient *recipient, int gpus[CUDLI_MAX_GPU_KINDS]);

/* As cudli_fatbin_rank(), but 0 for a cubin that the recipient ignores. */
int cudli_entry_rank(const struct cudli_fatbin_entry *entry,
                     const struct cudli_recipient *recipient, int gpu);

bool cudli_driver_reads_packing(int release, enum cudli_packing packing);

/* Fails if the entry holds a cubin from a toolkit that is too new. It ignores the packing. */
cudl_status cudli_entry_check_cubin(const struct cudli_fatbin_entry *entry,
                                    const struct cudli_recipient *recipient);

/*
 * As cudli_image_check() for a fatbin's entries. Unless `thorough`, PTX is judged by the version in
 * its entry's header, and is not unpacked.
 */
cudl_status cudli_entries_check(struct cudli_view entries, const struct cudli_recipient *recipient,
                                bool thorough);

/* Describes a bare cubin, or PTX that cudli_ptx_add_text() put in `storage`, as a fatbin's entry.
 */
cudl_status cudli_entry_of_image(struct cudli_view image, struct cudli_bytes *storage,
                                 struct cudli_fatbin_entry *entry);

/* Fails, as a driver does, if a bare image runs on none of the recipient's GPUs. */
cudl_status cudli_entry_check_gpus(const struct cudli_fatbin_entry *entry,
                                   const struct cudli_recipient *recipient);

/* What a driver returns for PTX that is too new. CUDA 11.0 had no code of its own for that. */
static inline cudl_status cudli_ptx_too_new_status(int release)
{
    return release >= 11010 ? CUDL_ERROR_UNSUPPORTED_PTX_VERSION : CUDL_ERROR_INVALID_PTX;
}

#endif
