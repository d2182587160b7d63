#include "elf.h"

#include <string.h>

/* Offsets and sizes of the format. */
enum {
    ELF_ABI_VERSION = 8,
    ELF_TYPE = 16,
    ELF_MACHINE = 18,
    ELF_VERSION = 20,
    ELF_SEGMENTS = 32,
    ELF_SECTIONS = 40,
    ELF_FLAGS = 48,
    ELF_SEGMENT_COUNT = 56,
    ELF_SECTION_COUNT = 60,
    ELF_NAMES_SECTION = 62,
    ELF_HEADER_BYTES = 64,
    ELF_SEGMENT_BYTES = 56,

    SECTION_TYPE = 4,
    SECTION_FLAGS = 8,
    SECTION_ADDRESS = 16,
    SECTION_OFFSET = 24,
    SECTION_SIZE = 32,
    SECTION_LINK = 40,
    SECTION_INFO = 44,
    SECTION_BYTES = 64,

    SYMBOL_INFO = 4,
    SYMBOL_OTHER = 5,
    SYMBOL_SECTION = 6,
    SYMBOL_VALUE = 8,
    SYMBOL_SIZE = 16,
    SYMBOL_BYTES = 24,

    SECTION_TYPE_NO_BITS = 8,
    SECTION_INDEX_ESCAPE = 0xffff,
};

static struct cudli_view section_header(const struct cudli_elf *elf, size_t index)
{
    size_t size = index < elf->section_count ? SECTION_BYTES : 0;
    return cudli_view_part(elf->section_headers, (uint64_t)index * SECTION_BYTES, size);
}

static struct cudli_view section_bytes(const struct cudli_elf *elf, struct cudli_view header)
{
    if (cudli_view_number(header, SECTION_TYPE, 4) == SECTION_TYPE_NO_BITS)
        return cudli_view_of("");
    return cudli_view_part(elf->file, cudli_view_number(header, SECTION_OFFSET, 8),
                           cudli_view_number(header, SECTION_SIZE, 8));
}

/* Raises `*end` to cover `size` bytes from `offset`. Returns false if `file` does not hold them. */
static bool cover(struct cudli_view file, uint64_t offset, uint64_t size, size_t *end)
{
    if (!cudli_view_holds(file, offset, size))
        return size == 0;
    *end = size && offset + size > *end ? (size_t)(offset + size) : *end;
    return true;
}

unsigned cudli_elf_machine(struct cudli_view file)
{
    return (unsigned)cudli_view_number(file, ELF_MACHINE, 2);
}

static struct cudli_elf read_elf_header(struct cudli_view file)
{
    return (struct cudli_elf){
        .file = file,
        .abi_version = (unsigned)cudli_view_number(file, ELF_ABI_VERSION, 1),
        .type = (unsigned)cudli_view_number(file, ELF_TYPE, 2),
        .machine = cudli_elf_machine(file),
        .version = (uint32_t)cudli_view_number(file, ELF_VERSION, 4),
        .flags = (uint32_t)cudli_view_number(file, ELF_FLAGS, 4),
        .names_section = cudli_view_number(file, ELF_NAMES_SECTION, 2),
    };
}

struct cudli_elf cudli_elf_header_of(const char *file)
{
    return read_elf_header((struct cudli_view){file, ELF_HEADER_BYTES});
}

/* Fills `elf`, and returns how much of `file` belongs to it, or 0. */
static size_t read_tables(struct cudli_view file, struct cudli_elf *elf)
{
    *elf = read_elf_header(file);
    /* Numbers that do not fit in the file's header stand in the header of section 0. */
    uint64_t sections = cudli_view_number(file, ELF_SECTIONS, 8);
    struct cudli_view first = cudli_view_part(file, sections, sections ? SECTION_BYTES : 0);
    uint64_t count = cudli_view_number(file, ELF_SECTION_COUNT, 2);
    count = count ? count : cudli_view_number(first, SECTION_SIZE, 4);
    if (elf->names_section == SECTION_INDEX_ESCAPE)
        elf->names_section = cudli_view_number(first, SECTION_LINK, 4);

    size_t end = 0;
    if (!cover(file, 0, ELF_HEADER_BYTES, &end) ||
        !cover(file, sections, count * SECTION_BYTES, &end) ||
        !cover(file, cudli_view_number(file, ELF_SEGMENTS, 8),
               cudli_view_number(file, ELF_SEGMENT_COUNT, 2) * ELF_SEGMENT_BYTES, &end))
        return 0;
    elf->section_headers = cudli_view_part(file, sections, count * SECTION_BYTES);
    elf->section_count = (size_t)count;
    for (size_t i = 1; i < count; i++) {
        /* Among the higher types, CUDA has several that take no room in the file. */
        struct cudli_view header = section_header(elf, i);
        if (cudli_view_number(header, SECTION_TYPE, 4) < SECTION_TYPE_NO_BITS &&
            !cover(file, cudli_view_number(header, SECTION_OFFSET, 8),
                   cudli_view_number(header, SECTION_SIZE, 8), &end))
            return 0;
    }
    return end;
}

