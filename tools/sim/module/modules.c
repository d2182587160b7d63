/* Loading modules, and finding what is in them. */
#include "graph/graph.h"
#include "library.h"
#include "memory/memory.h"

#include "base/process.h"
#include "code/support.h"

cudl_status sim_variable_new(struct sim_context *context, const struct cudli_symbol *symbol,
                             cudl_device_ptr *address)
{
    struct sim_region *region;
    CUDLI_RETURN_ON_ERROR(sim_region_add(
        &(struct sim_region){.kind = symbol->managed ? SIM_REGION_MANAGED : SIM_REGION_GLOBAL,
                             .bytes = symbol->bytes,
                             .context = context,
                             .device = context ? context->device : 0,
                             .variable = true},
        &region));
    memset(region->host, 0, symbol->bytes);
    if (symbol->initial)
        memcpy(region->host, symbol->initial, symbol->initial_bytes);
    *address = region->address;
    return CUDL_SUCCESS;
}

void sim_variable_delete(cudl_device_ptr address)
{
    if (address)
        sim_region_remove(sim_region_at(address));
}

static void release(void *object)
{
    struct sim_module *module = object;
    for (size_t i = 0; module->symbols && i < module->image->declared.count; i++) {
        sim_object_delete(module->symbols[i].function);
        if (!(module->library && module->image->declared.symbols[i].managed))
            sim_variable_delete(module->symbols[i].address);
    }
    free(module->symbols);
    sim_image_clear(&module->own_image);
}

/* Every module gets variables of its own, except for the managed ones of a library. */
static cudl_status add_symbols(struct sim_module *module)
{
    const struct sim_image *image = module->image;
    module->symbols = calloc(image->declared.count + 1, sizeof *module->symbols);
    if (!module->symbols)
        return CUDL_ERROR_OUT_OF_MEMORY;
    for (size_t i = 0; i < image->declared.count; i++) {
        const struct cudli_symbol *symbol = &image->declared.symbols[i];
        struct sim_module_symbol *made = &module->symbols[i];
        if (sim_image_find(image, symbol->name) != symbol)
            continue;
        if (symbol->kind == CUDLI_SYMBOL_KERNEL)
            CUDLI_RETURN_ON_ERROR(sim_function_new(module, symbol, &made->function));
        else if (symbol->managed && module->library)
            made->address = sim_library_find(module->library, symbol->name)->address;
        else if (symbol->kind == CUDLI_SYMBOL_VARIABLE && symbol->bytes)
            CUDLI_RETURN_ON_ERROR(sim_variable_new(module->object.context, symbol, &made->address));
    }
    return CUDL_SUCCESS;
}

cudl_status sim_module_of_library(struct sim_library *library, const struct sim_image *image,
                                  struct sim_context *context, struct sim_module **module)
{
    *module = sim_object_new(SIM_MODULE, sizeof **module, context, release);
    if (!*module)
        return CUDL_ERROR_OUT_OF_MEMORY;
    (*module)->object.internal = true;
    (*module)->library = library;
    (*module)->image = image;
    cudl_status status = add_symbols(*module);
    if (status != CUDL_SUCCESS)
        sim_object_delete(*module);
    return status;
}

static cudl_status fill(struct sim_module *module, struct cudli_view code, struct sim_jit *jit)
{
    struct sim_image *image = &module->own_image;
    module->image = image;
    image->capability = sim_capability(module->object.context->device);
    CUDLI_RETURN_ON_ERROR(sim_image_read(code, jit, image));
    CUDLI_RETURN_ON_ERROR(sim_image_resolve(image, jit));
    return add_symbols(module);
}

static cudl_status load(cudl_module *handle, struct cudli_view code, struct sim_jit *jit)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_current(&context));
    if (!handle || !code.data)
        return CUDL_ERROR_INVALID_VALUE;
    struct sim_module *module = sim_object_new(SIM_MODULE, sizeof *module, context, release);
    cudl_status status = module ? fill(module, code, jit) : CUDL_ERROR_OUT_OF_MEMORY;
    if (status == CUDL_SUCCESS)
        *handle = module->object.handle;
    else
        sim_object_delete(module);
    return status;
}

cudl_status sim_cuModuleLoadDataEx(cudl_module *handle, const void *image, unsigned count,
                                   void *options, void **values)
{
    struct sim_jit jit;
    CUDLI_RETURN_ON_ERROR(sim_jit_start(count, options, values, &jit));
    struct cudli_view code = image ? cudli_image_measure(image) : (struct cudli_view){0};
    return sim_jit_finish(&jit, load(handle, code, &jit));
}

