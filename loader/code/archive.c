#include "archive.h"

#include <string.h>

enum {
    MEMBER_NAME_BYTES = 16,
    MEMBER_SIZE = 48,
    MEMBER_SIZE_BYTES = 10,
    MEMBER_END_MARK = 58,
    MEMBER_HEADER_BYTES = 60,
    LONGEST_MEMBER_NAME = 4096,
};

static uint64_t decimal_field(const char *text, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size && text[i] >= '0' && text[i] <= '9'; i++)
        number = number * 10 + (uint64_t)(text[i] - '0');
    return number;
}

/* A name ends in "/". One that starts with "/" is an offset into the table of long names. */
static struct cudli_view member_name(const struct cudli_archive *archive)
{
    struct cudli_view name = {archive->header.data, MEMBER_NAME_BYTES};
    if (name.data[0] == '/') {
        uint64_t offset = decimal_field(name.data + 1, MEMBER_NAME_BYTES - 1);
        name = cudli_view_part(archive->long_names, offset, archive->long_names.size - offset);
    }
    size_t size = 0;
    while (size < name.size && size < LONGEST_MEMBER_NAME && name.data[size] &&
           name.data[size] != '\n')
        size++;
    while (size > 0 && (name.data[size - 1] == ' ' || name.data[size - 1] == '/'))
        size--;
    return (struct cudli_view){name.data, size};
}

bool cudli_archive_next(struct cudli_archive *archive)
{
    size_t skip = archive->header.data ? archive->bytes.size % 2 : strlen(CUDLI_ARCHIVE_MAGIC);
    while (archive->rest.size > skip) {
        struct cudli_view rest = cudli_view_part(archive->rest, skip, archive->rest.size - skip);
        bool has_header =
            rest.size >= MEMBER_HEADER_BYTES && memcmp(rest.data + MEMBER_END_MARK, "`\n", 2) == 0;
        uint64_t size = has_header ? decimal_field(rest.data + MEMBER_SIZE, MEMBER_SIZE_BYTES) : 0;
        archive->corrupt = !has_header || !cudli_view_holds(rest, MEMBER_HEADER_BYTES, size);
        if (archive->corrupt) {
            cudli_set_error("the archive is cut short or corrupt.");
            return false;
        }
        size_t end = MEMBER_HEADER_BYTES + (size_t)size;
        archive->header = cudli_view_part(rest, 0, MEMBER_HEADER_BYTES);
        archive->bytes = cudli_view_part(rest, MEMBER_HEADER_BYTES, size);
        archive->rest = cudli_view_part(rest, end, rest.size - end);
        if (cudli_view_starts(rest, "// ")) {
            archive->long_names = archive->bytes;
        } else if (!cudli_view_starts(rest, "/ ") && !cudli_view_starts(rest, "/SYM64/")) {
            archive->name = member_name(archive);
            return true;
        }
        skip = size % 2;
    }
    return false;
}

static void add_member(struct cudli_view name, struct cudli_view contents, struct cudli_bytes *copy)
{
    cudli_bytes_print(copy, "%-16.*s%-12d%-6d%-6d%-8d%-10zu`\n", (int)name.size, name.data, 0, 0, 0,
                      644, contents.size);
    cudli_bytes_add(copy, contents);
    cudli_bytes_add(copy, cudli_view_of(contents.size % 2 ? "\n" : ""));
}

void cudli_archive_add(const struct cudli_archive *archive, struct cudli_view contents,
                       struct cudli_bytes *copy)
{
    if (copy->size == 0) {
        cudli_bytes_add(copy, cudli_view_of(CUDLI_ARCHIVE_MAGIC));
        if (archive->long_names.size)
            add_member(cudli_view_of("//"), archive->long_names, copy);
    }
    add_member(cudli_view_part(archive->header, 0, MEMBER_NAME_BYTES), contents, copy);
}
