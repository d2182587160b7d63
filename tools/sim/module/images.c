/* Tells the kinds of image apart, opens fat binaries, and checks that symbols resolve. */
#include "code.h"

uint64_t sim_number_at(const char *bytes, size_t width)
{
    uint64_t number = 0;
    memcpy(&number, bytes, width);
    return number;
}

struct sim_symbol *sim_symbol_add(struct sim_image *image, enum sim_symbol_kind kind,
                                  const char *name, size_t length)
{
    char *copy = sim_duplicate(name, length);
    if (!copy || !sim_grow(&image->symbols, image->count, sizeof *image->symbols)) {
        free(copy);
        return NULL;
    }
    image->symbols[image->count] = (struct sim_symbol){.name = copy, .kind = kind};
    return &image->symbols[image->count++];
}

void sim_image_clear(struct sim_image *image)
{
    for (size_t i = 0; i < image->count; i++) {
        free(image->symbols[i].name);
        free(image->symbols[i].initial);
        free(image->symbols[i].parameters);
    }
    free(image->symbols);
    *image = (struct sim_image){.capability = image->capability};
}

static bool driver_defines(const char *name)
{
    return strcmp(name, "vprintf") == 0 || strcmp(name, "malloc") == 0 ||
           strcmp(name, "free") == 0 || strcmp(name, "__assertfail") == 0 ||
           strncmp(name, "__cuda", strlen("__cuda")) == 0 ||
           strncmp(name, "__U", strlen("__U")) == 0 || name[0] == '.';
}

cudl_status sim_image_resolve(const struct sim_image *image, struct sim_jit *jit)
{
    for (const struct sim_symbol *symbol = image->symbols; symbol != image->symbols + image->count;
         symbol++) {
        bool found = symbol->defined || symbol->unused || symbol->kind == SIM_SHARED_VARIABLE ||
                     driver_defines(symbol->name);
        for (const struct sim_symbol *other = image->symbols;
             other != image->symbols + image->count; other++) {
            if (other == symbol || !other->defined || strcmp(other->name, symbol->name) != 0)
                continue;
            found = true;
            if (symbol->defined && symbol->exported && other->exported) {
                sim_log(&jit->error, "error   : Multiple definition of '%s'", symbol->name);
                return CUDL_ERROR_INVALID_PTX;
            }
        }
        if (!found) {
            sim_log(&jit->error, "error   : Undefined reference to '%s'", symbol->name);
            return CUDL_ERROR_INVALID_PTX;
        }
    }
    return CUDL_SUCCESS;
}

/* LZ4 lets a length run on in further bytes. */
static size_t read_length(const unsigned char **in, const unsigned char *end, size_t length)
{
    for (bool more = length == 15; more && *in < end; (*in)++) {
        length += **in;
        more = **in == 255;
    }
    return length;
}

static bool expand_lz4(const unsigned char *in, const unsigned char *end, char *out, size_t size)
{
    size_t done = 0;
    while (in < end) {
        unsigned token = *in++;
        size_t length = read_length(&in, end, token >> 4);
        if (length > (size_t)(end - in) || length > size - done)
            return false;
        memcpy(out + done, in, length);
        done += length;
        in += length;
        if (end - in < 2)
            break;
        size_t back = sim_number_at((const char *)in, 2);
        in += 2;
        length = read_length(&in, end, token & 15) + 4;
        if (!back || back > done || length > size - done)
            return false;
        for (; length; length--, done++)
            out[done] = out[done - back];
    }
    return done == size;
}

/* Offsets in an entry of a fat binary, and its kinds and flags. */
enum {
    ENTRY_HEADER_SIZE = 4,
    ENTRY_SIZE = 8,
    ENTRY_PACKED_SIZE = 16,
    ENTRY_TARGET = 28,
    ENTRY_FLAGS = 40,
    ENTRY_EXPANDED_SIZE = 56,
    ENTRY_END = 64,
    KIND_PTX = 1,
    KIND_CUBIN = 2,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
};

static cudl_status read_entry(const char *entry, struct sim_jit *jit, struct sim_image *image)
{
    const char *bytes = entry + sim_number_at(entry + ENTRY_HEADER_SIZE, 4);
    size_t size = sim_number_at(entry + ENTRY_SIZE, 8);
    uint64_t flags = sim_number_at(entry + ENTRY_FLAGS, 8);
    char *expanded = NULL;
    if (flags & FLAG_ZSTD) {
        sim_log(&jit->error, "error   : The simulator cannot read Zstandard. Build with "
                             "--compress-mode=speed or none.");
        return CUDL_ERROR_NOT_SUPPORTED;
    }
    if (flags & FLAG_LZ4) {
        const unsigned char *in = (const unsigned char *)bytes;
        size_t packed = sim_number_at(entry + ENTRY_PACKED_SIZE, 4);
        size_t whole = sim_number_at(entry + ENTRY_EXPANDED_SIZE, 8);
        expanded = packed <= size && whole && whole / 256 <= packed ? malloc(whole) : NULL;
        if (!expanded || !expand_lz4(in, in + packed, expanded, whole)) {
            free(expanded);
            return CUDL_ERROR_INVALID_IMAGE;
        }
        bytes = expanded;
        size = whole;
    }
    cudl_status status = (sim_number_at(entry, 2) == KIND_PTX ? sim_ptx_read : sim_cubin_read)(
        bytes, size, jit, image);
    free(expanded);
    return status;
}

/* The newest cubin that runs comes first, then the newest PTX. 0 is for an entry of no use. */
static int rank(const char *entry, int capability)
{
    int target = (int)sim_number_at(entry + ENTRY_TARGET, 2);
    if (sim_number_at(entry, 2) == KIND_CUBIN)
        return sim_cubin_runs_on(target, capability) ? 1000 + target : 0;
    return sim_number_at(entry, 2) == KIND_PTX && target <= capability ? target : 0;
}

static cudl_status read_fat(const char *bytes, size_t size, struct sim_jit *jit,
                            struct sim_image *image)
{
    if (size < 16)
        return CUDL_ERROR_INVALID_IMAGE;
    size_t start = sim_number_at(bytes + 6, 2);
    size_t left = sim_number_at(bytes + 8, 8);
    if (start > size || left > size - start)
        return CUDL_ERROR_INVALID_IMAGE;
    const char *best = NULL;
    for (const char *entry = bytes + start; left >= ENTRY_END;) {
        size_t header = sim_number_at(entry + ENTRY_HEADER_SIZE, 4);
        size_t payload = sim_number_at(entry + ENTRY_SIZE, 8);
        if (header < ENTRY_END || header > left || payload > left - header)
            return CUDL_ERROR_INVALID_IMAGE;
        if (rank(entry, image->capability) > (best ? rank(best, image->capability) : 0))
            best = entry;
        entry += header + payload;
        left -= header + payload;
    }
    return best ? read_entry(best, jit, image) : CUDL_ERROR_NO_BINARY_FOR_GPU;
}

cudl_status sim_image_read(const char *bytes, size_t size, struct sim_jit *jit,
                           struct sim_image *image)
{
    if (size >= 4 && strncmp(bytes, "\177ELF", 4) == 0)
        return sim_cubin_read(bytes, size, jit, image);
    if (size >= 4 && strncmp(bytes, "\x50\xed\x55\xba", 4) == 0)
        return read_fat(bytes, size, jit, image);
    return sim_ptx_read(bytes, size, jit, image);
}
