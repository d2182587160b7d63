/* The options and logs of loading and linking. */
#include "image.h"

#include "arch/targets.h"
#include "base/process.h"

#include <stdarg.h>
#include <stdio.h>

static void open_log(struct sim_log *log)
{
    if (!log->text)
        log->size = 0;
    if (log->size)
        log->text[0] = '\0';
    if (log->length)
        *log->length = NULL;
}

/* A CUjit_target is an architecture, plus 0x10000 for its `a` form or 0x20000 for its `f` form. */
static cudl_status read_target(unsigned target, struct sim_jit *jit)
{
    static const char suffixes[] = {0, 'a', 'f'};
    if (target >> 16 >= sizeof suffixes)
        return CUDL_ERROR_INVALID_VALUE;
    jit->target = (int)(target & 0xffff);
    int since = cudli_arch_first_cuda(jit->target, suffixes[target >> 16]);
    return since && since <= sim_release ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}

static cudl_status read_option(int option, void **value, struct sim_jit *jit)
{
    unsigned number = (unsigned)(uintptr_t)*value;
    struct sim_log *log = option <= CUDL_JIT_INFO_LOG_BUFFER_SIZE_BYTES ? &jit->info : &jit->error;
    switch (option) {
    case CUDL_JIT_INFO_LOG_BUFFER:
    case CUDL_JIT_ERROR_LOG_BUFFER:
        log->text = *value;
        return CUDL_SUCCESS;
    case CUDL_JIT_INFO_LOG_BUFFER_SIZE_BYTES:
    case CUDL_JIT_ERROR_LOG_BUFFER_SIZE_BYTES:
        log->size = number;
        log->length = value;
        return CUDL_SUCCESS;
    case CUDL_JIT_WALL_TIME:
        jit->time = value;
        return CUDL_SUCCESS;
    case CUDL_JIT_MAX_REGISTERS:
        jit->max_registers = (int)number;
        return number ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
    case CUDL_JIT_TARGET:
        return read_target(number, jit);
    case CUDL_JIT_LOG_VERBOSE:
        jit->verbose = number != 0;
        return CUDL_SUCCESS;
    case CUDL_JIT_OPTIMIZATION_LEVEL:
        return number <= 4 ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
    case CUDL_JIT_GLOBAL_SYMBOL_NAMES:
    case CUDL_JIT_GLOBAL_SYMBOL_ADDRESSES:
        return *value ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
    case CUDL_JIT_GLOBAL_SYMBOL_COUNT:
        return number ? CUDL_ERROR_NOT_SUPPORTED : CUDL_ERROR_INVALID_VALUE;
    default: /* The others steer code generation, and the simulator generates no code. */
        return sim_check_enumerator(CUDLI_KIND_JIT_OPTION, option, 0, CUDL_JIT_GLOBAL_SYMBOL_COUNT);
    }
}

cudl_status sim_jit_start(unsigned count, const int *options, void **values, struct sim_jit *jit)
{
    *jit = (struct sim_jit){.start_ns = cudli_clock_ns()};
    if (count && (!options || !values))
        return CUDL_ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < count; i++)
        CUDLI_RETURN_ON_ERROR(read_option(options[i], &values[i], jit));
    open_log(&jit->info);
    open_log(&jit->error);
    return CUDL_SUCCESS;
}

cudl_status sim_jit_finish(struct sim_jit *jit, cudl_status status)
{
    float milliseconds = (float)(cudli_clock_ns() - jit->start_ns) / 1e6F;
    if (jit->time)
        memcpy(jit->time, &milliseconds, sizeof milliseconds);
    return status;
}

void sim_log(struct sim_log *log, const char *format, ...)
{
    if (!log->size)
        return;
    size_t used = log->used;
    if (used && used + 1 < log->size)
        log->text[used++] = '\n';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(log->text + used, log->size - used, format, arguments);
    va_end(arguments);
    log->used = used + strlen(log->text + used);
    *log->length = (void *)(uintptr_t)log->used;
}
