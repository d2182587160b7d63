#include "error.h"
#include "settings.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

/*
 * The callback and its user pointer must change together. A lock could be held across fork(), so
 * there is none: a setter fills an unused sink, and then makes that sink the current one. A reader
 * reads again if `current` changed while it was reading.
 */
enum {
    SINK_COUNT = 8
};

static struct {
    _Atomic cudl_log_fn callback;
    void *_Atomic user;
    atomic_bool taken; /* by a setter, or by being current. Sink 0 is only the initial state */
} sinks[SINK_COUNT];

/* The current sink's index, plus SINK_COUNT times a number that no other change has had. */
static atomic_uint current;
static atomic_uint changes;

void cudl_log_set_callback(cudl_log_fn callback, void *user)
{
    unsigned index = 1;
    while (atomic_exchange(&sinks[index].taken, true))
        index = index % (SINK_COUNT - 1) + 1;
    sinks[index].callback = callback;
    sinks[index].user = user;
    unsigned previous = atomic_exchange(&current, index + SINK_COUNT * ++changes);
    sinks[previous % SINK_COUNT].taken = false;
}

void cudli_log(cudl_log_level level, const char *format, ...)
{
    cudl_log_fn callback;
    void *user;
    unsigned seen;
    do {
        seen = current;
        callback = sinks[seen % SINK_COUNT].callback;
        user = sinks[seen % SINK_COUNT].user;
    } while (seen != current);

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
