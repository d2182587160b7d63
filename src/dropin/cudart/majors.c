/*
 * Keeps code that was compiled for the other major version away from the calls whose arguments
 * changed between CUDA 12 and 13 under one name. The registered device code shows which toolkit
 * compiled it.
 */
#include "calls.h"
#include "images.h"

#include "code/fatbin.h"
#include "code/support.h"

#include <string.h>

/* The toolkit's major version by one cubin, or 0 if the cubin does not tell. */
static int major_of_cubin(const struct cudli_fatbin_entry *entry)
{
    /* CUDA 13 writes ELF ABI 8 for every GPU. 12.8 and 12.9 do from sm_100, with other notes. */
    static const char note_of_12[] = ".note.nv.cuver";
    if (entry->version < 18)
        return 12;
    if (entry->target.architecture < 100)
        return 13;
    if (entry->packing != CUDLI_PACKING_NONE)
        return 0;
    return memmem(entry->payload.data, entry->payload.size, note_of_12, sizeof note_of_12) ? 12
                                                                                           : 13;
}

static int major_of_fatbin(const char *fatbin)
{
    struct cudli_view entries;
    struct cudli_fatbin_entry entry;
    if (cudli_fatbin_open(cudli_image_measure(fatbin), &entries) != CUDL_SUCCESS)
        return 0;
    /* clang writes older PTX than its toolkit's, so PTX counts only if no cubin tells. */
    int ptx_version = 0;
    while (cudli_fatbin_next(&entries, &entry)) {
        int major = entry.kind == CUDLI_ENTRY_CUBIN ? major_of_cubin(&entry) : 0;
        if (major)
            return major;
        if (entry.kind == CUDLI_ENTRY_PTX)
            ptx_version = entry.version;
    }
    if (ptx_version >= 90)
        return 13;
    return ptx_version >= 80 ? 12 : 0;
}

static cudaError_t check_image(struct cudli_rt_image *image)
{
    const struct cudli_fatbin_wrapper *wrapper = image->code;
    if (image->major < 0) {
        bool wrapped = !image->loose && memcmp(wrapper->magic, CUDLI_WRAPPER_MAGIC, 4) == 0;
        image->major = wrapped ? major_of_fatbin(wrapper->fatbin) : 0;
    }
    bool agrees = image->major == 0 || image->major == cudli_rt_release.version / 1000;
    return agrees ? cudaSuccess : cudaErrorNotSupported;
}

cudaError_t cudli_rt_refuse_other_major(const char *call)
{
    int major = cudli_rt_release.version / 1000;
    cudli_set_error("%s takes other arguments in CUDA 12 than in CUDA 13. This program has the "
                    "runtime for %d, and code that was not compiled for %d. Link cudl-cudart%d.",
                    call, major, major, major == 12 ? 13 : 12);
    cudli_log(CUDL_LOG_WARNING, "%s", cudl_last_error());
    return cudaErrorNotSupported;
}

cudaError_t cudli_rt_check_major(const char *call)
{
    static atomic_uint checked_version;
    unsigned version = cudli_rt_images_version;
    if (version == checked_version)
        return cudaSuccess;
    if (cudli_rt_in_child)
        return cudaErrorInitializationError;
    if (cudli_rt_each_image(check_image) != cudaSuccess)
        return cudli_rt_refuse_other_major(call);
    checked_version = version;
    return cudaSuccess;
}
