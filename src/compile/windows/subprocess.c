#include "compile/subprocess.h"

#include "base/paths.h"
#include "base/windows/system.h"
#include "private_folder.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

const char cudli_program_suffix[] = ".exe";
const char cudli_shell_letters[] = "\"%$\n";
const bool cudli_host_compiler_has_iquote = false;
const bool cudli_nvrtc_has_stack_option = false;

static bool is_ascii(const char *text)
{
    while (*text && !(*text & 0x80))
        text++;
    return !*text;
}

/* The 8.3 names are ASCII, but only what exists has them, and not on every volume. */
static bool spell_short(const char *path, char spelling[CUDLI_PATH_MAX])
{
    wchar_t wide[CUDLI_PATH_MAX];
    DWORD length =
        cudli_path_to_system(path, wide) ? GetShortPathNameW(wide, wide, CUDLI_PATH_MAX) : 0;
    return length > 0 && length < CUDLI_PATH_MAX && cudli_path_from_system(wide, spelling) &&
           is_ascii(spelling);
}

static bool spell_in_code_page(const char *path, char spelling[CUDLI_PATH_MAX])
{
    wchar_t *wide = cudli_wide_of(path);
    BOOL lossy = FALSE;
    bool spelt = wide && WideCharToMultiByte(CP_ACP, WC_NO_BEST_FIT_CHARS, wide, -1, spelling,
                                             CUDLI_PATH_MAX, NULL, &lossy);
    free(wide);
    return spelt && !lossy;
}

void cudli_path_for_compiler(const char *path, char spelling[CUDLI_PATH_MAX])
{
    if (!is_ascii(path) && (spell_short(path, spelling) || spell_in_code_page(path, spelling)))
        return;
    /* A source in memory may have no file, and still include from the folder in its name. */
    const char *name = cudli_path_name(path);
    char folder[CUDLI_PATH_MAX];
    char short_folder[CUDLI_PATH_MAX];
    cudli_path_format(folder, "%.*s.", (int)(name - path), path);
    if (is_ascii(folder) || !spell_short(folder, short_folder) ||
        !cudli_path_format(spelling, "%s/%s", short_folder, name))
        cudli_path_copy(spelling, path);
    for (char *at = spelling; *at; at++)
        if (*at & 0x80)
            *at = '?';
}

static atomic_int folders_in_use;

/* Windows runs this on a thread of its own, and ends the process when it has returned. */
static BOOL WINAPI wait_for_removal(DWORD request)
{
    (void)request;
    while (folders_in_use > 0)
        Sleep(10);
    return FALSE;
}

static bool remove_tree(const char *path, void *unused)
{
    if (!cudli_file_is_link(path))
        cudli_folder_each(path, remove_tree, unused);
    wchar_t wide[CUDLI_PATH_MAX];
    if (cudli_path_to_system(path, wide) && !DeleteFileW(wide))
        RemoveDirectoryW(wide);
    return false;
}

static int make_folder(char folder[CUDLI_PATH_MAX])
{
    wchar_t wide[MAX_PATH + 1];
    char parent[CUDLI_PATH_MAX];
    DWORD length = GetTempPathW(MAX_PATH + 1, wide);
    if (length == 0 || length > MAX_PATH || !cudli_path_from_system(wide, parent) ||
        !cudli_path_format(folder, "%scudl-XXXXXX", parent))
        return ENAMETOOLONG;
    int error;
    do {
        cudli_path_vary(folder);
        error = cudli_private_make_folder(folder);
    } while (error == EEXIST);
    /* NVIDIA's programs read their arguments in the ANSI code page. */
    if (!error && !is_ascii(folder) && spell_short(folder, parent))
        cudli_path_copy(folder, parent);
    return error;
}

int cudli_with_temporary_folder(void (*work)(const char *folder, void *user), void *user)
{
    /* The list of handlers is locked while one runs, so it changes only outside the count. */
    SetConsoleCtrlHandler(wait_for_removal, TRUE);
    folders_in_use++;
    char folder[CUDLI_PATH_MAX];
    int error = make_folder(folder);
    if (!error) {
        work(folder, user);
        remove_tree(folder, NULL);
    }
    folders_in_use--;
    SetConsoleCtrlHandler(wait_for_removal, FALSE);
    return error;
}

