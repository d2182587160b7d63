/* Reads the imports of Windows' 64-bit programs and DLLs (PE), and the symbols of its objects. */
#include "audit.h"

#include "../command.h"

#include <string.h>

/* Offsets and sizes from Microsoft's "PE Format". */
enum {
    DOS_PE_OFFSET = 0x3c,
    PE_SIGNATURE_SIZE = 4,

    MACHINE_X64 = 0x8664,
    MACHINE_ARM64 = 0xaa64,
    HEADER_SECTION_COUNT = 2,
    HEADER_SYMBOLS = 8,
    HEADER_SYMBOL_COUNT = 12,
    HEADER_OPTIONAL_SIZE = 16,
    HEADER_SIZE = 20,

    OPTIONAL_64_BIT = 0x20b,
    OPTIONAL_DIRECTORY_COUNT = 108,
    OPTIONAL_DIRECTORIES = 112,
    DIRECTORY_SIZE = 8,

    SECTION_ADDRESS = 12,
    SECTION_FILE_SIZE = 16,
    SECTION_FILE_OFFSET = 20,
    SECTION_SIZE = 40,

    IMPORT_HINT_SIZE = 2,

    SYMBOL_SHORT_NAME_SIZE = 8,
    SYMBOL_SECTION = 12,
    SYMBOL_SIZE = 18, /* the last byte counts the auxiliary records that follow */

    /* An object from `cl /bigobj` has a wider header, and a wider section number in each symbol. */
    BIG_VERSION = 4,
    BIG_SYMBOLS = 48,
    BIG_SYMBOL_COUNT = 52,
    BIG_SYMBOL_SIZE = 20,
};

/* The two lists of imported DLLs: the ordinary one, and that of DLLs loaded on first use. */
static const struct import_directory {
    unsigned index;
    size_t entry_size;
    size_t name_offset;
    size_t list_offset;
    size_t spare_list_offset; /* used where the first is 0 */
} directories[] = {{1, 20, 12, 0, 16}, {13, 32, 4, 16, 16}};

struct pe {
    struct cudli_view file;
    struct cudli_view sections;
    size_t budget; /* of names to read, so that lists which overlap cannot take quadratic time */
};

static struct cudli_view from(struct cudli_view whole, uint64_t offset)
{
    return cudli_view_part(whole, offset, offset <= whole.size ? whole.size - offset : 0);
}

/* The string at the start of `bytes`. Its data is NULL if no NUL ends it in time. */
static struct cudli_view string_at(struct cudli_view bytes)
{
    size_t most = bytes.size < CUDLI_PATH_MAX ? bytes.size : CUDLI_PATH_MAX;
    size_t length = most ? strnlen(bytes.data, most) : 0;
    return length < most ? (struct cudli_view){bytes.data, length} : (struct cudli_view){0};
}

bool audit_is_pe(struct cudli_view file)
{
    return cudli_view_starts(file, "MZ") &&
           cudli_view_number(file, cudli_view_number(file, DOS_PE_OFFSET, 4), 4) ==
               ('E' << 8 | 'P');
}

static bool has_wide_header(struct cudli_view file)
{
    return cudli_view_number(file, 0, 4) == 0xffff0000;
}

bool audit_is_coff(struct cudli_view file)
{
    uint64_t machine = cudli_view_number(file, has_wide_header(file) ? 6 : 0, 2);
    return file.size >= HEADER_SIZE && (machine == MACHINE_X64 || machine == MACHINE_ARM64) &&
           (has_wide_header(file) || cudli_view_number(file, HEADER_OPTIONAL_SIZE, 2) == 0);
}

/* The bytes from a relative virtual address to the end of its section. Empty if there are none. */
static struct cudli_view at_address(const struct pe *pe, uint64_t address)
{
    for (size_t at = 0; at < pe->sections.size; at += SECTION_SIZE) {
        uint64_t start = cudli_view_number(pe->sections, at + SECTION_ADDRESS, 4);
        uint64_t size = cudli_view_number(pe->sections, at + SECTION_FILE_SIZE, 4);
        uint64_t offset = cudli_view_number(pe->sections, at + SECTION_FILE_OFFSET, 4);
        if (address >= start && address - start < size)
            return from(cudli_view_part(pe->file, offset, size), address - start);
    }
    return (struct cudli_view){0};
}

static bool read_import_list(struct audit *audit, struct pe *pe, const char *library,
                             struct cudli_view list)
{
    for (size_t at = 0; cudli_view_holds(list, at, 8) && pe->budget > 0; at += 8, pe->budget--) {
        uint64_t entry = cudli_view_number(list, at, 8);
        if (entry == 0)
            return true;
        if (entry >> 63) /* imported by number */
            continue;
        struct cudli_view name = string_at(at_address(pe, entry + IMPORT_HINT_SIZE));
        if (name.data)
            audit_note_import(audit, name, library);
    }
    return false;
}

