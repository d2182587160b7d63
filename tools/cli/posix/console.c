#include "../console.h"

#include "base/settings.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

bool cli_console_start(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    return true;
}

bool cli_console_has_colour(void)
{
    const char *terminal = cudli_setting("TERM");
    return isatty(STDOUT_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}

enum cli_input cli_console_input(int milliseconds)
{
    /* nohup leaves standard input open for writing only. */
    int flags = fcntl(STDIN_FILENO, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_WRONLY || isatty(STDIN_FILENO))
        return CLI_INPUT_NONE;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    return poll(&input, 1, milliseconds) == 0 ? CLI_INPUT_SILENT : CLI_INPUT_READY;
}
