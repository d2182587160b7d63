/* Reads programs, libraries, object files and archives, and hands on what is inside them. */
#include "audit.h"

#include "../command.h"
#include "base/paths.h"
#include "code/archive.h"
#include "code/detect.h"
#include "code/elf.h"

#include <stdlib.h>
#include <string.h>

enum {
    DYNAMIC_ENTRY_SIZE = 16,
    DYNAMIC_NEEDED = 1,
    DYNAMIC_RPATH = 15,
    DYNAMIC_RUNPATH = 29,
    LARGEST_RUNTIME = 64 << 20,
};

static const char elf_magic[] = "\177ELF";
static const char thin_archive_magic[] = "!<thin>\n";

bool audit_skip_past(struct cudli_view *rest, const char *text)
{
    size_t length = strlen(text);
    const char *end = rest->data + rest->size;
    for (const char *at = rest->data; (size_t)(end - at) >= length; at++) {
        at = memchr(at, *text, (size_t)(end - at) - length + 1);
        if (!at)
            break;
        if (memcmp(at, text, length) == 0) {
            *rest = (struct cudli_view){at + length, (size_t)(end - at) - length};
            return true;
        }
    }
    return false;
}

/* What the symbol tables of one ELF file show, beyond the names that go to the audit. */
struct symbol_facts {
    size_t table_count;
    bool imports_table_entry; /* the function through which the drop-in reaches libcudl */
    bool is_intermediate;     /* GCC's -flto left no machine code, and so no list of imports */
};

static void read_symbols(struct audit *audit, const struct cudli_elf *elf,
                         const struct cudli_elf_section *table, struct symbol_facts *facts)
{
    facts->table_count++;
    for (size_t i = 1; i < cudli_elf_symbol_count(table); i++) {
        struct cudli_elf_symbol symbol = cudli_elf_symbol_at(elf, table, i);
        if (strncmp(symbol.name, "cu", 2) != 0 && strncmp(symbol.name, "__", 2) != 0)
            continue;
        /* A program's .symtab appends the version to an import: cudaMalloc@libcudart.so.12. */
        struct cudli_view name = {symbol.name, strcspn(symbol.name, "@")};
        facts->is_intermediate |= strcmp(symbol.name, "__gnu_lto_slim") == 0;
        if (symbol.section == 0) {
            facts->imports_table_entry |= cudli_view_equal(name, cudli_view_of("cudl_table_entry"));
            audit_note_import(audit, name, NULL);
        } else if (symbol.binding == CUDLI_ELF_GLOBAL || symbol.binding == CUDLI_ELF_WEAK) {
            audit_note_definition(audit, name);
        }
    }
}

/* The length of "$ORIGIN" or "${ORIGIN}" at the start of `folder`, or 0. */
static size_t origin_length(const char *folder)
{
    static const char *const forms[] = {"$ORIGIN", "${ORIGIN}"};
    for (size_t i = 0; i < CUDLI_COUNT_OF(forms); i++)
        if (strncmp(folder, forms[i], strlen(forms[i])) == 0)
            return strlen(forms[i]);
    return 0;
}

/* cudl's shared runtime has NVIDIA's file name. Returns its version if RUNPATH leads to cudl's. */
static int cudl_runtime_on(const char *runpath, const char *program, const char *library)
{
    char real[CUDLI_PATH_MAX] = "";
    cudli_file_real_path(program, real);
    int origin = (int)(cudli_path_name(real) - real);
    while (*runpath) {
        size_t skip = origin_length(runpath);
        size_t length = strcspn(runpath, ":");
        char path[CUDLI_PATH_MAX];
        struct cudli_file_info info;
        struct cudli_bytes file = {0};
        if (length < CUDLI_PATH_MAX &&
            cudli_path_format(path, "%.*s%.*s/%s", skip ? origin : 0, real, (int)(length - skip),
                              runpath + skip, library) &&
            cudli_file_info(path, &info) == 0 && info.kind == CUDLI_FILE_REGULAR &&
            cudli_file_read(path, LARGEST_RUNTIME, &file.data, &file.size) == 0) {
            int version = audit_cudl_runtime_in(cudli_bytes_view(&file));
            cudli_bytes_free(&file);
            return version;
        }
        runpath += length + (runpath[length] == ':');
    }
    return 0;
}

static void read_needed_libraries(struct audit *audit, const char *path,
                                  const struct cudli_elf *elf,
                                  const struct cudli_elf_section *dynamic)
{
    const char *runpath = "";
    const char *runtime = "";
    for (size_t at = 0; at < dynamic->bytes.size; at += DYNAMIC_ENTRY_SIZE) {
        uint64_t tag = cudli_view_number(dynamic->bytes, at, 8);
        const char *text =
            cudli_elf_string(elf, dynamic->link, cudli_view_number(dynamic->bytes, at + 8, 8));
        if (tag == DYNAMIC_RUNPATH || (tag == DYNAMIC_RPATH && !*runpath))
            runpath = text;
        if (tag == DYNAMIC_NEEDED && audit_runtime_of_name(text) > audit_runtime_of_name(runtime))
            runtime = text;
    }
    int own = *runtime ? cudl_runtime_on(runpath, path, runtime) : 0;
    if (own > audit->runtime.cudl)
        audit->runtime.cudl = own;
    if (!own)
        audit_note_shared_runtime(audit, runtime);
}

