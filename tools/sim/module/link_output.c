/*
 * Writes the output of the simulated linker. It is a cubin in the release's own format, with the
 * symbols, parameter lists and variables of the inputs, so whatever reads cubins can read it. It
 * has no machine code, and so runs only in the simulator.
 */
#include "image.h"

#include "code/elf.h"

enum {
    HEADER_BYTES = 64,
    SECTION_HEADER_BYTES = 64,
    SYMBOL_BYTES = 24,
    MAX_SECTIONS = 0xff00,

    /* The sections that every output has. Three more follow for each kernel. */
    NAMES = 1,
    SYMBOLS,
    GLOBAL_ZEROED,
    GLOBAL_INITIALISED,
    CONSTANT,
    FIRST_KERNEL_SECTION,

    TYPE_BYTES = 1,
    TYPE_STRINGS = 3,
    TYPE_NO_BYTES = 8,
    TYPE_INFO = 0x70000000,

    SYMBOL_OBJECT = 1,
    SYMBOL_FUNCTION = 2,
    OTHER_MANAGED = 0x04,
    OTHER_KERNEL = 0x10,

    /* The records of a .nv.info section. */
    INFO_MAX_THREADS = 0x05,
    INFO_BLOCK = 0x10,
    INFO_FRAME = 0x11,
    INFO_REGISTERS = 0x2f,
    INFO_CLUSTER = 0x3d,
    INFO_NEEDS_CLUSTER = 0x3e,
    INFO_MAX_CLUSTER = 0x3f,
    INFO_PARAMETER = 0x45,
};

struct sim_writer {
    struct cudli_bytes *file;
    struct cudli_bytes headers; /* of the kernels' sections */
    struct cudli_bytes names;   /* of sections and of symbols */
    struct cudli_bytes symbols;
    struct cudli_bytes initialised;
    struct cudli_bytes constant;
    uint64_t zeroed_bytes;
    int capability;
};

struct sim_section {
    const char *prefix;
    const char *name;
    uint32_t type;
    uint64_t flags;
    uint64_t offset;
    uint64_t size;
    uint32_t link;
    uint32_t info;
};

static void put(struct cudli_bytes *bytes, size_t size, uint64_t number)
{
    char *place = cudli_bytes_extend(bytes, size);
    if (place)
        cudli_number_put(place, size, number);
}

static size_t add_name(struct sim_writer *writer, const char *prefix, const char *name)
{
    size_t offset = writer->names.size;
    cudli_string_list_add(&writer->names, prefix, name);
    return offset;
}

static void add_header(struct sim_writer *writer, struct cudli_bytes *headers,
                       struct sim_section section)
{
    put(headers, 4, add_name(writer, section.prefix, section.name));
    put(headers, 4, section.type);
    put(headers, 8, section.flags);
    put(headers, 8, 0);
    put(headers, 8, section.offset);
    put(headers, 8, section.size);
    put(headers, 4, section.link);
    put(headers, 4, section.info);
    put(headers, 8, 1);
    put(headers, 8, section.type == CUDLI_ELF_SYMBOL_TABLE ? SYMBOL_BYTES : 0);
}

static void add_symbol(struct sim_writer *writer, const struct cudli_symbol *symbol, size_t section,
                       uint64_t offset)
{
    bool kernel = symbol->kind == CUDLI_SYMBOL_KERNEL;
    put(&writer->symbols, 4, add_name(writer, "", symbol->name));
    put(&writer->symbols, 1, CUDLI_ELF_GLOBAL << 4 | (kernel ? SYMBOL_FUNCTION : SYMBOL_OBJECT));
    put(&writer->symbols, 1, kernel ? OTHER_KERNEL : symbol->managed ? OTHER_MANAGED : 0);
    put(&writer->symbols, 2, section);
    put(&writer->symbols, 8, offset);
    put(&writer->symbols, 8, kernel ? 0 : symbol->bytes);
}

static void add_record(struct cudli_bytes *file, int attribute, size_t words, cudl_dim3 value)
{
    const unsigned values[] = {value.x, value.y, value.z};
    put(file, 1, words ? 4 : 1);
    put(file, 1, (uint64_t)attribute);
    put(file, 2, words * 4);
    for (size_t i = 0; i < words; i++)
        put(file, 4, values[i]);
}

