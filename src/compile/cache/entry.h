/*
 * The file format of a cache entry. docs/reference/cache.md specifies it, and every later release
 * must read it.
 */
#ifndef CUDLI_COMPILE_CACHE_ENTRY_H
#define CUDLI_COMPILE_CACHE_ENTRY_H

#include "compile/compilation.h"

/* The parts of an entry, in their stored order. */
enum cudli_entry_part {
    CUDLI_ENTRY_KEY,
    CUDLI_ENTRY_DEPENDENCIES,
    CUDLI_ENTRY_NAME,
    CUDLI_ENTRY_ARCH,
    CUDLI_ENTRY_COMPILER,
    CUDLI_ENTRY_KIND,
    CUDLI_ENTRY_IMAGE,
    CUDLI_ENTRY_LOG,
    CUDLI_ENTRY_NAMES,
    CUDLI_ENTRY_PARTS,
};

enum {
    CUDLI_ENTRY_MAGIC_SIZE = 8,
    CUDLI_ENTRY_LIMIT = INT32_MAX,
};

/* Views into the entry's bytes. The name, the architecture and the compiler end with a NUL. */
struct cudli_entry {
    struct cudli_view parts[CUDLI_ENTRY_PARTS];
    cudl_code_kind kind;
};

void cudli_entry_encode(struct cudli_view key, struct cudli_view dependencies, const char *name,
                        const cudl_compilation *compilation, struct cudli_bytes *file);

/* Returns false if `file` is damaged or of another version. */
bool cudli_entry_decode(struct cudli_view file, struct cudli_entry *entry);

/* Copies the entry's result into a zeroed compilation. */
void cudli_entry_unpack(const struct cudli_entry *entry, cudl_compilation *compilation);

/* Whether a file with these first bytes is an entry of any version, even one that was cut short. */
bool cudli_entry_is_ours(struct cudli_view start);

#endif
