/* What the generated exports are made of. */
#ifndef CUDLI_CUDART_EXPORT_H
#define CUDLI_CUDART_EXPORT_H

#include "calls.h"

/*
 * In the static library the exports are hidden, as NVIDIA's are, so that each plugin in a process
 * keeps the runtime that it was linked with.
 */
#ifdef CUDLI_RT_SHARED
#define CUDLI_RT_EXPORT __attribute__((visibility("default")))
#else
#define CUDLI_RT_EXPORT
#endif

/*
 * libcudart 12 exports four calls in the form that CUDA 11 gave them. No 12.x header declares them,
 * and CUDA 13 reuses their names for other layouts, so an object that names one was compiled for
 * another major version. GNU ld prints the contents of this section when it links such an object.
 */
#define CUDLI_RT_WARN_OLDER(name)               \
    __asm__(                                    \
        ".pushsection .gnu.warning." #name "\n" \
        ".string \"this object was not compiled for CUDA 12; link cudl-cudart13\"\n.popsection")

/* The shared library serves those calls, for programs that look them up with dlsym(). */
static inline cudaError_t cudli_rt_check_older(__attribute__((unused)) const char *call)
{
#ifdef CUDLI_RT_SHARED
    return cudaSuccess;
#else
    return cudli_rt_refuse_other_major(call);
#endif
}

/* Makes a failure the thread's last error. "Not ready" is an answer, and no failure. */
static inline cudaError_t cudli_rt_record(cudaError_t status)
{
    if (__builtin_expect(status != cudaSuccess && status != cudaErrorNotReady, 0))
        cudli_rt_thread.last_error = status;
    return status;
}

#endif
