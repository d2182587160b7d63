/* The driver's linker. It checks its inputs' symbols, and its output loads only in the simulator.
 */
#include "code.h"

struct sim_linker {
    struct sim_object object;
    struct sim_jit jit;
    struct sim_image image;
    char *inputs; /* each after its size */
    size_t input_bytes;
    char *output;
};

static void release(void *object)
{
    struct sim_linker *linker = object;
    sim_image_clear(&linker->image);
    free(linker->inputs);
    free(linker->output);
}

cudl_status sim_cuLinkCreate_v2(unsigned count, void *options, void **values,
                                cudl_link_state *handle)
{
    struct sim_context *context;
    struct sim_jit jit;
    CUDLI_RETURN_ON_ERROR(sim_current(&context));
    CUDLI_RETURN_ON_ERROR(sim_jit_start(count, options, values, &jit));
    if (!handle)
        return CUDL_ERROR_INVALID_VALUE;
    struct sim_linker *linker = sim_object_new(SIM_LINKER, sizeof *linker, NULL, release);
    if (!linker)
        return CUDL_ERROR_OUT_OF_MEMORY;
    linker->jit = jit;
    linker->image.capability = jit.target ? jit.target : sim_capability(context->device);
    *handle = linker->object.handle;
    return CUDL_SUCCESS;
}

static cudl_status keep(struct sim_linker *linker, const void *bytes, uint64_t size)
{
    char *inputs = realloc(linker->inputs, linker->input_bytes + sizeof size + size);
    if (!inputs)
        return CUDL_ERROR_OUT_OF_MEMORY;
    memcpy(inputs + linker->input_bytes, &size, sizeof size);
    memcpy(inputs + linker->input_bytes + sizeof size, bytes, size);
    linker->inputs = inputs;
    linker->input_bytes += sizeof size + size;
    return CUDL_SUCCESS;
}

cudl_status sim_cuLinkAddData_v2(cudl_link_state handle, int type, void *bytes, size_t size,
                                 const char *name, unsigned count, void *options, void **values)
{
    struct sim_linker *linker = sim_object_find(SIM_LINKER, handle);
    struct sim_jit own;
    if (!linker)
        return CUDL_ERROR_INVALID_HANDLE;
    CUDLI_RETURN_ON_ERROR(sim_jit_start(count, options, values, &own));
    if (!bytes || !size || size > SIM_MAX_MEMORY)
        return CUDL_ERROR_INVALID_VALUE;
    CUDLI_RETURN_ON_ERROR(
        sim_check_enumerator(CUDLI_KIND_JIT_INPUT, type, 0, CUDL_JIT_INPUT_LIBRARY));
    if (type > CUDL_JIT_INPUT_FATBINARY)
        return CUDL_ERROR_NOT_SUPPORTED;
    struct sim_image trial = {.capability = linker->image.capability};
    cudl_status status = (type == CUDL_JIT_INPUT_CUBIN ? sim_cubin_read : sim_image_read)(
        bytes, size, &linker->jit, &trial);
    sim_image_clear(&trial);
    if (status == CUDL_ERROR_INVALID_IMAGE)
        sim_log(&linker->jit.error, "error   : Cannot read the input '%s'", name ? name : "");

    CUDLI_RETURN_ON_ERROR(status);
    CUDLI_RETURN_ON_ERROR(sim_image_read(bytes, size, &(struct sim_jit){0}, &linker->image));
    return keep(linker, bytes, size);
}

cudl_status sim_cuLinkAddFile_v2(cudl_link_state handle, int type, const char *path, unsigned count,
                                 void *options, void **values)
{
    char *bytes;
    size_t size;
    CUDLI_RETURN_ON_ERROR(sim_read_file(path, &bytes, &size));
    cudl_status status =
        sim_cuLinkAddData_v2(handle, type, bytes, size, path, count, options, values);
    free(bytes);
    return status;
}

cudl_status sim_cuLinkComplete(cudl_link_state handle, void **image, size_t *size)
{
    struct sim_linker *linker = sim_object_find(SIM_LINKER, handle);
    size_t bytes;
    if (!linker)
        return CUDL_ERROR_INVALID_HANDLE;
    if (sim_jit_finish(&linker->jit, sim_image_resolve(&linker->image, &linker->jit)) !=
        CUDL_SUCCESS)
        return CUDL_ERROR_UNKNOWN;
    free(linker->output);
    linker->output =
        sim_cubin_wrap(linker->inputs, linker->input_bytes, linker->image.capability, &bytes);
    if (!linker->output)
        return CUDL_ERROR_OUT_OF_MEMORY;
    SIM_GIVE(image, linker->output);
    SIM_GIVE(size, bytes);
    return CUDL_SUCCESS;
}

cudl_status sim_cuLinkDestroy(cudl_link_state handle)
{
    return sim_object_destroy(SIM_LINKER, handle, CUDL_ERROR_INVALID_HANDLE);
}
