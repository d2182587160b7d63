/* Loading modules, and finding what is in them. */
#include "code.h"
#include "graph/graph.h"
#include "memory/memory.h"

#include "base/paths.h"

static struct sim_function *next_function(const struct sim_module *module, size_t *place)
{
    struct sim_function *function;
    while ((function = sim_object_next(SIM_FUNCTION, place)) && function->module != module)
        continue;
    return function;
}

static void release(void *object)
{
    struct sim_module *module = object;
    struct sim_function *function;
    for (size_t i = 0; (function = next_function(module, &i));)
        sim_object_delete(function);
    for (size_t i = 0; module->addresses && i < module->image.count; i++) {
        struct sim_region *region = sim_region_at(module->addresses[i]);
        if (region)
            sim_region_remove(region);
    }
    free(module->addresses);
    sim_image_clear(&module->image);
}

static cudl_status place_variable(const struct sim_module *module, const struct sim_symbol *symbol,
                                  cudl_device_ptr *address)
{
    struct sim_region *region;
    struct sim_context *context = module->object.context;
    CUDLI_RETURN_ON_ERROR(sim_region_add(
        &(struct sim_region){.kind = symbol->managed ? SIM_REGION_MANAGED : SIM_REGION_GLOBAL,
                             .bytes = symbol->bytes,
                             .context = context,
                             .device = context->device},
        &region));
    if (symbol->initial)
        memcpy(region->host, symbol->initial, symbol->bytes);
    else
        memset(region->host, 0, symbol->bytes);
    *address = region->address;
    return CUDL_SUCCESS;
}

static cudl_status fill(struct sim_module *module, const char *bytes, size_t size,
                        struct sim_jit *jit)
{
    struct sim_image *image = &module->image;
    image->capability = sim_capability(module->object.context->device);
    CUDLI_RETURN_ON_ERROR(sim_image_read(bytes, size, jit, image));
    CUDLI_RETURN_ON_ERROR(sim_image_resolve(image, jit));
    module->addresses = calloc(image->count + 1, sizeof *module->addresses);
    if (!module->addresses)
        return CUDL_ERROR_OUT_OF_MEMORY;
    for (size_t i = 0; i < image->count; i++) {
        const struct sim_symbol *symbol = &image->symbols[i];
        if (symbol->defined && symbol->kind == SIM_KERNEL)
            CUDLI_RETURN_ON_ERROR(sim_function_new(module, symbol));
        if (symbol->defined && symbol->kind == SIM_VARIABLE && symbol->bytes)
            CUDLI_RETURN_ON_ERROR(place_variable(module, symbol, &module->addresses[i]));
    }
    return CUDL_SUCCESS;
}

static cudl_status load(cudl_module *handle, const char *bytes, size_t size, struct sim_jit *jit)
{
    struct sim_context *context;
    CUDLI_RETURN_ON_ERROR(sim_current(&context));
    if (!handle || !bytes)
        return CUDL_ERROR_INVALID_VALUE;
    struct sim_module *module = sim_object_new(SIM_MODULE, sizeof *module, context, release);
    cudl_status status = module ? fill(module, bytes, size, jit) : CUDL_ERROR_OUT_OF_MEMORY;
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
    return sim_jit_finish(&jit, load(handle, image, SIZE_MAX, &jit));
}

cudl_status sim_cuModuleLoadData(cudl_module *handle, const void *image)
{
    return sim_cuModuleLoadDataEx(handle, image, 0, NULL, NULL);
}

cudl_status sim_cuModuleLoadFatBinary(cudl_module *handle, const void *image)
{
    return sim_cuModuleLoadData(handle, image);
}

cudl_status sim_read_file(const char *path, char **bytes, size_t *size)
{
    if (!path)
        return CUDL_ERROR_INVALID_VALUE;
    return cudli_file_read(path, (size_t)1 << 31, bytes, size) == 0 ? CUDL_SUCCESS
                                                                    : CUDL_ERROR_FILE_NOT_FOUND;
}

cudl_status sim_cuModuleLoad(cudl_module *handle, const char *path)
{
    char *bytes;
    size_t size;
    CUDLI_RETURN_ON_ERROR(sim_require_context());
    CUDLI_RETURN_ON_ERROR(sim_read_file(path, &bytes, &size));
    cudl_status status = load(handle, bytes, size, &(struct sim_jit){0});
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
    CUDLI_RETURN_ON_ERROR(sim_capture_check_unsafe());
    struct sim_reference reference = sim_refer(module);
    sim.freed_in_use += sim_pending_uses(reference.id);
    cudl_status status = sim_wait(sim_context_mark(module->object.context));
    sim_object_delete(sim_object_follow(SIM_MODULE, reference));
    return status;
}

cudl_status sim_cuModuleGetFunction(cudl_function *found, cudl_module handle, const char *name)
{
    struct sim_module *module;
    CUDLI_RETURN_ON_ERROR(get(name ? found : NULL, handle, &module));
    const struct sim_function *function;
    for (size_t i = 0; (function = next_function(module, &i));) {
        if (strcmp(function->symbol->name, name) == 0) {
            *found = function->object.handle;
            return CUDL_SUCCESS;
        }
    }
    return CUDL_ERROR_NOT_FOUND;
}

cudl_status sim_cuModuleGetFunctionCount(unsigned *count, cudl_module handle)
{
    struct sim_module *module;
    CUDLI_RETURN_ON_ERROR(get(count, handle, &module));
    *count = 0;
    for (size_t i = 0; next_function(module, &i);)
        ++*count;
    return CUDL_SUCCESS;
}

cudl_status sim_cuModuleEnumerateFunctions(cudl_function *functions, unsigned room,
                                           cudl_module handle)
{
    struct sim_module *module;
    CUDLI_RETURN_ON_ERROR(get(functions, handle, &module));
    const struct sim_function *function;
    for (size_t i = 0, count = 0; count < room && (function = next_function(module, &i));)
        functions[count++] = function->object.handle;
    return CUDL_SUCCESS;
}

cudl_status sim_cuModuleGetGlobal_v2(cudl_device_ptr *address, size_t *bytes, cudl_module handle,
                                     const char *name)
{
    struct sim_module *module;
    CUDLI_RETURN_ON_ERROR(get(address || bytes ? name : NULL, handle, &module));
    for (size_t i = 0; i < module->image.count; i++) {
        if (module->addresses[i] && strcmp(module->image.symbols[i].name, name) == 0) {
            SIM_GIVE(address, module->addresses[i]);
            SIM_GIVE(bytes, module->image.symbols[i].bytes);
            return CUDL_SUCCESS;
        }
    }
    cudl_function function;
    return sim_cuModuleGetFunction(&function, handle, name) == CUDL_SUCCESS
               ? CUDL_ERROR_INVALID_VALUE
               : CUDL_ERROR_NOT_FOUND;
}

cudl_status sim_cuModuleGetLoadingMode(void *mode)
{
    SIM_GIVE((int *)mode, CUDL_MODULE_EAGER_LOADING);
    return mode ? CUDL_SUCCESS : CUDL_ERROR_INVALID_VALUE;
}
