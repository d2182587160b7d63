/*
 * The entries that hand the driver device code. Each looks at the image first. An image that the
 * driver takes goes to the same call, untouched. Any other is carried (code/carry.h), and the
 * result goes to the form of the call that takes memory.
 */
#include "abi/constants.h"
#include "bridges.h"
#include "image_load.h"

typedef cudl_status load_data_fn(cudl_module *, const void *);
typedef cudl_status link_data_fn(cudl_link_state, int, void *, size_t, const char *, unsigned,
                                 void *, void **);
typedef cudl_status link_file_fn(cudl_link_state, int, const char *, unsigned, void *, void **);

/* The table as it was before this file's entries went in, with the other guards in place. */
static cudl_table unguarded;

static cudl_status load_from_memory(size_t slot, cudl_module *module, const void *image)
{
    struct cudli_image_load load = {.slot = slot};
    CUDLI_RETURN_ON_ERROR(cudli_image_load_data(&load, image, 0));
    load_data_fn *call = (load_data_fn *)cudli_slot_get(&unguarded, slot);
    return cudli_image_load_finish(&load,
                                   call(module, load.replacement ? load.replacement : image));
}

static cudl_status module_load_data(cudl_module *module, const void *image)
{
    return load_from_memory(CUDLI_SLOT(ModuleLoadData), module, image);
}

static cudl_status module_load_fatbin(cudl_module *module, const void *image)
{
    return load_from_memory(CUDLI_SLOT(ModuleLoadFatBinary), module, image);
}

static cudl_status module_load_data_ex(cudl_module *module, const void *image, unsigned count,
                                       void *options, void **values)
{
    struct cudli_image_load load = {CUDLI_SLOT(ModuleLoadDataEx), CUDLI_FOR_MODULE, count, options,
                                    .values = values};
    CUDLI_RETURN_ON_ERROR(cudli_image_load_data(&load, image, 0));
    image = load.replacement ? load.replacement : image;
    return cudli_image_load_finish(
        &load, unguarded.ModuleLoadDataEx(module, image, count, options, values));
}

static cudl_status module_load_file(cudl_module *module, const char *path)
{
    struct cudli_image_load load = {.slot = CUDLI_SLOT(ModuleLoad)};
    CUDLI_RETURN_ON_ERROR(cudli_image_load_file(&load, path));
    return cudli_image_load_finish(&load, load.replacement
                                              ? unguarded.ModuleLoadData(module, load.replacement)
                                              : unguarded.ModuleLoad(module, path));
}

/* LTO-IR, the one other type of input, has no older form. */
static bool can_carry_input(int type)
{
    return type >= CUDL_JIT_INPUT_CUBIN && type <= CUDL_JIT_INPUT_LIBRARY;
}

static cudl_status link_data(size_t slot, cudl_link_state state, int type, void *data, size_t size,
                             const char *name, unsigned count, void *options, void **values)
{
    struct cudli_image_load load = {slot, CUDLI_FOR_LINKER, count, options, .values = values};
    if (can_carry_input(type) && (size > 0 || type <= CUDL_JIT_INPUT_FATBINARY))
        CUDLI_RETURN_ON_ERROR(cudli_image_load_data(&load, data, size));
    if (load.replacement) {
        data = (void *)load.replacement;
        size = load.replacement_size ? load.replacement_size : size;
    }
    link_data_fn *call = (link_data_fn *)cudli_slot_get(&unguarded, slot);
    return cudli_image_load_finish(&load,
                                   call(state, type, data, size, name, count, options, values));
}

static cudl_status link_file(size_t slot, link_data_fn *from_memory, cudl_link_state state,
                             int type, const char *path, unsigned count, void *options,
                             void **values)
{
    struct cudli_image_load load = {slot, CUDLI_FOR_LINKER, count, options, .values = values};
    if (can_carry_input(type))
        CUDLI_RETURN_ON_ERROR(cudli_image_load_file(&load, path));
    link_file_fn *from_file = (link_file_fn *)cudli_slot_get(&unguarded, slot);
    cudl_status status = load.replacement
                             ? from_memory(state, type, (void *)load.replacement,
                                           load.replacement_size, path, count, options, values)
                             : from_file(state, type, path, count, options, values);
    return cudli_image_load_finish(&load, status);
}

