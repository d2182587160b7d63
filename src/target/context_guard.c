/* What every public call of a target does first and last, and noticing that the context is lost. */
#include "state.h"

cudl_status cudli_target_check(const cudl_target *target, const char *call, const char *what)
{
    if (!target)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: %s is NULL.", call, what);
    return cudli_error_prefix(call, cudli_check_process());
}

static cudl_status read_id(const cudl_target *target, unsigned long long *id)
{
    const cudl_table *table = target->timeline.table;
    if (!target->watch.sentinel)
        return table->CtxGetId(target->context, id);
    return table->PointerGetAttribute(id, CUDL_POINTER_ATTRIBUTE_BUFFER_ID,
                                      (uintptr_t)target->watch.sentinel);
}

/* Only a primary context's handle stays valid after the context is destroyed. */
cudl_status cudli_context_watch_start(cudl_target *target)
{
    if (target->context_kind == CUDLI_CONTEXT_PRIMARY && cudli_slot_available(CUDLI_SLOT(CtxGetId)))
        return CUDLI_EXPLAIN(read_id(target, &target->watch.id), CtxGetId, "identify the context");
    void *sentinel;
    CUDLI_RETURN_ON_ERROR(
        CUDLI_CALL_AS(NULL, MemHostAlloc, (&sentinel, 1, 0), "allocate page-locked memory"));
    target->watch.sentinel = sentinel;
    return CUDLI_EXPLAIN(read_id(target, &target->watch.id), PointerGetAttribute,
                         "identify the context");
}

cudl_status cudli_context_watch_stop(cudl_target *target)
{
    if (!target->watch.sentinel)
        return CUDL_SUCCESS;
    return CUDLI_CALL_AS(NULL, MemFreeHost, (target->watch.sentinel), "free page-locked memory");
}

cudl_status cudli_context_watch_probe(const cudl_target *target)
{
    unsigned long long id = 0;
    cudl_status status = read_id(target, &id);
    if (status == CUDL_SUCCESS)
        return id == target->watch.id ? CUDL_SUCCESS : CUDL_ERROR_CONTEXT_IS_DESTROYED;
    bool gone = status == CUDL_ERROR_INVALID_VALUE || status == CUDL_ERROR_INVALID_CONTEXT;
    return gone ? CUDL_ERROR_CONTEXT_IS_DESTROYED : status;
}

/* The errors after which the driver fails every later call, until the process ends. */
static bool is_sticky(cudl_status status)
{
    switch (status) {
    case CUDL_ERROR_ECC_UNCORRECTABLE:
    case CUDL_ERROR_NVLINK_UNCORRECTABLE:
    case CUDL_ERROR_CONTAINED:
    case CUDL_ERROR_ILLEGAL_ADDRESS:
    case CUDL_ERROR_LAUNCH_TIMEOUT:
    case CUDL_ERROR_ASSERT:
    case CUDL_ERROR_HARDWARE_STACK_ERROR:
    case CUDL_ERROR_ILLEGAL_INSTRUCTION:
    case CUDL_ERROR_MISALIGNED_ADDRESS:
    case CUDL_ERROR_INVALID_ADDRESS_SPACE:
    case CUDL_ERROR_INVALID_PC:
    case CUDL_ERROR_LAUNCH_FAILED:
    case CUDL_ERROR_TENSOR_MEMORY_LEAK:
        return true;
    default:
        return false;
    }
}

/* The first loss is kept. `suspects` is written once, before `loss` publishes it. */
static void note_loss(cudl_target *target, cudl_status status)
{
    struct cudli_context_watch *watch = &target->watch;
    pthread_mutex_lock(&target->programs.mutex);
    if (watch->loss == CUDL_SUCCESS) {
        if (is_sticky(status))
            cudli_programs_name_pending(target, watch->suspects, sizeof watch->suspects);
        watch->loss = status;
    }
    pthread_mutex_unlock(&target->programs.mutex);
}

/* `before` is a sentence about the call that failed, or empty. */
static cudl_status fail_lost(const cudl_target *target, const char *before)
{
    cudl_status loss = target->watch.loss;
    const char *space = *before ? " " : "";
    if (!is_sticky(loss))
        return cudli_fail(loss,
                          "%s%sthe target's context was reset or destroyed by other code, such as "
                          "cudaDeviceReset(), and its device memory and programs are gone. Destroy "
                          "the target and create a new one.",
                          before, space);
    const char *suspects = target->watch.suspects;
    return cudli_fail(loss,
                      "%s%s%she GPU had a fault (%s)%s%s. CUDA does not recover from that: the "
                      "process must restart.",
                      before, space, *before ? "T" : "t", cudl_status_name(loss),
                      *suspects ? ", probably in " : " in work that this target did not dispatch",
                      suspects);
}

cudl_status cudli_target_fail_lost(const cudl_target *target)
{
    return fail_lost(target, "");
}

/* This is the cheapest call that fails after a sticky error. Other failures are of no interest. */
static cudl_status probe_for_fault(const struct cudli_timeline *timeline)
{
    int state;
    cudl_status status =
        timeline->table->StreamIsCapturing(timeline->default_stream->handle, &state);
    return is_sticky(status) ? status : CUDL_SUCCESS;
}

