/* Reads what users type in options and save in files. */
#include "command.h"

#include "paths.h"
#include "settings.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char blanks[] = " \t\r\n";
static const char digits[] = "0123456789";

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

/* Reads the digits that `text` starts with. A number too long for 64 bits sets `overflow`. */
static bool read_digits(const char *text, const char **rest, uint64_t *number, bool *overflow)
{
    text += strspn(text, blanks);
    text += *text == '+';
    errno = 0;
    *number = strtoull(text, NULL, 10);
    *overflow = errno == ERANGE;
    *rest = text + strspn(text, digits);
    return *rest > text;
}

bool cli_parse_number(const char *option, const char *text, uint64_t most, uint64_t *number)
{
    const char *rest;
    bool overflow;
    if (!read_digits(text, &rest, number, &overflow) || rest[strspn(rest, blanks)])
        return wrong(option, text, "a whole number that is not negative");
    return (!overflow && *number <= most) || too_large(option, text, most);
}

/* The bytes in a unit such as "", "B", "k", "KB" or "KiB", or 0. Every unit is binary. */
static uint64_t read_unit(const char *text)
{
    static const char prefixes[] = "kmgt";
    text += strspn(text, blanks);
    const char *prefix = *text ? strchr(prefixes, tolower((unsigned char)*text)) : NULL;
    if (prefix)
        text += strncasecmp(text + 1, "i", 1) == 0 ? 2 : 1;
    text += strncasecmp(text, "b", 1) == 0;
    if (text[strspn(text, blanks)])
        return 0;
    return prefix ? (uint64_t)1024 << 10 * (prefix - prefixes) : 1;
}

bool cli_parse_size(const char *option, const char *text, uint64_t most, uint64_t *bytes)
{
    const char *rest;
    uint64_t whole;
    uint64_t fraction = 0;
    uint64_t scale = 1;
    bool overflow;
    bool has_digits = read_digits(text, &rest, &whole, &overflow);
    if (*rest == '.')
        for (rest++; isdigit((unsigned char)*rest) && scale < 1000000; rest++, scale *= 10)
            fraction = fraction * 10 + (uint64_t)(*rest - '0');
    uint64_t unit = read_unit(rest);
    if (!has_digits || unit == 0 || (unit == 1 && scale > 1))
        return wrong(option, text, "a size such as 16384, 16K or 16KiB");
    if (fraction * unit % scale != 0)
        return wrong(option, text, "a whole number of bytes");
    overflow |= __builtin_mul_overflow(whole, unit, bytes);
    overflow |= __builtin_add_overflow(*bytes, fraction * unit / scale, bytes);
    return (!overflow && *bytes <= most) || too_large(option, text, most);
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
    char *text = malloc(*size * 2 + 1);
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
