/*
 * Reads and writes fatbins. A fatbin is a header followed by entries, each of which holds PTX, a
 * cubin or something else for one architecture. docs/internals/lowering.md gives the layout.
 */
#ifndef CUDLI_CODE_FATBIN_H
#define CUDLI_CODE_FATBIN_H

#include "base/bytes.h"
#include "target.h"

#define CUDLI_FATBIN_MAGIC "\x50\xed\x55\xba"

/* An entry that claims to unpack to more than this is refused before any memory is taken. */
#define CUDLI_UNPACKED_LIMIT ((uint64_t)1 << 30)

enum {
    CUDLI_ENTRY_PTX = 1,
    CUDLI_ENTRY_CUBIN = 2,
    CUDLI_ENTRY_LTO_IR = 8,
};

enum cudli_packing {
    CUDLI_PACKING_NONE,
    CUDLI_PACKING_LZ4,
    CUDLI_PACKING_ZSTD,
};

/* One entry of a fatbin. `header` and `payload` point into the fatbin, and are not copies. */
struct cudli_fatbin_entry {
    unsigned kind;
    struct cudli_code_target target;
    int version; /* 84 for PTX 8.4. A cubin has 10 plus its ABI version */
    enum cudli_packing packing;
    struct cudli_view header; /* with the compiler options and the source's name */
    struct cudli_view payload;
    uint64_t unpacked_size;
};

/*
 * What nvcc passes to the runtime library in place of a fatbin. After a device link (version 2),
 * `inputs` lists the fatbins that were linked, up to a NULL, for the driver to link again on a GPU
 * that the result does not suit.
 */
struct cudli_fatbin_wrapper {
    char magic[4];
    uint32_t version;
    const char *fatbin;
    const char *const *inputs;
};

#define CUDLI_WRAPPER_MAGIC "\xb1\x43\x62\x46"

/* The size that the fatbin at the start of `bytes` claims, or 0 if `bytes` cannot hold it. */
size_t cudli_fatbin_measure(struct cudli_view bytes);

/*
 * Checks every entry's bounds, and sets `entries` to the list for cudli_fatbin_next(). Fails with
 * CUDL_ERROR_INVALID_IMAGE. Bytes after the fatbin are ignored.
 */
cudl_status cudli_fatbin_open(struct cudli_view fatbin, struct cudli_view *entries);

/* The entries of a fatbin whose size is not given, so that its header must be trusted. */
struct cudli_view cudli_fatbin_entries_of(const char *fatbin);

/* Takes the first entry off `entries`. Returns false if no whole entry is left. */
bool cudli_fatbin_next(struct cudli_view *entries, struct cudli_fatbin_entry *entry);

/*
 * Ranks an entry as a driver does, which uses the highest: cubins before PTX, then the newest
 * architecture. Returns 0 if the entry cannot run on `gpu`.
 */
int cudli_fatbin_rank(const struct cudli_fatbin_entry *entry, int gpu);

/* Finds the entry that a driver would use for `gpu`. Returns false if none suits. */
bool cudli_fatbin_pick(struct cudli_view entries, int gpu, struct cudli_fatbin_entry *entry);

/*
 * Sets `code` to the entry's PTX or cubin, which lies either in the fatbin or in `storage`. The
 * caller zeroes and frees `storage`. PTX comes without its padding, and a NUL follows it.
 * Fails with CUDL_ERROR_INVALID_IMAGE, also when libzstd is needed and missing.
 */
cudl_status cudli_fatbin_unpack(const struct cudli_fatbin_entry *entry, struct cudli_bytes *storage,
                                struct cudli_view *code);

/*
 * Loads libzstd for the rest of the process's life, so that unpacking does not take the system
 * loader's lock. For a caller that unpacks under a lock which a library's constructor may wait for.
 */
void cudli_fatbin_keep_zstd(void);

/* An entry that holds bare PTX or a bare cubin, with an empty list of compiler options. */
struct cudli_fatbin_entry cudli_fatbin_entry_of(unsigned kind, struct cudli_code_target target,
                                                int version, struct cudli_view code);

/*
 * To write an entry, call _begin_entry(), append the unpacked code to `fatbin`, and pass what the
 * first call returned to _end_entry(). `fatbin` starts empty, and is whole after each entry.
 */
size_t cudli_fatbin_begin_entry(struct cudli_bytes *fatbin, const struct cudli_fatbin_entry *entry);
void cudli_fatbin_end_entry(struct cudli_bytes *fatbin, const struct cudli_fatbin_entry *entry,
                            size_t start);

#endif
