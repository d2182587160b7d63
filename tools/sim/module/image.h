/*
 * Device code as the simulator sees it: the kernels and variables that an image declares, and never
 * what they compute. loader/code reads the formats. The simulator adds the driver's other checks.
 */
#ifndef SIM_IMAGE_H
#define SIM_IMAGE_H

#include "core/state.h"

#include "code/declarations.h"
#include "code/name_table.h"

/* The symbols of a module, or of all the inputs of a link. Set `capability` and zero the rest. */
struct sim_image {
    int capability; /* of the device that the code is read for, such as 90 */
    bool linking;   /* the code is an input of the linker */
    struct cudli_declarations declared;

    /* sim_image_resolve() fills these in. */
    struct cudli_name_table definitions; /* each defined name's index in `declared` */
    size_t constant_bytes;
};

/* A buffer that the caller gave for the JIT compiler's messages. */
struct sim_log {
    char *text;
    size_t size; /* 0 if there is no buffer */
    size_t used;
    void **length; /* the option's value, which the driver overwrites with the length used */
};

/* The CUjit_option values that the simulator acts on. All zeros means that none was given. */
struct sim_jit {
    struct sim_log info;
    struct sim_log error;
    void **time; /* the value of CU_JIT_WALL_TIME */
    uint64_t start_ns;
    int max_registers;
    int target;
    bool verbose;
};

/* jit.c */
/* Checks and reads the options, and empties the logs. */
cudl_status sim_jit_start(unsigned count, const int *options, void **values, struct sim_jit *jit);
/* Reports the time since sim_jit_start(), and returns `status`. */
cudl_status sim_jit_finish(struct sim_jit *jit, cudl_status status);
/* Appends a line, or as much of it as fits. */
CUDLI_PRINTF(2) void sim_log(struct sim_log *log, const char *format, ...);

/* loading.c */
/*
 * Adds the symbols of PTX, a cubin or a fatbin to `image`. Fails, with the reason in the error log,
 * if the simulated release would not load that code on the image's device.
 */
cudl_status sim_image_read(struct cudli_view code, struct sim_jit *jit, struct sim_image *image);
/* The caller frees `*bytes`, which has a NUL after its `*size` bytes. */
cudl_status sim_read_file(const char *path, char **bytes, size_t *size);

/* ptx_checks.c */
cudl_status sim_ptx_check_text(const char *ptx, struct sim_jit *jit);
/* Checks the symbols from index `first` on, which came from one PTX file, and sets their registers.
 */
cudl_status sim_ptx_check_symbols(struct sim_image *image, size_t first, struct sim_jit *jit);

/* symbols.c */
/* Fails if a symbol is used and not defined, or is defined twice. */
cudl_status sim_image_resolve(struct sim_image *image, struct sim_jit *jit);
/* The definition of `name` in a resolved image, or NULL. */
const struct cudli_symbol *sim_image_find(const struct sim_image *image, const char *name);
/* Removes the symbols from index `first` on. */
void sim_image_truncate(struct sim_image *image, size_t first);
void sim_image_clear(struct sim_image *image);

/* link_output.c */
/* Fills the empty `cubin` with a cubin that declares a resolved image's symbols and has no code. */
cudl_status sim_image_write_cubin(const struct sim_image *image, struct cudli_bytes *cubin);

#endif