static void add_info(struct cudli_bytes *file, const struct cudli_symbol *kernel, unsigned index)
{
    add_record(file, INFO_REGISTERS, 2, (cudl_dim3){index, (unsigned)kernel->registers, 0});
    add_record(file, INFO_FRAME, 2, (cudl_dim3){index, (unsigned)kernel->local_bytes, 0});
    for (size_t i = kernel->parameter_count; i-- > 0;)
        add_record(file, INFO_PARAMETER, 3,
                   (cudl_dim3){0, (unsigned)(kernel->parameters[i].offset << 16 | i),
                               (unsigned)kernel->parameters[i].bytes});
    if (kernel->max_threads)
        add_record(file, INFO_MAX_THREADS, 3, (cudl_dim3){kernel->max_threads, 1, 1});
    if (kernel->block.x)
        add_record(file, INFO_BLOCK, 3, kernel->block);
    if (kernel->cluster.x)
        add_record(file, INFO_CLUSTER, 3, kernel->cluster);
    if (kernel->max_cluster)
        add_record(file, INFO_MAX_CLUSTER, 1, (cudl_dim3){kernel->max_cluster, 0, 0});
    if (kernel->needs_cluster)
        add_record(file, INFO_NEEDS_CLUSTER, 0, (cudl_dim3){0});
}

static void add_kernel(struct sim_writer *writer, const struct cudli_symbol *kernel)
{
    uint32_t text = (uint32_t)(FIRST_KERNEL_SECTION + writer->headers.size / SECTION_HEADER_BYTES);
    size_t start = writer->file->size;
    add_info(writer->file, kernel, (unsigned)(writer->symbols.size / SYMBOL_BYTES));
    add_symbol(writer, kernel, text, 0);
    /* From Hopper on, the size includes 1 KiB that the system reserves. */
    uint64_t shared = kernel->shared_bytes + (writer->capability >= 90 ? 1024 : 0);
    const struct sim_section sections[] = {
        {".text.", kernel->name, TYPE_BYTES, .flags = (uint64_t)kernel->barriers << 20},
        {".nv.info.", kernel->name, TYPE_INFO, 0, start, writer->file->size - start, SYMBOLS, text},
        {".nv.shared.", kernel->name, TYPE_NO_BYTES, .size = shared, .info = text},
    };
    for (size_t i = 0; i < CUDLI_COUNT_OF(sections); i++)
        add_header(writer, &writer->headers, sections[i]);
}

static void add_variable(struct sim_writer *writer, const struct cudli_symbol *variable)
{
    if (!variable->constant && !variable->initial) {
        add_symbol(writer, variable, GLOBAL_ZEROED, writer->zeroed_bytes);
        writer->zeroed_bytes += variable->bytes;
        return;
    }
    struct cudli_bytes *values = variable->constant ? &writer->constant : &writer->initialised;
    add_symbol(writer, variable, variable->constant ? CONSTANT : GLOBAL_INITIALISED, values->size);
    char *value = cudli_bytes_extend(values, variable->bytes);
    if (value)
        memset(value, 0, variable->bytes);
    if (value && variable->initial)
        memcpy(value, variable->initial, variable->initial_bytes);
}

/* Appends `contents` to the file, and its header to `headers`. */
static void add_section(struct sim_writer *writer, struct cudli_bytes *headers,
                        struct sim_section section, const struct cudli_bytes *contents)
{
    cudli_bytes_align(writer->file, 8);
    section.offset = writer->file->size;
    section.size = contents->size;
    add_header(writer, headers, section);
    cudli_bytes_add(writer->file, cudli_bytes_view(contents));
    writer->file->failed |= contents->failed;
}

