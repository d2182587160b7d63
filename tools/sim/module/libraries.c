/*
 * Libraries: device code that belongs to no context. A library becomes a module in each context
 * that uses it. The image is read once for each kind of device when the library is loaded, but a
 * fault in the code is reported only when the code is first needed, as under lazy loading.
 */
#include "library.h"

#include "graph/graph.h"
#include "memory/memory.h"

/* Layout of the wrapper that nvcc puts around a fatbin. */
struct wrapper {
    uint32_t magic;
    uint32_t version;
    const char *fatbin;
    const char *const
        *parts; /* version 2: the relocatable fatbins that were linked; NULL ends it */
};

static const struct wrapper *as_wrapper(const char *bytes, size_t size)
{
    return size == SIZE_MAX && strncmp(bytes, "\xb1\x43\x62\x46", 4) == 0 ? (const void *)bytes
                                                                          : NULL;
}

static cudl_status read_wrapped(const struct wrapper *wrapper, struct sim_jit *jit,
                                struct sim_image *image)
{
    if (!wrapper->fatbin || wrapper->version < 1 || wrapper->version > 2)
        return CUDL_ERROR_INVALID_IMAGE;
    cudl_status status = sim_image_read(wrapper->fatbin, SIZE_MAX, jit, image);
    if (status != CUDL_ERROR_NO_BINARY_FOR_GPU || wrapper->version < 2 || !wrapper->parts)
        return status;
    for (const char *const *part = wrapper->parts; *part; part++) {
        status = sim_image_read(*part, SIZE_MAX, jit, image);
        CUDLI_RETURN_ON_ERROR(status);
    }
    return status;
}

/* Devices of one compute capability share a reading. */
static struct sim_reading *reading_for(const struct sim_library *library, cudl_device device)
{
    return &library->readings[library->reading_of[device]];
}

static cudl_status read_for_devices(struct sim_library *library, const char *bytes, size_t size,
                                    struct sim_jit *jit)
{
    const struct wrapper *wrapper = as_wrapper(bytes, size);
    library->readings = calloc((size_t)sim.device_count, sizeof *library->readings);
    if (!library->readings)
        return CUDL_ERROR_OUT_OF_MEMORY;
    for (cudl_device device = 0; device < sim.device_count; device++) {
        size_t place = 0;
        while (place < library->reading_count &&
               library->readings[place].image.capability != sim_capability(device))
            place++;
        library->reading_of[device] = (unsigned char)place;
        if (place < library->reading_count)
            continue;
        struct sim_reading *reading = &library->readings[library->reading_count++];
        reading->image.capability = sim_capability(device);
        reading->status = wrapper ? read_wrapped(wrapper, jit, &reading->image)
                                  : sim_image_read(bytes, size, jit, &reading->image);
        if (reading->status == CUDL_SUCCESS)
            reading->status = sim_image_resolve(&reading->image, jit);
        if (reading->status == CUDL_ERROR_INVALID_IMAGE ||
            reading->status == CUDL_ERROR_OUT_OF_MEMORY)
            return reading->status;
    }
    return CUDL_SUCCESS;
}

cudl_status sim_library_image(const struct sim_library *library, cudl_device device,
                              const struct sim_image **image)
{
    *image = &reading_for(library, device)->image;
    return reading_for(library, device)->status;
}

cudl_status sim_library_any_image(const struct sim_library *library, const struct sim_image **image)
{
    for (cudl_device device = 0; device < sim.device_count; device++)
        if (sim_library_image(library, device, image) == CUDL_SUCCESS)
            return CUDL_SUCCESS;
    return library->readings[0].status;
}

/* Creates the kernel handles and the managed variables, which all contexts share. */
static cudl_status add_shared_symbols(struct sim_library *library)
{
    const struct sim_image *image;
    if (sim_library_any_image(library, &image) != CUDL_SUCCESS)
        return CUDL_SUCCESS;
    library->symbols = calloc(image->count + 1, sizeof *library->symbols);
    if (!library->symbols)
        return CUDL_ERROR_OUT_OF_MEMORY;
    library->symbol_count = image->count;
    for (size_t i = 0; i < image->count; i++) {
        const struct sim_symbol *symbol = &image->symbols[i];
        if (symbol->defined && symbol->kind == SIM_KERNEL)
            CUDLI_RETURN_ON_ERROR(sim_kernel_new(library, symbol, &library->symbols[i].kernel));
        if (symbol->defined && symbol->managed && symbol->bytes)
            CUDLI_RETURN_ON_ERROR(sim_variable_new(NULL, symbol, &library->symbols[i].address));
    }
    return CUDL_SUCCESS;
}

