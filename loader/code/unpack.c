/* Unpacks a fatbin's entries. LZ4 is simple enough to read here; Zstandard takes libzstd. */
#include "fatbin.h"

#include "base/library.h"

#include <stdatomic.h>
#include <string.h>

static cudl_status fail_corrupt(const struct cudli_fatbin_entry *entry)
{
    return cudli_fail(CUDL_ERROR_INVALID_IMAGE,
                      "the fatbin is corrupt: its entry for sm_" CUDLI_TARGET_FORMAT
                      " does not unpack to the %llu bytes that it claims.",
                      CUDLI_TARGET_PARTS(entry->target), (unsigned long long)entry->unpacked_size);
}

/* In LZ4 a length of 15 goes on in further bytes, up to the first that is not 255. */
static size_t lz4_length(const unsigned char **in, const unsigned char *end, size_t length)
{
    for (bool more = length == 15; more && *in < end; ++*in) {
        length += **in;
        more = **in == 255;
    }
    return length;
}

/* A block alternates literal bytes with matches, which repeat earlier output and may overlap it. */
static bool unpack_lz4(struct cudli_view block, char *out, size_t size)
{
    const unsigned char *in = (const unsigned char *)block.data;
    const unsigned char *end = in + block.size;
    size_t done = 0;
    while (in < end) {
        unsigned lengths = *in++;
        size_t length = lz4_length(&in, end, lengths >> 4);
        if (length > (size_t)(end - in) || length > size - done)
            return false;
        memcpy(out + done, in, length);
        done += length;
        in += length;
        if (end - in < 2)
            break;
        size_t distance = cudli_number_get((const char *)in, 2);
        in += 2;
        length = lz4_length(&in, end, lengths & 15) + 4;
        if (distance == 0 || distance > done || length > size - done)
            return false;
        for (; length; length--, done++)
            out[done] = out[done - distance];
    }
    return done == size;
}

typedef size_t zstd_decompress_fn(void *out, size_t size, const void *frame, size_t frame_size);

#if CUDL_LINK_ZSTD

zstd_decompress_fn ZSTD_decompress;

void cudli_fatbin_keep_zstd(void)
{
}

static cudl_status unpack_zstd(const struct cudli_fatbin_entry *entry, char *out)
{
    size_t size =
        ZSTD_decompress(out, entry->unpacked_size, entry->payload.data, entry->payload.size);
    return size == entry->unpacked_size ? CUDL_SUCCESS : fail_corrupt(entry);
}

#else

static void *_Atomic kept_decompress;

void cudli_fatbin_keep_zstd(void)
{
    char reason[1];
    void *library = cudli_library_open(CUDL_ZSTD_LIBRARY, reason, sizeof reason);
    if (library)
        kept_decompress = cudli_library_resolve("ZSTD_decompress", library);
}

/* The library is closed again, so that a plugin which holds cudl leaves nothing behind. */
static cudl_status unpack_zstd(const struct cudli_fatbin_entry *entry, char *out)
{
    char reason[256] = "it has no ZSTD_decompress";
    void *address = kept_decompress;
    void *library = address ? NULL : cudli_library_open(CUDL_ZSTD_LIBRARY, reason, sizeof reason);
    if (library)
        address = cudli_library_resolve("ZSTD_decompress", library);
    zstd_decompress_fn *decompress;
    memcpy(&decompress, &address, sizeof decompress);
    size_t size = 0;
    if (decompress)
        size = decompress(out, entry->unpacked_size, entry->payload.data, entry->payload.size);
    if (library)
        cudli_library_close(library);
    if (!decompress)
        return cudli_fail(CUDL_ERROR_INVALID_IMAGE,
                          "the code for sm_" CUDLI_TARGET_FORMAT
                          " is packed with Zstandard, and " CUDL_ZSTD_LIBRARY
                          " cannot be loaded (%s). Install libzstd, or build with "
                          "nvcc --compress-mode=speed.",
                          CUDLI_TARGET_PARTS(entry->target), reason);
    return size == entry->unpacked_size ? CUDL_SUCCESS : fail_corrupt(entry);
}

#endif

static cudl_status unpack_payload(const struct cudli_fatbin_entry *entry,
                                  struct cudli_bytes *storage)
{
    if (entry->unpacked_size > CUDLI_UNPACKED_LIMIT)
        return cudli_fail(CUDL_ERROR_INVALID_IMAGE,
                          "the fatbin's entry for sm_" CUDLI_TARGET_FORMAT
                          " would unpack to %llu bytes, and the limit is 1 GiB.",
                          CUDLI_TARGET_PARTS(entry->target),
                          (unsigned long long)entry->unpacked_size);
    /* One byte of LZ4 stands for at most 255, and four bytes of Zstandard for 128 KiB. */
    uint64_t best_ratio = entry->packing == CUDLI_PACKING_LZ4 ? 255 : 32768;
    if (entry->unpacked_size / best_ratio > entry->payload.size)
        return fail_corrupt(entry);
    char *out = cudli_bytes_extend(storage, (size_t)entry->unpacked_size);
    if (!out)
        return CUDL_SUCCESS; /* the caller sees `failed` */
    if (entry->packing == CUDLI_PACKING_ZSTD)
        return unpack_zstd(entry, out);
    return unpack_lz4(entry->payload, out, storage->size) ? CUDL_SUCCESS : fail_corrupt(entry);
}

cudl_status cudli_fatbin_unpack(const struct cudli_fatbin_entry *entry, struct cudli_bytes *storage,
                                struct cudli_view *code)
{
    CUDLI_ASSERT(storage->size == 0);
    *code = entry->payload;
    bool is_ptx = entry->kind == CUDLI_ENTRY_PTX;
    if (entry->packing != CUDLI_PACKING_NONE)
        CUDLI_RETURN_ON_ERROR(unpack_payload(entry, storage));
    else if (is_ptx && !memchr(code->data, '\0', code->size))
        cudli_bytes_add(storage, *code);
    if (storage->failed)
        return cudli_fail(CUDL_ERROR_OUT_OF_MEMORY, "the host has no room for %llu bytes of code.",
                          (unsigned long long)entry->unpacked_size);
    if (storage->data)
        *code = cudli_bytes_view(storage);
    if (is_ptx)
        code->size = strlen(code->data);
    return CUDL_SUCCESS;
}
