/* Reads a cubin's symbols, and what its .nv.info sections say about each kernel. */
#include "declarations.h"

#include "cubin.h"

#include <stdlib.h>
#include <string.h>

enum {
    SYMBOL_OBJECT = 1,
    SYMBOL_FUNCTION = 2,
    SYMBOL_CUDA_OBJECT = 13,
    OTHER_MANAGED = 0x04,
    OTHER_KERNEL = 0x10,
    OTHER_SHARED = 0x40,
};

/* A record of .nv.info is a format byte, an attribute byte, and a 16-bit value or length. */
enum {
    INFO_FORMAT_SIZED = 4,
    INFO_MAX_THREADS = 0x05,
    INFO_BLOCK = 0x10,
    INFO_FRAME = 0x11,
    INFO_PARAMETER = 0x17,
    INFO_REGISTERS = 0x2f,
    INFO_CLUSTER = 0x3d,
    INFO_NEEDS_CLUSTER = 0x3e,
    INFO_MAX_CLUSTER = 0x3f,
    INFO_LARGE_PARAMETER = 0x45,
    INFO_BARRIERS = 0x4c,
    INFO_PARAMETER_BYTES = 16,
};

struct cubin_reader {
    struct cudli_elf elf;
    struct cudli_elf_section symbol_table;
    struct cudli_declarations *declarations;
    int target;
    size_t *kernel_in_section; /* for each section, the kernel whose code it is, counted from 1 */
    size_t copy_budget;        /* names and values may overlap, so what is copied is bounded */
};

static cudl_status fail_corrupt_cubin(const char *part)
{
    return cudli_fail(CUDL_ERROR_INVALID_IMAGE, "the cubin is corrupt in its %s.", part);
}

static bool spend_copy_budget(struct cubin_reader *reader, uint64_t bytes)
{
    bool within = bytes <= reader->copy_budget;
    reader->copy_budget -= within ? (size_t)bytes : 0;
    return within;
}

static struct cudli_symbol *kernel_in(const struct cubin_reader *reader, size_t section)
{
    size_t place = section < reader->elf.section_count ? reader->kernel_in_section[section] : 0;
    return place ? &reader->declarations->symbols[place - 1] : NULL;
}

/* `most` is the number of parameters for which the section has room. */
static cudl_status read_cubin_parameter(struct cudli_view value, bool large, size_t most,
                                        struct cudli_symbol *kernel)
{
    size_t ordinal = cudli_view_number(value, 4, 2);
    if (value.size < 12 || ordinal >= most)
        return fail_corrupt_cubin("list of parameters");
    if (ordinal >= kernel->parameter_count) {
        struct cudli_parameter *grown = realloc(kernel->parameters, (ordinal + 1) * sizeof *grown);
        if (!grown)
            return cudli_declarations_fail_memory();
        kernel->parameters = grown;
        while (kernel->parameter_count <= ordinal)
            grown[kernel->parameter_count++] = (struct cudli_parameter){0};
    }
    struct cudli_parameter *parameter = &kernel->parameters[ordinal];
    parameter->offset = cudli_view_number(value, 6, 2);
    parameter->bytes =
        large ? cudli_view_number(value, 8, 2) : cudli_view_number(value, 8, 4) >> 18;
    if (kernel->bytes < parameter->offset + parameter->bytes)
        kernel->bytes = parameter->offset + parameter->bytes;
    return CUDL_SUCCESS;
}

static void read_kernel_attribute(const char *record, cudl_dim3 words, struct cudli_symbol *kernel)
{
    switch (record[1]) {
    case INFO_MAX_THREADS:
        kernel->max_threads = words.x * words.y * words.z;
        break;
    case INFO_BLOCK:
        kernel->block = words;
        break;
    case INFO_CLUSTER:
        kernel->cluster = words;
        break;
    case INFO_MAX_CLUSTER:
        kernel->max_cluster = words.x;
        break;
    case INFO_NEEDS_CLUSTER:
        kernel->needs_cluster = true;
        break;
    case INFO_BARRIERS:
        kernel->barriers = (unsigned char)record[2];
        break;
    case INFO_REGISTERS:
        kernel->registers = (int)(words.y & 0xff);
        break;
    case INFO_FRAME:
        kernel->local_bytes = words.y;
        break;
    default:
        break;
    }
}

