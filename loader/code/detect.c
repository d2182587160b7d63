#include "detect.h"

#include "archive.h"
#include "base/files.h"
#include "base/text.h"
#include "elf.h"
#include "fatbin.h"
#include "ptx_lexer.h"

#include <strings.h>

bool cudli_code_is_bitcode(struct cudli_view code)
{
    return cudli_view_starts(code, "BC\xc0\xde") || cudli_view_starts(code, "\xde\xc0\x17\x0b");
}

bool cudli_code_is_tile_ir(struct cudli_view code)
{
    return cudli_view_starts(code, "\177TileIR");
}

cudl_code_kind cudli_code_binary_kind(struct cudli_view code)
{
    if (cudli_view_starts(code, "\177ELF")) {
        /* A file that ends before this field is reported as a cubin that is cut short. */
        unsigned machine = cudli_elf_machine(code);
        return machine && machine != CUDLI_ELF_MACHINE_CUDA ? CUDL_CODE_OBJECT : CUDL_CODE_CUBIN;
    }
    if (cudli_view_starts(code, CUDLI_FATBIN_MAGIC))
        return CUDL_CODE_FATBIN;
    if (cudli_view_starts(code, "\xed\x43\x4e\x7f"))
        return CUDL_CODE_LTO_IR;
    if (cudli_view_starts(code, CUDLI_ARCHIVE_MAGIC))
        return CUDL_CODE_ARCHIVE;
    return cudli_code_is_bitcode(code) ? CUDL_CODE_NVVM_IR : CUDL_CODE_AUTO;
}

static cudl_code_kind kind_of_text(const char *text)
{
    static const char nvvm_starts[][16] = {
        ";", "source_filename", "target ", "define ", "declare ", "@", "%", "!"};
    struct cudli_view first = cudli_view_of(cudli_ptx_token_at(text).data);
    if (cudli_view_starts(first, ".version"))
        return CUDL_CODE_PTX;
    for (size_t i = 0; i < CUDLI_COUNT_OF(nvvm_starts); i++)
        if (cudli_view_starts(first, nvvm_starts[i]))
            return CUDL_CODE_NVVM_IR;
    return CUDL_CODE_CUDA;
}

cudl_code_kind cudli_code_kind_of(struct cudli_view code)
{
    cudl_code_kind kind = cudli_code_binary_kind(code);
    struct cudli_bytes text = {0};
    if (kind == CUDL_CODE_AUTO && cudli_text_add(&text, code))
        kind = kind_of_text(cudli_bytes_view(&text).data);
    cudli_bytes_free(&text);
    return kind;
}

cudl_code_kind cudli_code_kind_of_name(const char *path)
{
    static const struct {
        char extension[8];
        cudl_code_kind kind;
    } known[] = {
        {".cu", CUDL_CODE_CUDA}, {".ll", CUDL_CODE_NVVM_IR},  {".bc", CUDL_CODE_NVVM_IR},
        {".ptx", CUDL_CODE_PTX}, {".cubin", CUDL_CODE_CUBIN}, {".ltoir", CUDL_CODE_LTO_IR},
    };
    const char *extension = strrchr(cudli_path_name(path), '.');
    for (size_t i = 0; extension && i < CUDLI_COUNT_OF(known); i++)
        if (strcasecmp(extension, known[i].extension) == 0)
            return known[i].kind;
    return CUDL_CODE_AUTO;
}

const char *cudli_code_title(cudl_code_kind kind)
{
    static const char *const titles[] = {
        [CUDL_CODE_AUTO] = "no known form of code",
        [CUDL_CODE_CUDA] = "CUDA C",
        [CUDL_CODE_NVVM_IR] = "NVVM IR",
        [CUDL_CODE_PTX] = "PTX",
        [CUDL_CODE_CUBIN] = "a cubin",
        [CUDL_CODE_LTO_IR] = "LTO-IR",
        [CUDL_CODE_FATBIN] = "a fatbin",
        [CUDL_CODE_OBJECT] = "an object file",
        [CUDL_CODE_ARCHIVE] = "an archive",
    };
    return titles[(unsigned)kind <= CUDL_CODE_ARCHIVE ? kind : CUDL_CODE_AUTO];
}
