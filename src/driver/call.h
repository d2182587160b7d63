/*
 * How a public call checks its arguments and calls the driver. Each macro here is an expression
 * that yields a status. A parameter named `call` is the public function's name, for messages.
 */
#ifndef CUDLI_DRIVER_CALL_H
#define CUDLI_DRIVER_CALL_H

#include "abi/constants.h"
#include "abi/structs.h"
#include "base/sized.h"
#include "driver.h"

#include <string.h>

/*
 * Returns the table, for a call whose failure will be reported. It first detaches the message of an
 * earlier refusal, which would otherwise be given as the cause of a failure with the same code.
 */
const cudl_table *cudli_begin_call(void);

/*
 * Calls a member of the driver's table. On failure, the message is "CALL: cannot FORMAT", followed
 * by the driver's reason. Pass NULL for `call` if a caller adds the public function's name later.
 */
#define CUDLI_CALL_AS(call, member, arguments, format, ...)                               \
    __extension__({                                                                       \
        cudl_status called = cudli_begin_call()->member arguments;                        \
        if (called != CUDL_SUCCESS) {                                                     \
            cudli_fail_call(called, CUDLI_SLOT(member), "cannot " format, ##__VA_ARGS__); \
            cudli_name_failed_call(call, called);                                         \
        }                                                                                 \
        called;                                                                           \
    })
#define CUDLI_CALL(...) CUDLI_CALL_AS(__func__, __VA_ARGS__)

/* CUDLI_CALL_AS(NULL, ...) for a call that was already made, and returned `status`. */
#define CUDLI_EXPLAIN(status, member, attempt) cudli_explain(status, CUDLI_SLOT(member), attempt)

static inline cudl_status cudli_explain(cudl_status status, size_t slot, const char *attempt)
{
    if (status != CUDL_SUCCESS)
        cudli_fail_call(status, slot, "cannot %s", attempt);
    return status;
}

/* Fails with CUDL_ERROR_INVALID_VALUE. The format is a whole sentence about an argument. */
#define CUDLI_INVALID(call, format, ...) \
    cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: " format, call, ##__VA_ARGS__)

/* Fails with CUDL_ERROR_INVALID_VALUE, naming `argument`, if it is NULL. */
#define CUDLI_REQUIRE_AS(call, argument) \
    ((argument) ? CUDL_SUCCESS : CUDLI_INVALID(call, "%s is NULL.", #argument))
#define CUDLI_REQUIRE(argument) CUDLI_REQUIRE_AS(__func__, argument)

/* Sets an output to the value that it must have if the call fails. Only the second accepts NULL. */
#define CUDLI_OUTPUT(output, value)                 \
    ((output) ? (*(output) = (value), CUDL_SUCCESS) \
              : CUDLI_INVALID(__func__, "%s is NULL.", #output))
#define CUDLI_OPTIONAL_OUTPUT(output, value) ((output) ? (void)(*(output) = (value)) : (void)0)

/* If the cause of `status` is that no context is current, adds to the message how to get one. */
__attribute__((cold)) void cudli_hint_at_context(cudl_status status);

/* Puts `call` before the message and calls cudli_hint_at_context(). Does nothing for NULL. */
__attribute__((cold)) void cudli_name_failed_call(const char *call, cudl_status status);

/* Adds the reason to the message of a failure, if the current device lacks `feature`. */
cudl_status cudli_hint_at_feature(cudl_status status, cudl_feature feature);

/* Initialises the driver, unless that has worked before. */
cudl_status cudli_start(const char *call);

/* cudli_start(), and a check that the device exists. */
cudl_status cudli_start_device(const char *call, cudl_device device);

/* cudl_device_require_features() on behalf of `call`. */
cudl_status cudli_require_features(const char *call, cudl_device device, uint64_t features);

/* Reads an attribute of a device that exists. Sets 0 if the driver does not know the attribute. */
cudl_status cudli_device_read(const char *call, cudl_device device, int attribute, int *value);

#endif
