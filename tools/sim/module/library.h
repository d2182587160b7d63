/* Libraries (CUlibrary) and their kernels (CUkernel), which belong to no context. */
#ifndef SIM_LIBRARY_H
#define SIM_LIBRARY_H

#include "code.h"

/* What a library's image declares for devices of one compute capability, or why it cannot load. */
struct sim_reading {
    struct sim_image image;
    cudl_status status;
};

/* What all contexts share of a symbol. Both fields are zero for any other kind of symbol. */
struct sim_library_symbol {
    struct sim_kernel *kernel;
    cudl_device_ptr address; /* of a managed variable */
};

struct sim_library {
    struct sim_object object;
    struct sim_reading *readings;
    size_t reading_count;
    unsigned char reading_of[SIM_MAX_DEVICES]; /* for each device, an index into `readings` */
    struct sim_library_symbol *symbols;        /* in the order of sim_library_any_image() */
    size_t symbol_count;
    struct sim_reference *modules; /* one for each context; a module dies with its context */
    size_t module_count;
};

struct sim_kernel {
    struct sim_object object;
    struct sim_library *library;
    const struct cudli_symbol *symbol;
    struct sim_settings settings[]; /* for each device: what cuKernelSet* calls have set */
};

/* libraries.c */
/* What the library declares on `device`. Fails as loading its code on that device would. */
cudl_status sim_library_image(const struct sim_library *library, cudl_device device,
                              const struct sim_image **image);
/* What the library declares on the first device that can load it. */
cudl_status sim_library_any_image(const struct sim_library *library,
                                  const struct sim_image **image);
/* Never returns NULL: an unknown name has a zeroed symbol. */
const struct sim_library_symbol *sim_library_find(const struct sim_library *library,
                                                  const char *name);
/* The library's module in `context`, which is loaded at its first use. */
cudl_status sim_library_module(struct sim_library *library, struct sim_context *context,
                               struct sim_module **module);

/* kernels.c */
cudl_status sim_kernel_new(struct sim_library *library, const struct cudli_symbol *symbol,
                           struct sim_kernel **kernel);

#endif
