#include "jit.h"

#include "base/process.h"

#include <stdlib.h>

enum {
    /* The driver cuts a log without a word. Pages that it does not reach cost nothing. */
    FIRST_CAPACITY = 1 << 20,
    LAST_CAPACITY = 1 << 28,
    GROWTH = 16,
    KNOWN_FLAGS = (CUDL_JIT_FLAG_CACHE_IN_L2_ONLY << 1) - 1,
    BOTH_CACHES = CUDL_JIT_FLAG_CACHE_IN_L1 | CUDL_JIT_FLAG_CACHE_IN_L2_ONLY,
};

struct cudl_jit_log {
    char *info;
    char *errors;
    float milliseconds;
};

cudl_status cudli_jit_read_options(const char *call, const cudl_jit_options *given,
                                   cudl_jit_options *options)
{
    CUDLI_RETURN_ON_ERROR(cudli_error_prefix(
        call, cudli_sized_read(options, sizeof *options, given, "cudl_jit_options")));
    if ((options->flags & ~(unsigned)KNOWN_FLAGS) || options->reserved)
        return CUDLI_INVALID(call,
                             "the options set a flag or field that cudl " CUDL_VERSION " lacks.");
    if ((options->flags & BOTH_CACHES) == BOTH_CACHES)
        return CUDLI_INVALID(call, "set at most one of the CUDL_JIT_FLAG_CACHE flags.");
    if (options->optimization_level > 4)
        return CUDLI_INVALID(call, "optimization_level is %u. The highest is 4.",
                             options->optimization_level);
    if (options->target && options->threads_per_block)
        return CUDLI_INVALID(call, "set at most one of target and threads_per_block.");
    return CUDL_SUCCESS;
}

static void add(struct cudli_jit *jit, int key, uintptr_t value)
{
    jit->keys[jit->count] = key;
    jit->values[jit->count++] = (void *)value;
}

static void add_options(struct cudli_jit *jit, const cudl_jit_options *options)
{
    unsigned flags = options->flags;
    if (flags & CUDL_JIT_FLAG_DEBUG_INFO)
        add(jit, CUDL_JIT_GENERATE_DEBUG_INFO, 1);
    if (flags & CUDL_JIT_FLAG_LINE_INFO)
        add(jit, CUDL_JIT_GENERATE_LINE_INFO, 1);
    if (flags & CUDL_JIT_FLAG_VERBOSE)
        add(jit, CUDL_JIT_LOG_VERBOSE, 1);
    if (flags & CUDL_JIT_FLAG_PREFER_BINARY)
        add(jit, CUDL_JIT_FALLBACK_STRATEGY, CUDL_PREFER_BINARY);
    if (flags & BOTH_CACHES)
        add(jit, CUDL_JIT_CACHE_MODE,
            flags & CUDL_JIT_FLAG_CACHE_IN_L1 ? CUDL_JIT_CACHE_OPTION_CA
                                              : CUDL_JIT_CACHE_OPTION_CG);
    if (options->optimization_level || (flags & CUDL_JIT_FLAG_OPTIMIZATION_LEVEL))
        add(jit, CUDL_JIT_OPTIMIZATION_LEVEL, options->optimization_level);
    if (options->max_registers)
        add(jit, CUDL_JIT_MAX_REGISTERS, options->max_registers);
    if (options->threads_per_block)
        add(jit, CUDL_JIT_THREADS_PER_BLOCK, options->threads_per_block);
    if (options->target)
        add(jit, CUDL_JIT_TARGET, options->target);
}

static char *empty_text(size_t capacity)
{
    char *text = malloc(capacity + 1);
    if (text)
        text[0] = text[capacity] = '\0';
    return text;
}

static cudl_jit_log *log_create(size_t capacity)
{
    cudl_jit_log *log = malloc(sizeof *log);
    if (!log)
        return NULL;
    *log = (cudl_jit_log){.info = empty_text(capacity), .errors = empty_text(capacity)};
    if (log->info && log->errors)
        return log;
    cudl_jit_log_destroy(log);
    return NULL;
}

static void shrink(char **text)
{
    char *shorter = realloc(*text, strlen(*text) + 1);
    if (shorter)
        *text = shorter;
}

static cudl_status run_once(const cudl_jit_options *options, cudli_jit_attempt *attempt, void *user,
                            size_t capacity, cudl_jit_log *log)
{
    struct cudli_jit jit = {0};
    add(&jit, CUDL_JIT_INFO_LOG_BUFFER, (uintptr_t)log->info);
    add(&jit, CUDL_JIT_INFO_LOG_BUFFER_SIZE_BYTES, capacity);
    add(&jit, CUDL_JIT_ERROR_LOG_BUFFER, (uintptr_t)log->errors);
    add(&jit, CUDL_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, capacity);
    add_options(&jit, options);
    uint64_t start = cudli_clock_ns();
    cudl_status status = attempt(&jit, user);
    log->milliseconds = (float)(cudli_clock_ns() - start) / 1e6F;
    shrink(&log->info);
    shrink(&log->errors);
    return status;
}

static bool may_be_cut(const cudl_jit_log *log, size_t capacity)
{
    return strlen(log->info) > capacity / 2 || strlen(log->errors) > capacity / 2;
}

cudl_status cudli_jit_run(const char *call, const cudl_jit_options *options,
                          cudli_jit_attempt *attempt, void *user, cudl_jit_log **log)
{
    /* A second try at code that compiled may come from the driver's cache, with no notes at all. */
    size_t first =
        options->flags & CUDL_JIT_FLAG_VERBOSE ? FIRST_CAPACITY * GROWTH : FIRST_CAPACITY;
    size_t capacity = log ? first : CUDLI_MESSAGE_SIZE;
    cudl_jit_log *own = log_create(capacity);
    if (!own)
        return cudli_fail(CUDL_ERROR_OUT_OF_HOST_MEMORY, "%s: the host has no room for the logs.",
                          call);
    cudl_status status = run_once(options, attempt, user, capacity, own);
    while (log && capacity < LAST_CAPACITY && may_be_cut(own, capacity)) {
        capacity *= GROWTH;
        cudl_jit_log *longer = log_create(capacity);
        if (!longer)
            break;
        status = run_once(options, attempt, user, capacity, longer);
        bool cached = status == CUDL_SUCCESS && !longer->info[0];
        cudl_jit_log_destroy(cached ? longer : own);
        own = cached ? own : longer;
    }
    /* When cudl itself refuses an image, the log and the message hold the same reason. */
    if (status != CUDL_SUCCESS && own->errors[0] && !strstr(cudl_last_error(), own->errors))
        cudli_set_error("%s\n%s", cudl_last_error(), own->errors);
    if (log)
        *log = own;
    else
        cudl_jit_log_destroy(own);
    return status;
}

const char *cudl_jit_log_get_info(const cudl_jit_log *log)
{
    return log ? log->info : "";
}

const char *cudl_jit_log_get_errors(const cudl_jit_log *log)
{
    return log ? log->errors : "";
}

float cudl_jit_log_get_milliseconds(const cudl_jit_log *log)
{
    return log ? log->milliseconds : 0;
}

void cudl_jit_log_destroy(cudl_jit_log *log)
{
    if (!log)
        return;
    free(log->info);
    free(log->errors);
    free(log);
}
