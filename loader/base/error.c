#include "error.h"

#include "process.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Plain thread-local bytes: a key with a destructor would outlive an unloaded plugin. */
static CUDLI_PER_THREAD char message[CUDLI_MESSAGE_SIZE];
static CUDLI_PER_THREAD cudl_status explained;

__attribute__((format(CUDL_PRINTF_STYLE, 1, 0))) static void record(const char *format,
                                                                    va_list arguments)
{
    char draft[CUDLI_MESSAGE_SIZE];
    if (vsnprintf(draft, sizeof draft, format, arguments) >= (int)sizeof draft) {
        size_t end = sizeof draft - sizeof "...";
        while (end > 0 && (draft[end] & 0xc0) == 0x80) /* never cut inside a UTF-8 character */
            end--;
        memcpy(draft + end, "...", sizeof "...");
    }
    memcpy(CUDLI_OWN(message), draft, strlen(draft) + 1);
}

void cudli_set_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(format, arguments);
    va_end(arguments);
    CUDLI_OWN(explained) = CUDL_SUCCESS;
}

cudl_status cudli_fail_entry(cudl_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(format, arguments);
    va_end(arguments);
    CUDLI_OWN(explained) = status;
    return status;
}

bool cudli_error_explains(cudl_status status)
{
    return CUDLI_OWN(explained) == status;
}

const char *cudl_last_error(void)
{
    return CUDLI_OWN(message);
}