cudl_status cudli_target_check_context(cudl_target *target)
{
    if (target->watch.loss == CUDL_SUCCESS) {
        cudl_status status = cudli_context_watch_probe(target);
        if (status == CUDL_SUCCESS)
            status = probe_for_fault(&target->timeline);
        if (status == CUDL_SUCCESS)
            return CUDL_SUCCESS;
        if (status != CUDL_ERROR_CONTEXT_IS_DESTROYED && !is_sticky(status))
            return cudli_explain(status,
                                 target->watch.sentinel ? CUDLI_SLOT(PointerGetAttribute)
                                                        : CUDLI_SLOT(CtxGetId),
                                 "check the target's context");
        note_loss(target, status);
    }
    return cudli_target_fail_lost(target);
}

static cudl_status make_current(struct cudli_context_guard *guard)
{
    cudl_context current;
    CUDLI_RETURN_ON_ERROR(
        CUDLI_CALL_AS(NULL, CtxGetCurrent, (&current), "get the current context"));
    if (current == guard->target->context)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL_AS(NULL, CtxPushCurrent_v2, (guard->target->context),
                                        "use the target's context"));
    guard->pushed = true;
    return CUDL_SUCCESS;
}

cudl_status cudli_context_guard_relax(struct cudli_context_guard *guard)
{
    if (guard->relaxed)
        return CUDL_SUCCESS;
    guard->capture_mode = CUDL_STREAM_CAPTURE_MODE_RELAXED;
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL_AS(NULL, ThreadExchangeStreamCaptureMode,
                                        (&guard->capture_mode),
                                        "relax this thread's capture mode"));
    guard->relaxed = true;
    return CUDL_SUCCESS;
}

static cudl_status open_guard(cudl_target *target, const char *call, bool relaxed,
                              struct cudli_context_guard *guard)
{
    *guard = (struct cudli_context_guard){.target = target, .call = call};
    cudl_status status = make_current(guard);
    if (status == CUDL_SUCCESS && relaxed)
        status = cudli_context_guard_relax(guard);
    return status == CUDL_SUCCESS ? status : cudli_context_guard_leave(guard, status);
}

cudl_status cudli_context_guard_open(cudl_target *target, const char *call,
                                     struct cudli_context_guard *guard)
{
    return open_guard(target, call, true, guard);
}

static cudl_status check_all(cudl_target *target, const char *call, const char *what)
{
    CUDLI_RETURN_ON_ERROR(cudli_target_check(target, call, what));
    return cudli_error_prefix(call, cudli_target_check_context(target));
}

cudl_status cudli_context_guard_enter(cudl_target *target, const char *call, const char *what,
                                      struct cudli_context_guard *guard)
{
    CUDLI_RETURN_ON_ERROR(check_all(target, call, what));
    return open_guard(target, call, true, guard);
}

cudl_status cudli_context_guard_enter_strict(cudl_target *target, const char *call,
                                             const char *what, struct cudli_context_guard *guard)
{
    bool usable = target && !cudli_lost_threads() && target->watch.loss == CUDL_SUCCESS &&
                  cudli_context_watch_probe(target) == CUDL_SUCCESS;
    if (!usable)
        CUDLI_RETURN_ON_ERROR(check_all(target, call, what));
    return open_guard(target, call, false, guard);
}

cudl_status cudli_context_guard_explain(struct cudli_context_guard *guard, cudl_status status)
{
    if (is_sticky(status)) {
        note_loss(guard->target, status);
        fail_lost(guard->target, cudl_last_error());
    }
    return cudli_error_prefix(guard->call, status);
}

/*
 * Restoring the mode and the context fails only in a driver that is shutting down. The call's own
 * work is done by then, and reporting a failure would make the caller leak it or do it twice.
 */
cudl_status cudli_context_guard_leave(struct cudli_context_guard *guard, cudl_status status)
{
    const cudl_table *table = guard->target->timeline.table;
    cudl_context popped;
    if (guard->relaxed)
        table->ThreadExchangeStreamCaptureMode(&guard->capture_mode);
    if (guard->pushed)
        table->CtxPopCurrent_v2(&popped);
    return status == CUDL_SUCCESS ? status : cudli_context_guard_explain(guard, status);
}

cudl_status cudli_target_enter(cudl_target *target, const char *call, const char *what,
                               struct cudli_context_guard *guard)
{
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter(target, call, what, guard));
    cudli_lock(&target->timeline.lock);
    return CUDL_SUCCESS;
}

cudl_status cudli_target_leave(struct cudli_context_guard *guard, cudl_status status)
{
    cudli_unlock(&guard->target->timeline.lock);
    return cudli_context_guard_leave(guard, status);
}

cudl_status cudli_target_enter_to_free(cudl_target *target, const char *call, const char *what,
                                       struct cudli_context_guard *guard)
{
    cudl_status status = cudli_target_enter(target, call, what, guard);
    if (status == CUDL_SUCCESS || !cudli_target_is_lost(target))
        return status;
    *guard = (struct cudli_context_guard){.target = target, .call = call};
    cudli_lock(&target->timeline.lock);
    return CUDL_SUCCESS;
}