/* An object has no runtime yet. nvcc would link the one of the toolkit that compiled it. */
static bool read_object_code(struct audit *audit, const char *name, struct cudli_view file,
                             bool calls_runtime)
{
    int toolkit = 0;
    bool fine = audit_read_embedded(audit, name, file, (struct cudli_view){0}, &toolkit);
    if (calls_runtime && toolkit > audit->runtime.not_yet_linked)
        audit->runtime.not_yet_linked = toolkit;
    return fine;
}

static bool holds(struct cudli_view file, const char *text)
{
    return audit_skip_past(&file, text);
}

static bool read_elf(struct audit *audit, const char *name, struct cudli_view file)
{
    struct cudli_elf elf;
    if (cudli_elf_open(file, &elf) != CUDL_SUCCESS)
        return !cli_fail(CLI_USAGE, "%s: %s", name, cudl_last_error());
    struct symbol_facts facts = {0};
    for (size_t i = 1; i < elf.section_count; i++) {
        struct cudli_elf_section section = cudli_elf_section_at(&elf, i);
        if (section.type == CUDLI_ELF_SYMBOL_TABLE ||
            section.type == CUDLI_ELF_DYNAMIC_SYMBOL_TABLE)
            read_symbols(audit, &elf, &section, &facts);
        else if (section.type == CUDLI_ELF_DYNAMIC)
            read_needed_libraries(audit, name, &elf, &section);
    }
    if (facts.is_intermediate)
        return !cli_fail(CLI_USAGE, "%s was compiled with -flto; audit the linked program", name);
    if (elf.section_count == 0)
        return !cli_fail(CLI_USAGE, "%s has no section table; audit a copy that has", name);
    if (elf.type == CUDLI_ELF_RELOCATABLE)
        return read_object_code(audit, name, file, holds(file, "__cudaRegister"));
    if (!audit_find_dropin_calls(audit, file) && facts.imports_table_entry)
        audit->notes |= NOTE_UNMARKED_DROPIN;
    audit_find_static_runtime(audit, file);
    return audit_read_embedded(audit, name, file,
                               cudli_elf_section_named(&elf, "__nv_relfatbin").bytes, &(int){0});
}

static bool read_pe(struct audit *audit, const char *name, struct cudli_view file)
{
    audit_find_dropin_calls(audit, file);
    audit_find_static_runtime(audit, file);
    return audit_read_pe_imports(audit, name, file) &&
           audit_read_embedded(audit, name, file, (struct cudli_view){0}, &(int){0});
}

/* Reads anything but an archive. */
static bool read_unit(struct audit *audit, const char *name, struct cudli_view file)
{
    cudl_code_kind kind = cudli_code_binary_kind(file);
    if (kind == CUDL_CODE_CUBIN || kind == CUDL_CODE_FATBIN || cudli_code_is_tile_ir(file))
        return audit_read_image(audit, name, file);
    if (cudli_view_starts(file, elf_magic))
        return read_elf(audit, name, file);
    if (audit_is_pe(file))
        return read_pe(audit, name, file);
    if (audit_is_coff(file))
        return audit_read_coff_symbols(audit, name, file) &&
               read_object_code(audit, name, file, holds(file, "__cudaRegister"));
    if (cudli_code_is_bitcode(file))
        return !cli_fail(CLI_USAGE, "%s is LLVM bitcode; audit the linked program", name);
    if (cudli_view_starts(file, thin_archive_magic))
        return !cli_fail(CLI_USAGE, "%s is a thin archive; name its object files instead", name);
    if (cudli_code_kind_of(file) == CUDL_CODE_PTX)
        return audit_read_image(audit, name, file);
    /* Archives also hold notes and other text, which no linker reads. */
    return cudli_code_kind_of(file) != CUDL_CODE_AUTO || file.size == 0 ||
           !cli_fail(CLI_USAGE, "%s is in no format that cudl reads", name);
}

static bool read_archive(struct audit *audit, const char *path, struct cudli_view file)
{
    struct cudli_archive archive = {.rest = file};
    bool fine = true;
    while (fine && cudli_archive_next(&archive)) {
        int length = archive.name.size < CUDLI_PATH_MAX ? (int)archive.name.size : CUDLI_PATH_MAX;
        char *name = audit_format(audit, "%s(%.*s)", path, length, archive.name.data);
        fine = read_unit(audit, name ? name : path, archive.bytes);
        free(name);
    }
    return fine && (!archive.corrupt || !cli_fail(CLI_USAGE, "%s: %s", path, cudl_last_error()));
}

bool audit_is_binary(struct cudli_view file)
{
    return cudli_code_binary_kind(file) != CUDL_CODE_AUTO || cudli_view_starts(file, elf_magic) ||
           cudli_code_is_tile_ir(file) || cudli_code_is_bitcode(file) || audit_is_pe(file) ||
           audit_is_coff(file) || cudli_view_starts(file, thin_archive_magic) ||
           cudli_view_starts(file, CUDLI_ARCHIVE_MAGIC);
}

bool audit_read_binary(struct audit *audit, const char *path, struct cudli_view file)
{
    return (cudli_view_starts(file, CUDLI_ARCHIVE_MAGIC) ? read_archive : read_unit)(audit, path,
                                                                                     file);
}
