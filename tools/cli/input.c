/* Reads what users type in options and save in files. */
#include "command.h"

#include "base/paths.h"
#include "base/settings.h"

#include <stdlib.h>
#include <string.h>

static const char blanks[] = " \t\r\n";

static bool wrong(const char *option, const char *text, const char *wanted)
{
    cli_fail(CLI_USAGE, "%s takes %s, not \"%s\"", option, wanted, text);
    return false;
}

static bool too_large(const char *option, const char *text, uint64_t most)
{
    cli_fail(CLI_USAGE, "%s takes at most %llu, not \"%s\"", option, (unsigned long long)most,
             text);
    return false;
}

bool cli_parse_number(const char *option, const char *text, uint64_t most, uint64_t *number)
{
    const char *rest;
    bool overflow;
    if (!cudli_digits_parse(text, &rest, number, &overflow) || rest[strspn(rest, blanks)])
        return wrong(option, text, "a whole number that is not negative");
    return (!overflow && *number <= most) || too_large(option, text, most);
}

bool cli_parse_size(const char *option, const char *text, uint64_t most, uint64_t *bytes)
{
    enum cudli_size_reading reading = cudli_size_parse(text, bytes);
    if (reading == CUDLI_SIZE_MALFORMED)
        return wrong(option, text, "a size such as 16384, 16K or 16KiB");
    if (reading == CUDLI_SIZE_ROUNDED)
        return wrong(option, text, "a whole number of bytes");
    return (reading == CUDLI_SIZE_EXACT && *bytes <= most) || too_large(option, text, most);
}

bool cli_parse_version(const char *option, const char *text, int *version)
{
    *version = cudli_version_parse(text);
    return *version >= CUDLI_OLDEST_DRIVER ||
           wrong(option, text, "a CUDA version from 11.0 on, such as 11.4");
}

static char *put_utf8(char *out, uint32_t code)
{
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[more] | code >> 6 * more);
    while (more-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

/*
 * PowerShell's `>` saves UTF-16, and marks it. Frees `bytes`. iconv() would need glibc's converter
 * modules, which slim systems leave out, and Windows has none.
 */
static char *from_utf16(char *bytes, size_t *size)
{
    const unsigned char *in = (const unsigned char *)bytes;
    size_t high = in[0] == 0xff;
    char *text = calloc(*size + 1, 2);
    char *out = text;
    bool valid = text && *size % 2 == 0;
    uint32_t lead = 0;
    for (size_t i = 0; valid && i < *size; i += 2) {
        uint32_t unit = (uint32_t)in[i + high] << 8 | in[i + 1 - high];
        valid = ((unit & 0xfc00) == 0xdc00) == (lead != 0);
        if ((unit & 0xfc00) != 0xd800)
            out = put_utf8(out, lead ? 0x10000 + ((lead & 0x3ff) << 10) + (unit & 0x3ff) : unit);
        lead = (unit & 0xfc00) == 0xd800 ? unit : 0;
    }
    free(bytes);
    if (!valid || lead) {
        free(text);
        return NULL;
    }
    *out = '\0';
    *size = (size_t)(out - text);
    return text;
}

/* Drops byte-order marks, of which joined files hold several, and makes every line end "\n". */
static void tidy(char *text)
{
    char *out = text;
    for (const char *in = text; *in; in++) {
        if (strncmp(in, "\xef\xbb\xbf", 3) == 0)
            in += 2;
        else if (*in != '\r')
            *out++ = *in;
        else if (in[1] != '\n')
            *out++ = '\n';
    }
    *out = '\0';
}

char *cli_read_text(const char *path)
{
    const size_t limit = (size_t)1 << 30;
    bool piped = strcmp(path, "-") == 0;
    const char *name = piped ? "standard input" : path;
    char *text;
    size_t size;
    int error = piped ? cudli_stream_read(stdin, limit, &text, &size)
                      : cudli_file_read(path, limit, &text, &size);
    if (error) {
        cli_fail(CLI_USAGE, "cannot read %s: %s", name, strerror(error));
        return NULL;
    }
    if (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0)
        text = from_utf16(text, &size);
    if (!text || strlen(text) != size) {
        cli_fail(CLI_USAGE, "%s is not text", name);
        free(text);
        return NULL;
    }
    tidy(text);
    return text;
}
