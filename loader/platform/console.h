/* What a command-line program needs of the system. The library never calls this. */
#ifndef CUDLI_PLATFORM_CONSOLE_H
#define CUDLI_PLATFORM_CONSOLE_H

#include <stdbool.h>

/*
 * Makes the arguments UTF-8, and the standard streams pass bytes unchanged. False if memory ran
 * out.
 */
bool cudli_console_start(int *argc, char ***argv);

/* Whether standard output is a terminal that understands escape codes. */
bool cudli_console_has_colour(void);

#endif
