/* A DLL's exit handlers, unlike a program's, run after Windows has ended every other thread. */
#include <stdlib.h>

int at_exit_of_dll(void (*handler)(void));

int at_exit_of_dll(void (*handler)(void))
{
    return atexit(handler);
}
