/* The counterpart of images.c for cuLibraryLoad*, which puts off most of its work until first use.
 */
#include "abi/constants.h"
#include "bridges.h"
#include "image_load.h"

/*
 * A library with no code for the GPU loads, and only a later call fails. To explain that failure,
 * this keeps a summary of recent libraries' images. A library whose place is taken or busy goes
 * without, so no thread ever waits here.
 */
static struct recent_library {
    atomic_bool busy;
    cudl_library library;
    struct cudli_image_summary summary;
} recent_libraries[61];

static struct recent_library *claim_place_of(cudl_library library)
{
    struct recent_library *place =
        &recent_libraries[(uintptr_t)library % CUDLI_COUNT_OF(recent_libraries)];
    return atomic_exchange(&place->busy, true) ? NULL : place;
}

static cudl_status finish_library_load(struct cudli_image_load *load, const cudl_library *library,
                                       cudl_status status)
{
    struct recent_library *place = status == CUDL_SUCCESS ? claim_place_of(*library) : NULL;
    if (place) {
        place->library = load->original.data ? *library : NULL;
        if (load->original.data)
            place->summary = cudli_image_summarize(load->original.data);
        atomic_store_explicit(&place->busy, false, memory_order_release);
    }
    return cudli_image_load_finish(load, status);
}

static cudl_status explain_library_use(size_t slot, cudl_library library, cudl_status status)
{
    bool no_code = status == CUDL_ERROR_NO_BINARY_FOR_GPU;
    struct recent_library *place = no_code ? claim_place_of(library) : NULL;
    if (!place)
        return status;
    struct cudli_image_summary summary = place->summary;
    bool known = place->library == library;
    atomic_store_explicit(&place->busy, false, memory_order_release);
    return known ? cudli_image_explain_no_code(slot, &summary) : status;
}

static cudl_status library_get_module(cudl_module *module, cudl_library library)
{
    return explain_library_use(CUDLI_SLOT(LibraryGetModule), library,
                               cudli_unguarded.LibraryGetModule(module, library));
}

static cudl_status library_get_kernel(cudl_library_kernel *kernel, cudl_library library,
                                      const char *name)
{
    return explain_library_use(CUDLI_SLOT(LibraryGetKernel), library,
                               cudli_unguarded.LibraryGetKernel(kernel, library, name));
}

/*
 * The carried image is freed after the call, so the driver must not be told that the caller keeps
 * it. Without that option the driver makes its own copy.
 */
static cudl_status load_carried_library(const struct cudli_image_load *load, cudl_library *library,
                                        const int *options, void **values, unsigned count)
{
    enum {
        MOST_OPTIONS = 16
    };
    int kept_options[MOST_OPTIONS];
    void *kept_values[MOST_OPTIONS];
    unsigned kept = 0;
    if (count > MOST_OPTIONS || (count > 0 && (!options || !values)))
        return cudli_fail_entry(CUDL_ERROR_INVALID_VALUE, "%s: the library options are not valid.",
                                cudli_row_name(&cudli_driver_registry, load->slot));
    for (unsigned i = 0; i < count; i++) {
        kept_options[kept] = options[i];
        kept_values[kept] = values[i];
        kept += options[i] != CUDL_LIBRARY_BINARY_IS_PRESERVED;
    }
    return cudli_unguarded.LibraryLoadData(library, load->replacement, (void *)load->options,
                                           load->values, load->option_count, kept_options,
                                           kept_values, kept);
}

static cudl_status library_load_data(cudl_library *library, const void *image, void *jit_options,
                                     void **jit_values, unsigned jit_count, void *options,
                                     void **values, unsigned count)
{
    struct cudli_image_load load = {CUDLI_SLOT(LibraryLoadData), CUDLI_FOR_LIBRARY, jit_count,
                                    jit_options, .values = jit_values};
    CUDLI_RETURN_ON_ERROR(cudli_image_load_data(&load, image, 0));
    cudl_status status =
        load.replacement ? load_carried_library(&load, library, options, values, count)
                         : cudli_unguarded.LibraryLoadData(library, image, jit_options, jit_values,
                                                           jit_count, options, values, count);
    return finish_library_load(&load, library, status);
}

static cudl_status library_load_file(cudl_library *library, const char *path, void *jit_options,
                                     void **jit_values, unsigned jit_count, void *options,
                                     void **values, unsigned count)
{
    struct cudli_image_load load = {CUDLI_SLOT(LibraryLoadFromFile), CUDLI_FOR_LIBRARY, jit_count,
                                    jit_options, .values = jit_values};
    CUDLI_RETURN_ON_ERROR(cudli_image_load_file(&load, path));
    cudl_status status =
        load.replacement
            ? load_carried_library(&load, library, options, values, count)
            : cudli_unguarded.LibraryLoadFromFile(library, path, jit_options, jit_values, jit_count,
                                                  options, values, count);
    return finish_library_load(&load, library, status);
}

void cudli_guard_library_images(const struct cudli_state *state, cudl_table *table)
{
    CUDLI_GUARD_ENTRY(LibraryLoadData, library_load_data);
    CUDLI_GUARD_ENTRY(LibraryLoadFromFile, library_load_file);
    CUDLI_GUARD_ENTRY(LibraryGetModule, library_get_module);
    CUDLI_GUARD_ENTRY(LibraryGetKernel, library_get_kernel);
}
