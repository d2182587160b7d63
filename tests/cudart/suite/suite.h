/*
 * Observes a libcudart. The suite asserts nothing itself: it prints what each call returned, and
 * compare.py holds that to the record that the same program made on NVIDIA's library.
 */
#ifndef SUITE_H
#define SUITE_H

#if MAJOR == 12
#include "cudart12.h"
#else
#include "cudart13.h"
#endif

#include "abi/constants.h"
#include "abi/structs.h"

#include <cudl/cudl.h>
#include <cudl/table.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Calls whose newest form has a suffix in CUDA 12, and none in CUDA 13. */
#if MAJOR == 12
#define NEWEST(name, suffix) name##suffix
#else
#define NEWEST(name, suffix) name
#endif

/* A call in CUDA 11's form, which the linker would warn of. */
#define OLDER(name) ((__typeof__(&(name)))dlsym(RTLD_DEFAULT, #name))

/* Prints an expression and its value, which must not depend on the GPU's model or on chance. */
#define SEE(...) see(#__VA_ARGS__, (long long)(__VA_ARGS__))
long long see(const char *what, long long value);
__attribute__((format(printf, 2, 3))) void say(const char *what, const char *format, ...);

/* Prints the result of a step that prepares an observation, only if the step fails. */
#define DO(...) prepare(#__VA_ARGS__, __VA_ARGS__)
void prepare(const char *what, int status);

struct scenario {
    const char *name;
    void (*run)(void);
    bool own_process; /* The scenario needs a process that has not used CUDA, or spoils one. */
};

/* Each list ends with a null name. */
extern const struct scenario lifetime_scenarios[], device_scenarios[], memory_scenarios[],
    copy_scenarios[], texture_scenarios[], kernel_scenarios[], stream_scenarios[],
    graph_scenarios[], export_scenarios[];

/* The driver that the runtime uses, called as another library in the process would call it. */
const cudl_table *driver(void);
cudl_context current_context(void);
bool primary_is_active(void);

/* Zeroed device memory, which lives as long as the context. */
void *device_memory(size_t bytes);
int read_int(const void *device_address);
unsigned checksum(const void *host_address, size_t bytes);
unsigned device_checksum(const void *device_address, size_t bytes);
/* 4096 bytes of host memory, no two neighbours alike. */
unsigned char *pattern(void);

/* The device code, which is registered as nvcc's output would register it. */
extern const char test_ptx[];
extern void **managed_image;
extern const char store[], idle[], fault[], absent[]; /* store(int *p, int v) is *p = v */
extern int counter[4];                                /* __device__, and starts as 1, 2, 3, 4 */
extern int *managed;                                  /* __managed__, and starts as 7 */
void register_test_image(void);
void **register_ptx(const char *ptx);
void register_kernel(void **image, const void *host, const char *name);
void give_kernels_bodies(void *driver_library);

#define ONE ((dim3){1, 1, 1})
int launch_store(const void *kernel, void *address, int value, cudaStream_t stream);

#endif
