/* What a command-line program needs of the system. The library never calls this. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include <stdbool.h>

/*
 * Makes the arguments UTF-8, and the standard streams pass bytes unchanged. False if memory ran
 * out.
 */
bool cudli_console_start(int *argc, char ***argv);

/* Whether standard output is a terminal that understands escape codes. */
bool cudli_console_has_colour(void);

enum cudli_input {
    CUDLI_INPUT_NONE,   /* a terminal, or not open for reading */
    CUDLI_INPUT_COMING, /* it has bytes, has ended, or is another command's output */
    CUDLI_INPUT_IDLE,   /* a silent pipe that no command is seen to feed, as job runners leave */
};

/* What standard input is. It may take `milliseconds` to tell, and reads nothing. */
enum cudli_input cudli_console_input(int milliseconds);

#endif
