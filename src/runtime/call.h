/* Calling a copy of libcudart, and reporting its failures. */
#ifndef CUDLI_RUNTIME_CALL_H
#define CUDLI_RUNTIME_CALL_H

#include "abi/runtime.h"
#include "base/error.h"
#include "cudart_table.h"

#include <cudl/runtime.h>

struct cudl_runtime {
    struct cudli_cudart_table table;
    void *library;
    int major;
    bool adopted;
    char path[];
};

/* Turns the `code` that `symbol` returned into a status and a message. */
__attribute__((cold)) cudl_status cudli_runtime_fail(const cudl_runtime *runtime, int code,
                                                     const char *caller, const char *symbol);

static inline cudl_status cudli_runtime_check(const cudl_runtime *runtime, int code,
                                              const char *caller, const char *symbol)
{
    return code ? cudli_runtime_fail(runtime, code, caller, symbol) : CUDL_SUCCESS;
}

/* Yields an error that names `argument` if that is NULL. */
#define CUDLI_RUNTIME_NEED(argument) \
    ((argument) ? CUDL_SUCCESS       \
                : cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: `%s` is NULL.", __func__, #argument))

/* Yields the status of `member`, called with `arguments` (in brackets) if `runtime` is not NULL. */
#define CUDLI_RUNTIME_CALL(runtime, member, arguments)                                     \
    ((runtime) ? cudli_runtime_check(runtime, (runtime)->table.member arguments, __func__, \
                                     "cuda" #member)                                       \
               : CUDLI_RUNTIME_NEED(runtime))

/* Takes `code`, which was an answer and no failure, back out of libcudart's last error. */
void cudli_runtime_forget(const cudl_runtime *runtime, int code);

#endif
