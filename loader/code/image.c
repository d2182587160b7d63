#include "image.h"

#include "base/paths.h"
#include "detect.h"
#include "elf.h"
#include "fatbin.h"
#include "ptx_lexer.h"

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

cudl_status cudli_image_check_whole(struct cudli_view image)
{
    struct cudli_elf elf;
    struct cudli_view entries;
    cudl_code_kind kind = cudli_code_binary_kind(image);
    if (kind == CUDL_CODE_CUBIN)
        return cudli_elf_open(image, &elf);
    return kind == CUDL_CODE_FATBIN ? cudli_fatbin_open(image, &entries) : CUDL_SUCCESS;
}

cudl_code_kind cudli_image_kind(const struct cudli_image *image)
{
    cudl_code_kind kind = cudli_code_binary_kind((struct cudli_view){image->bytes, image->size});
    return kind == CUDL_CODE_AUTO ? CUDL_CODE_PTX : kind;
}

static cudl_status refuse_image(const char *call, const char *name, const char *fault)
{
    return cudli_fail(CUDL_ERROR_INVALID_IMAGE, "%s: %s is %s.", call, name, fault);
}

static cudl_status clean_ptx(const char *call, const char *name, struct cudli_image *image)
{
    struct cudli_bytes ptx = {0};
    bool is_text = cudli_ptx_add_text(&ptx, (struct cudli_view){image->bytes, image->size});
    free(image->bytes);
    *image = (struct cudli_image){ptx.data, ptx.size};
    if (ptx.failed)
        return cudli_fail(CUDL_ERROR_OUT_OF_HOST_MEMORY, "%s: the host has no room for %s.", call,
                          name);
    if (!is_text)
        return refuse_image(call, name, "neither PTX, a cubin nor a fatbin");
    return ptx.size > 0 ? CUDL_SUCCESS : refuse_image(call, name, "empty");
}

cudl_status cudli_image_prepare(const char *call, const char *name, struct cudli_image *image)
{
    struct cudli_view code = {image->bytes, image->size};
    cudl_code_kind kind = cudli_image_kind(image);
    if (cudli_code_is_tile_ir(code))
        return CUDL_SUCCESS;
    if (kind == CUDL_CODE_OBJECT || kind == CUDL_CODE_ARCHIVE)
        return refuse_image(call, name, "the host's object or archive. Link it as one first");
    if (kind != CUDL_CODE_CUBIN && kind != CUDL_CODE_FATBIN)
        return clean_ptx(call, name, image);
    if (cudli_image_check_whole(code) == CUDL_SUCCESS)
        return CUDL_SUCCESS;
    return cudli_fail(CUDL_ERROR_INVALID_IMAGE, "%s: cannot use %s: %s", call, name,
                      cudl_last_error());
}
