/* Reads a cubin's symbols, and what its .nv.info sections say of each kernel. */
#include "code.h"

/* The 64-bit ELF format. */
struct sim_elf_header {
    unsigned char identity[16];
    uint16_t type;
    uint16_t machine;
    uint32_t version;
    uint64_t entry;
    uint64_t segments;
    uint64_t sections;
    uint32_t flags;
    uint16_t header_size;
    uint16_t segment_size;
    uint16_t segment_count;
    uint16_t section_size;
    uint16_t section_count;
    uint16_t names_section;
};

struct sim_elf_section {
    uint32_t name;
    uint32_t type;
    uint64_t flags;
    uint64_t address;
    uint64_t offset;
    uint64_t size;
    uint32_t link;
    uint32_t info;
    uint64_t alignment;
    uint64_t entry_size;
};

struct sim_elf_symbol {
    uint32_t name;
    unsigned char info;
    unsigned char other;
    uint16_t section;
    uint64_t value;
    uint64_t size;
};

enum {
    MACHINE_CUDA = 190,
    SECTION_BYTES = 1,
    SECTION_SYMBOLS = 2,
    SECTION_STRINGS = 3,
    SYMBOL_OBJECT = 1,
    SYMBOL_FUNCTION = 2,
    SYMBOL_CUDA_OBJECT = 13,
    BINDING_GLOBAL = 1,
    OTHER_MANAGED = 0x04,
    OTHER_KERNEL = 0x10,
    OTHER_SHARED = 0x40,
};

/* The records of a .nv.info section. */
enum {
    INFO_SIZED = 4,
    INFO_MAX_THREADS = 0x05,
    INFO_BLOCK = 0x10,
    INFO_FRAME = 0x11,
    INFO_PARAMETER = 0x17,
    INFO_REGISTERS = 0x2f,
    INFO_CLUSTER = 0x3d,
    INFO_NEEDS_CLUSTER = 0x3e,
    INFO_LARGE_PARAMETER = 0x45,
    INFO_BARRIERS = 0x4c,
};

static const char linked_names[] = "\0.shstrtab\0.cudl.inputs";

struct sim_elf {
    const char *bytes;
    size_t size;
    struct sim_elf_header header;
    int target;
};

static struct sim_elf_section section_at(const struct sim_elf *elf, size_t index)
{
    struct sim_elf_section section = {0};
    if (index < elf->header.section_count)
        memcpy(&section, elf->bytes + elf->header.sections + index * sizeof section,
               sizeof section);
    return section;
}

/* NULL if the section does not lie in the file. */
static const char *contents(const struct sim_elf *elf, struct sim_elf_section section)
{
    return section.offset <= elf->size && section.size <= elf->size - section.offset
               ? elf->bytes + section.offset
               : NULL;
}

static const char *string_at(const struct sim_elf *elf, size_t table, size_t offset)
{
    struct sim_elf_section section = section_at(elf, table);
    const char *text = contents(elf, section);
    return text && offset < section.size && memchr(text + offset, 0, section.size - offset)
               ? text + offset
               : "";
}

static const char *section_name(const struct sim_elf *elf, struct sim_elf_section section)
{
    return string_at(elf, elf->header.names_section, section.name);
}

/* An empty section if there is none by that name. */
static struct sim_elf_section section_named(const struct sim_elf *elf, const char *prefix,
                                            const char *rest)
{
    for (size_t i = 0; i < elf->header.section_count; i++) {
        const char *name = section_name(elf, section_at(elf, i));
        if (strncmp(name, prefix, strlen(prefix)) == 0 && strcmp(name + strlen(prefix), rest) == 0)
            return section_at(elf, i);
    }
    return (struct sim_elf_section){0};
}

static cudl_status read_parameter(const char *value, bool large, struct sim_symbol *kernel)
{
    size_t ordinal = sim_number_at(value + 4, 2);
    while (kernel->parameter_count <= ordinal) {
        if (!sim_grow(&kernel->parameters, kernel->parameter_count, sizeof *kernel->parameters))
            return CUDL_ERROR_OUT_OF_MEMORY;
        kernel->parameters[kernel->parameter_count++] = (struct sim_parameter){0};
    }
    struct sim_parameter *parameter = &kernel->parameters[ordinal];
    parameter->offset = sim_number_at(value + 6, 2);
    parameter->bytes = large ? sim_number_at(value + 8, 2) : sim_number_at(value + 8, 4) >> 18;
    if (kernel->bytes < parameter->offset + parameter->bytes)
        kernel->bytes = parameter->offset + parameter->bytes;
    return CUDL_SUCCESS;
}

