/* The architecture that a piece of device code was built for, and the GPUs that can run it. */
#ifndef CUDLI_CODE_TARGET_H
#define CUDLI_CODE_TARGET_H

#include <stdbool.h>

/* sm_90a is {90, 'a'}. A GPU is named by its number alone: 90 for compute capability 9.0. */
struct cudli_code_target {
    int architecture;
    char suffix; /* 'a' for this architecture only, 'f' for its family, else 0 */
};

/* A cubin runs on its own GPU, and on later ones of the same major version. */
static inline bool cudli_cubin_runs_on(struct cudli_code_target target, int gpu)
{
    if (target.suffix == 'a')
        return target.architecture == gpu;
    return target.architecture <= gpu && target.architecture / 10 == gpu / 10;
}

/* PTX without a suffix can be compiled for any later GPU. */
static inline bool cudli_ptx_runs_on(struct cudli_code_target target, int gpu)
{
    return target.suffix ? cudli_cubin_runs_on(target, gpu) : target.architecture <= gpu;
}

/* To print a target: printf("sm_" CUDLI_TARGET_FORMAT, CUDLI_TARGET_PARTS(target)). */
#define CUDLI_TARGET_FORMAT "%d%s"
#define CUDLI_TARGET_PARTS(target) (target).architecture, ((char[2]){(target).suffix})

#endif
