#include "bytes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cudli_view cudli_view_of(const char *text)
{
    return (struct cudli_view){text ? text : "", text ? strlen(text) : 0};
}

bool cudli_view_equal(struct cudli_view first, struct cudli_view second)
{
    return first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
}

bool cudli_view_starts(struct cudli_view view, const char *prefix)
{
    return view.size >= strlen(prefix) && memcmp(view.data, prefix, strlen(prefix)) == 0;
}

struct cudli_view cudli_view_part(struct cudli_view whole, uint64_t offset, uint64_t size)
{
    if (!cudli_view_holds(whole, offset, size))
        return (struct cudli_view){"", 0};
    return (struct cudli_view){whole.data + offset, (size_t)size};
}

uint64_t cudli_view_number(struct cudli_view whole, uint64_t offset, size_t size)
{
    return cudli_view_holds(whole, offset, size) ? cudli_number_get(whole.data + offset, size) : 0;
}

struct cudli_view cudli_bytes_view(const struct cudli_bytes *bytes)
{
    return (struct cudli_view){bytes->data ? bytes->data : "", bytes->size};
}

char *cudli_bytes_extend(struct cudli_bytes *bytes, size_t size)
{
    bytes->failed |= size > SIZE_MAX / 4 - bytes->size;
    if (bytes->failed)
        return NULL;
    size_t needed = bytes->size + size + 1;
    if (!bytes->data || needed > bytes->capacity) {
        size_t capacity = needed + bytes->capacity + 256;
        char *grown = realloc(bytes->data, capacity);
        bytes->failed = !grown;
        if (!grown)
            return NULL;
        bytes->data = grown;
        bytes->capacity = capacity;
    }
    bytes->size += size;
    bytes->data[bytes->size] = '\0';
    return bytes->data + bytes->size - size;
}

void cudli_bytes_add(struct cudli_bytes *bytes, struct cudli_view view)
{
    char *place = cudli_bytes_extend(bytes, view.size);
    if (place && view.size)
        memcpy(place, view.data, view.size);
}

void cudli_bytes_print(struct cudli_bytes *bytes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *place = cudli_bytes_extend(bytes, length);
    if (!place)
        return;
    va_start(arguments, format);
    vsnprintf(place, length + 1, format, arguments);
    va_end(arguments);
}

void cudli_bytes_align(struct cudli_bytes *bytes, size_t alignment)
{
    size_t padding = (alignment - bytes->size % alignment) % alignment;
    char *place = cudli_bytes_extend(bytes, padding);
    if (place)
        memset(place, 0, padding);
}

void cudli_bytes_free(struct cudli_bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct cudli_bytes){0};
}

void cudli_string_list_add(struct cudli_bytes *words, const char *prefix, const char *word)
{
    cudli_bytes_add(words, cudli_view_of(prefix));
    cudli_bytes_add(words, (struct cudli_view){word, strlen(word) + 1});
}

const char *cudli_string_list_next(const struct cudli_bytes *words, const char *word)
{
    size_t at = word ? (size_t)(word - words->data) + strlen(word) + 1 : 0;
    return at < words->size ? words->data + at : NULL;
}

const char **cudli_string_list_array(const struct cudli_bytes *words, int *count)
{
    *count = 0;
    for (const char *word = NULL; (word = cudli_string_list_next(words, word));)
        ++*count;
    const char **array = words->failed ? NULL : calloc((size_t)*count + 1, sizeof *array);
    for (int i = 0; array && i < *count; i++)
        array[i] = cudli_string_list_next(words, i ? array[i - 1] : NULL);
    return array;
}

static uint64_t mix(uint64_t sum, uint64_t word)
{
    sum = (sum ^ word) * 0x9e3779b97f4a7c15;
    return sum ^ sum >> 32;
}

uint64_t cudli_checksum(struct cudli_view view)
{
    uint64_t sum = mix(0, view.size);
    size_t at = 0;
    for (; view.size - at >= 8; at += 8)
        sum = mix(sum, cudli_number_get(view.data + at, 8));
    return mix(sum, cudli_number_get(view.data + at, view.size - at));
}
