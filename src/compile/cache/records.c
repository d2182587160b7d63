#include "records.h"

#include <string.h>

enum {
    TAG_SIZE = 4,
    HEAD_SIZE = TAG_SIZE + 8,
};

void cudli_number_add(struct cudli_bytes *bytes, uint64_t number)
{
    unsigned char *place = (unsigned char *)cudli_bytes_extend(bytes, 8);
    for (int i = 0; place && i < 8; i++)
        place[i] = (unsigned char)(number >> 8 * i);
}

void cudli_record_start(struct cudli_bytes *bytes, const char *tag, size_t size)
{
    cudli_bytes_add(bytes, (struct cudli_view){tag, TAG_SIZE});
    cudli_number_add(bytes, size);
}

void cudli_record_add(struct cudli_bytes *bytes, const char *tag, struct cudli_view body)
{
    cudli_record_start(bytes, tag, body.size);
    cudli_bytes_add(bytes, body);
}

void cudli_record_add_number(struct cudli_bytes *bytes, const char *tag, uint64_t number)
{
    cudli_record_start(bytes, tag, 8);
    cudli_number_add(bytes, number);
}

void cudli_record_add_file_stat(struct cudli_bytes *bytes, const char *path,
                                const struct cudli_file_stat *file_stat)
{
    cudli_record_start(bytes, "STMP", strlen(path) + 1 + 4 * sizeof(uint64_t));
    cudli_string_list_add(bytes, "", path);
    cudli_number_add(bytes, file_stat->size);
    cudli_number_add(bytes, file_stat->number);
    cudli_number_add(bytes, file_stat->modified_ns);
    cudli_number_add(bytes, file_stat->changed_ns);
}

bool cudli_record_take(struct cudli_view *rest, struct cudli_record *record)
{
    if (rest->size < HEAD_SIZE)
        return false;
    uint64_t size = cudli_number_get(rest->data + TAG_SIZE, 8);
    if (size > rest->size - HEAD_SIZE)
        return false;
    *record = (struct cudli_record){.body = {rest->data + HEAD_SIZE, (size_t)size}};
    memcpy(record->tag, rest->data, TAG_SIZE);
    rest->data += HEAD_SIZE + size;
    rest->size -= HEAD_SIZE + size;
    return true;
}