static bool read_directory(struct audit *audit, struct pe *pe, const struct import_directory *form,
                           struct cudli_view entries)
{
    for (size_t at = 0; cudli_view_holds(entries, at, form->entry_size); at += form->entry_size) {
        uint64_t name = cudli_view_number(entries, at + form->name_offset, 4);
        uint64_t list = cudli_view_number(entries, at + form->list_offset, 4);
        if (name == 0)
            return true;
        list = list ? list : cudli_view_number(entries, at + form->spare_list_offset, 4);
        const char *library = string_at(at_address(pe, name)).data;
        if (!library || !read_import_list(audit, pe, library, at_address(pe, list)))
            return false;
        audit_note_shared_runtime(audit, library);
    }
    return false;
}

bool audit_read_pe_imports(struct audit *audit, const char *name, struct cudli_view file)
{
    const uint64_t most_sections = 96; /* that Windows loads */
    struct cudli_view header =
        from(file, cudli_view_number(file, DOS_PE_OFFSET, 4) + PE_SIGNATURE_SIZE);
    uint64_t optional_size = cudli_view_number(header, HEADER_OPTIONAL_SIZE, 2);
    uint64_t section_count = cudli_view_number(header, HEADER_SECTION_COUNT, 2);
    struct cudli_view optional = cudli_view_part(header, HEADER_SIZE, optional_size);
    struct pe pe = {
        .file = file,
        .sections =
            cudli_view_part(header, HEADER_SIZE + optional_size, section_count * SECTION_SIZE),
        .budget = file.size / 8,
    };
    bool whole = pe.sections.size > 0 && section_count <= most_sections;
    if (whole && cudli_view_number(optional, 0, 2) != OPTIONAL_64_BIT)
        return !cli_fail(CLI_USAGE, "%s is not a 64-bit program", name);
    for (size_t at = 0; whole && at < pe.sections.size; at += SECTION_SIZE)
        whole = cudli_view_holds(file, cudli_view_number(pe.sections, at + SECTION_FILE_OFFSET, 4),
                                 cudli_view_number(pe.sections, at + SECTION_FILE_SIZE, 4));
    for (size_t i = 0; whole && i < CUDLI_COUNT_OF(directories); i++) {
        uint64_t index = directories[i].index;
        uint64_t address =
            cudli_view_number(optional, OPTIONAL_DIRECTORIES + index * DIRECTORY_SIZE, 4);
        if (address && index < cudli_view_number(optional, OPTIONAL_DIRECTORY_COUNT, 4))
            whole = read_directory(audit, &pe, &directories[i], at_address(&pe, address));
    }
    return whole || !cli_fail(CLI_USAGE, "%s is cut short or corrupt", name);
}

bool audit_read_coff_symbols(struct audit *audit, const char *name, struct cudli_view file)
{
    bool big = has_wide_header(file);
    uint64_t version = cudli_view_number(file, BIG_VERSION, 2);
    if (big && version == 0) /* a member of an import library, which calls nothing */
        return true;
    if (big && version == 1)
        return !cli_fail(CLI_USAGE, "%s was compiled with /GL; audit the linked program", name);
    size_t size = big ? BIG_SYMBOL_SIZE : SYMBOL_SIZE;
    uint64_t offset = cudli_view_number(file, big ? BIG_SYMBOLS : HEADER_SYMBOLS, 4);
    uint64_t bytes =
        size * cudli_view_number(file, big ? BIG_SYMBOL_COUNT : HEADER_SYMBOL_COUNT, 4);
    struct cudli_view strings = from(file, offset + bytes);
    if (strings.size < 4 || strings.size < cudli_view_number(strings, 0, 4))
        return bytes == 0 || !cli_fail(CLI_USAGE, "%s is cut short or corrupt", name);
    for (uint64_t at = offset; at < offset + bytes;) {
        const char *record = file.data + at;
        struct cudli_view symbol =
            *record ? (struct cudli_view){record, strnlen(record, SYMBOL_SHORT_NAME_SIZE)}
                    : string_at(from(strings, cudli_number_get(record + 4, 4)));
        if (cudli_view_starts(symbol, "__imp_"))
            symbol = from(symbol, strlen("__imp_"));
        if (cudli_number_get(record + SYMBOL_SECTION, big ? 4 : 2) == 0)
            audit_note_import(audit, symbol, NULL);
        else
            audit_note_definition(audit, symbol);
        at += size * (1 + (size_t)(unsigned char)record[size - 1]);
    }
    return true;
}
