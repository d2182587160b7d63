#include "base/text.h"
#include "system.h"

#include <limits.h>
#include <stdlib.h>

bool cudli_text_add_utf16(struct cudli_bytes *text, struct cudli_view utf16)
{
    size_t units = utf16.size / 2;
    struct cudli_bytes wide = {0};
    cudli_bytes_add(&wide, utf16);
    text->failed |= wide.failed || units > INT_MAX / 3;
    char *out = cudli_bytes_extend(text, units * 3);
    int written = 0;
    if (out) {
        if (utf16.data[0] == '\xfe')
            _swab((char *)utf16.data, wide.data, (int)units * 2);
        written = WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, (const wchar_t *)wide.data,
                                      (int)units, out, (int)units * 3, NULL, NULL);
        text->size -= units * 3 - (size_t)written;
        out[written] = '\0';
    }
    cudli_bytes_free(&wide);
    /* A caller that counts the NUL of a C string passes one odd byte more. */
    return written > 0 && (utf16.size % 2 == 0 || utf16.data[utf16.size - 1] == '\0');
}