const struct sim_library_symbol *sim_library_find(const struct sim_library *library,
                                                  const char *name)
{
    static const struct sim_library_symbol none;
    const struct sim_image *image;
    const struct sim_symbol *symbol =
        sim_library_any_image(library, &image) == CUDL_SUCCESS ? sim_image_find(image, name) : NULL;
    return symbol ? &library->symbols[symbol - image->symbols] : &none;
}

static void release(void *object)
{
    struct sim_library *library = object;
    for (size_t i = 0; i < library->module_count; i++)
        sim_object_delete(sim_object_follow(SIM_MODULE, library->modules[i]));
    for (size_t i = 0; i < library->symbol_count; i++) {
        sim_object_delete(library->symbols[i].kernel);
        sim_variable_delete(library->symbols[i].address);
    }
    for (size_t i = 0; i < library->reading_count; i++)
        sim_image_clear(&library->readings[i].image);
    free(library->modules);
    free(library->symbols);
    free(library->readings);
}

cudl_status sim_library_module(struct sim_library *library, struct sim_context *context,
                               struct sim_module **module)
{
    size_t vacant = library->module_count;
    for (size_t i = 0; i < library->module_count; i++) {
        *module = sim_object_follow(SIM_MODULE, library->modules[i]);
        if (*module && (*module)->object.context == context)
            return CUDL_SUCCESS;
        vacant = *module ? vacant : i;
    }
    const struct sim_image *image;
    CUDLI_RETURN_ON_ERROR(sim_library_image(library, context->device, &image));
    if (!sim_grow(&library->modules, library->module_count, sizeof *library->modules))
        return CUDL_ERROR_OUT_OF_MEMORY;
    CUDLI_RETURN_ON_ERROR(sim_module_of_library(library, image, context, module));
    library->modules[vacant] = sim_refer(*module);
    library->module_count += vacant == library->module_count;
    return CUDL_SUCCESS;
}

static cudl_status load_in_every_context(struct sim_library *library)
{
    struct sim_context *context;
    struct sim_module *module;
    for (size_t i = 0; (context = sim_object_next(SIM_CONTEXT, &i));)
        if (context->alive)
            CUDLI_RETURN_ON_ERROR(sim_library_module(library, context, &module));
    return CUDL_SUCCESS;
}

static cudl_status check_options(unsigned count, const int *options, void **values)
{
    if (count && (!options || !values))
        return CUDL_ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < count; i++)
        if (options[i] != CUDL_LIBRARY_HOST_UNIVERSAL_FUNCTION_AND_DATA_TABLE &&
            options[i] != CUDL_LIBRARY_BINARY_IS_PRESERVED)
            return CUDL_ERROR_INVALID_VALUE;
    return CUDL_SUCCESS;
}

static cudl_status load(cudl_library *handle, const char *bytes, size_t size, struct sim_jit *jit)
{
    if (!handle || !bytes)
        return CUDL_ERROR_INVALID_VALUE;
    struct sim_library *library = sim_object_new(SIM_LIBRARY, sizeof *library, NULL, release);
    cudl_status status =
        library ? read_for_devices(library, bytes, size, jit) : CUDL_ERROR_OUT_OF_MEMORY;
    if (status == CUDL_SUCCESS)
        status = add_shared_symbols(library);
    if (status == CUDL_SUCCESS && !sim_loads_lazily())
        status = load_in_every_context(library);
    if (status == CUDL_SUCCESS)
        *handle = library->object.handle;
    else
        sim_object_delete(library);
    return sim_jit_finish(jit, status);
}

cudl_status sim_cuLibraryLoadData(cudl_library *handle, const void *image, void *jit_options,
                                  void **jit_values, unsigned jit_count, void *options,
                                  void **values, unsigned count)
{
    struct sim_jit jit;
    CUDLI_RETURN_ON_ERROR(sim_jit_start(jit_count, jit_options, jit_values, &jit));
    CUDLI_RETURN_ON_ERROR(check_options(count, options, values));
    return load(handle, image, SIZE_MAX, &jit);
}

cudl_status sim_cuLibraryLoadFromFile(cudl_library *handle, const char *path, void *jit_options,
                                      void **jit_values, unsigned jit_count, void *options,
                                      void **values, unsigned count)
{
    struct sim_jit jit;
    char *bytes;
    size_t size;
    CUDLI_RETURN_ON_ERROR(sim_jit_start(jit_count, jit_options, jit_values, &jit));
    CUDLI_RETURN_ON_ERROR(check_options(count, options, values));
    CUDLI_RETURN_ON_ERROR(sim_read_file(path, &bytes, &size));
    cudl_status status = load(handle, bytes, size, &jit);
    free(bytes);
    return status;
}

