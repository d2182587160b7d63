/* Running the driver's compiler with options, and keeping all that it logs. */
#ifndef CUDLI_DRIVER_JIT_H
#define CUDLI_DRIVER_JIT_H

#include "call.h"

/* Options as the driver takes them. It writes to `values`. */
struct cudli_jit {
    unsigned count;
    int keys[16];
    void *values[16];
};

/* One try. It is made again if a log may have been cut, so it first drops its earlier result. */
typedef cudl_status cudli_jit_attempt(struct cudli_jit *jit, void *user);

cudl_status cudli_jit_read_options(const char *call, const cudl_jit_options *given,
                                   cudl_jit_options *options);

/* Adds the errors to the message of a failed attempt. `log` may be NULL. */
cudl_status cudli_jit_run(const char *call, const cudl_jit_options *options,
                          cudli_jit_attempt *attempt, void *user, cudl_jit_log **log);

#endif
