#include "settings.h"

#include "config.h"
#include "platform/process.h"

#include <cudl/loader.h>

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
