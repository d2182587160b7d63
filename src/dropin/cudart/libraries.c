/*
 * The cudaLibrary calls. From CUDA 12.0 they are the driver's. An older driver has no libraries, so
 * there the code becomes a registered image, and its kernels become symbols as they are asked for.
 */
#include "calls.h"
#include "images.h"

#include "code/fatbin.h"
#include "code/image.h"
#include "code/support.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_OPTIONS = 64
};

/* What an image needs to be loaded again in another context, after its caller's data is gone. */
struct cudli_rt_loose_code {
    struct cudli_image code;
    unsigned option_count;
    int options[MOST_OPTIONS];
    void *values[MOST_OPTIONS];
    struct cudli_hash_table kernels; /* of struct loose_kernel, by the checksum of the name */
    pthread_mutex_t kernels_lock;
};

struct loose_kernel {
    struct cudli_hash_entry entry;
    struct cudli_rt_symbol *symbol;
    char name[];
};

cudaError_t cudli_rt_load_loose_code(struct cudli_rt_image *image, cudl_module *module)
{
    struct cudli_rt_loose_code *loose = image->loose;
    return cudli_rt_table->ModuleLoadDataEx(module, loose->code.bytes, loose->option_count,
                                            loose->options, loose->values);
}

void cudli_rt_free_loose_code(struct cudli_rt_loose_code *loose)
{
    if (!loose)
        return;
    for (void *kernel = cudli_hash_table_next(&loose->kernels, NULL), *next; kernel;
         kernel = next) {
        next = cudli_hash_table_next(&loose->kernels, kernel);
        free(kernel);
    }
    cudli_hash_table_destroy(&loose->kernels);
    pthread_mutex_destroy(&loose->kernels_lock);
    free(loose->code.bytes);
    free(loose);
}

/* Returns the first load's reports to the caller, and keeps only the options that shape the code.
 */
static void keep_inputs(struct cudli_rt_loose_code *loose, void **values)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < loose->option_count; i++) {
        int option = loose->options[i];
        values[i] = loose->values[i];
        loose->options[kept] = option;
        loose->values[kept] = loose->values[i];
        kept += option < CUDL_JIT_WALL_TIME || option > CUDL_JIT_ERROR_LOG_BUFFER_SIZE_BYTES;
    }
    loose->option_count = kept;
}

/* Takes ownership of `code`. */
static cudaError_t add_loose_code(cudl_library *library, struct cudli_image code,
                                  const int *options, void **values, unsigned count)
{
    bool valid = library && count <= MOST_OPTIONS && (!count || (options && values));
    struct cudli_rt_loose_code *loose = valid ? calloc(1, sizeof *loose) : NULL;
    if (!loose) {
        free(code.bytes);
        return valid ? cudaErrorMemoryAllocation : cudaErrorInvalidValue;
    }
    loose->code = code;
    loose->option_count = count;
    for (unsigned i = 0; i < count; i++) {
        loose->options[i] = options[i];
        loose->values[i] = values[i];
    }
    cudli_hash_table_init(&loose->kernels);
    pthread_mutex_init(&loose->kernels_lock, NULL);

    cudaError_t status = cudli_rt_need_context();
    struct cudli_rt_image *image = status == cudaSuccess ? cudli_rt_add_image(NULL, loose) : NULL;
    if (!image) {
        cudli_rt_free_loose_code(loose);
        return status == cudaSuccess ? cudaErrorMemoryAllocation : status;
    }
    status = cudli_rt_load_module(image, &(cudl_module){NULL});
    pthread_mutex_lock(&image->load_lock);
    keep_inputs(loose, values);
    pthread_mutex_unlock(&image->load_lock);
    if (status == cudaSuccess)
        *library = (cudl_library)image;
    else
        cudli_rt_unregister_image((void **)image);
    return status;
}

cudaError_t cudli_rt_load_library(cudl_library *library, const void *code, int *options,
                                  void **values, unsigned count, int *library_options,
                                  void **library_values, unsigned library_count)
{
    if (cudli_rt_driver_is_12)
        return cudli_rt_table->LibraryLoadData(library, code, options, values, count,
                                               library_options, library_values, library_count);
    if (!code)
        return cudaErrorInvalidValue;
    if (strncmp(code, CUDLI_WRAPPER_MAGIC, 4) == 0)
        code = ((const struct cudli_fatbin_wrapper *)code)->fatbin;
    struct cudli_image copy;
    CUDLI_RETURN_ON_ERROR(
        cudli_image_copy("cudaLibraryLoadData", code, cudli_image_measure(code).size, &copy));
    return add_loose_code(library, copy, options, values, count);
}

