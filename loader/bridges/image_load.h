/* Prepares an image for the loaded driver, and explains the driver's refusals. */
#ifndef CUDLI_BRIDGES_IMAGE_LOAD_H
#define CUDLI_BRIDGES_IMAGE_LOAD_H

#include "code/carry.h"
#include "state.h"

/* The table as it was before cudli_guard_images(), with the other guards in place. */
#pragma GCC visibility push(hidden)
extern cudl_table cudli_unguarded;
#pragma GCC visibility pop

/* Sets a member of `table`, unless `state` says that the driver lacks the call. */
#define CUDLI_GUARD_ENTRY(member, entry) \
    table->member =                      \
        state->states[CUDLI_SLOT(member)] == CUDL_SYMBOL_MISSING ? table->member : (entry)

/* The part of cudli_guard_images() for libraries. */
void cudli_guard_library_images(const struct cudli_state *state, cudl_table *table);

/* Where the image is going, which decides the GPUs that it must suit. */
enum cudli_image_use {
    CUDLI_FOR_MODULE,  /* the current context's GPU */
    CUDLI_FOR_LINKER,  /* the current context's GPU too */
    CUDLI_FOR_LIBRARY, /* every GPU */
};

/*
 * The state of a call that hands the driver an image. The caller sets the fields from `slot` to
 * `values` and zeroes the rest. It then calls cudli_image_load_data() or cudli_image_load_file(),
 * the driver, and cudli_image_load_finish(), in that order.
 */
struct cudli_image_load {
    size_t slot;
    enum cudli_image_use use;
    unsigned option_count; /* the call's JIT options, so that a refusal reaches its error log */
    const int *options;
    void **values;

    /* What to give the driver in place of the caller's image, or NULL if none is needed. */
    const void *replacement;
    size_t replacement_size;

    struct cudli_view original; /* its size is 0 until it has been measured */
    char *file;
    struct cudli_bytes carried;
    struct cudli_fatbin_wrapper wrapper;
    struct cudli_bytes inputs; /* the wrapper's list of addresses, then the fatbins themselves */
};

/* Sets `replacement` if an image in memory must be carried. `size` is 0 if it is not known. */
cudl_status cudli_image_load_data(struct cudli_image_load *load, const void *image, size_t size);

/* cudli_image_load_data() for a file. An unreadable file is left for the driver to report. */
cudl_status cudli_image_load_file(struct cudli_image_load *load, const char *path);

/* Frees what `load` holds and returns the driver's `status`, with a message for a refusal. */
cudl_status cudli_image_load_finish(struct cudli_image_load *load, cudl_status status);

/* Fails for the call in `slot`, which found no code for the GPU in an image that is gone by now. */
cudl_status cudli_image_explain_no_code(size_t slot, const struct cudli_image_summary *summary);

#endif
