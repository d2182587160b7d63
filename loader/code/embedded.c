#include "embedded.h"

#include "elf.h"
#include "fatbin.h"
#include "ptx_lexer.h"

/* The magic number alone also occurs in programs that read fatbins, cudl among them. */
static size_t embedded_fatbin_size(struct cudli_view bytes)
{
    enum {
        FIRST_ENTRY_VERSION = 18
    };
    bool likely = bytes.size > FIRST_ENTRY_VERSION &&
                  memcmp(bytes.data, CUDLI_FATBIN_MAGIC "\1\0\x10\0", 8) == 0 &&
                  bytes.data[FIRST_ENTRY_VERSION] == 1;
    return likely ? cudli_fatbin_measure(bytes) : 0;
}

/* The length of the text at the start of `bytes`. */
static size_t text_length(struct cudli_view bytes)
{
    size_t size = 0;
    while (size < bytes.size && ((unsigned char)bytes.data[size] >= ' ' ||
                                 (bytes.data[size] >= '\t' && bytes.data[size] <= '\r')))
        size++;
    return size;
}

/* A program's format strings and messages can mention .version too, but hold no code. */
static bool is_ptx_module(struct cudli_view text)
{
    struct cudli_bytes copy = {0};
    cudli_bytes_add(&copy, text);
    const char *ptx = cudli_bytes_view(&copy).data;
    struct cudli_ptx_header header;
    bool found = cudli_ptx_read_header(ptx, &header) && strchr(ptx, '{') &&
                 (strstr(ptx, ".entry") || strstr(ptx, ".func"));
    cudli_bytes_free(&copy);
    return found;
}

bool cudli_embedded_next(struct cudli_view *rest, struct cudli_view *image)
{
    for (size_t at = 0, searched_text = 0; at < rest->size; at++) {
        struct cudli_view here = {rest->data + at, rest->size - at};
        size_t size = 0;
        if (*here.data == CUDLI_FATBIN_MAGIC[0]) {
            size = embedded_fatbin_size(here);
        } else if (*here.data == '\177' && cudli_elf_machine(here) == CUDLI_ELF_MACHINE_CUDA) {
            size = cudli_elf_measure(here);
        } else if (*here.data == '.' && at >= searched_text &&
                   cudli_view_starts(here, ".version")) {
            here.size = text_length(here);
            searched_text = at + here.size;
            size = is_ptx_module(here) ? here.size : 0;
        }
        if (size) {
            *image = (struct cudli_view){here.data, size};
            *rest = (struct cudli_view){here.data + size, rest->size - at - size};
            return true;
        }
    }
    rest->size = 0;
    return false;
}
