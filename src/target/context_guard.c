/* What every public call of a target does first and last. */
#include "state.h"

cudl_status cudli_target_check(const cudl_target *target, const char *call, const char *what)
{
    if (!target)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: %s is NULL.", call, what);
    return cudli_error_prefix(call, cudli_check_process());
}

static cudl_status pop(struct cudli_context_guard *guard)
{
    cudl_context popped;
    if (!guard->pushed)
        return CUDL_SUCCESS;
    return CUDLI_CALL_AS(NULL, CtxPopCurrent_v2, (&popped), "restore the current context");
}

static cudl_status enter(struct cudli_context_guard *guard)
{
    cudl_context current;
    CUDLI_RETURN_ON_ERROR(
        CUDLI_CALL_AS(NULL, CtxGetCurrent, (&current), "get the current context"));
    if (current != guard->target->context) {
        CUDLI_RETURN_ON_ERROR(CUDLI_CALL_AS(NULL, CtxPushCurrent_v2, (guard->target->context),
                                            "use the target's context"));
        guard->pushed = true;
    }
    cudl_status status = CUDLI_CALL_AS(NULL, ThreadExchangeStreamCaptureMode,
                                       (&guard->capture_mode), "relax this thread's capture mode");
    if (status != CUDL_SUCCESS)
        cudli_keep_failure(&status, pop(guard));
    return status;
}

cudl_status cudli_context_guard_enter(cudl_target *target, const char *call, const char *what,
                                      struct cudli_context_guard *guard)
{
    CUDLI_RETURN_ON_ERROR(cudli_target_check(target, call, what));
    *guard = (struct cudli_context_guard){target, call, false, CUDL_STREAM_CAPTURE_MODE_RELAXED};
    return cudli_error_prefix(call, enter(guard));
}

/*
 * Undoing what just worked fails only in a driver that is shutting down. The call's own work is
 * done by then, and to report it as failed would have the caller leak it or do it twice.
 */
cudl_status cudli_context_guard_leave(struct cudli_context_guard *guard, cudl_status status)
{
    const cudl_table *table = guard->target->table;
    cudl_context popped;
    table->ThreadExchangeStreamCaptureMode(&guard->capture_mode);
    if (guard->pushed)
        table->CtxPopCurrent_v2(&popped);
    return cudli_error_prefix(guard->call, status);
}
