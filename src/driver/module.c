#include "code/image.h"
#include "jit.h"

#include <stdlib.h>

struct load {
    const char *call;
    const char *name;
    struct cudli_image image;
    cudl_module module;
};

static cudl_status attempt_load(struct cudli_jit *jit, void *user)
{
    struct load *load = user;
    if (load->module)
        cudli_table()->ModuleUnload(load->module);
    cudl_module loaded = NULL;
    cudl_status status =
        CUDLI_CALL_AS(load->call, ModuleLoadDataEx,
                      (&loaded, load->image.bytes, jit->count, jit->keys, jit->values),
                      "load %s (%zu bytes)", load->name, load->image.size);
    load->module = status == CUDL_SUCCESS ? loaded : NULL;
    return status;
}

/* Frees the image. */
static cudl_status load_image(struct load *load, const cudl_jit_options *given, cudl_module *module,
                              cudl_jit_log **log)
{
    cudl_jit_options options;
    cudl_status status = cudli_jit_read_options(load->call, given, &options);
    if (status == CUDL_SUCCESS)
        status = cudli_image_prepare(load->call, load->name, &load->image);
    if (status == CUDL_SUCCESS)
        status = cudli_jit_run(load->call, &options, attempt_load, load, log);
    free(load->image.bytes);
    *module = load->module;
    return status;
}

cudl_status cudl_module_load(const void *code, size_t bytes, const cudl_jit_options *options,
                             cudl_module *module, cudl_jit_log **log)
{
    CUDLI_OPTIONAL_OUTPUT(log, NULL);
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(module, NULL));
    struct load load = {.call = __func__, .name = "the code"};
    CUDLI_RETURN_ON_ERROR(cudli_image_copy(__func__, code, bytes, &load.image));
    return load_image(&load, options, module, log);
}

cudl_status cudl_module_load_file(const char *path, const cudl_jit_options *options,
                                  cudl_module *module, cudl_jit_log **log)
{
    CUDLI_OPTIONAL_OUTPUT(log, NULL);
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(module, NULL));
    struct load load = {.call = __func__, .name = path};
    CUDLI_RETURN_ON_ERROR(cudli_image_read(__func__, path, &load.image));
    return load_image(&load, options, module, log);
}

cudl_status cudl_module_unload(cudl_module module)
{
    if (!module)
        return CUDL_SUCCESS;
    return CUDLI_CALL(ModuleUnload, (module), "unload module %p", (void *)module);
}

cudl_status cudl_module_get_function(cudl_module module, const char *name, cudl_function *function)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(function, NULL));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(module));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(name));
    cudl_status status =
        CUDLI_CALL(ModuleGetFunction, (function, module, name), "find the kernel \"%s\"", name);
    if (status == CUDL_ERROR_NOT_FOUND)
        cudli_set_error("%s A C++ kernel goes by its mangled name unless it is extern \"C\".",
                        cudl_last_error());
    return status;
}

cudl_status cudl_module_get_global(cudl_module module, const char *name, cudl_device_ptr *address,
                                   size_t *bytes)
{
    CUDLI_OPTIONAL_OUTPUT(address, 0);
    CUDLI_OPTIONAL_OUTPUT(bytes, 0);
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(module));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(name));
    size_t unwanted;
    return CUDLI_CALL(ModuleGetGlobal_v2, (address, bytes ? bytes : &unwanted, module, name),
                      "find the variable \"%s\"", name);
}

cudl_status cudl_function_get_attribute(cudl_function function, cudl_function_attribute attribute,
                                        int *value)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(value, 0));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(function));
    return CUDLI_CALL(FuncGetAttribute, (value, attribute, function),
                      "read attribute %d of kernel %p", (int)attribute, (void *)function);
}

cudl_status cudl_function_set_attribute(cudl_function function, cudl_function_attribute attribute,
                                        int value)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(function));
    return CUDLI_CALL(FuncSetAttribute, (function, attribute, value),
                      "set attribute %d of kernel %p to %d", (int)attribute, (void *)function,
                      value);
}

cudl_status cudl_function_set_cache_preference(cudl_function function,
                                               cudl_l1_preference preference)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(function));
    return CUDLI_CALL(FuncSetCacheConfig, (function, preference),
                      "set the cache preference of kernel %p to %d", (void *)function,
                      (int)preference);
}

cudl_status cudl_function_set_bank_size(cudl_function function, cudl_bank_size size)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(function));
    return CUDLI_CALL(FuncSetSharedMemConfig, (function, size),
                      "set the bank size of kernel %p to %d", (void *)function, (int)size);
}
