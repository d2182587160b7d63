/* Windows cannot fork, so the program starts again, and is told which function to run. */
#include "child.h"

#include "base/windows/system.h"
#include "posix.h"

#include <string.h>

static const char variable[] = "CUDL_TEST_CHILD";

void run_in_child(void (*body)(void))
{
    char offset[32];
    snprintf(offset, sizeof offset, "%lld", (long long)((intptr_t)body - (intptr_t)run_in_child));
    fflush(NULL);
    setenv(variable, offset, 1);
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    wchar_t program[CUDLI_PATH_MAX];
    GetModuleFileNameW(NULL, program, CUDLI_PATH_MAX);
    bool started = CreateProcessW(program, GetCommandLineW(), NULL, NULL, TRUE, 0, NULL, NULL,
                                  &startup, &child);
    unsetenv(variable);
    assert_true(started);
    if (WaitForSingleObject(child.hProcess, 100000) != WAIT_OBJECT_0)
        TerminateProcess(child.hProcess, 1);
    DWORD status = 1;
    GetExitCodeProcess(child.hProcess, &status);
    CloseHandle(child.hThread);
    CloseHandle(child.hProcess);
    assert_int_equal(status, 0);
}

/* Before main(), which would undo what the parent has set in the environment. */
__attribute__((constructor)) static void run_if_child(void)
{
    const char *offset = getenv(variable);
    if (!offset)
        return;
    void (*body)(void) = (void (*)(void))((intptr_t)run_in_child + strtoll(offset, NULL, 10));
    unsetenv(variable);
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    body();
    fflush(NULL);
    TerminateProcess(GetCurrentProcess(), 0);
}
