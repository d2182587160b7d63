#include "../console.h"

#include "base/windows/system.h"

#include <fcntl.h>
#include <io.h>
#include <shellapi.h>
#include <stdlib.h>

static UINT code_page_before;

/* The console outlives the program. */
static void restore_code_page(void)
{
    SetConsoleOutputCP(code_page_before);
}

bool cli_console_start(int *argc, char ***argv)
{
    static char **words;
    for (int descriptor = 0; descriptor < 3; descriptor++)
        _setmode(descriptor, _O_BINARY);
    code_page_before = GetConsoleOutputCP();
    if (code_page_before && SetConsoleOutputCP(CP_UTF8))
        atexit(restore_code_page);

    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), argc);
    words = wide ? calloc((size_t)*argc + 1, sizeof *words) : NULL;
    bool whole = words != NULL;
    for (int i = 0; whole && i < *argc; i++)
        whole = (words[i] = cudli_utf8_of(wide[i])) != NULL;
    LocalFree(wide);
    *argv = words;
    return whole;
}

bool cli_console_has_colour(void)
{
    HANDLE output = GetStdHandle(STD_OUTPUT_HANDLE);
    DWORD mode;
    return GetConsoleMode(output, &mode) &&
           SetConsoleMode(output, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

enum cli_input cli_console_input(int milliseconds)
{
    const int step_ms = 20;
    HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    if (GetFileType(input) != FILE_TYPE_PIPE)
        return GetFileType(input) == FILE_TYPE_DISK ? CLI_INPUT_READY : CLI_INPUT_NONE;
    for (DWORD available; milliseconds > 0; milliseconds -= step_ms) {
        if (!PeekNamedPipe(input, NULL, 0, NULL, &available, NULL) || available)
            return CLI_INPUT_READY;
        Sleep(step_ms);
    }
    return CLI_INPUT_SILENT;
}
