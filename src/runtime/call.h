/* Calls a shared libcudart that was opened at run time, and reports its failures. */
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

/* Turns the cudaError_t that libcudart's function `symbol` returned into a status and a message. */
__attribute__((cold)) cudl_status cudli_runtime_fail(const cudl_runtime *runtime, int code,
                                                     const char *caller, const char *symbol);

static inline cudl_status cudli_runtime_check(const cudl_runtime *runtime, int code,
                                              const char *caller, const char *symbol)
{
    return code ? cudli_runtime_fail(runtime, code, caller, symbol) : CUDL_SUCCESS;
}

/* Evaluates to an error that names `argument` if the argument is NULL, and else to success. */
#define CUDLI_RUNTIME_NEED(argument) \
    ((argument) ? CUDL_SUCCESS       \
                : cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: `%s` is NULL.", __func__, #argument))

/* Calls libcudart's `member` with `arguments` (in brackets), and evaluates to a cudl_status. */
#define CUDLI_RUNTIME_CALL(runtime, member, arguments)                                     \
    ((runtime) ? cudli_runtime_check(runtime, (runtime)->table.member arguments, __func__, \
                                     "cuda" #member)                                       \
               : CUDLI_RUNTIME_NEED(runtime))

/* Clears libcudart's last error if it is `code`, an expected answer such as "not ready". */
void cudli_runtime_forget(const cudl_runtime *runtime, int code);

#endif
