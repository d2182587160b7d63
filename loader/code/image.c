#include "image.h"

#include "base/paths.h"

#include <errno.h>
#include <stdlib.h>

cudl_status cudli_image_copy(const char *call, const void *code, size_t size,
                             struct cudli_image *image)
{
    *image = (struct cudli_image){0};
    if (!code)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: code is NULL.", call);
    size = size ? size : strlen(code);
    char *bytes = size < PTRDIFF_MAX ? malloc(size + 1) : NULL;
    if (!bytes)
        return cudli_fail(CUDL_ERROR_OUT_OF_HOST_MEMORY,
                          "%s: the host has no room for %zu bytes of code.", call, size);
    memcpy(bytes, code, size);
    bytes[size] = '\0';
    *image = (struct cudli_image){bytes, size};
    return CUDL_SUCCESS;
}

cudl_status cudli_image_read(const char *call, const char *path, struct cudli_image *image)
{
    *image = (struct cudli_image){0};
    if (!path)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: path is NULL.", call);
    int error = cudli_file_read(path, UINT32_MAX, &image->bytes, &image->size);
    if (error)
        return cudli_fail(error == ENOENT ? CUDL_ERROR_FILE_NOT_FOUND : CUDL_ERROR_IO,
                          "%s: cannot read %s: %s.", call, path, strerror(error));
    return CUDL_SUCCESS;
}

static bool starts_with(const struct cudli_image *image, const char *magic)
{
    return strncmp(image->bytes, magic, strlen(magic)) == 0;
}

static bool holds(const struct cudli_image *image, uint64_t offset, uint64_t length)
{
    return offset <= image->size && length <= image->size - offset;
}

static uint64_t number_at(const struct cudli_image *image, uint64_t offset, size_t width)
{
    uint64_t number = 0;
    memcpy(&number, image->bytes + offset, width);
    return number;
}

/* Where 64-bit ELF keeps its tables and sections. */
enum {
    ELF_HEADER_SIZE = 64,
    MACHINE_AT = 18,
    MACHINE_CUDA = 190,
    SEGMENTS_AT = 32,
    SECTIONS_AT = 40,
    SEGMENT_COUNT_AT = 56,
    SECTION_COUNT_AT = 60,
    SEGMENT_SIZE = 56,
    SECTION_SIZE = 64,
    SECTION_TYPE_AT = 4,
    SECTION_OFFSET_AT = 24,
    SECTION_LENGTH_AT = 32,
    FIRST_TYPE_WITHOUT_BYTES = 8,
};

static bool elf_is_whole(const struct cudli_image *image)
{
    if (!holds(image, 0, ELF_HEADER_SIZE))
        return false;
    uint64_t sections = number_at(image, SECTIONS_AT, 8);
    uint64_t length = number_at(image, SECTION_COUNT_AT, 2) * SECTION_SIZE;
    if (!holds(image, sections, length) ||
        !holds(image, number_at(image, SEGMENTS_AT, 8),
               number_at(image, SEGMENT_COUNT_AT, 2) * SEGMENT_SIZE))
        return false;
    for (uint64_t at = sections; at < sections + length; at += SECTION_SIZE)
        if (number_at(image, at + SECTION_TYPE_AT, 4) < FIRST_TYPE_WITHOUT_BYTES &&
            !holds(image, number_at(image, at + SECTION_OFFSET_AT, 8),
                   number_at(image, at + SECTION_LENGTH_AT, 8)))
            return false;
    return true;
}

static bool fatbin_is_whole(const struct cudli_image *image)
{
    enum {
        HEADER_SIZE = 16,
        HEADER_LENGTH_AT = 6,
        BODY_LENGTH_AT = 8
    };
    return holds(image, 0, HEADER_SIZE) &&
           holds(image, number_at(image, HEADER_LENGTH_AT, 2), number_at(image, BODY_LENGTH_AT, 8));
}

cudl_code_kind cudli_image_kind(const struct cudli_image *image)
{
    if (starts_with(image, "\177ELF")) {
        bool for_host =
            holds(image, MACHINE_AT, 2) && number_at(image, MACHINE_AT, 2) != MACHINE_CUDA;
        return for_host ? CUDL_CODE_OBJECT : CUDL_CODE_CUBIN;
    }
    if (starts_with(image, "\x50\xed\x55\xba"))
        return CUDL_CODE_FATBIN;
    return starts_with(image, "!<arch>\n") ? CUDL_CODE_ARCHIVE : CUDL_CODE_PTX;
}

/* PowerShell's `>` saves UTF-16. PTX is ASCII, so anything wider can only be in a comment. */
static void narrow(struct cudli_image *image)
{
    size_t low = image->bytes[0] == '\xff' ? 0 : 1;
    size_t size = 0;
    for (size_t at = 2; at + 1 < image->size; at += 2) {
        bool ascii = image->bytes[at + 1 - low] == 0 && !(image->bytes[at + low] & 0x80);
        image->bytes[size++] = (char)(ascii ? image->bytes[at + low] : '?');
    }
    image->size = size;
}

/*
 * Drops byte order marks, of which joined files hold several, and makes every line end in LF. The
 * assembler refuses all that is not ASCII, even in a comment.
 */
static void tidy(struct cudli_image *image)
{
    char *out = image->bytes;
    for (const char *in = image->bytes; *in; in++) {
        if (*in == '\xef' && in[1] == '\xbb' && in[2] == '\xbf')
            in += 2;
        else if (*in & 0x80)
            *out++ = '?';
        else if (*in != '\r')
            *out++ = *in;
        else if (in[1] != '\n')
            *out++ = '\n';
    }
    *out = '\0';
    image->size = (size_t)(out - image->bytes);
}

static cudl_status refuse(const char *call, const char *name, const char *fault)
{
    return cudli_fail(CUDL_ERROR_INVALID_IMAGE, "%s: %s is %s.", call, name, fault);
}

cudl_status cudli_image_prepare(const char *call, const char *name, struct cudli_image *image)
{
    cudl_code_kind kind = cudli_image_kind(image);
    if (kind == CUDL_CODE_OBJECT || kind == CUDL_CODE_ARCHIVE)
        return refuse(call, name, "the host's object or archive. Link it as one first");
    if (kind == CUDL_CODE_CUBIN)
        return elf_is_whole(image) ? CUDL_SUCCESS : refuse(call, name, "a cubin that is cut short");
    if (kind == CUDL_CODE_FATBIN)
        return fatbin_is_whole(image) ? CUDL_SUCCESS
                                      : refuse(call, name, "a fatbin that is cut short");
    if (starts_with(image, "\xff\xfe") || starts_with(image, "\xfe\xff"))
        narrow(image);
    while (image->size > 0 && image->bytes[image->size - 1] == '\0')
        image->size--;
    image->bytes[image->size] = '\0';
    if (strlen(image->bytes) != image->size)
        return refuse(call, name, "neither PTX, a cubin nor a fatbin");
    tidy(image);
    return image->size > 0 ? CUDL_SUCCESS : refuse(call, name, "empty");
}
