#include "fatbin.h"

#include <string.h>

/* Offsets and sizes of the format. */
enum {
    FATBIN_HEADER_SIZE = 6,
    FATBIN_ENTRIES_SIZE = 8,
    FATBIN_HEADER_BYTES = 16,

    ENTRY_HEADER_SIZE = 4,
    ENTRY_PAYLOAD_SIZE = 8,
    ENTRY_PACKED_SIZE = 16,
    ENTRY_OPTIONS = 20,
    ENTRY_MINOR = 24,
    ENTRY_MAJOR = 26,
    ENTRY_ARCHITECTURE = 28,
    ENTRY_FLAGS = 40,
    ENTRY_UNPACKED_SIZE = 56,
    ENTRY_HEADER_BYTES = 64,
    ENTRY_SHORTEST_HEADER = 48, /* up to the flags; only a packed entry needs more */
};

enum {
    FLAG_64_BIT_LINUX = 0x11,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_SPECIFIC = 0x100000,
    FLAG_FAMILY = 0x200000,
};

size_t cudli_fatbin_measure(struct cudli_view bytes)
{
    uint64_t header = cudli_view_number(bytes, FATBIN_HEADER_SIZE, 2);
    uint64_t entries = cudli_view_number(bytes, FATBIN_ENTRIES_SIZE, 8);
    bool whole = header >= FATBIN_HEADER_BYTES && cudli_view_holds(bytes, header, entries);
    return whole ? (size_t)(header + entries) : 0;
}

struct cudli_view cudli_fatbin_entries_of(const char *fatbin)
{
    return (struct cudli_view){fatbin + cudli_number_get(fatbin + FATBIN_HEADER_SIZE, 2),
                               (size_t)cudli_number_get(fatbin + FATBIN_ENTRIES_SIZE, 8)};
}

bool cudli_fatbin_next(struct cudli_view *entries, struct cudli_fatbin_entry *entry)
{
    if (entries->size < ENTRY_SHORTEST_HEADER)
        return false;
    uint64_t header_size = cudli_number_get(entries->data + ENTRY_HEADER_SIZE, 4);
    uint64_t size = cudli_number_get(entries->data + ENTRY_PAYLOAD_SIZE, 8);
    if (header_size < ENTRY_SHORTEST_HEADER || !cudli_view_holds(*entries, header_size, size))
        return false;
    const char *header = entries->data;
    uint64_t flags = cudli_number_get(header + ENTRY_FLAGS, 8);
    uint64_t packed_size = cudli_number_get(header + ENTRY_PACKED_SIZE, 4);
    *entry = (struct cudli_fatbin_entry){
        .kind = (unsigned)cudli_number_get(header, 2),
        .target.architecture = (int)cudli_number_get(header + ENTRY_ARCHITECTURE, 2),
        .version = (int)(cudli_number_get(header + ENTRY_MAJOR, 2) * 10 +
                         cudli_number_get(header + ENTRY_MINOR, 2)),
        .header = {header, (size_t)header_size},
        .payload = {header + header_size, (size_t)size},
        .unpacked_size = size,
    };
    if (flags & (FLAG_SPECIFIC | FLAG_FAMILY))
        entry->target.suffix = flags & FLAG_SPECIFIC ? 'a' : 'f';
    if (flags & (FLAG_LZ4 | FLAG_ZSTD)) {
        if (packed_size > size || header_size < ENTRY_HEADER_BYTES)
            return false;
        entry->packing = flags & FLAG_ZSTD ? CUDLI_PACKING_ZSTD : CUDLI_PACKING_LZ4;
        entry->payload.size = (size_t)packed_size;
        entry->unpacked_size = cudli_number_get(header + ENTRY_UNPACKED_SIZE, 8);
    }
    entries->data += header_size + size;
    entries->size -= header_size + size;
    return true;
}

cudl_status cudli_fatbin_open(struct cudli_view fatbin, struct cudli_view *entries)
{
    size_t size = cudli_fatbin_measure(fatbin);
    size_t header = cudli_view_number(fatbin, FATBIN_HEADER_SIZE, 2);
    *entries = cudli_view_part(fatbin, header, size ? size - header : 0);
    if (!size)
        return cudli_fail(CUDL_ERROR_INVALID_IMAGE, "the fatbin is cut short.");
    struct cudli_view rest = *entries;
    struct cudli_fatbin_entry entry;
    while (rest.size)
        if (!cudli_fatbin_next(&rest, &entry))
            return cudli_fail(CUDL_ERROR_INVALID_IMAGE,
                              "the fatbin is corrupt: its entry at byte %zu has impossible sizes.",
                              size - rest.size);
    return CUDL_SUCCESS;
}

