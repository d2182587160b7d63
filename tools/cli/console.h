/* What a command-line program needs of the system. The library never calls this. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include <stdbool.h>

/*
 * Makes the arguments UTF-8, and the standard streams pass bytes unchanged. False if memory ran
 * out.
 */
bool cli_console_start(int *argc, char ***argv);

/* Whether standard output is a terminal that understands escape codes. */
bool cli_console_has_colour(void);

enum cli_input {
    CLI_INPUT_NONE,   /* a terminal, or not open for reading */
    CLI_INPUT_READY,  /* a file, or a pipe that has bytes or has ended */
    CLI_INPUT_SILENT, /* a pipe to which nothing has been written yet */
};

/* Tells what standard input is, without reading it. Waits up to `milliseconds` for a pipe. */
enum cli_input cli_console_input(int milliseconds);

#endif
