/* Prints the CUDA version of the driver that it gets. Built as a program, and as a plugin. */
#include <stdio.h>

int cuDriverGetVersion(int *version);

int main(void)
{
    int version = 0;
    int status = cuDriverGetVersion(&version);
    printf("%d\n", version);
    return status || fflush(stdout);
}
