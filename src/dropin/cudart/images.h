/*
 * The device code that a program registers, and the kernels and variables in it.
 *
 * A compiler's constructors register each fatbin (an image) and then its symbols, under the host
 * addresses by which the program names them. Nothing is loaded until a symbol is used.
 */
#ifndef CUDLI_CUDART_IMAGES_H
#define CUDLI_CUDART_IMAGES_H

#include "base/hash_table.h"
#include "state.h"

#pragma GCC visibility push(hidden)

enum cudli_rt_symbol_kind {
    CUDLI_RT_KERNEL,
    CUDLI_RT_VARIABLE,
    CUDLI_RT_MANAGED, /* Its host address is that of a pointer, which the runtime must set. */
};

/* Where a symbol is in one context. */
struct cudli_rt_location {
    void *address; /* a CUfunction for a kernel */
    size_t size;
};

struct cudli_rt_symbol {
    struct cudli_hash_entry by_host;
    /* Another image's symbol with the same host address, as a template has in each source file
     * that uses it. The first one registered serves, until its image is unregistered. */
    struct cudli_rt_symbol *duplicate;
    struct cudli_rt_symbol *next; /* in the image */
    struct cudli_rt_image *image;
    const char *name;
    enum cudli_rt_symbol_kind kind;
    struct cudli_rt_binding *bindings; /* the locations found so far, newest first */
};

struct cudli_rt_image {
    const void *code; /* nvcc's wrapper of a fatbin; NULL if the image has `loose` code */
    struct cudli_rt_symbol *symbols;
    struct cudli_rt_image *next, **link;
    bool has_managed;
    int major; /* the toolkit's major version; 0 if the code does not tell, -1 if not looked at */

    pthread_mutex_t load_lock;       /* for the members below; may be held for seconds */
    cudl_library library;            /* from CUDA 12.0, for all contexts */
    struct cudli_rt_module *modules; /* before 12.0, one for each context */
    bool managed_published;          /* The host has been given the managed variables' addresses. */
    struct cudli_rt_loose_code *loose; /* set if cudaLibraryLoadData made the image */
};

/* ---- registration.c */

struct cudli_rt_image *cudli_rt_add_image(const void *code, struct cudli_rt_loose_code *loose);

/* A null `host` makes the symbol its own host address. Returns NULL if memory runs out. */
struct cudli_rt_symbol *cudli_rt_add_symbol(struct cudli_rt_image *image, const void *host,
                                            const char *name, enum cudli_rt_symbol_kind kind);

/* NULL unless `host` is a kernel, or for `kernel` false a variable or a managed one's address. */
struct cudli_rt_symbol *cudli_rt_find_symbol(const void *host, bool kernel);

/*
 * Locates a symbol in the thread's context, and loads its image there if need be. `*known` is false
 * if no such symbol is registered.
 */
cudaError_t cudli_rt_locate(const void *host, bool kernel, bool *known,
                            struct cudli_rt_location *location);

/* Records where a symbol is in the thread's context. */
cudaError_t cudli_rt_remember(struct cudli_rt_symbol *symbol, struct cudli_rt_location location);

/* The host address of the kernel that was located as `function`, or NULL. */
const void *cudli_rt_host_of_function(cudl_function function);

/* Calls `visit` for each image until one call fails. No image is unregistered meanwhile. */
cudaError_t cudli_rt_each_image(cudaError_t (*visit)(struct cudli_rt_image *image));

/* Grows whenever an image is added or removed. */
extern atomic_uint cudli_rt_images_version;

void cudli_rt_unload_all_images(void);

/* ---- loading.c: these need the thread's context, except cudli_rt_unload_image(). */

cudaError_t cudli_rt_load_symbol(const struct cudli_rt_symbol *symbol,
                                 struct cudli_rt_location *location);

/* The module in the thread's context. Only for drivers before 12.0. */
cudaError_t cudli_rt_load_module(struct cudli_rt_image *image, cudl_module *module);

/* The driver's handle of a kernel, for all contexts. Only for drivers from 12.0. */
cudaError_t cudli_rt_load_kernel(const struct cudli_rt_symbol *symbol, cudl_library_kernel *kernel);

/* Loads what cannot wait for its first use, in a context that is new to the runtime. */
void cudli_rt_prepare_images(void);

void cudli_rt_unload_image(struct cudli_rt_image *image);

/* ---- libraries.c */

cudaError_t cudli_rt_load_loose_code(struct cudli_rt_image *image, cudl_module *module);
void cudli_rt_free_loose_code(struct cudli_rt_loose_code *loose);

/* ---- functions.c */

/* The function in the thread's context for a registered kernel or for a cudaKernel_t. */
cudaError_t cudli_rt_function_of(const void *kernel, cudl_function *function);

#pragma GCC visibility pop

#endif