static bool is_64_bit_little_endian(struct cudli_view file)
{
    return cudli_view_starts(file, "\177ELF\2\1");
}

cudl_status cudli_elf_open(struct cudli_view file, struct cudli_elf *elf)
{
    if (!read_tables(file, elf) && (file.size < ELF_HEADER_BYTES || is_64_bit_little_endian(file)))
        return cudli_fail(CUDL_ERROR_INVALID_IMAGE, "the ELF file is cut short or corrupt.");
    if (!is_64_bit_little_endian(file))
        return cudli_fail(CUDL_ERROR_INVALID_IMAGE, "the file is not 64-bit little-endian ELF.");
    return CUDL_SUCCESS;
}

size_t cudli_elf_measure(struct cudli_view bytes)
{
    struct cudli_elf elf;
    return is_64_bit_little_endian(bytes) ? read_tables(bytes, &elf) : 0;
}

const char *cudli_elf_string(const struct cudli_elf *elf, size_t table, uint64_t offset)
{
    struct cudli_view strings = section_bytes(elf, section_header(elf, table));
    bool ended = offset < strings.size && strings.data[strings.size - 1] == '\0';
    return ended ? strings.data + offset : "";
}

struct cudli_elf_section cudli_elf_section_at(const struct cudli_elf *elf, size_t index)
{
    if (index == 0 || index >= elf->section_count)
        return (struct cudli_elf_section){.name = "", .bytes = cudli_view_of("")};
    struct cudli_view header = section_header(elf, index);
    return (struct cudli_elf_section){
        .index = index,
        .name = cudli_elf_string(elf, elf->names_section, cudli_view_number(header, 0, 4)),
        .type = (uint32_t)cudli_view_number(header, SECTION_TYPE, 4),
        .flags = cudli_view_number(header, SECTION_FLAGS, 8),
        .address = cudli_view_number(header, SECTION_ADDRESS, 8),
        .size = cudli_view_number(header, SECTION_SIZE, 8),
        .link = (uint32_t)cudli_view_number(header, SECTION_LINK, 4),
        .info = (uint32_t)cudli_view_number(header, SECTION_INFO, 4),
        .bytes = section_bytes(elf, header),
    };
}

struct cudli_elf_section cudli_elf_section_named(const struct cudli_elf *elf, const char *name)
{
    for (size_t i = 1; i < elf->section_count; i++) {
        uint64_t offset = cudli_view_number(section_header(elf, i), 0, 4);
        if (strcmp(cudli_elf_string(elf, elf->names_section, offset), name) == 0)
            return cudli_elf_section_at(elf, i);
    }
    return cudli_elf_section_at(elf, 0);
}

size_t cudli_elf_symbol_count(const struct cudli_elf_section *table)
{
    return table->bytes.size / SYMBOL_BYTES;
}

struct cudli_elf_symbol cudli_elf_symbol_at(const struct cudli_elf *elf,
                                            const struct cudli_elf_section *table, size_t index)
{
    struct cudli_view entry =
        cudli_view_part(table->bytes, (uint64_t)index * SYMBOL_BYTES, SYMBOL_BYTES);
    unsigned info = (unsigned)cudli_view_number(entry, SYMBOL_INFO, 1);
    return (struct cudli_elf_symbol){
        .name = cudli_elf_string(elf, table->link, cudli_view_number(entry, 0, 4)),
        .type = info & 0xf,
        .binding = info >> 4,
        .other = (unsigned)cudli_view_number(entry, SYMBOL_OTHER, 1),
        .section = cudli_view_number(entry, SYMBOL_SECTION, 2),
        .value = cudli_view_number(entry, SYMBOL_VALUE, 8),
        .size = cudli_view_number(entry, SYMBOL_SIZE, 8),
    };
}

/* The contents go after the file, and then the section table again, since readers take it as the
 * end. */
void cudli_elf_replace_section(const struct cudli_elf *elf, size_t index,
                               struct cudli_view contents, struct cudli_bytes *copy)
{
    CUDLI_ASSERT(index < elf->section_count && copy->size == 0);
    cudli_bytes_add(copy, elf->file);
    cudli_bytes_align(copy, 8);
    size_t offset = copy->size;
    cudli_bytes_add(copy, contents);
    cudli_bytes_align(copy, 8);
    size_t table = copy->size;
    cudli_bytes_add(copy, elf->section_headers);
    if (copy->failed)
        return;
    char *header = copy->data + table + index * SECTION_BYTES;
    cudli_number_put(header + SECTION_OFFSET, 8, offset);
    cudli_number_put(header + SECTION_SIZE, 8, contents.size);
    cudli_number_put(copy->data + ELF_SECTIONS, 8, table);
}
