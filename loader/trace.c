#include "trace.h"

#include "base/process.h"
#include "state.h"

#include <stdarg.h>
#include <string.h>

struct line {
    size_t length;
    char text[1024];
};

CUDLI_PRINTF(2) static void add(struct line *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line->text + line->length, sizeof line->text - line->length, format, arguments);
    va_end(arguments);
    line->length += strlen(line->text + line->length);
}

static void add_string(struct line *line, const char *text)
{
    enum {
        LONGEST = 200
    };
    if (!text) {
        add(line, "NULL");
        return;
    }
    add(line, "\"");
    size_t i = 0;
    for (; text[i] && i < LONGEST; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte < ' ' || byte == '"' || byte == '\\')
            add(line, "\\x%02x", byte);
        else
            add(line, "%c", byte);
    }
    add(line, "\"%s", text[i] ? "..." : "");
}

/* Adds an output pointer, and after a success the value that the call stored there. */
static void add_output(struct line *line, char kind, const void *output, cudl_status status)
{
    add(line, "%#llx", (unsigned long long)(uintptr_t)output);
    if (!output || status != CUDL_SUCCESS)
        return;
    if (kind == 'I') {
        add(line, " -> %d", *(const int *)output);
    } else if (kind == 'U') {
        add(line, " -> %u", *(const unsigned *)output);
    } else if (kind == 'Z') {
        add(line, " -> %zu", *(const size_t *)output);
    } else {
        unsigned long long address;
        memcpy(&address, output, sizeof address);
        add(line, " -> %#llx", address);
    }
}

static void add_argument(struct line *line, char kind, va_list *arguments, cudl_status status)
{
    switch (kind) {
    case 'i':
        add(line, "%d", va_arg(*arguments, int));
        break;
    case 'u':
        add(line, "%llu", va_arg(*arguments, unsigned long long));
        break;
    case 'x':
        add(line, "%#llx", va_arg(*arguments, unsigned long long));
        break;
    case 'f':
        add(line, "%g", va_arg(*arguments, double));
        break;
    case 's':
        add_string(line, va_arg(*arguments, const char *));
        break;
    case 'l':
        add(line, "{%d, ", va_arg(*arguments, int));
        add(line, "%d}", va_arg(*arguments, int));
        break;
    case '{':
        (void)va_arg(*arguments, int);
        add(line, "{...}");
        break;
    default:
        add_output(line, kind, va_arg(*arguments, void *), status);
    }
}

void cudli_trace_log(const struct cudli_traced_call *call, const char *kinds, va_list *arguments)
{
    unsigned long long elapsed = cudli_clock_ns() - call->start;
    struct line line = {0};
    for (const char *kind = kinds; *kind; kind++) {
        add(&line, "%s", kind == kinds ? "" : ", ");
        add_argument(&line, *kind, arguments, call->result);
    }
    cudli_log(CUDL_LOG_TRACE, "[thread %ld] %s(%s) = %s (%d) in %llu.%03llu us%s%s",
              cudli_thread_id(), call->symbol, line.text, call->result_name, call->result,
              elapsed / 1000, elapsed % 1000, call->via ? " via " : "", call->via ? call->via : "");
}

cudl_status cudli_trace_call(size_t slot, uint64_t start, cudl_status status, const char *kinds,
                             ...)
{
    struct cudli_traced_call call = {
        .symbol = cudli_row_name(&cudli_driver_registry, slot),
        .via = cudli_slot_via(slot),
        .start = start,
        .result = status,
        .result_name = cudl_status_name(status),
    };
    va_list arguments;
    va_start(arguments, kinds);
    cudli_trace_log(&call, kinds, &arguments);
    va_end(arguments);
    return status;
}

const cudl_table *cudli_traced_table(void)
{
    static cudl_table traced;
    cudli_fill_traced(&traced);
    return &traced;
}