/* The section that all kernels share has no `owner`; its records start with a symbol's index. */
static cudl_status read_info_section(const struct cubin_reader *reader, struct cudli_view records,
                                     struct cudli_symbol *owner)
{
    for (size_t at = 0, length; records.size - at >= 4; at += 4 + length) {
        const char *record = records.data + at;
        length = record[0] == INFO_FORMAT_SIZED ? cudli_number_get(record + 2, 2) : 0;
        if (!cudli_view_holds(records, at + 4, length))
            return fail_corrupt_cubin(".nv.info section");
        struct cudli_view value = {record + 4, length};
        cudl_dim3 words = {(unsigned)cudli_view_number(value, 0, 4),
                           (unsigned)cudli_view_number(value, 4, 4),
                           (unsigned)cudli_view_number(value, 8, 4)};
        struct cudli_symbol *kernel = owner;
        if (record[1] == INFO_REGISTERS || record[1] == INFO_FRAME) {
            struct cudli_elf_symbol named =
                cudli_elf_symbol_at(&reader->elf, &reader->symbol_table, words.x);
            kernel = named.other & OTHER_KERNEL ? kernel_in(reader, named.section) : NULL;
        }
        if (kernel && (record[1] == INFO_PARAMETER || record[1] == INFO_LARGE_PARAMETER))
            CUDLI_RETURN_ON_ERROR(read_cubin_parameter(value, record[1] == INFO_LARGE_PARAMETER,
                                                       records.size / INFO_PARAMETER_BYTES,
                                                       kernel));
        else if (kernel)
            read_kernel_attribute(record, words, kernel);
    }
    return CUDL_SUCCESS;
}

