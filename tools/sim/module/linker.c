/* The driver's linker. It resolves its inputs' symbols; link_output.c writes the result. */
#include "image.h"

#include "code/archive.h"
#include "code/detect.h"
#include "code/elf.h"
#include "code/embedded.h"
#include "code/fatbin.h"

struct sim_linker {
    struct sim_object object;
    struct sim_jit jit;
    struct sim_image image;
    struct cudli_bytes output;
};

static void release(void *object)
{
    struct sim_linker *linker = object;
    sim_image_clear(&linker->image);
    cudli_bytes_free(&linker->output);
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
    linker->image.linking = true;
    linker->image.capability = jit.target ? jit.target : sim_capability(context->device);
    *handle = linker->object.handle;
    return CUDL_SUCCESS;
}

/* The linker passes over a fatbin that has no code for the GPU, and reports nothing. */
static cudl_status add_fatbin(struct sim_linker *linker, struct cudli_view fatbin)
{
    struct cudli_view entries;
    struct cudli_fatbin_entry entry;
    if (cudli_code_binary_kind(fatbin) == CUDL_CODE_FATBIN &&
        cudli_fatbin_open(fatbin, &entries) == CUDL_SUCCESS &&
        !cudli_fatbin_pick(entries, linker->image.capability, &entry))
        return CUDL_SUCCESS;
    return sim_image_read(fatbin, &linker->jit, &linker->image);
}

/* The linker takes only the relocatable code of a host object, which nvcc -rdc puts there. */
static cudl_status add_object(struct sim_linker *linker, struct cudli_view object)
{
    struct cudli_elf elf;
    if (cudli_elf_open(object, &elf) != CUDL_SUCCESS)
        return CUDL_ERROR_UNKNOWN;
    if (elf.machine == CUDLI_ELF_MACHINE_CUDA)
        return CUDL_ERROR_INVALID_IMAGE;
    struct cudli_view rest = cudli_elf_section_named(&elf, "__nv_relfatbin").bytes;
    for (struct cudli_view fatbin; cudli_embedded_next(&rest, &fatbin);)
        CUDLI_RETURN_ON_ERROR(add_fatbin(linker, fatbin));
    return CUDL_SUCCESS;
}

static cudl_status add_library(struct sim_linker *linker, struct cudli_view library)
{
    struct cudli_archive archive = {.rest = library};
    while (cudli_archive_next(&archive))
        CUDLI_RETURN_ON_ERROR(add_object(linker, archive.bytes));
    return archive.corrupt ? CUDL_ERROR_UNKNOWN : CUDL_SUCCESS;
}

static cudl_status add_input(struct sim_linker *linker, int type, struct cudli_view input)
{
    if (type == CUDL_JIT_INPUT_NVVM)
        return CUDL_ERROR_NOT_SUPPORTED;
    if (type == CUDL_JIT_INPUT_OBJECT)
        return add_object(linker, input);
    if (type == CUDL_JIT_INPUT_LIBRARY)
        return add_library(linker, input);
    if (type == CUDL_JIT_INPUT_FATBINARY)
        return add_fatbin(linker, input);
    if (type == CUDL_JIT_INPUT_CUBIN && cudli_code_binary_kind(input) != CUDL_CODE_CUBIN)
        return CUDL_ERROR_INVALID_IMAGE;
    return sim_image_read(input, &linker->jit, &linker->image);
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
    size_t first = linker->image.declared.count;
    cudl_status status = add_input(linker, type, (struct cudli_view){bytes, size});
    if (status != CUDL_SUCCESS)
        sim_image_truncate(&linker->image, first);
    if (status == CUDL_ERROR_INVALID_IMAGE)
        sim_log(&linker->jit.error, "error   : Cannot read the input '%s'", name ? name : "");
    return status;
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
    if (!linker)
        return CUDL_ERROR_INVALID_HANDLE;
    if (sim_jit_finish(&linker->jit, sim_image_resolve(&linker->image, &linker->jit)) !=
        CUDL_SUCCESS)
        return CUDL_ERROR_UNKNOWN;
    cudli_bytes_free(&linker->output);
    CUDLI_RETURN_ON_ERROR(sim_image_write_cubin(&linker->image, &linker->output));
    SIM_GIVE(image, linker->output.data);
    SIM_GIVE(size, linker->output.size);
    return CUDL_SUCCESS;
}

cudl_status sim_cuLinkDestroy(cudl_link_state handle)
{
    return sim_object_destroy(SIM_LINKER, handle, CUDL_ERROR_INVALID_HANDLE);
}
