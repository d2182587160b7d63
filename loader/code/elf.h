/* Reads 64-bit little-endian ELF files: cubins, and the host's programs, libraries and objects. */
#ifndef CUDLI_CODE_ELF_H
#define CUDLI_CODE_ELF_H

#include "base/bytes.h"

enum {
    CUDLI_ELF_RELOCATABLE = 1, /* a file's type */
    CUDLI_ELF_MACHINE_CUDA = 190,
    CUDLI_ELF_SYMBOL_TABLE = 2, /* sections' types */
    CUDLI_ELF_DYNAMIC = 6,
    CUDLI_ELF_DYNAMIC_SYMBOL_TABLE = 11,
    CUDLI_ELF_GLOBAL = 1, /* symbols' bindings */
    CUDLI_ELF_WEAK = 2,
};

/* Everything in these three structs points into the file's own bytes. */
struct cudli_elf {
    struct cudli_view file;
    struct cudli_view section_headers;
    size_t section_count;
    size_t names_section;
    unsigned abi_version;
    unsigned type;
    unsigned machine;
    uint32_t version;
    uint32_t flags;
};

struct cudli_elf_section {
    size_t index;
    const char *name;
    uint32_t type;
    uint64_t flags;
    uint64_t address;
    uint64_t size;
    uint32_t link;
    uint32_t info;
    struct cudli_view bytes; /* empty if the section takes no room in the file */
};

struct cudli_elf_symbol {
    const char *name;
    unsigned type;
    unsigned binding;
    unsigned other;
    size_t section; /* 0 if the symbol is undefined */
    uint64_t value;
    uint64_t size;
};

/*
 * Fails with CUDL_ERROR_INVALID_IMAGE if `file` is not such a file, or if one of its tables or
 * sections lies beyond its end. After success, no call below reads outside `file`.
 */
cudl_status cudli_elf_open(struct cudli_view file, struct cudli_elf *elf);

/* Reads the header of a file that is known to be whole. The result has no sections. */
struct cudli_elf cudli_elf_header_of(const char *file);

/* The size that the ELF file at the start of `bytes` claims, or 0 if `bytes` cannot hold it. */
size_t cudli_elf_measure(struct cudli_view bytes);

/* The processor that the ELF file is for, or 0 if it ends before saying so. */
unsigned cudli_elf_machine(struct cudli_view file);

/* Returns an empty section with an empty name if the index is out of range. */
struct cudli_elf_section cudli_elf_section_at(const struct cudli_elf *elf, size_t index);

/* The first section with this name. Its index is 0 if there is none. */
struct cudli_elf_section cudli_elf_section_named(const struct cudli_elf *elf, const char *name);

/* The string at `offset` in the string table with index `table`, or "" if there is none. */
const char *cudli_elf_string(const struct cudli_elf *elf, size_t table, uint64_t offset);

size_t cudli_elf_symbol_count(const struct cudli_elf_section *table);
struct cudli_elf_symbol cudli_elf_symbol_at(const struct cudli_elf *elf,
                                            const struct cudli_elf_section *table, size_t index);

/* Fills the empty `copy` with the file, except that section `index` holds `contents`. */
void cudli_elf_replace_section(const struct cudli_elf *elf, size_t index,
                               struct cudli_view contents, struct cudli_bytes *copy);

#endif
