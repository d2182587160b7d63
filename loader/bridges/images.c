/*
 * The entries that hand the driver device code. Each looks at the image first. An image that the
 * driver takes goes to it untouched, and any other is carried (code/carry.h).
 */
#include "abi/constants.h"
#include "bridges.h"
#include "code/cubin.h"
#include "image_load.h"

typedef cudl_status load_data_fn(cudl_module *, const void *);
typedef cudl_status link_data_fn(cudl_link_state, int, void *, size_t, const char *, unsigned,
                                 void *, void **);
typedef cudl_status link_file_fn(cudl_link_state, int, const char *, unsigned, void *, void **);

cudl_table cudli_unguarded;

static cudl_status load_from_memory(size_t slot, cudl_module *module, const void *image)
{
    struct cudli_image_load load = {.slot = slot};
    CUDLI_RETURN_ON_ERROR(cudli_image_load_data(&load, image, 0));
    load_data_fn *call = (load_data_fn *)cudli_slot_get(&cudli_unguarded, slot);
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
        &load, cudli_unguarded.ModuleLoadDataEx(module, image, count, options, values));
}

static cudl_status module_load_file(cudl_module *module, const char *path)
{
    struct cudli_image_load load = {.slot = CUDLI_SLOT(ModuleLoad)};
    CUDLI_RETURN_ON_ERROR(cudli_image_load_file(&load, path));
    return cudli_image_load_finish(
        &load, load.replacement ? cudli_unguarded.ModuleLoadData(module, load.replacement)
                                : cudli_unguarded.ModuleLoad(module, path));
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
    link_data_fn *call = (link_data_fn *)cudli_slot_get(&cudli_unguarded, slot);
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
    link_file_fn *from_file = (link_file_fn *)cudli_slot_get(&cudli_unguarded, slot);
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
    return link_file(CUDLI_SLOT(LinkAddFile), cudli_unguarded.LinkAddData, state, type, path, count,
                     options, values);
}

static cudl_status link_file_v2(cudl_link_state state, int type, const char *path, unsigned count,
                                void *options, void **values)
{
    return link_file(CUDLI_SLOT(LinkAddFile_v2), cudli_unguarded.LinkAddData_v2, state, type, path,
                     count, options, values);
}

static cudl_status link_complete_under_cap(cudl_link_state state, void **cubin, size_t *size)
{
    size_t unwanted = 0;
    size = size ? size : &unwanted;
    CUDLI_RETURN_ON_ERROR(cudli_unguarded.LinkComplete(state, cubin, size));
    if (cubin && *cubin)
        cudli_cubin_note_cap(*cubin, *size, cudli_state->version);
    return CUDL_SUCCESS;
}

void cudli_guard_images(const struct cudli_state *state, cudl_table *table)
{
    cudli_unguarded = *table;
    CUDLI_GUARD_ENTRY(ModuleLoad, module_load_file);
    CUDLI_GUARD_ENTRY(ModuleLoadData, module_load_data);
    CUDLI_GUARD_ENTRY(ModuleLoadDataEx, module_load_data_ex);
    CUDLI_GUARD_ENTRY(ModuleLoadFatBinary, module_load_fatbin);
    CUDLI_GUARD_ENTRY(LinkAddData, link_data_v1);
    CUDLI_GUARD_ENTRY(LinkAddData_v2, link_data_v2);
    CUDLI_GUARD_ENTRY(LinkAddFile, link_file_v1);
    CUDLI_GUARD_ENTRY(LinkAddFile_v2, link_file_v2);
    if (state->version < state->search.version)
        CUDLI_GUARD_ENTRY(LinkComplete, link_complete_under_cap);
    cudli_guard_library_images(state, table);
}
