/* What every public call of a target does first and last. */
#include "state.h"

cudl_status cudli_target_check(const cudl_target *target, const char *call, const char *what)
{
    if (!target)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: %s is NULL.", call, what);
    return cudli_named(call, cudli_check_process());
}

static cudl_status pop(struct cudli_scope *scope)
{
    cudl_context popped;
    if (!scope->pushed)
        return CUDL_SUCCESS;
    return CUDLI_ATTEMPT("restore the current context", CtxPopCurrent_v2, &popped);
}

static cudl_status enter(struct cudli_scope *scope)
{
    cudl_context current;
    CUDLI_RETURN_ON_ERROR(CUDLI_ATTEMPT("get the current context", CtxGetCurrent, &current));
    if (current != scope->target->context) {
        CUDLI_RETURN_ON_ERROR(
            CUDLI_ATTEMPT("use the target's context", CtxPushCurrent_v2, scope->target->context));
        scope->pushed = true;
    }
    cudl_status status = CUDLI_ATTEMPT("relax this thread's capture mode",
                                       ThreadExchangeStreamCaptureMode, &scope->capture_mode);
    if (status != CUDL_SUCCESS)
        cudli_keep_failure(&status, pop(scope));
    return status;
}

cudl_status cudli_scope_enter(cudl_target *target, const char *call, const char *what,
                              struct cudli_scope *scope)
{
    CUDLI_RETURN_ON_ERROR(cudli_target_check(target, call, what));
    *scope = (struct cudli_scope){target, call, false, CUDL_STREAM_CAPTURE_MODE_RELAXED};
    return cudli_named(call, enter(scope));
}

/*
 * Undoing what just worked fails only in a driver that is shutting down. The call's own work is
 * done by then, and to report it as failed would have the caller leak it or do it twice.
 */
cudl_status cudli_scope_leave(struct cudli_scope *scope, cudl_status status)
{
    const cudl_table *table = scope->target->table;
    cudl_context popped;
    table->ThreadExchangeStreamCaptureMode(&scope->capture_mode);
    if (scope->pushed)
        table->CtxPopCurrent_v2(&popped);
    return cudli_named(scope->call, status);
}
