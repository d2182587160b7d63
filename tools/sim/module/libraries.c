/*
 * Libraries: device code that belongs to no context. A library becomes a module in each context
 * that uses it. The image is read once for each kind of device when the library is loaded, but a
 * bad image is reported only when its code is first needed, as under lazy loading.
 */
#include "library.h"

#include "graph/graph.h"
#include "memory/memory.h"

#include "code/support.h"

/* If the linked image does not suit the device, the driver links its relocatable inputs again. */
static cudl_status read_wrapped(const struct cudli_fatbin_wrapper *wrapper, struct sim_jit *jit,
                                struct sim_image *image)
{
    if (!wrapper->fatbin || wrapper->version < 1 || wrapper->version > 2)
        return CUDL_ERROR_INVALID_IMAGE;
    cudl_status status = sim_image_read(cudli_image_measure(wrapper->fatbin), jit, image);
    if (status != CUDL_ERROR_NO_BINARY_FOR_GPU || wrapper->version < 2 || !wrapper->inputs)
        return status;
    image->linking = true;
    for (const char *const *input = wrapper->inputs; *input; input++) {
        status = sim_image_read(cudli_image_measure(*input), jit, image);
        CUDLI_RETURN_ON_ERROR(status);
    }
    return status;
}

/* What a library is loaded from: one of nvcc's wrappers if there is one, or else an image. */
struct sim_source {
    const struct cudli_fatbin_wrapper *wrapper;
    struct cudli_view code;
};

/* Devices of one compute capability share a reading. */
static struct sim_reading *reading_for(const struct sim_library *library, cudl_device device)
{
    return &library->readings[library->reading_of[device]];
}

static cudl_status read_for_devices(struct sim_library *library, struct sim_source source,
                                    struct sim_jit *jit)
{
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
        reading->status = source.wrapper ? read_wrapped(source.wrapper, jit, &reading->image)
                                         : sim_image_read(source.code, jit, &reading->image);
        if (reading->status == CUDL_SUCCESS)
            reading->status = sim_image_resolve(&reading->image, jit);
        if (reading->status == CUDL_ERROR_OUT_OF_MEMORY)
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
    return sim_library_image(library, 0, image);
}

/* Creates the kernel handles and the managed variables, which all contexts share. */
static cudl_status add_shared_symbols(struct sim_library *library)
{
    const struct sim_image *image;
    if (sim_library_any_image(library, &image) != CUDL_SUCCESS)
        return CUDL_SUCCESS;
    library->symbols = calloc(image->declared.count + 1, sizeof *library->symbols);
    if (!library->symbols)
        return CUDL_ERROR_OUT_OF_MEMORY;
    library->symbol_count = image->declared.count;
    for (size_t i = 0; i < image->declared.count; i++) {
        const struct cudli_symbol *symbol = &image->declared.symbols[i];
        if (sim_image_find(image, symbol->name) != symbol)
            continue;
        if (symbol->kind == CUDLI_SYMBOL_KERNEL)
            CUDLI_RETURN_ON_ERROR(sim_kernel_new(library, symbol, &library->symbols[i].kernel));
        if (symbol->managed && symbol->bytes)
            CUDLI_RETURN_ON_ERROR(sim_variable_new(NULL, symbol, &library->symbols[i].address));
    }
    return CUDL_SUCCESS;
}

const struct sim_library_symbol *sim_library_find(const struct sim_library *library,
                                                  const char *name)
{
    static const struct sim_library_symbol none;
    const struct sim_image *image;
    const struct cudli_symbol *symbol =
        sim_library_any_image(library, &image) == CUDL_SUCCESS ? sim_image_find(image, name) : NULL;
    return symbol ? &library->symbols[symbol - image->declared.symbols] : &none;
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

static cudl_status load(cudl_library *handle, struct sim_source source, struct sim_jit *jit)
{
    if (!handle)
        return CUDL_ERROR_INVALID_VALUE;
    struct sim_library *library = sim_object_new(SIM_LIBRARY, sizeof *library, NULL, release);
    cudl_status status =
        library ? read_for_devices(library, source, jit) : CUDL_ERROR_OUT_OF_MEMORY;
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
    if (!image)
        return CUDL_ERROR_INVALID_VALUE;
    if (strncmp(image, CUDLI_WRAPPER_MAGIC, 4) == 0)
        return load(handle, (struct sim_source){.wrapper = image}, &jit);
    return load(handle, (struct sim_source){.code = cudli_image_measure(image)}, &jit);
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
    cudl_status status = load(handle, (struct sim_source){.code = {bytes, size}}, &jit);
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
    CUDLI_RETURN_ON_ERROR(sim_capture_check_unsafe());
    struct sim_reference reference = sim_refer(library);
    for (size_t i = 0; library && i < library->module_count; i++) {
        const struct sim_module *module = sim_object_follow(SIM_MODULE, library->modules[i]);
        if (!module)
            continue;
        sim.freed_in_use += sim_pending_uses(module->object.id);
        sim_wait(sim_context_point(module->object.context));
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
    CUDLI_RETURN_ON_ERROR(get(count, handle, &library));
    *count = 0;
    for (size_t i = 0; i < library->symbol_count; i++)
        *count += library->symbols[i].kernel != NULL;
    return CUDL_SUCCESS;
}

cudl_status sim_cuLibraryEnumerateKernels(cudl_library_kernel *kernels, unsigned room,
                                          cudl_library handle)
{
    struct sim_library *library;
    CUDLI_RETURN_ON_ERROR(get(kernels, handle, &library));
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
    return sim_library_find(library, name)->kernel ? CUDL_ERROR_INVALID_VALUE
                                                   : CUDL_ERROR_NOT_FOUND;
}
