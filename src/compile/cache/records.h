/* The units of a cache entry: little-endian numbers, and records with a tag and a length. */
#ifndef CUDLI_COMPILE_CACHE_RECORDS_H
#define CUDLI_COMPILE_CACHE_RECORDS_H

#include "base/bytes.h"
#include "compile/file_stat.h"

struct cudli_record {
    char tag[5];
    struct cudli_view body;
};

/* Appends a number as 8 bytes. */
void cudli_number_add(struct cudli_bytes *bytes, uint64_t number);

/* Starts a record whose `size` bytes the caller adds next. A tag has four characters. */
void cudli_record_start(struct cudli_bytes *bytes, const char *tag, size_t size);
void cudli_record_add(struct cudli_bytes *bytes, const char *tag, struct cudli_view body);
void cudli_record_add_number(struct cudli_bytes *bytes, const char *tag, uint64_t number);

/* Appends a record with the path, a NUL, and the file's size, inode and two times. */
void cudli_record_add_file_stat(struct cudli_bytes *bytes, const char *path,
                                const struct cudli_file_stat *file_stat);

/* Takes the first record off `rest`. Returns false if `rest` holds no whole record. */
bool cudli_record_take(struct cudli_view *rest, struct cudli_record *record);

#endif
