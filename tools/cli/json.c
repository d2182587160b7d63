#include "json.h"

#include "base/error.h"

#include <math.h>
#include <stdio.h>

static char closers[32];
static int depth;
static bool needs_comma;

size_t utf8_length(const char *text)
{
    static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    size_t length = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
    unsigned point = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = point >= 0xd800 && point < 0xe000;
    return point >= least[length] && point <= 0x10ffff && !surrogate ? length : 0;
}

static void quote(const char *text)
{
    putchar('"');
    while (*text) {
        size_t length = utf8_length(text);
        if (length == 0)
            fputs("\\ufffd", stdout);
        else if (*text == '"' || *text == '\\')
            printf("\\%c", *text);
        else if ((unsigned char)*text < ' ')
            printf("\\u%04x", (unsigned)*text);
        else
            fwrite(text, 1, length, stdout);
        text += length ? length : 1;
    }
    putchar('"');
}

static void start_value(const char *key)
{
    if (depth > 0)
        printf("%s\n%*s", needs_comma ? "," : "", depth * 2, "");
    if (key) {
        quote(key);
        fputs(": ", stdout);
    }
    needs_comma = true;
}

static void open_value(const char *key, char opener, char closer)
{
    start_value(key);
    putchar(opener);
    CUDLI_ASSERT(depth < (int)sizeof closers);
    closers[depth++] = closer;
    needs_comma = false;
}

void json_object(const char *key)
{
    open_value(key, '{', '}');
}

void json_list(const char *key)
{
    open_value(key, '[', ']');
}

void json_end(void)
{
    CUDLI_ASSERT(depth > 0);
    depth--;
    if (needs_comma)
        printf("\n%*s", depth * 2, "");
    printf("%c%s", closers[depth], depth == 0 ? "\n" : "");
    needs_comma = true;
}

void json_string(const char *key, const char *text)
{
    start_value(key);
    if (text)
        quote(text);
    else
        fputs("null", stdout);
}

void json_integer(const char *key, long long number)
{
    start_value(key);
    printf("%lld", number);
}

void json_real(const char *key, double number)
{
    start_value(key);
    if (isfinite(number))
        printf("%.10g", number);
    else
        fputs("null", stdout);
}

void json_bool(const char *key, bool truth)
{
    start_value(key);
    fputs(truth ? "true" : "false", stdout);
}