/* Some records are in a section that all kernels share, and name their symbol by its `index`. */
static cudl_status read_record(const char *record, size_t length, size_t index,
                               struct sim_symbol *kernel)
{
    uint32_t words[3] = {0};
    memcpy(words, record + 4, length < sizeof words ? length : sizeof words);
    cudl_dim3 shape = {words[0], words[1], words[2]};
    switch (record[1]) {
    case INFO_PARAMETER:
    case INFO_LARGE_PARAMETER:
        return length < sizeof words
                   ? CUDL_ERROR_INVALID_IMAGE
                   : read_parameter(record + 4, record[1] == INFO_LARGE_PARAMETER, kernel);
    case INFO_MAX_THREADS:
        kernel->max_threads = (unsigned)sim_volume(shape);
        break;
    case INFO_BLOCK:
        kernel->block = shape;
        break;
    case INFO_CLUSTER:
        kernel->cluster = shape;
        break;
    case INFO_NEEDS_CLUSTER:
        kernel->needs_cluster = true;
        break;
    case INFO_BARRIERS:
        kernel->barriers = (unsigned char)record[2];
        break;
    case INFO_REGISTERS:
        kernel->registers = words[0] == index ? (int)(words[1] & 0xff) : kernel->registers;
        break;
    case INFO_FRAME:
        kernel->local_bytes = words[0] == index ? words[1] : kernel->local_bytes;
        break;
    default:
        break;
    }
    return CUDL_SUCCESS;
}

static cudl_status read_info(const struct sim_elf *elf, struct sim_elf_section section,
                             size_t index, struct sim_symbol *kernel)
{
    const char *records = contents(elf, section);
    if (!records)
        return CUDL_ERROR_INVALID_IMAGE;
    for (size_t at = 0, length; at + 4 <= section.size; at += 4 + length) {
        length = records[at] == INFO_SIZED ? sim_number_at(records + at + 2, 2) : 0;
        if (length > section.size - at - 4)
            return CUDL_ERROR_INVALID_IMAGE;
        CUDLI_RETURN_ON_ERROR(read_record(records + at, length, index, kernel));
    }
    return CUDL_SUCCESS;
}

static cudl_status read_kernel(const struct sim_elf *elf, struct sim_elf_section code, size_t index,
                               struct sim_symbol *kernel)
{
    /* From Hopper on, a linked kernel's section includes the kilobyte that the system reserves. */
    size_t reserved = elf->target >= 90 && elf->header.type != 1 ? 1024 : 0;
    size_t shared = section_named(elf, ".nv.shared.", kernel->name).size;
    kernel->shared_bytes = shared >= reserved ? shared - reserved : shared;
    kernel->barriers = (int)(code.flags >> 20 & 0x1f);
    kernel->target = elf->target;
    CUDLI_RETURN_ON_ERROR(read_info(elf, section_named(elf, ".nv.info", ""), index, kernel));
    return read_info(elf, section_named(elf, ".nv.info.", kernel->name), index, kernel);
}

static cudl_status read_variable(const struct sim_elf *elf, const struct sim_elf_symbol *entry,
                                 struct sim_symbol *variable)
{
    struct sim_elf_section section = section_at(elf, entry->section);
    const char *home = section_name(elf, section);
    variable->bytes = entry->size;
    variable->managed = entry->other & OTHER_MANAGED;
    variable->constant = strcmp(home, ".nv.constant3") == 0;
    if (!variable->constant && strcmp(home, ".nv.global.init") != 0)
        return CUDL_SUCCESS;
    if (!contents(elf, section) || entry->value > section.size ||
        entry->size > section.size - entry->value)
        return CUDL_ERROR_INVALID_IMAGE;
    variable->initial = sim_duplicate(contents(elf, section) + entry->value, entry->size);
    return variable->initial ? CUDL_SUCCESS : CUDL_ERROR_OUT_OF_MEMORY;
}

