/*
 * Reporting failures and logging. A function that fails returns a status code, and leaves a message
 * that cudl_last_error() returns on the same thread.
 */
#ifndef CUDLI_BASE_ERROR_H
#define CUDLI_BASE_ERROR_H

#include <cudl/log.h>
#include <cudl/status.h>

#include "config.h"

/* To MinGW's gcc, plain "printf" would mean Microsoft's older one. */
#ifdef __clang__
#define CUDL_PRINTF_STYLE printf
#else
#define CUDL_PRINTF_STYLE gnu_printf
#endif

#define CUDLI_PRINTF(place) __attribute__((format(CUDL_PRINTF_STYLE, place, (place) + 1)))

#define CUDLI_COUNT_OF(array) (sizeof(array) / sizeof *(array))

/*
 * States a rule of cudl's own code, such as "the caller holds the lock". Only a build with
 * -Dassertions=true checks it, because the library must never end the program that hosts it.
 */
#define CUDLI_ASSERT(condition) (CUDL_WITH_ASSERTIONS && !(condition) ? __builtin_trap() : (void)0)

/* Returns from the calling function if `call` fails. */
#define CUDLI_RETURN_ON_ERROR(call)           \
    do {                                      \
        cudl_status returned_status = (call); \
        if (returned_status != CUDL_SUCCESS)  \
            return returned_status;           \
    } while (0)

enum {
    CUDLI_MESSAGE_SIZE = 2048
};

/* Sets this thread's error message. To extend the last one, pass cudl_last_error() in. */
CUDLI_PRINTF(1) __attribute__((cold)) void cudli_set_error(const char *format, ...);

/* Sets the error message and yields `status`. It is a macro so that analysers see that value. */
#define cudli_fail(status, ...) (cudli_set_error(__VA_ARGS__), (cudl_status)(status))

/* If `status` is a failure, puts the name `call` before its message. Returns `status`. */
static inline cudl_status cudli_error_prefix(const char *call, cudl_status status)
{
    if (status != CUDL_SUCCESS)
        cudli_set_error("%s: %s", call, cudl_last_error());
    return status;
}

/*
 * Like cudli_fail(), for a function that stands in the driver table, such as a bridge. When the
 * public API reports that call's failure, cudli_fail_call() includes this message as the cause.
 */
CUDLI_PRINTF(2)
__attribute__((cold)) cudl_status cudli_fail_entry(cudl_status status, const char *format, ...);

/* Whether this thread's error message was set by cudli_fail_entry() with this `status`. */
bool cudli_error_explains(cudl_status status);

/* Sends one line to the program's log callback, and also to standard error if CUDL_TRACE is on. */
CUDLI_PRINTF(2) void cudli_log(cudl_log_level level, const char *format, ...);

#endif
