#include "../exec.h"

#include "base/library.h"
#include "base/process.h"
#include "base/windows/system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

int cli_exec_own_folder(char folder[CUDLI_PATH_MAX])
{
    char own[CUDLI_PATH_MAX];
    if (!cudli_library_path_of(GetModuleHandleW(NULL), own))
        return ENAMETOOLONG;
    int error = cudli_file_real_path(own, folder);
    if (!error)
        folder[cudli_path_name(folder) - folder - 1] = '\0';
    return error;
}

int cli_exec_set(const char *variable, const char *value)
{
    wchar_t *wide_name = cudli_wide_of(variable);
    wchar_t *wide_value = cudli_wide_of(value);
    bool set = wide_name && wide_value && SetEnvironmentVariableW(wide_name, wide_value);
    int error = set ? 0 : cudli_last_errno();
    free(wide_name);
    free(wide_value);
    return error;
}

/* A child inherits the DLL folder, which comes before System32. PATH comes after, but lasts. */
int cli_exec_prefer_libraries(const char *folder)
{
    wchar_t wide[CUDLI_PATH_MAX];
    if (strchr(folder, ';'))
        return EINVAL;
    if (!cudli_path_to_system(folder, wide) || !SetDllDirectoryW(wide))
        return cudli_last_errno();
    const char *rest = cudli_process_getenv("PATH");
    size_t size = strlen(folder) + (rest ? strlen(rest) : 0) + 2;
    char *list = malloc(size);
    if (!list)
        return ENOMEM;
    snprintf(list, size, "%s;%s", folder, rest ? rest : "");
    int error = cli_exec_set("PATH", list);
    free(list);
    return error;
}

/* The child hears Ctrl-C too, and decides. */
static BOOL WINAPI leave_to_child(DWORD request)
{
    (void)request;
    return TRUE;
}

/* Windows cannot replace a process. So this one waits, and the child is ended if this one is. */
int cli_exec_run(char **command)
{
    wchar_t *line = cudli_command_line((const char *const *)command);
    STARTUPINFOW startup = {
        .cb = sizeof startup,
        .dwFlags = STARTF_USESTDHANDLES,
        .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
        .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
        .hStdError = GetStdHandle(STD_ERROR_HANDLE),
    };
    PROCESS_INFORMATION child;
    bool started =
        line && CreateProcessW(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child);
    int error = cudli_last_errno();
    free(line);
    if (!started)
        return error;

    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {
        .BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK,
    };
    HANDLE job = CreateJobObjectW(NULL, NULL);
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    AssignProcessToJobObject(job, child.hProcess);
    SetConsoleCtrlHandler(leave_to_child, TRUE);
    DWORD status = 1;
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    exit((int)status);
}
