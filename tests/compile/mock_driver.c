/* A driver with no GPU, which tells when a compiler library starts it. */
#include <stdio.h>

int cuInit(unsigned flags);

int cuInit(unsigned flags)
{
    fprintf(stderr, "cuInit(%u) was called\n", flags);
    return 100;
}