static wchar_t *append(wchar_t *out, const wchar_t *text)
{
    return wmemcpy(out, text, wcslen(text) + 1) + wcslen(text);
}

/* This process's environment, with `folder` in place of its TEMP and TMP. */
static wchar_t *environment_with(const wchar_t *folder)
{
    wchar_t *inherited = GetEnvironmentStringsW();
    if (!inherited)
        return NULL;
    const wchar_t *end = inherited;
    while (*end)
        end += wcslen(end) + 1;
    size_t count = (size_t)(end - inherited) + 2 * (wcslen(folder) + sizeof "TEMP=") + 1;
    wchar_t *variables = calloc(count, sizeof *variables);
    if (variables) {
        wchar_t *out = variables;
        for (const wchar_t *each = inherited; *each; each += wcslen(each) + 1)
            if (_wcsnicmp(each, L"TEMP=", 5) != 0 && _wcsnicmp(each, L"TMP=", 4) != 0)
                out = append(out, each) + 1;
        out = append(append(out, L"TEMP="), folder) + 1;
        append(append(out, L"TMP="), folder);
    }
    FreeEnvironmentStringsW(inherited);
    return variables;
}

/* The child inherits `files` (its input and its output) and none of the host's handles. */
static int start(const wchar_t *program, wchar_t *line, wchar_t *variables, HANDLE files[2],
                 PROCESS_INFORMATION *child)
{
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXW startup = {
        .StartupInfo = {.cb = sizeof startup,
                        .dwFlags = STARTF_USESTDHANDLES,
                        .hStdInput = files[0],
                        .hStdOutput = files[1],
                        .hStdError = files[1]},
        .lpAttributeList = size ? malloc(size) : NULL,
    };
    int error = ENOMEM;
    if (startup.lpAttributeList &&
        InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size)) {
        /* On the host's console it hears Ctrl-C; without one it must not open a window. */
        DWORD flags = EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT |
                      (GetConsoleCP() ? 0 : CREATE_NO_WINDOW);
        bool started =
            UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                      files, 2 * sizeof *files, NULL, NULL) &&
            CreateProcessW(program, line, NULL, NULL, TRUE, flags, variables, NULL,
                           &startup.StartupInfo, child);
        error = started ? 0 : cudli_last_errno();
        DeleteProcThreadAttributeList(startup.lpAttributeList);
    }
    free(startup.lpAttributeList);
    return error;
}

/* A crash has a code in place of a signal, so the log gets the code. */
static int wait_for(const PROCESS_INFORMATION *child, HANDLE log)
{
    DWORD code = 1;
    WaitForSingleObject(child->hProcess, INFINITE);
    GetExitCodeProcess(child->hProcess, &code);
    CloseHandle(child->hThread);
    CloseHandle(child->hProcess);
    if (code <= INT32_MAX)
        return (int)code;
    char note[48];
    DWORD length = (DWORD)snprintf(note, sizeof note, "\nWindows status 0x%08lX\n", code);
    WriteFile(log, note, length, &length, NULL);
    return code == CONTROL_C_EXIT ? -SIGINT : code == STATUS_ACCESS_VIOLATION ? -SIGSEGV : -SIGABRT;
}

int cudli_subprocess_run(const char *const *arguments, const char *folder, const char *log,
                         int *exit_status)
{
    wchar_t program[CUDLI_PATH_MAX];
    wchar_t temporary[CUDLI_PATH_MAX];
    *exit_status = 0;
    if (!cudli_path_to_system(arguments[0], program) || !cudli_path_to_system(folder, temporary))
        return cudli_last_errno();
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    HANDLE output = cudli_handle_open(log, GENERIC_WRITE, CREATE_ALWAYS, 0, &inherited);
    if (output == INVALID_HANDLE_VALUE)
        return cudli_last_errno();
    HANDLE input = cudli_handle_open("NUL", GENERIC_READ, OPEN_EXISTING, 0, &inherited);
    wchar_t *line = cudli_command_line(arguments);
    wchar_t *variables = environment_with(temporary);
    PROCESS_INFORMATION child = {0};
    int error = line && variables
                    ? start(program, line, variables, (HANDLE[]){input, output}, &child)
                    : cudli_last_errno();
    if (!error)
        *exit_status = wait_for(&child, output);
    free(variables);
    free(line);
    CloseHandle(input);
    CloseHandle(output);
    return error;
}
