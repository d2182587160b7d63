#include "error.h"
#include "settings.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

/*
 * A lock could be held across fork(), so there is none. The setter fills the sink that is not in
 * use and then bumps the count; a reader that saw the count move reads again.
 */
static struct {
    _Atomic cudl_log_fn callback;
    void *_Atomic user;
} sinks[2];
static atomic_uint changes;

void cudl_log_set_callback(cudl_log_fn callback, void *user)
{
    unsigned next = changes + 1;
    sinks[next % 2].callback = callback;
    sinks[next % 2].user = user;
    changes = next;
}

void cudli_log(cudl_log_level level, const char *format, ...)
{
    cudl_log_fn callback;
    void *user;
    unsigned seen;
    do {
        seen = changes;
        callback = sinks[seen % 2].callback;
        user = sinks[seen % 2].user;
    } while (seen != changes);

    bool printing = cudli_trace_requested();
    if (!callback && !printing)
        return;
    char line[CUDLI_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (printing)
        fprintf(stderr, "cudl: %s\n", line);
    if (callback)
        callback(level, line, user);
}