cudl_status sim_cuModuleLoadData(cudl_module *handle, const void *image)
{
    return sim_cuModuleLoadDataEx(handle, image, 0, NULL, NULL);
}

cudl_status sim_cuModuleLoadFatBinary(cudl_module *handle, const void *image)
{
    return sim_cuModuleLoadData(handle, image);
}

cudl_status sim_cuModuleLoad(cudl_module *handle, const char *path)
{
    char *bytes;
    size_t size;
    CUDLI_RETURN_ON_ERROR(sim_require_context());
    CUDLI_RETURN_ON_ERROR(sim_read_file(path, &bytes, &size));
    cudl_status status = load(handle, (struct cudli_view){bytes, size}, &(struct sim_jit){0});
    free(bytes);
    return status;
}

static cudl_status get(const void *output, cudl_module handle, struct sim_module **module)
{
    *module = sim_object_find(SIM_MODULE, handle);
    if (!output)
        return CUDL_ERROR_INVALID_VALUE;
    return *module ? (*module)->object.context->fault : CUDL_ERROR_INVALID_HANDLE;
}

cudl_status sim_cuModuleUnload(cudl_module handle)
{
    struct sim_module *module;
    CUDLI_RETURN_ON_ERROR(get(&handle, handle, &module));
    if (module->library)
        return CUDL_ERROR_NOT_PERMITTED;
    CUDLI_RETURN_ON_ERROR(sim_capture_check_unsafe());
    struct sim_reference reference = sim_refer(module);
    sim.freed_in_use += sim_pending_uses(reference.id);
    cudl_status status = sim_wait(sim_context_point(module->object.context));
    sim_object_delete(sim_object_follow(SIM_MODULE, reference));
    return status;
}

struct sim_function *sim_module_function(const struct sim_module *module, const char *name)
{
    const struct cudli_symbol *symbol = sim_image_find(module->image, name);
    return symbol ? module->symbols[symbol - module->image->declared.symbols].function : NULL;
}

cudl_status sim_cuModuleGetFunction(cudl_function *found, cudl_module handle, const char *name)
{
    struct sim_module *module;
    CUDLI_RETURN_ON_ERROR(get(name ? found : NULL, handle, &module));
    const struct sim_function *function = sim_module_function(module, name);
    if (!function)
        return CUDL_ERROR_NOT_FOUND;
    *found = function->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuModuleGetFunctionCount(unsigned *count, cudl_module handle)
{
    struct sim_module *module;
    CUDLI_RETURN_ON_ERROR(get(count, handle, &module));
    *count = 0;
    for (size_t i = 0; i < module->image->declared.count; i++)
        *count += module->symbols[i].function != NULL;
    return CUDL_SUCCESS;
}

cudl_status sim_cuModuleEnumerateFunctions(cudl_function *functions, unsigned room,
                                           cudl_module handle)
{
    struct sim_module *module;
    CUDLI_RETURN_ON_ERROR(get(functions, handle, &module));
    for (size_t i = 0, count = 0; i < module->image->declared.count && count < room; i++)
        if (module->symbols[i].function)
            functions[count++] = module->symbols[i].function->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuModuleGetGlobal_v2(cudl_device_ptr *address, size_t *bytes, cudl_module handle,
                                     const char *name)
{
    struct sim_module *module;
    CUDLI_RETURN_ON_ERROR(get(address || bytes ? name : NULL, handle, &module));
    const struct cudli_symbol *symbol = sim_image_find(module->image, name);
    if (!symbol)
        return CUDL_ERROR_NOT_FOUND;
    const struct sim_module_symbol *made =
        &module->symbols[symbol - module->image->declared.symbols];
    if (!made->address)
        return made->function ? CUDL_ERROR_INVALID_VALUE : CUDL_ERROR_NOT_FOUND;
    SIM_GIVE(address, made->address);
    SIM_GIVE(bytes, symbol->bytes);
    return CUDL_SUCCESS;
}

/* Lazy loading came in CUDA 11.7, and became the default in 12.2. */
bool sim_loads_lazily(void)
{
    const char *mode = cudli_process_getenv("CUDA_MODULE_LOADING");
    if (sim_release >= 12020)
        return !mode || strcmp(mode, "EAGER") != 0;
    return sim_release >= 11070 && mode && strcmp(mode, "LAZY") == 0;
}

cudl_status sim_cuModuleGetLoadingMode(void *mode)
{
    SIM_GIVE((int *)mode,
             sim_loads_lazily() ? CUDL_MODULE_LAZY_LOADING : CUDL_MODULE_EAGER_LOADING);
    return mode ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}
