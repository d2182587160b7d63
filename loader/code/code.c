#include "code.h"

#include "base/files.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char blanks[] = " \t\r\n";
static const char byte_order_mark[] = "\xef\xbb\xbf";

/* Offsets and values in a 64-bit ELF file. */
enum {
    ELF_MACHINE = 18,
    ELF_SECTIONS = 40,
    ELF_SECTION_COUNT = 60,
    SECTION_BYTES = 64,
    SECTION_TYPE = 4,
    SECTION_OFFSET = 24,
    SECTION_SIZE = 32,
    SECTION_LINK = 40,
    SYMBOL_BYTES = 24,
    SYMBOL_OTHER = 5,
    SYMBOL_SECTION = 6,
    MACHINE_CUDA = 190,
    TYPE_SYMBOLS = 2,
    OTHER_KERNEL = 0x10,
};

/* Empty unless it lies within `whole`. */
static struct cudli_view part_of(struct cudli_view whole, uint64_t offset, uint64_t size)
{
    if (offset > whole.size || size > whole.size - offset)
        return cudli_view_of("");
    return (struct cudli_view){whole.data + offset, (size_t)size};
}

static uint64_t field(struct cudli_view whole, uint64_t offset, size_t size)
{
    struct cudli_view part = part_of(whole, offset, size);
    return cudli_number_get(part.data, part.size);
}

/* Skips white space and comments, within a string. */
static const char *skip_comments(const char *at)
{
    for (;;) {
        at += strspn(at, blanks);
        const char *end = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;
        if (end)
            at = end + 2;
        else if (strncmp(at, "//", 2) == 0)
            at += strcspn(at, "\r\n");
        else
            return at;
    }
}

bool cudli_code_add_text(struct cudli_bytes *bytes, struct cudli_view text)
{
    while (text.size > 0 && text.data[text.size - 1] == '\0')
        text.size--;
    while (cudli_view_starts(text, byte_order_mark))
        text = part_of(text, 3, text.size - 3);
    if (memchr(text.data, '\0', text.size))
        return false;
    const char *end = text.data + text.size;
    for (const char *at = text.data;;) {
        const char *stop = memchr(at, '\r', (size_t)(end - at));
        cudli_bytes_add(bytes, (struct cudli_view){at, (size_t)((stop ? stop : end) - at)});
        if (!stop)
            return true;
        at = stop + 1;
        if (at == end || *at != '\n')
            cudli_bytes_add(bytes, cudli_view_of("\n"));
    }
}

int cudli_ptx_needs(const char *ptx)
{
    const char *at = skip_comments(ptx);
    if (strncmp(at, ".version", 8) != 0)
        return 0;
    char *end;
    long major = strtol(at + 8, &end, 10);
    long minor = *end == '.' ? strtol(end + 1, NULL, 10) : 0;
    if (major < 1 || major > 90 || minor < 0 || minor > 90)
        return 0;
    /* PTX 7.0 came with CUDA 11.0, and the two move in step, except that 12.6 kept PTX 8.5. */
    return (int)((major + 4) * 1000 + (minor + (major == 8 && minor > 5)) * 10);
}

int cudli_ptx_target(const char *ptx)
{
    const char *at = skip_comments(ptx);
    if (strncmp(at, ".version", 8) != 0)
        return 0;
    at = skip_comments(at + 8);
    at = skip_comments(at + strspn(at, "0123456789."));
    if (strncmp(at, ".target", 7) != 0)
        return 0;
    at = skip_comments(at + 7);
    long architecture = strncmp(at, "sm_", 3) == 0 ? strtol(at + 3, NULL, 10) : 0;
    return architecture > 0 && architecture < 1000 ? (int)architecture : 0;
}

static void list_ptx_kernels(const char *at, struct cudli_bytes *words)
{
    bool external = false;
    while (*(at = skip_comments(at))) {
        size_t length = *at == '"' ? strcspn(at + 1, "\"\n") + 1 : strcspn(at, " \t\r\n;{}/\"");
        struct cudli_view word = {at, length};
        at += length ? length + (*at == '"' && at[length]) : 1;
        if (!external && cudli_view_equal(word, cudli_view_of(".entry"))) {
            at = skip_comments(at);
            cudli_bytes_print(words, "%.*s%c", (int)strcspn(at, " \t\r\n({/"), at, '\0');
        }
        external = cudli_view_equal(word, cudli_view_of(".extern"));
    }
}

static struct cudli_view section_header(struct cudli_view cubin, uint64_t index)
{
    struct cudli_view all = part_of(cubin, field(cubin, ELF_SECTIONS, 8),
                                    field(cubin, ELF_SECTION_COUNT, 2) * SECTION_BYTES);
    return part_of(all, index * SECTION_BYTES, SECTION_BYTES);
}

static struct cudli_view section_body(struct cudli_view cubin, struct cudli_view header)
{
    return part_of(cubin, field(header, SECTION_OFFSET, 8), field(header, SECTION_SIZE, 8));
}

static void list_cubin_kernels(struct cudli_view cubin, struct cudli_bytes *words)
{
    struct cudli_view header = section_header(cubin, 0);
    for (uint64_t i = 1; header.size && field(header, SECTION_TYPE, 4) != TYPE_SYMBOLS; i++)
        header = section_header(cubin, i);
    struct cudli_view symbols = section_body(cubin, header);
    struct cudli_view names =
        section_body(cubin, section_header(cubin, field(header, SECTION_LINK, 4)));
    for (size_t at = 0; symbols.size - at >= SYMBOL_BYTES; at += SYMBOL_BYTES) {
        uint64_t name = field(symbols, at, 4);
        if (field(symbols, at + SYMBOL_OTHER, 1) & OTHER_KERNEL &&
            field(symbols, at + SYMBOL_SECTION, 2) != 0 && name < names.size &&
            memchr(names.data + name, '\0', names.size - name))
            cudli_string_list_add(words, "", names.data + name);
    }
}

void cudli_code_list_kernels(cudl_code_kind kind, struct cudli_view code, struct cudli_bytes *words)
{
    if (kind == CUDL_CODE_PTX)
        list_ptx_kernels(code.data, words);
    else if (kind == CUDL_CODE_CUBIN)
        list_cubin_kernels(code, words);
}
