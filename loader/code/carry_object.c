/* Carries the relocatable device code in the objects that `nvcc -dc` writes, and in their archives.
 */
#include "carry.h"

#include "archive.h"
#include "detect.h"
#include "elf.h"
#include "embedded.h"

static cudl_status check_object_memory(const struct cudli_bytes *bytes)
{
    return bytes->failed ? cudli_fail(CUDL_ERROR_OUT_OF_MEMORY,
                                      "the host has no room for a copy of the object.")
                         : CUDL_SUCCESS;
}

/* A section holds several fatbins if its object was joined from others. */
static cudl_status carry_section(struct cudli_view rest, const struct cudli_recipient *recipient,
                                 struct cudli_bytes *section, bool *changed)
{
    for (struct cudli_view fatbin; cudli_embedded_next(&rest, &fatbin);) {
        struct cudli_bytes carried = {0};
        cudl_status status = cudli_image_carry(fatbin, recipient, &carried);
        *changed |= carried.size > 0;
        cudli_bytes_add(section, carried.size ? cudli_bytes_view(&carried) : fatbin);
        cudli_bytes_align(section, 8);
        cudli_bytes_free(&carried);
        CUDLI_RETURN_ON_ERROR(status);
    }
    return check_object_memory(section);
}

/* An object that is not ELF, as on Windows, is left to the driver. */
static cudl_status carry_one_object(struct cudli_view file, const struct cudli_recipient *recipient,
                                    struct cudli_bytes *carried)
{
    if (cudli_code_binary_kind(file) != CUDL_CODE_OBJECT)
        return CUDL_SUCCESS;
    struct cudli_elf object;
    CUDLI_RETURN_ON_ERROR(cudli_elf_open(file, &object));
    struct cudli_elf_section old = cudli_elf_section_named(&object, "__nv_relfatbin");
    struct cudli_bytes section = {0};
    bool changed = false;
    cudl_status status = carry_section(old.bytes, recipient, &section, &changed);
    if (status == CUDL_SUCCESS && changed)
        cudli_elf_replace_section(&object, old.index, cudli_bytes_view(&section), carried);
    cudli_bytes_free(&section);
    return status == CUDL_SUCCESS ? check_object_memory(carried) : status;
}

cudl_status cudli_object_carry(struct cudli_view file, const struct cudli_recipient *recipient,
                               struct cudli_bytes *carried)
{
    if (cudli_code_binary_kind(file) != CUDL_CODE_ARCHIVE)
        return carry_one_object(file, recipient, carried);
    struct cudli_archive archive = {.rest = file};
    bool changed = false;
    while (cudli_archive_next(&archive)) {
        struct cudli_bytes member = {0};
        cudl_status status = carry_one_object(archive.bytes, recipient, &member);
        changed |= member.size > 0;
        cudli_archive_add(&archive, member.size ? cudli_bytes_view(&member) : archive.bytes,
                          carried);
        cudli_bytes_free(&member);
        if (status != CUDL_SUCCESS)
            return cudli_fail(status, "in %.*s, %s", (int)archive.name.size, archive.name.data,
                              cudl_last_error());
    }
    if (archive.corrupt)
        return CUDL_ERROR_INVALID_IMAGE;
    if (!changed)
        cudli_bytes_free(carried);
    return check_object_memory(carried);
}
