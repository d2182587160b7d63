#include "text.h"

#include <string.h>

static void cut_text(struct cudli_bytes *text, size_t size)
{
    text->size = size;
    text->data[size] = '\0';
}

/* Works in place from `start` on. Files that were joined hold several byte-order marks. */
static void normalize_text(struct cudli_bytes *text, size_t start)
{
    char *out = text->data + start + strcspn(text->data + start, "\r\xef");
    for (const char *in = out; *in; in++) {
        if (*in == '\xef' && in[1] == '\xbb' && in[2] == '\xbf')
            in += 2;
        else if (*in != '\r')
            *out++ = *in;
        else if (in[1] != '\n')
            *out++ = '\n';
    }
    cut_text(text, (size_t)(out - text->data));
}

bool cudli_text_add(struct cudli_bytes *text, struct cudli_view raw)
{
    size_t start = text->size;
    bool valid = true;
    if (cudli_view_starts(raw, "\xff\xfe") || cudli_view_starts(raw, "\xfe\xff"))
        valid = cudli_text_add_utf16(text, raw);
    else
        cudli_bytes_add(text, raw);
    if (text->failed)
        return true;
    while (text->size > start && text->data[text->size - 1] == '\0')
        text->size--;
    valid = valid && strlen(text->data + start) == text->size - start;
    if (valid)
        normalize_text(text, start);
    else
        cut_text(text, start);
    return valid;
}
