#include "settings.h"

#include "config.h"
#include "error.h"
#include "process.h"

#include <cudl/loader.h>

#include <ctype.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    TOO_LONG_A_NAME = 300 /* file systems take 255 bytes for one name */
};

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

/* Files of settings leave line ends on values, and some tools pass on the quotes as well. */
static const char *unwrap(const char *value, const char *padding, size_t *length)
{
    value += strspn(value, padding);
    *length = strlen(value);
    while (*length > 0 && strchr(padding, value[*length - 1]))
        --*length;
    if (*length < 2 || !strchr("\"'", *value) || value[*length - 1] != *value)
        return value;
    *length -= 2;
    return value + 1;
}

void cudli_path_expand_home(char path[CUDLI_PATH_MAX])
{
    if (path[0] != '~' || !strchr("/\\", path[1]))
        return;
    const char *home = cudli_setting("HOME");
    home = home ? home : cudli_setting("USERPROFILE");
    size_t length = home ? strlen(home) : 0;
    if (!home || length + strlen(path) > CUDLI_PATH_MAX)
        return;
    memmove(path + length, path + 1, strlen(path));
    memcpy(path, home, length); /* NOLINT(bugprone-not-null-terminated-result) */
}

bool cudli_setting_path(const char *name, char path[CUDLI_PATH_MAX])
{
    const char *value = cudli_setting(name);
    size_t length = 0;
    cudli_path_copy(path, value ? unwrap(value, "\r\n", &length) : "");
    /* A path that is merely cut could name another file, so its end becomes a name none has. */
    if (length >= CUDLI_PATH_MAX)
        memset(path + CUDLI_PATH_MAX - 1 - TOO_LONG_A_NAME, '.', TOO_LONG_A_NAME);
    else
        path[length] = '\0';
    cudli_path_expand_home(path);
    return length > 0;
}

static bool is_among(const char *word, size_t length, const char *list)
{
    for (; *list; list += strlen(list) + 1)
        if (length == strlen(list) && strncasecmp(word, list, length) == 0)
            return true;
    return false;
}

int cudli_switch_parse(const char *text)
{
    size_t length;
    const char *word = unwrap(text, blanks, &length);
    if (strspn(word, "0123456789") >= length)
        return strspn(word, "0") < length;
    if (is_among(word, length, "n\0no\0off\0false\0none\0disable\0disabled\0"))
        return 0;
    return is_among(word, length, "y\0yes\0on\0true\0all\0enable\0enabled\0") ? 1 : -1;
}

bool cudli_trace_requested(void)
{
    static atomic_bool explained;
    const char *value = cudli_setting("CUDL_TRACE");
    int wanted = value ? cudli_switch_parse(value) : 0;
    if (wanted < 0 && !atomic_exchange(&explained, true))
        cudli_log(CUDL_LOG_WARNING,
                  "CUDL_TRACE is \"%s\", which is neither 1 nor 0. Tracing to standard error.",
                  value);
    return wanted != 0;
}

int cudli_version_parse(const char *text)
{
    long parts[3] = {0};
    size_t count = 0;
    size_t length;
    text = unwrap(text, blanks, &length);
    const char *end = text + length;
    for (;; text++) {
        size_t digits = strspn(text, "0123456789");
        if (digits == 0 || digits > 5 || count == 3)
            return 0;
        parts[count++] = strtol(text, NULL, 10);
        text += digits;
        if (*text != '.')
            break;
    }
    if (text != end)
        return 0;
    if (count == 1 && parts[0] >= 1000)
        return (int)parts[0];
    return parts[0] < 100 && parts[1] < 100 ? (int)(parts[0] * 1000 + parts[1] * 10) : 0;
}

int cudli_release_parse(const char *text)
{
    int version = cudli_version_parse(text);
    /* No release had such a number. Whoever writes 11400 or 11.40 means 11.4, an older one. */
    bool is_misspelt = version < 13000 && version % 1000 >= 100 && version % 100 == 0;
    return version < CUDLI_OLDEST_DRIVER || is_misspelt ? 0 : version;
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
