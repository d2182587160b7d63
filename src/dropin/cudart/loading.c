/*
 * Hands registered images to the driver. From CUDA 12.0 an image becomes one library, which the
 * driver loads into each context that needs it. Before, the runtime keeps a module for each
 * context. Every load goes through cudl's table, which lowers the code if the driver is too old for
 * it.
 */
#include "calls.h"
#include "images.h"

#include "base/settings.h"
#include "code/fatbin.h"
#include "code/support.h"

#include <stdlib.h>
#include <string.h>

struct cudli_rt_module {
    uint64_t context_id;
    cudl_module handle;
    struct cudli_rt_module *next;
};

/* Links the relocatable code that nvcc keeps beside the result of a device link. */
static cudaError_t link_inputs(cudl_link_state linker, const char *const *inputs,
                               cudl_module *module)
{
    for (; *inputs; inputs++) {
        size_t size = cudli_image_measure(*inputs).size;
        CUDLI_RETURN_ON_ERROR(cudli_rt_table->LinkAddData_v2(
            linker, CUDL_JIT_INPUT_FATBINARY, (void *)*inputs, size, NULL, 0, NULL, NULL));
    }
    void *cubin;
    size_t size;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->LinkComplete(linker, &cubin, &size));
    return cudli_rt_table->ModuleLoadData(module, cubin);
}

static cudaError_t load_wrapper(const struct cudli_fatbin_wrapper *wrapper, cudl_module *module)
{
    if (memcmp(wrapper->magic, CUDLI_WRAPPER_MAGIC, sizeof wrapper->magic) != 0)
        return cudaErrorInvalidKernelImage;
    cudaError_t status = cudli_rt_table->ModuleLoadData(module, wrapper->fatbin);
    bool unsuited =
        status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidKernelImage;
    if (!unsuited || wrapper->version != 2 || !wrapper->inputs || !*wrapper->inputs)
        return status;
    cudl_link_state linker;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->LinkCreate_v2(0, NULL, NULL, &linker));
    status = link_inputs(linker, wrapper->inputs, module);
    cudli_rt_table->LinkDestroy(linker);
    return status;
}

static cudaError_t find_module(struct cudli_rt_image *image, cudl_module *found)
{
    for (struct cudli_rt_module **link = &image->modules; *link;) {
        struct cudli_rt_module *module = *link;
        if (module->context_id == cudli_rt_thread.context_id) {
            *found = module->handle;
            return cudaSuccess;
        }
        if (cudli_rt_live_context(module->context_id)) {
            link = &module->next;
        } else {
            *link = module->next;
            free(module);
        }
    }
    /* A second module would have its own copy of each variable, and the two would drift apart. */
    if (image->modules && image->has_managed)
        return cudli_fail(cudaErrorNotSupported,
                          "Code with a __managed__ variable can be used in one context at a time "
                          "on this driver. Sharing the variable needs CUDA 12.0.");

    struct cudli_rt_module *module = malloc(sizeof *module);
    if (!module)
        return cudaErrorMemoryAllocation;
    cudaError_t status =
        image->loose ? cudli_rt_load_loose_code(image, found) : load_wrapper(image->code, found);
    if (status != cudaSuccess) {
        free(module);
        return status;
    }
    *module = (struct cudli_rt_module){cudli_rt_thread.context_id, *found, image->modules};
    image->modules = module;
    return cudaSuccess;
}

static cudaError_t find_library(struct cudli_rt_image *image)
{
    if (image->library)
        return cudaSuccess;
    int option = CUDL_LIBRARY_BINARY_IS_PRESERVED;
    cudl_library library;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->LibraryLoadData(&library, image->code, NULL, NULL, 0,
                                                          &option, (void *[]){(void *)1}, 1));
    image->library = library;
    return cudaSuccess;
}

static cudaError_t find_in_library(const struct cudli_rt_symbol *symbol, cudl_function *function,
                                   cudl_device_ptr *address, size_t *size)
{
    CUDLI_RETURN_ON_ERROR(find_library(symbol->image));
    cudl_library library = symbol->image->library;
    if (symbol->kind == CUDLI_RT_VARIABLE)
        return cudli_rt_table->LibraryGetGlobal(address, size, library, symbol->name);
    if (symbol->kind == CUDLI_RT_MANAGED)
        return cudli_rt_table->LibraryGetManaged(address, size, library, symbol->name);
    cudl_library_kernel kernel;
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->LibraryGetKernel(&kernel, library, symbol->name));
    return cudli_rt_table->KernelGetFunction(function, kernel);
}

static cudaError_t find_in_module(const struct cudli_rt_symbol *symbol, cudl_function *function,
                                  cudl_device_ptr *address, size_t *size)
{
    cudl_module module;
    CUDLI_RETURN_ON_ERROR(find_module(symbol->image, &module));
    if (symbol->kind == CUDLI_RT_KERNEL)
        return cudli_rt_table->ModuleGetFunction(function, module, symbol->name);
    return cudli_rt_table->ModuleGetGlobal_v2(address, size, module, symbol->name);
}

