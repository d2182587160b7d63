/*
 * Views of bytes, and buffers that grow. If a buffer cannot grow, it sets `failed` and ignores all
 * later additions. So a caller adds what it wants, and checks `failed` once at the end.
 */
#ifndef CUDLI_BASE_BYTES_H
#define CUDLI_BASE_BYTES_H

#include "error.h"

/* Bytes that belong to someone else. */
struct cudli_view {
    const char *data;
    size_t size;
};

/* Starts zeroed. Once anything is added, a NUL follows the `size` bytes. */
struct cudli_bytes {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
};

/* The view of a C string, without its NUL. NULL becomes an empty view. */
struct cudli_view cudli_view_of(const char *text);
bool cudli_view_equal(struct cudli_view first, struct cudli_view second);
bool cudli_view_starts(struct cudli_view view, const char *prefix);

/* Reads a little-endian number of `size` bytes, 8 at most. */
__attribute__((always_inline)) static inline uint64_t cudli_number_get(const char *bytes,
                                                                       size_t size)
{
    uint64_t number = 0;
    __builtin_memcpy(&number, bytes, size); /* every supported CPU is little-endian */
    return number;
}

/* Whether `size` bytes from `offset` lie within `whole`. No value overflows. */
static inline bool cudli_view_holds(struct cudli_view whole, uint64_t offset, uint64_t size)
{
    return offset <= whole.size && size <= whole.size - offset;
}

/* The `size` bytes from `offset`, or an empty view if they do not lie within `whole`. */
struct cudli_view cudli_view_part(struct cudli_view whole, uint64_t offset, uint64_t size);

/* The little-endian number of `size` bytes at `offset`, or 0 if it does not lie within `whole`. */
uint64_t cudli_view_number(struct cudli_view whole, uint64_t offset, size_t size);

/* Writes a little-endian number of `size` bytes, 8 at most. */
static inline void cudli_number_put(char *bytes, size_t size, uint64_t number)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)(number >> 8 * i);
}

/* A fast checksum that is not cryptographic. It detects every change within 8 aligned bytes. */
uint64_t cudli_checksum(struct cudli_view view);

/* The view of a buffer's contents. The view's data is never NULL, even for an empty buffer. */
struct cudli_view cudli_bytes_view(const struct cudli_bytes *bytes);

/* Adds `size` bytes for the caller to fill, and returns their address. NULL if memory ran out. */
char *cudli_bytes_extend(struct cudli_bytes *bytes, size_t size);
void cudli_bytes_add(struct cudli_bytes *bytes, struct cudli_view view);
CUDLI_PRINTF(2)
__attribute__((nonnull)) void cudli_bytes_print(struct cudli_bytes *bytes, const char *format, ...);

/* Appends zeros until the size is a multiple of `alignment`. */
void cudli_bytes_align(struct cudli_bytes *bytes, size_t alignment);
void cudli_bytes_free(struct cudli_bytes *bytes);

/*
 * A string list is a buffer that holds strings one after another, each with its NUL. This appends
 * one string, made of `prefix` followed by `word`.
 */
void cudli_string_list_add(struct cudli_bytes *words, const char *prefix, const char *word);

/* The list's string after `word`, or its first if `word` is NULL. Returns NULL at the end. */
const char *cudli_string_list_next(const struct cudli_bytes *words, const char *word);

/* The list as a NULL-terminated array, which the caller frees. NULL if memory ever ran out. */
const char **cudli_string_list_array(const struct cudli_bytes *words, int *count);

#endif
