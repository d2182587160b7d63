/* What cache entries are written in: little-endian numbers, and records with a tag and a length. */
#ifndef CUDLI_COMPILE_RECORDS_H
#define CUDLI_COMPILE_RECORDS_H

#include "bytes.h"
#include "platform/stamps.h"

struct cudli_record {
    char tag[5];
    struct cudli_view body;
};

/* Reads a number of `size` bytes, 8 at most. */
static inline uint64_t cudli_number_get(const char *bytes, size_t size)
{
    uint64_t number = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++)
        number |= (uint64_t)(unsigned char)bytes[i] << 8 * i;
    return number;
}

/* Writes 8 bytes. */
void cudli_number_add(struct cudli_bytes *bytes, uint64_t number);

/* Starts a record whose `size` bytes the caller adds next. A tag has four characters. */
void cudli_record_start(struct cudli_bytes *bytes, const char *tag, size_t size);
void cudli_record_add(struct cudli_bytes *bytes, const char *tag, struct cudli_view body);
void cudli_record_add_number(struct cudli_bytes *bytes, const char *tag, uint64_t number);

/* Adds a path, a NUL and the stamp's four numbers. */
void cudli_record_add_stamp(struct cudli_bytes *bytes, const char *path,
                            const struct cudli_stamp *stamp);

/* Takes the first record off `rest`. False if no whole one is there. */
bool cudli_record_take(struct cudli_view *rest, struct cudli_record *record);

/* Not cryptographic. A change within any one aligned 8 bytes always changes it. */
uint64_t cudli_checksum(struct cudli_view view);

#endif
