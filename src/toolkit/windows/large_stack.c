#include "toolkit/large_stack.h"

#include "base/windows/system.h"

struct fiber_start {
    void (*work)(void *user);
    void *user;
    void *caller;
};

static void WINAPI start_fiber(void *user)
{
    const struct fiber_start *start = user;
    start->work(start->user);
    SwitchToFiber(start->caller);
}

/* GCC takes the read of the thread's block in GetCurrentFiber() for a read through NULL. */
#pragma GCC diagnostic ignored "-Warray-bounds"

bool cudli_call_on_stack(size_t stack_bytes, void (*work)(void *user), void *user)
{
    void *converted = ConvertThreadToFiber(NULL);
    if (!converted && GetLastError() != ERROR_ALREADY_FIBER)
        return false;
    struct fiber_start start = {work, user, converted ? converted : GetCurrentFiber()};
    void *fiber = CreateFiberEx(0, stack_bytes, 0, start_fiber, &start);
    if (fiber) {
        SwitchToFiber(fiber);
        DeleteFiber(fiber);
    }
    if (converted)
        ConvertFiberToThread();
    return fiber != NULL;
}