cudaError_t cudli_rt_load_library_file(cudl_library *library, const char *path, int *options,
                                       void **values, unsigned count, int *library_options,
                                       void **library_values, unsigned library_count)
{
    if (cudli_rt_driver_is_12)
        return cudli_rt_table->LibraryLoadFromFile(library, path, options, values, count,
                                                   library_options, library_values, library_count);
    if (!path)
        return cudaErrorInvalidValue;
    struct cudli_image code;
    CUDLI_RETURN_ON_ERROR(cudli_image_read("cudaLibraryLoadFromFile", path, &code));
    return add_loose_code(library, code, options, values, count);
}

cudaError_t cudli_rt_unload_library(cudl_library library)
{
    if (cudli_rt_driver_is_12)
        return cudli_rt_table->LibraryUnload(library);
    if (!library)
        return cudaErrorInvalidResourceHandle;
    cudli_rt_unregister_image((void **)library);
    return cudaSuccess;
}

static cudaError_t module_of(cudl_library library, const char *name, cudl_module *module)
{
    if (!name)
        return cudaErrorInvalidValue;
    if (!library)
        return cudaErrorInvalidResourceHandle;
    CUDLI_RETURN_ON_ERROR(cudli_rt_need_context());
    return cudli_rt_load_module((struct cudli_rt_image *)library, module);
}

/* The symbol of a kernel, the same each time. The caller holds the lock of the kernels. */
static struct cudli_rt_symbol *symbol_of(struct cudli_rt_image *image, const char *name)
{
    uint64_t key = cudli_checksum(cudli_view_of(name));
    struct loose_kernel *kernel;
    for (; (kernel = cudli_hash_table_find(&image->loose->kernels, key)); key++) {
        if (strcmp(kernel->name, name) == 0)
            return kernel->symbol;
    }
    size_t size = strlen(name) + 1;
    kernel = malloc(sizeof *kernel + size);
    if (!kernel)
        return NULL;
    memcpy(kernel->name, name, size);
    kernel->entry.key = key;
    kernel->symbol = cudli_rt_add_symbol(image, NULL, kernel->name, CUDLI_RT_KERNEL);
    if (!kernel->symbol) {
        free(kernel);
        return NULL;
    }
    cudli_hash_table_add(&image->loose->kernels, &kernel->entry);
    return kernel->symbol;
}

cudaError_t cudli_rt_library_kernel(cudaKernel_t *kernel, cudl_library library, const char *name)
{
    if (cudli_rt_driver_is_12)
        return cudli_rt_table->LibraryGetKernel(kernel, library, name);
    struct cudli_rt_image *image = (struct cudli_rt_image *)library;
    cudl_module module;
    CUDLI_RETURN_ON_ERROR(module_of(library, kernel ? name : NULL, &module));
    CUDLI_RETURN_ON_ERROR(cudli_rt_table->ModuleGetFunction(&(cudl_function){NULL}, module, name));
    pthread_mutex_lock(&image->loose->kernels_lock);
    *kernel = (cudaKernel_t)symbol_of(image, name);
    pthread_mutex_unlock(&image->loose->kernels_lock);
    return *kernel ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudli_rt_library_variable(void **pointer, size_t *size, cudl_library library,
                                      const char *name)
{
    cudl_device_ptr *address = (cudl_device_ptr *)pointer;
    if (cudli_rt_driver_is_12)
        return cudli_rt_table->LibraryGetGlobal(address, size, library, name);
    cudl_module module;
    CUDLI_RETURN_ON_ERROR(module_of(library, name, &module));
    return cudli_rt_table->ModuleGetGlobal_v2(address, size, module, name);
}

cudaError_t cudli_rt_library_managed(void **pointer, size_t *size, cudl_library library,
                                     const char *name)
{
    if (cudli_rt_driver_is_12)
        return cudli_rt_table->LibraryGetManaged((cudl_device_ptr *)pointer, size, library, name);
    CUDLI_RETURN_ON_ERROR(cudli_rt_library_variable(pointer, size, library, name));
    struct cudli_rt_image *image = (struct cudli_rt_image *)library;
    pthread_mutex_lock(&image->load_lock);
    image->has_managed = true;
    pthread_mutex_unlock(&image->load_lock);
    return cudaSuccess;
}
