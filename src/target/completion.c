/* Completions: the program's handles on the events that follow its dispatches. */
#include "state.h"

cudl_completion *cudli_completion_create(cudl_target *target)
{
    CUDLI_ASSERT_LOCKED(&target->timeline.lock);
    struct cudli_link *spare = target->spare_completions.next;
    bool has_spare = !cudli_list_is_empty(&target->spare_completions);
    if (has_spare)
        cudli_list_remove(spare);
    cudl_completion *completion =
        has_spare ? CUDLI_OWNER_OF(spare, cudl_completion, link) : malloc(sizeof *completion);
    if (completion) {
        *completion = (cudl_completion){.target = target};
        cudli_list_append(&target->completions, &completion->link);
    }
    return completion;
}

static void free_completions(struct cudli_link *list)
{
    for (struct cudli_link *link = list->next, *next; link != list; link = next) {
        next = link->next;
        free(CUDLI_OWNER_OF(link, cudl_completion, link));
    }
}

void cudli_completions_destroy(cudl_target *target)
{
    free_completions(&target->completions);
    free_completions(&target->spare_completions);
}

static cudl_target *target_of(const cudl_completion *completion)
{
    return completion ? completion->target : NULL;
}

cudl_status cudl_completion_wait(cudl_completion *completion)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(
        cudli_target_enter(target_of(completion), __func__, "completion", &guard));
    return cudli_target_leave(&guard,
                              cudli_event_synchronize(&guard.target->timeline, completion->event));
}

cudl_status cudl_completion_poll(cudl_completion *completion, bool *done)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(done, false));
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(
        cudli_target_enter(target_of(completion), __func__, "completion", &guard));
    return cudli_target_leave(&guard,
                              cudli_event_query(&guard.target->timeline, completion->event, done));
}

cudl_status cudl_completion_order_stream(cudl_completion *completion, cudl_stream stream)
{
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(
        cudli_context_guard_enter(target_of(completion), __func__, "completion", &guard));
    cudl_status status = CUDL_SUCCESS;
    if (completion->event)
        status = CUDLI_CALL_AS(NULL, StreamWaitEvent, (stream, completion->event->handle, 0),
                               "make the stream wait");
    return cudli_context_guard_leave(&guard, status);
}

cudl_status cudl_completion_release(cudl_completion *completion)
{
    if (!completion)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(cudli_target_check(completion->target, __func__, "completion"));
    struct cudli_timeline *timeline = &completion->target->timeline;
    cudli_lock(&timeline->lock);
    cudli_event_drop(timeline, completion->event);
    cudli_list_move(&completion->target->spare_completions, &completion->link);
    cudli_unlock(&timeline->lock);
    return CUDL_SUCCESS;
}