static cudl_status get(const void *output, cudl_library handle, struct sim_library **library)
{
    *library = sim_object_find(SIM_LIBRARY, handle);
    if (!output)
        return CUDL_ERROR_INVALID_VALUE;
    return *library ? CUDL_SUCCESS : CUDL_ERROR_INVALID_HANDLE;
}

/* For a call that needs the library's code, and no context. */
static cudl_status get_loaded(const void *output, cudl_library handle, struct sim_library **library)
{
    const struct sim_image *image;
    CUDLI_RETURN_ON_ERROR(get(output, handle, library));
    return sim_library_any_image(*library, &image);
}

/* Waiting lets the lock go, so the library is looked up again after each wait. */
cudl_status sim_cuLibraryUnload(cudl_library handle)
{
    struct sim_library *library;
    CUDLI_RETURN_ON_ERROR(get(&handle, handle, &library));
    struct sim_reference reference = sim_refer(library);
    for (size_t i = 0; library && i < library->module_count; i++) {
        const struct sim_module *module = sim_object_follow(SIM_MODULE, library->modules[i]);
        if (!module)
            continue;
        sim.freed_in_use += sim_pending_uses(module->object.id);
        sim_wait(sim_context_mark(module->object.context));
        library = sim_object_follow(SIM_LIBRARY, reference);
    }
    sim_object_delete(library);
    return CUDL_SUCCESS;
}

cudl_status sim_cuLibraryGetKernel(cudl_library_kernel *found, cudl_library handle,
                                   const char *name)
{
    struct sim_library *library;
    CUDLI_RETURN_ON_ERROR(get_loaded(name ? found : NULL, handle, &library));
    const struct sim_kernel *kernel = sim_library_find(library, name)->kernel;
    if (!kernel)
        return CUDL_ERROR_NOT_FOUND;
    *found = kernel->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuLibraryGetKernelCount(unsigned *count, cudl_library handle)
{
    struct sim_library *library;
    CUDLI_RETURN_ON_ERROR(get_loaded(count, handle, &library));
    *count = 0;
    for (size_t i = 0; i < library->symbol_count; i++)
        *count += library->symbols[i].kernel != NULL;
    return CUDL_SUCCESS;
}

cudl_status sim_cuLibraryEnumerateKernels(cudl_library_kernel *kernels, unsigned room,
                                          cudl_library handle)
{
    struct sim_library *library;
    CUDLI_RETURN_ON_ERROR(get_loaded(kernels, handle, &library));
    for (size_t i = 0, count = 0; i < library->symbol_count && count < room; i++)
        if (library->symbols[i].kernel)
            kernels[count++] = library->symbols[i].kernel->object.handle;
    return CUDL_SUCCESS;
}

static cudl_status get_module(const void *output, cudl_library handle, struct sim_module **module)
{
    struct sim_library *library;
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(get(output, handle, &library));
    CUDLI_RETURN_ON_ERROR(sim_current(&context));
    return sim_library_module(library, context, module);
}

cudl_status sim_cuLibraryGetModule(cudl_module *found, cudl_library handle)
{
    struct sim_module *module;
    CUDLI_RETURN_ON_ERROR(get_module(found, handle, &module));
    *found = module->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuLibraryGetGlobal(cudl_device_ptr *address, size_t *bytes, cudl_library handle,
                                   const char *name)
{
    struct sim_module *module;
    CUDLI_RETURN_ON_ERROR(get_module(address || bytes ? name : NULL, handle, &module));
    return sim_cuModuleGetGlobal_v2(address, bytes, module->object.handle, name);
}

cudl_status sim_cuLibraryGetManaged(cudl_device_ptr *address, size_t *bytes, cudl_library handle,
                                    const char *name)
{
    struct sim_library *library;
    CUDLI_RETURN_ON_ERROR(get_loaded(address || bytes ? name : NULL, handle, &library));
    const struct sim_region *region = sim_region_at(sim_library_find(library, name)->address);
    if (!region)
        return CUDL_ERROR_NOT_FOUND;
    SIM_GIVE(address, region->address);
    SIM_GIVE(bytes, region->bytes);
    return CUDL_SUCCESS;
}

/* Only code that the driver links with a host table has unified functions. */
cudl_status sim_cuLibraryGetUnifiedFunction(void **address, cudl_library handle, const char *name)
{
    struct sim_library *library;
    CUDLI_RETURN_ON_ERROR(get_loaded(name ? address : NULL, handle, &library));
    return CUDL_ERROR_NOT_FOUND;
}
