#include "settings.h"

#include "config.h"
#include "process.h"

#include <cudl/loader.h>

#include <ctype.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char blanks[] = " \t\r\n";
static atomic_bool ignored;

void cudl_environment_ignore(void)
{
    ignored = true;
}

const char *cudl_version(void)
{
    return CUDL_VERSION;
}

const char *cudli_setting(const char *name)
{
    const char *value = ignored ? NULL : cudli_process_getenv(name);
    return value && value[strspn(value, blanks)] ? value : NULL;
}

bool cudli_setting_path(const char *name, char path[CUDLI_PATH_MAX])
{
    const char *value = cudli_setting(name);
    cudli_path_copy(path, value ? value : "");
    if (value)
        path[strcspn(path, "\r\n")] = '\0';
    return value != NULL;
}

bool cudli_trace_requested(void)
{
    const char *value = cudli_setting("CUDL_TRACE");
    if (!value)
        return false;
    value += strspn(value, blanks);
    size_t length = strcspn(value, blanks);
    for (const char *no = "0\0no\0off\0false\0"; *no; no += strlen(no) + 1)
        if (length == strlen(no) && strncasecmp(value, no, length) == 0)
            return false;
    return true;
}

int cudli_version_parse(const char *text)
{
    long parts[3] = {0};
    size_t count = 0;
    text += strspn(text, blanks);
    for (;; text++) {
        size_t digits = strspn(text, "0123456789");
        if (digits == 0 || digits > 5 || count == 3)
            return 0;
        parts[count++] = strtol(text, NULL, 10);
        text += digits;
        if (*text != '.')
            break;
    }
    if (text[strspn(text, blanks)])
        return 0;
    if (count == 1 && parts[0] >= 1000)
        return (int)parts[0];
    return parts[0] < 100 && parts[1] < 100 ? (int)(parts[0] * 1000 + parts[1] * 10) : 0;
}

bool cudli_digits_parse(const char *text, const char **rest, uint64_t *number, bool *overflow)
{
    text += strspn(text, blanks);
    text += *text == '+';
    errno = 0;
    *number = strtoull(text, NULL, 10);
    *overflow = errno == ERANGE;
    *rest = text + strspn(text, "0123456789");
    return *rest > text;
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

enum cudli_size_reading cudli_size_parse(const char *text, uint64_t *bytes)
{
    const char *rest;
    uint64_t whole;
    uint64_t fraction = 0;
    uint64_t scale = 1;
    bool overflow;
    bool has_digits = cudli_digits_parse(text, &rest, &whole, &overflow);
    if (*rest == '.')
        for (rest++; isdigit((unsigned char)*rest) && scale < 1000000; rest++, scale *= 10)
            fraction = fraction * 10 + (uint64_t)(*rest - '0');
    uint64_t unit = read_unit(rest);
    *bytes = 0;
    if (!has_digits || unit == 0 || (unit == 1 && scale > 1))
        return CUDLI_SIZE_MALFORMED;
    overflow |= __builtin_mul_overflow(whole, unit, bytes);
    overflow |= __builtin_add_overflow(*bytes, fraction * unit / scale, bytes);
    if (overflow)
        return CUDLI_SIZE_TOO_LARGE;
    return fraction * unit % scale ? CUDLI_SIZE_ROUNDED : CUDLI_SIZE_EXACT;
}
