/* Blocks of bytes that grow. A failure to grow sticks, so that it is checked once, at the end. */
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

/* A NULL gives an empty view. */
struct cudli_view cudli_view_of(const char *text);
bool cudli_view_equal(struct cudli_view first, struct cudli_view second);
bool cudli_view_starts(struct cudli_view view, const char *prefix);

/* Reads a number of `size` bytes, 8 at most. */
static inline uint64_t cudli_number_get(const char *bytes, size_t size)
{
    uint64_t number = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++)
        number |= (uint64_t)(unsigned char)bytes[i] << 8 * i;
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

/* Not cryptographic. A change within any one aligned 8 bytes always changes it. */
uint64_t cudli_checksum(struct cudli_view view);

/* Its data is never NULL. */
struct cudli_view cudli_bytes_view(const struct cudli_bytes *bytes);

/* Adds `size` bytes for the caller to fill. Gives NULL on failure. */
char *cudli_bytes_extend(struct cudli_bytes *bytes, size_t size);
void cudli_bytes_add(struct cudli_bytes *bytes, struct cudli_view view);
CUDLI_PRINTF(2)
__attribute__((nonnull)) void cudli_bytes_print(struct cudli_bytes *bytes, const char *format, ...);

/* Appends zeros until the size is a multiple of `alignment`. */
void cudli_bytes_align(struct cudli_bytes *bytes, size_t alignment);
void cudli_bytes_free(struct cudli_bytes *bytes);

/* A list of words is a block of strings, each with its NUL. This adds `prefix` and `word` as one.
 */
void cudli_string_list_add(struct cudli_bytes *words, const char *prefix, const char *word);

/* The word after `word`, or the first after NULL. NULL at the end. */
const char *cudli_string_list_next(const struct cudli_bytes *words, const char *word);

/* An array of the words and a NULL, which the caller frees. NULL if memory ran out at any time. */
const char **cudli_string_list_array(const struct cudli_bytes *words, int *count);

#endif
