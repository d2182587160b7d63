/*
 * Calls every export with zeroed arguments, and again with each pointer aimed at zeroed memory.
 * That shows how each treats a null handle or pointer, and whether a success binds a context to a
 * thread that has none. write_calls.py writes the calls.
 */
#include "suite.h"

#include <setjmp.h>
#include <signal.h>

static _Alignas(16) char scratch[12][2048];
static sigjmp_buf after_crash;

struct call {
    const char *name;
    int (*make)(bool with_memory);
};

#if MAJOR == 12
#include "calls12.inc"
#else
#include "calls13.inc"
#endif

static void leave_crashed_call(__attribute__((unused)) int signal_number)
{
    siglongjmp(after_crash, 1); /* NOLINT(bugprone-signal-handler,cert-sig30-c,cert-msc54-cpp) */
}

static void try_call(const struct call *call, bool with_memory)
{
    memset(scratch, 0, sizeof scratch);
    driver()->CtxSetCurrent(NULL);
    if (sigsetjmp(after_crash, 1)) {
        say(call->name, "crash");
        return;
    }
    int status = call->make(with_memory);
    bool bound = status == cudaSuccess && current_context() != NULL;
    say(call->name, "%d%s%s", status, cudaGetLastError() == status ? "" : " unrecorded",
        bound ? " bound" : "");
}

static void try_all(bool with_memory)
{
    signal(SIGSEGV, leave_crashed_call);
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        try_call(&calls[i], with_memory);
}

static void with_zeros(void)
{
    try_all(false);
}

static void with_zeroed_memory(void)
{
    try_all(true);
}

const struct scenario export_scenarios[] = {
    {"exports/zeros", with_zeros, false},
    {"exports/zeroed memory", with_zeroed_memory, false},
    {0},
};
