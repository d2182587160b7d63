/* How the CUDA programs here fail, and how they skip what an old driver lacks. */
#ifndef PROGRAMS_CHECK_H
#define PROGRAMS_CHECK_H

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition)                                                                        \
    do {                                                                                         \
        if (!(condition)) {                                                                      \
            printf("%s:%d: %s is false; the last error is %s\n", __FILE__, __LINE__, #condition, \
                   cudaGetErrorName(cudaGetLastError()));                                        \
            exit(1);                                                                             \
        }                                                                                        \
    } while (0)

#define CHECK(...) EXPECT((__VA_ARGS__) == cudaSuccess)

static inline int driver_has(int release, const char *feature)
{
    int version = 0;
    CHECK(cudaDriverGetVersion(&version));
    if (version < release)
        printf("skipped: %s, which CUDA %d lacks\n", feature, version);
    return version >= release;
}

#endif