int cudli_fatbin_rank(const struct cudli_fatbin_entry *entry, int gpu)
{
    enum {
        ABOVE_ALL_PTX = 1 << 20
    };
    int rank = entry->target.architecture * 4 + 1;
    if (entry->target.suffix)
        rank += entry->target.suffix == 'a' ? 2 : 1;
    if (entry->kind == CUDLI_ENTRY_CUBIN && cudli_cubin_runs_on(entry->target, gpu))
        return ABOVE_ALL_PTX + rank;
    return entry->kind == CUDLI_ENTRY_PTX && cudli_ptx_runs_on(entry->target, gpu) ? rank : 0;
}

bool cudli_fatbin_pick(struct cudli_view entries, int gpu, struct cudli_fatbin_entry *entry)
{
    int best = 0;
    for (struct cudli_fatbin_entry next; cudli_fatbin_next(&entries, &next);) {
        int rank = cudli_fatbin_rank(&next, gpu);
        if (rank > best) {
            best = rank;
            *entry = next;
        }
    }
    return best > 0;
}

struct cudli_fatbin_entry cudli_fatbin_entry_of(unsigned kind, struct cudli_code_target target,
                                                int version, struct cudli_view code)
{
    /* The driver refuses PTX that has no record of options, even an empty one. */
    static const char header[ENTRY_HEADER_BYTES + 8] = {
        [2] = 1,
        [3] = 1,
        [ENTRY_HEADER_SIZE] = sizeof header,
        [ENTRY_OPTIONS] = ENTRY_HEADER_BYTES,
        [ENTRY_FLAGS] = FLAG_64_BIT_LINUX,
    };
    return (struct cudli_fatbin_entry){
        .kind = kind,
        .target = target,
        .version = version,
        .header = {header, sizeof header},
        .payload = code,
        .unpacked_size = code.size,
    };
}

size_t cudli_fatbin_begin_entry(struct cudli_bytes *fatbin, const struct cudli_fatbin_entry *entry)
{
    static const char header[FATBIN_HEADER_BYTES] = CUDLI_FATBIN_MAGIC "\1\0\x10";
    if (fatbin->size == 0)
        cudli_bytes_add(fatbin, (struct cudli_view){header, sizeof header});
    size_t start = fatbin->size;
    cudli_bytes_add(fatbin, entry->header);
    return start;
}

void cudli_fatbin_end_entry(struct cudli_bytes *fatbin, const struct cudli_fatbin_entry *entry,
                            size_t start)
{
    cudli_bytes_add(fatbin, (struct cudli_view){"", entry->kind == CUDLI_ENTRY_PTX});
    cudli_bytes_align(fatbin, 8);
    if (fatbin->failed)
        return;
    char *header = fatbin->data + start;
    uint64_t flags = cudli_number_get(header + ENTRY_FLAGS, 8) & ~(uint64_t)(FLAG_LZ4 | FLAG_ZSTD);
    if (entry->target.suffix)
        flags |= entry->target.suffix == 'a' ? FLAG_SPECIFIC : FLAG_FAMILY;
    cudli_number_put(header, 2, entry->kind);
    cudli_number_put(header + ENTRY_PAYLOAD_SIZE, 8, fatbin->size - start - entry->header.size);
    cudli_number_put(header + ENTRY_PACKED_SIZE, 4, 0);
    cudli_number_put(header + ENTRY_MINOR, 2, (uint64_t)entry->version % 10);
    cudli_number_put(header + ENTRY_MAJOR, 2, (uint64_t)entry->version / 10);
    cudli_number_put(header + ENTRY_ARCHITECTURE, 4, (uint64_t)entry->target.architecture);
    cudli_number_put(header + ENTRY_FLAGS, 8, flags);
    if (entry->header.size >= ENTRY_HEADER_BYTES)
        cudli_number_put(header + ENTRY_UNPACKED_SIZE, 8, 0);
    cudli_number_put(fatbin->data + FATBIN_ENTRIES_SIZE, 8, fatbin->size - FATBIN_HEADER_BYTES);
}
