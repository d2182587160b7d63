#include "base/text.h"

#include <iconv.h>

bool cudli_text_add_utf16(struct cudli_bytes *text, struct cudli_view utf16)
{
    size_t room = utf16.size / 2 * 3;
    char *out = cudli_bytes_extend(text, room);
    if (!out)
        return false;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return false;
    char *in = (char *)utf16.data;
    size_t left = utf16.size & ~(size_t)1;
    /* A caller that counts the NUL of a C string passes one odd byte more. */
    bool whole = left == utf16.size || utf16.data[left] == '\0';
    bool converted = iconv(converter, &in, &left, &out, &room) != (size_t)-1;
    iconv_close(converter);
    text->size -= room;
    *out = '\0';
    return whole && converted;
}
