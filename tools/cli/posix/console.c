#include "../console.h"

#include "base/settings.h"

#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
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

/* Whether the pipe on standard input is the output or error stream of a process in this session. */
static bool input_is_fed(void)
{
    static const char processes[] = "/proc/";
    struct stat input;
    glob_t found;
    if (fstat(STDIN_FILENO, &input) != 0 || glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &found) != 0)
        return true;
    bool fed = false;
    for (size_t i = 0; !fed && i < found.gl_pathc; i++) {
        pid_t process = (pid_t)strtol(found.gl_pathv[i] + strlen(processes), NULL, 10);
        if (process == getpid() || getsid(process) != getsid(0))
            continue;
        for (int stream = STDOUT_FILENO; !fed && stream <= STDERR_FILENO; stream++) {
            char path[64];
            struct stat output;
            snprintf(path, sizeof path, "%s/fd/%d", found.gl_pathv[i], stream);
            fed = stat(path, &output) == 0 && output.st_dev == input.st_dev &&
                  output.st_ino == input.st_ino;
        }
    }
    globfree(&found);
    return fed;
}

enum cudli_input cudli_console_input(int milliseconds)
{
    /* nohup leaves standard input open for writing only. */
    int flags = fcntl(STDIN_FILENO, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_WRONLY || isatty(STDIN_FILENO))
        return CUDLI_INPUT_NONE;
    /* The last look catches a writer that ended during the search for it. */
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    bool idle = poll(&input, 1, milliseconds) == 0 && !input_is_fed() && poll(&input, 1, 0) == 0;
    return idle ? CUDLI_INPUT_IDLE : CUDLI_INPUT_COMING;
}
