/* Calls the driver's PTX compiler with options, and collects its logs in full. */
#ifndef CUDLI_DRIVER_JIT_H
#define CUDLI_DRIVER_JIT_H

#include "call.h"

/* The two parallel arrays of JIT options that the driver takes. The driver writes to `values`. */
struct cudli_jit {
    unsigned count;
    int keys[16];
    void *values[16];
};

/*
 * Makes the driver call that compiles. cudli_jit_run() repeats the call with larger buffers if a
 * log may have been cut, so the function must first release the result of any earlier attempt.
 */
typedef cudl_status cudli_jit_attempt(struct cudli_jit *jit, void *user);

/* Copies and checks the user's options. `call` starts any error message. */
cudl_status cudli_jit_read_options(const char *call, const cudl_jit_options *given,
                                   cudl_jit_options *options);

/* Runs `attempt`. If it fails, appends the driver's errors to the message. `log` may be NULL. */
cudl_status cudli_jit_run(const char *call, const cudl_jit_options *options,
                          cudli_jit_attempt *attempt, void *user, cudl_jit_log **log);

#endif
