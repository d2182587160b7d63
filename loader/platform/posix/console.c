#include "platform/console.h"

#include "settings.h"

#include <string.h>
#include <unistd.h>

bool cudli_console_start(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    return true;
}

bool cudli_console_has_colour(void)
{
    const char *terminal = cudli_setting("TERM");
    return isatty(STDOUT_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}