static cudl_status link_data_v1(cudl_link_state state, int type, void *data, size_t size,
                                const char *name, unsigned count, void *options, void **values)
{
    return link_data(CUDLI_SLOT(LinkAddData), state, type, data, size, name, count, options,
                     values);
}

static cudl_status link_data_v2(cudl_link_state state, int type, void *data, size_t size,
                                const char *name, unsigned count, void *options, void **values)
{
    return link_data(CUDLI_SLOT(LinkAddData_v2), state, type, data, size, name, count, options,
                     values);
}

static cudl_status link_file_v1(cudl_link_state state, int type, const char *path, unsigned count,
                                void *options, void **values)
{
    return link_file(CUDLI_SLOT(LinkAddFile), unguarded.LinkAddData, state, type, path, count,
                     options, values);
}

static cudl_status link_file_v2(cudl_link_state state, int type, const char *path, unsigned count,
                                void *options, void **values)
{
    return link_file(CUDLI_SLOT(LinkAddFile_v2), unguarded.LinkAddData_v2, state, type, path, count,
                     options, values);
}

/*
 * The carried image is freed after the call, so the driver must not be told that the caller keeps
 * it. Without that option the driver makes its own copy.
 */
static cudl_status load_carried_library(const struct cudli_image_load *load, cudl_library *library,
                                        const int *options, void **values, unsigned count)
{
    enum {
        BINARY_IS_PRESERVED = 1,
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
        kept += options[i] != BINARY_IS_PRESERVED;
    }
    return unguarded.LibraryLoadData(library, load->replacement, (void *)load->options,
                                     load->values, load->option_count, kept_options, kept_values,
                                     kept);
}

static cudl_status library_load_data(cudl_library *library, const void *image, void *jit_options,
                                     void **jit_values, unsigned jit_count, void *options,
                                     void **values, unsigned count)
{
    struct cudli_image_load load = {CUDLI_SLOT(LibraryLoadData), CUDLI_FOR_LIBRARY, jit_count,
                                    jit_options, .values = jit_values};
    CUDLI_RETURN_ON_ERROR(cudli_image_load_data(&load, image, 0));
    cudl_status status = load.replacement
                             ? load_carried_library(&load, library, options, values, count)
                             : unguarded.LibraryLoadData(library, image, jit_options, jit_values,
                                                         jit_count, options, values, count);
    return cudli_image_load_finish(&load, status);
}

static cudl_status library_load_file(cudl_library *library, const char *path, void *jit_options,
                                     void **jit_values, unsigned jit_count, void *options,
                                     void **values, unsigned count)
{
    struct cudli_image_load load = {CUDLI_SLOT(LibraryLoadFromFile), CUDLI_FOR_LIBRARY, jit_count,
                                    jit_options, .values = jit_values};
    CUDLI_RETURN_ON_ERROR(cudli_image_load_file(&load, path));
    cudl_status status = load.replacement
                             ? load_carried_library(&load, library, options, values, count)
                             : unguarded.LibraryLoadFromFile(library, path, jit_options, jit_values,
                                                             jit_count, options, values, count);
    return cudli_image_load_finish(&load, status);
}

void cudli_guard_images(const struct cudli_state *state, cudl_table *table)
{
    unguarded = *table;
#define GUARD(member, entry) \
    table->member =          \
        state->states[CUDLI_SLOT(member)] == CUDL_SYMBOL_MISSING ? table->member : (entry)
    GUARD(ModuleLoad, module_load_file);
    GUARD(ModuleLoadData, module_load_data);
    GUARD(ModuleLoadDataEx, module_load_data_ex);
    GUARD(ModuleLoadFatBinary, module_load_fatbin);
    GUARD(LinkAddData, link_data_v1);
    GUARD(LinkAddData_v2, link_data_v2);
    GUARD(LinkAddFile, link_file_v1);
    GUARD(LinkAddFile_v2, link_file_v2);
    GUARD(LibraryLoadData, library_load_data);
    GUARD(LibraryLoadFromFile, library_load_file);
#undef GUARD
}