static cudl_status read_symbol(const struct sim_elf *elf, struct sim_elf_section table,
                               size_t index, struct sim_image *image)
{
    struct sim_elf_symbol entry;
    memcpy(&entry, contents(elf, table) + index * sizeof entry, sizeof entry);
    int type = entry.info & 0xf;
    const char *name = string_at(elf, table.link, entry.name);
    const char *home = section_name(elf, section_at(elf, entry.section));
    bool in_memory = strncmp(home, ".nv.global", strlen(".nv.global")) == 0 ||
                     strcmp(home, ".nv.constant3") == 0 ||
                     (!entry.section && !(entry.other & OTHER_SHARED));
    enum sim_symbol_kind kind = entry.other & OTHER_KERNEL ? SIM_KERNEL : SIM_DEVICE_FUNCTION;
    if ((type == SYMBOL_OBJECT || type == SYMBOL_CUDA_OBJECT) && in_memory)
        kind = SIM_VARIABLE;
    else if (type != SYMBOL_FUNCTION)
        return CUDL_SUCCESS;
    if (!entry.section && entry.info >> 4 != BINDING_GLOBAL)
        return CUDL_SUCCESS;
    struct sim_symbol *symbol = sim_symbol_add(image, kind, name, strlen(name));
    if (!symbol)
        return CUDL_ERROR_OUT_OF_MEMORY;
    symbol->defined = entry.section != 0;
    symbol->exported = entry.info >> 4 == BINDING_GLOBAL;
    if (kind == SIM_KERNEL && symbol->defined)
        return read_kernel(elf, section_at(elf, entry.section), index, symbol);
    return kind == SIM_VARIABLE ? read_variable(elf, &entry, symbol) : CUDL_SUCCESS;
}

static cudl_status read_linked(const struct sim_elf *elf, struct sim_elf_section section,
                               struct sim_image *image)
{
    const char *input = contents(elf, section);
    for (size_t left = section.size; left;) {
        size_t size = input && left >= 8 ? sim_number_at(input, 8) : 0;
        if (!size || size > left - 8)
            return CUDL_ERROR_INVALID_IMAGE;
        CUDLI_RETURN_ON_ERROR(sim_image_read(input + 8, size, &(struct sim_jit){0}, image));
        input += 8 + size;
        left -= 8 + size;
    }
    return CUDL_SUCCESS;
}

bool sim_cubin_runs_on(int target, int capability)
{
    return target / 10 == capability / 10 && target <= capability;
}

cudl_status sim_cubin_read(const char *bytes, size_t size, struct sim_jit *jit,
                           struct sim_image *image)
{
    struct sim_elf elf = {.bytes = bytes, .size = size};
    if (size < sizeof elf.header || bytes[4] != 2)
        return CUDL_ERROR_INVALID_IMAGE;
    memcpy(&elf.header, bytes, sizeof elf.header);
    if (elf.header.machine != MACHINE_CUDA || elf.header.sections > size ||
        elf.header.section_count * sizeof(struct sim_elf_section) > size - elf.header.sections)
        return CUDL_ERROR_INVALID_IMAGE;
    elf.target = (int)(elf.header.flags >> (elf.header.identity[8] >= 8 ? 8 : 0) & 0xff);
    if (!sim_cubin_runs_on(elf.target, image->capability)) {
        sim_log(&jit->error, "error   : A cubin for sm_%d does not run on sm_%d", elf.target,
                image->capability);
        return CUDL_ERROR_NO_BINARY_FOR_GPU;
    }
    CUDLI_RETURN_ON_ERROR(read_linked(&elf, section_named(&elf, ".cudl.inputs", ""), image));
    for (size_t i = 0; i < elf.header.section_count; i++) {
        struct sim_elf_section table = section_at(&elf, i);
        if (table.type != SECTION_SYMBOLS)
            continue;
        if (!contents(&elf, table))
            return CUDL_ERROR_INVALID_IMAGE;
        for (size_t index = 1; index < table.size / sizeof(struct sim_elf_symbol); index++)
            CUDLI_RETURN_ON_ERROR(read_symbol(&elf, table, index, image));
    }
    return CUDL_SUCCESS;
}

char *sim_cubin_wrap(const char *inputs, size_t size, int capability, size_t *wrapped_size)
{
    size_t inputs_at = sizeof(struct sim_elf_header) + sizeof linked_names;
    struct sim_elf_section sections[] = {
        {0},
        {.name = 1,
         .type = SECTION_STRINGS,
         .offset = sizeof(struct sim_elf_header),
         .size = sizeof linked_names},
        {.name = sizeof "\0.shstrtab", .type = SECTION_BYTES, .offset = inputs_at, .size = size},
    };
    struct sim_elf_header header = {
        .identity = {0x7f, 'E', 'L', 'F', 2, 1, 1, 0x33, 7},
        .type = 2,
        .machine = MACHINE_CUDA,
        .version = 1,
        .sections = sim_round_up(inputs_at + size, 8),
        .flags = (uint32_t)capability,
        .header_size = sizeof header,
        .section_size = sizeof *sections,
        .section_count = 3,
        .names_section = 1,
    };
    *wrapped_size = header.sections + sizeof sections;
    char *file = calloc(1, *wrapped_size);
    if (!file)
        return NULL;
    memcpy(file, &header, sizeof header);
    memcpy(file + sizeof header, linked_names, sizeof linked_names);
    if (size)
        memcpy(file + inputs_at, inputs, size);
    memcpy(file + header.sections, sections, sizeof sections);
    return file;
}