static bool has_prefix(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

/* A section that describes one kernel names the section with that kernel's code in its `info`. */
static cudl_status read_kernel_section(struct cubin_reader *reader,
                                       const struct cudli_elf_section *section)
{
    struct cudli_symbol *kernel = kernel_in(reader, section->info);
    if (kernel && has_prefix(section->name, ".nv.shared.")) {
        /* From Hopper on, a linked kernel's section includes 1 KiB that the system reserves. */
        size_t reserved =
            reader->target >= 90 && reader->elf.type != CUDLI_ELF_RELOCATABLE ? 1024 : 0;
        kernel->shared_bytes = section->size >= reserved ? section->size - reserved : section->size;
    }
    if (!has_prefix(section->name, ".nv.info"))
        return CUDL_SUCCESS;
    if (section->bytes.size != section->size || !spend_copy_budget(reader, section->size))
        return fail_corrupt_cubin(".nv.info section");
    return read_info_section(reader, section->bytes, kernel);
}

static cudl_status read_cubin_variable(struct cubin_reader *reader,
                                       const struct cudli_elf_symbol *entry,
                                       const struct cudli_elf_section *home,
                                       struct cudli_symbol *variable)
{
    variable->bytes = entry->size;
    variable->managed = entry->other & OTHER_MANAGED;
    variable->constant = strcmp(home->name, ".nv.constant3") == 0;
    if (!variable->constant && strcmp(home->name, ".nv.global.init") != 0)
        return CUDL_SUCCESS;
    if (!cudli_view_holds(home->bytes, entry->value, entry->size) ||
        !spend_copy_budget(reader, entry->size))
        return fail_corrupt_cubin("variables");
    variable->initial = malloc(variable->bytes + 1);
    if (!variable->initial)
        return cudli_declarations_fail_memory();
    memcpy(variable->initial, home->bytes.data + entry->value, variable->bytes);
    variable->initial_bytes = variable->bytes;
    return CUDL_SUCCESS;
}

static cudl_status read_cubin_symbol(struct cubin_reader *reader, size_t index)
{
    struct cudli_elf_symbol entry = cudli_elf_symbol_at(&reader->elf, &reader->symbol_table, index);
    struct cudli_elf_section home = cudli_elf_section_at(&reader->elf, entry.section);
    bool in_memory = has_prefix(home.name, ".nv.global") ||
                     strcmp(home.name, ".nv.constant3") == 0 ||
                     (!entry.section && !(entry.other & OTHER_SHARED));
    enum cudli_symbol_kind kind =
        entry.other & OTHER_KERNEL ? CUDLI_SYMBOL_KERNEL : CUDLI_SYMBOL_DEVICE_FUNCTION;
    if ((entry.type == SYMBOL_OBJECT || entry.type == SYMBOL_CUDA_OBJECT) && in_memory)
        kind = CUDLI_SYMBOL_VARIABLE;
    else if (entry.type != SYMBOL_FUNCTION)
        return CUDL_SUCCESS;
    if (!entry.section && entry.binding != CUDLI_ELF_GLOBAL)
        return CUDL_SUCCESS;

    struct cudli_view name = cudli_view_of(entry.name);
    if (!spend_copy_budget(reader, name.size))
        return fail_corrupt_cubin("symbol table");
    struct cudli_symbol *symbol = cudli_declarations_add(reader->declarations, kind, name);
    if (!symbol)
        return cudli_declarations_fail_memory();
    symbol->defined = entry.section != 0;
    symbol->exported = entry.binding == CUDLI_ELF_GLOBAL;
    if (kind == CUDLI_SYMBOL_VARIABLE)
        return read_cubin_variable(reader, &entry, &home, symbol);
    if (kind == CUDLI_SYMBOL_KERNEL && home.index) {
        symbol->target = reader->target;
        symbol->barriers = (int)(home.flags >> 20 & 0x1f);
        reader->kernel_in_section[home.index] = reader->declarations->count;
    }
    return CUDL_SUCCESS;
}

static cudl_status read_cubin_tables(struct cubin_reader *reader)
{
    const struct cudli_elf *elf = &reader->elf;
    for (size_t i = 1; i < elf->section_count && !reader->symbol_table.index; i++)
        if (cudli_elf_section_at(elf, i).type == CUDLI_ELF_SYMBOL_TABLE)
            reader->symbol_table = cudli_elf_section_at(elf, i);
    for (size_t i = 1; i < cudli_elf_symbol_count(&reader->symbol_table); i++)
        CUDLI_RETURN_ON_ERROR(read_cubin_symbol(reader, i));
    for (size_t i = 1; i < elf->section_count; i++) {
        struct cudli_elf_section section = cudli_elf_section_at(elf, i);
        CUDLI_RETURN_ON_ERROR(read_kernel_section(reader, &section));
    }
    return CUDL_SUCCESS;
}

cudl_status cudli_declarations_read_cubin(struct cudli_view cubin,
                                          struct cudli_declarations *declarations)
{
    struct cubin_reader reader = {.declarations = declarations, .copy_budget = cubin.size * 4};
    CUDLI_RETURN_ON_ERROR(cudli_elf_open(cubin, &reader.elf));
    if (reader.elf.machine != CUDLI_ELF_MACHINE_CUDA)
        return cudli_fail(CUDL_ERROR_INVALID_IMAGE, "the ELF file is the host's, not a cubin.");
    reader.target = cudli_cubin_target(&reader.elf).architecture;
    reader.kernel_in_section = calloc(reader.elf.section_count + 1, sizeof(size_t));
    cudl_status status =
        reader.kernel_in_section ? read_cubin_tables(&reader) : cudli_declarations_fail_memory();
    free(reader.kernel_in_section);
    return status;
}