/* The caller holds the image's load lock. */
static cudaError_t find_symbol(const struct cudli_rt_symbol *symbol,
                               struct cudli_rt_location *location)
{
    cudl_function function = NULL;
    cudl_device_ptr address = 0;
    size_t size = 0;
    cudaError_t status = cudli_rt_driver_is_12 ? find_in_library(symbol, &function, &address, &size)
                                               : find_in_module(symbol, &function, &address, &size);
    *location = (struct cudli_rt_location){function ? function : cudli_rt_pointer(address), size};
    return status;
}

cudaError_t cudli_rt_load_symbol(const struct cudli_rt_symbol *symbol,
                                 struct cudli_rt_location *location)
{
    pthread_mutex_lock(&symbol->image->load_lock);
    cudaError_t status = find_symbol(symbol, location);
    pthread_mutex_unlock(&symbol->image->load_lock);
    return status;
}

cudaError_t cudli_rt_load_module(struct cudli_rt_image *image, cudl_module *module)
{
    pthread_mutex_lock(&image->load_lock);
    cudaError_t status = find_module(image, module);
    pthread_mutex_unlock(&image->load_lock);
    return status;
}

cudaError_t cudli_rt_load_kernel(const struct cudli_rt_symbol *symbol, cudl_library_kernel *kernel)
{
    pthread_mutex_lock(&symbol->image->load_lock);
    cudaError_t status = find_library(symbol->image);
    if (status == cudaSuccess)
        status = cudli_rt_table->LibraryGetKernel(kernel, symbol->image->library, symbol->name);
    pthread_mutex_unlock(&symbol->image->load_lock);
    return status;
}

/* Points the host's pointers at the image's managed variables. The caller holds the load lock. */
static cudaError_t publish_managed(struct cudli_rt_image *image)
{
    for (struct cudli_rt_symbol *symbol = image->symbols; symbol; symbol = symbol->next) {
        if (symbol->kind != CUDLI_RT_MANAGED)
            continue;
        struct cudli_rt_location location;
        cudaError_t status = find_symbol(symbol, &location);
        if (status == cudaErrorSymbolNotFound)
            continue; /* The device linker drops a variable that no kernel uses. */
        CUDLI_RETURN_ON_ERROR(status);
        CUDLI_RETURN_ON_ERROR(cudli_rt_remember(symbol, location));
        void **pointer = (void **)(uintptr_t)symbol->by_host.key;
        if (*pointer != location.address) /* Other threads read the pointer with no lock. */
            *pointer = location.address;
    }
    image->managed_published = true;
    return cudaSuccess;
}

char cudli_rt_init_image(void **handle)
{
    struct cudli_rt_image *image = (struct cudli_rt_image *)handle;
    cudaError_t status = cudli_rt_need_context();
    if (status == cudaSuccess) {
        pthread_mutex_lock(&image->load_lock);
        status = publish_managed(image);
        pthread_mutex_unlock(&image->load_lock);
    }
    if (status != cudaSuccess)
        cudli_rt_thread.last_error = status;
    return (char)(status == cudaSuccess);
}

/* Loading a kernel can wait for the device, so a program whose kernels wait for each other asks
 * for eager loading. */
static bool is_eager(void)
{
    const char *mode = cudli_setting("CUDA_MODULE_LOADING");
    return mode && strcmp(mode, "EAGER") == 0;
}

/* A failure here shows again when the program uses the image, so it is not reported now. */
static cudaError_t prepare_image(struct cudli_rt_image *image)
{
    pthread_mutex_lock(&image->load_lock);
    if (is_eager() && cudli_rt_driver_is_12)
        find_library(image);
    else if (is_eager())
        find_module(image, &(cudl_module){NULL});
    /* After a reset the variables may lie elsewhere, and host code asks for them only once. */
    if (image->managed_published)
        publish_managed(image);
    pthread_mutex_unlock(&image->load_lock);
    return cudaSuccess;
}

void cudli_rt_prepare_images(void)
{
    cudli_rt_each_image(prepare_image);
}

void cudli_rt_finish_image(void **image)
{
    /* Code that is registered after the context was made, by dlopen(), has missed that moment. */
    if (image && cudli_rt_start_status == cudaSuccess && is_eager() && cudli_rt_current_context() &&
        cudli_rt_need_context() == cudaSuccess)
        prepare_image((struct cudli_rt_image *)image);
}

void cudli_rt_unload_image(struct cudli_rt_image *image)
{
    if (image->library)
        cudli_rt_table->LibraryUnload(image->library);
    while (image->modules) {
        struct cudli_rt_module *module = image->modules;
        cudl_context context = cudli_rt_live_context(module->context_id);
        if (context && cudli_rt_table->CtxPushCurrent_v2(context) == CUDL_SUCCESS) {
            cudli_rt_table->ModuleUnload(module->handle);
            cudli_rt_table->CtxPopCurrent_v2(&context);
        }
        image->modules = module->next;
        free(module);
    }
}