/* The table of names comes last in the file, because writing the other headers adds to it. */
static size_t add_section_table(struct sim_writer *writer)
{
    struct cudli_bytes middle = {0};
    add_section(
        writer, &middle,
        (struct sim_section){"", ".symtab", CUDLI_ELF_SYMBOL_TABLE, .link = NAMES, .info = 1},
        &writer->symbols);
    add_header(writer, &middle,
               (struct sim_section){"", ".nv.global", TYPE_NO_BYTES, .size = writer->zeroed_bytes});
    add_section(writer, &middle, (struct sim_section){"", ".nv.global.init", .type = TYPE_BYTES},
                &writer->initialised);
    add_section(writer, &middle, (struct sim_section){"", ".nv.constant3", .type = TYPE_BYTES},
                &writer->constant);
    struct cudli_bytes first = {0};
    for (size_t i = 0; i < SECTION_HEADER_BYTES; i += 8)
        put(&first, 8, 0);
    add_header(writer, &first,
               (struct sim_section){"", ".strtab", TYPE_STRINGS, .offset = writer->file->size,
                                    .size = writer->names.size + sizeof ".strtab"});
    cudli_bytes_add(writer->file, cudli_bytes_view(&writer->names));
    cudli_bytes_align(writer->file, 8);
    size_t table = writer->file->size;
    struct cudli_bytes *parts[] = {&first, &middle, &writer->headers};
    for (size_t i = 0; i < CUDLI_COUNT_OF(parts); i++) {
        cudli_bytes_add(writer->file, cudli_bytes_view(parts[i]));
        writer->file->failed |= parts[i]->failed || writer->names.failed;
        cudli_bytes_free(parts[i]);
    }
    return table;
}

/* CUDA 13 writes version 8 of the cubin ABI, and so does CUDA 12 for sm_100 and later. */
static void fill_header(char *header, int capability, size_t table, size_t section_count)
{
    bool abi_8 = sim_release >= 13000 || capability >= 100;
    memcpy(header, abi_8 ? "\177ELF\2\1\1\x41\10" : "\177ELF\2\1\1\x33\7", 10);
    cudli_number_put(header + 16, 2, 2);
    cudli_number_put(header + 18, 2, CUDLI_ELF_MACHINE_CUDA);
    cudli_number_put(header + 20, 4,
                     abi_8 ? 1 : (uint64_t)(sim_release / 100 + sim_release % 100 / 10));
    cudli_number_put(header + 40, 8, table);
    cudli_number_put(header + 48, 4, (uint64_t)capability << (abi_8 ? 8 : 0));
    cudli_number_put(header + 52, 2, HEADER_BYTES);
    cudli_number_put(header + 58, 2, SECTION_HEADER_BYTES);
    cudli_number_put(header + 60, 2, section_count);
    cudli_number_put(header + 62, 2, NAMES);
}

cudl_status sim_image_write_cubin(const struct sim_image *image, struct cudli_bytes *cubin)
{
    struct sim_writer writer = {.file = cubin, .capability = image->capability};
    for (size_t i = 0; i < HEADER_BYTES; i += 8)
        put(cubin, 8, 0);
    for (size_t i = 0; i < SYMBOL_BYTES; i += 8)
        put(&writer.symbols, 8, 0);
    add_name(&writer, "", "");
    for (size_t i = 0; i < image->declared.count; i++) {
        const struct cudli_symbol *symbol = &image->declared.symbols[i];
        bool chosen = sim_image_find(image, symbol->name) == symbol;
        if (chosen && symbol->kind == CUDLI_SYMBOL_KERNEL)
            add_kernel(&writer, symbol);
        else if (chosen && symbol->kind == CUDLI_SYMBOL_VARIABLE)
            add_variable(&writer, symbol);
    }
    size_t section_count = FIRST_KERNEL_SECTION + writer.headers.size / SECTION_HEADER_BYTES;
    size_t table = add_section_table(&writer);
    cudli_bytes_free(&writer.names);
    cudli_bytes_free(&writer.symbols);
    cudli_bytes_free(&writer.initialised);
    cudli_bytes_free(&writer.constant);
    if (cubin->failed)
        return CUDL_ERROR_OUT_OF_MEMORY;
    fill_header(cubin->data, image->capability, table, section_count);
    return section_count < MAX_SECTIONS ? CUDL_SUCCESS : CUDL_ERROR_NOT_SUPPORTED;
}
