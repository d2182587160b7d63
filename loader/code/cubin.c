/*
 * Cubins have two layouts, told apart by the ELF header's ABI version. CUDA 11 and 12 write version
 * 7. Version 8 came with CUDA 12.8 for sm_100 and later, and CUDA 13 uses it for every GPU.
 */
#include "cubin.h"

enum {
    ABI_7_SPECIFIC_FLAG = 0x800,
    ABI_8_SPECIFIC_FLAG = 0x8,
    COMPAT_SPECIFIC = 0x010902, /* the first record of .nv.compat, in code for an `a` target */
    CAP_OFFSET = 14,            /* in the file */
    NOTE_RELEASE = 28,          /* an offset in .note.nv.cuinfo */
};

struct cudli_code_target cudli_cubin_target(const struct cudli_elf *cubin)
{
    if (cubin->abi_version < 8)
        return (struct cudli_code_target){(int)(cubin->flags & 0xff),
                                          cubin->flags & ABI_7_SPECIFIC_FLAG ? 'a' : 0};
    struct cudli_view compat = cudli_elf_section_named(cubin, ".nv.compat").bytes;
    bool specific =
        cubin->flags & ABI_8_SPECIFIC_FLAG || cudli_view_number(compat, 0, 3) == COMPAT_SPECIFIC;
    return (struct cudli_code_target){(int)(cubin->flags >> 8 & 0xff), specific ? 'a' : 0};
}

/* Cubins write CUDA 12.4 as 124. */
static int release_of(uint64_t number)
{
    return (int)(number / 10 * 1000 + number % 10 * 10);
}

int cudli_cubin_release(const struct cudli_elf *cubin)
{
    if (cubin->abi_version < 8)
        return release_of(cubin->version & 0xff);
    struct cudli_view note = cudli_elf_section_named(cubin, ".note.nv.cuinfo").bytes;
    int release = release_of(cudli_view_number(note, NOTE_RELEASE, 2));
    if (!note.size && cudli_cubin_target(cubin).architecture >= 100)
        return 12080;
    return release > 13000 ? release : 13000;
}

void cudli_cubin_note_cap(char *cubin, size_t size, int release)
{
    if (cudli_elf_machine((struct cudli_view){cubin, size}) == CUDLI_ELF_MACHINE_CUDA)
        cudli_number_put(cubin + CAP_OFFSET, 2, (uint64_t)release);
}

int cudli_cubin_noted_cap(const struct cudli_elf *cubin)
{
    return (int)cudli_view_number(cubin->file, CAP_OFFSET, 2);
}
