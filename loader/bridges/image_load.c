#include "image_load.h"

#include "abi/constants.h"
#include "base/paths.h"
#include "base/settings.h"
#include "code/detect.h"
#include "code/image.h"
#include "code/lower.h"

#include <cudl/device_attributes.h>

#include <stdlib.h>

static int architecture_of_device(int device)
{
    const cudl_table *native = &cudli_state->native;
    int major = 0;
    int minor = 0;
    native->DeviceGetAttribute(&major, CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    native->DeviceGetAttribute(&minor, CUDL_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    return major * 10 + minor;
}

/* With no context, or before cuInit, the GPUs are unknown, and the image is made to suit any. */
static struct cudli_recipient loaded_recipient(enum cudli_image_use use,
                                               int gpus[CUDLI_MAX_GPU_KINDS])
{
    const cudl_table *native = &cudli_state->native;
    const char *forced = getenv("CUDA_FORCE_PTX_JIT"); /* the driver's own setting */
    struct cudli_recipient recipient = {
        .release = cudli_state->version,
        .gpus = gpus,
        .linking = use == CUDLI_FOR_LINKER,
        .ptx_only = forced && *forced == '1',
        .capped = cudli_state->version < cudli_state->search.version,
    };
    int first = 0;
    int count = 1;
    if ((use == CUDLI_FOR_LIBRARY ? native->DeviceGetCount(&count)
                                  : native->CtxGetDevice(&first)) != CUDL_SUCCESS)
        count = 0;
    for (int i = 0; i < count && i < CUDLI_MAX_GPU_KINDS; i++) {
        gpus[recipient.gpu_count] = architecture_of_device(first + i);
        recipient.gpu_count += gpus[recipient.gpu_count] > 0;
    }
    return recipient;
}

static void write_error_log(const struct cudli_image_load *load)
{
    char *log = NULL;
    void **size = NULL;
    for (unsigned i = 0; load->options && load->values && i < load->option_count; i++) {
        if (load->options[i] == CUDL_JIT_ERROR_LOG_BUFFER)
            log = load->values[i];
        else if (load->options[i] == CUDL_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
            size = &load->values[i];
    }
    unsigned room = size ? (unsigned)(uintptr_t)*size : 0;
    if (!log || !room)
        return;
    snprintf(log, room, "%s", cudl_last_error());
    uintptr_t written = strlen(log);
    memcpy((void *)size, &written, sizeof written);
}

/* Puts the call's name and the driver's version around the message at hand. */
static cudl_status fail_image(const struct cudli_image_load *load, cudl_status status)
{
    const struct cudli_search *search = &cudli_state->search;
    return cudli_fail_entry(
        status, "%s: %s %s is %sCUDA %d.%d.", cudli_row_name(&cudli_driver_registry, load->slot),
        cudl_last_error(), search->path, cudli_state->version < search->version ? "capped at " : "",
        CUDLI_VERSION_PARTS(cudli_state->version));
}

static cudl_status refuse_load(struct cudli_image_load *load, cudl_status status)
{
    fail_image(load, status);
    write_error_log(load);
    load->original.data = NULL; /* so that the message is final */
    return cudli_image_load_finish(load, status);
}

/* Under a cap, PTX of an old version can still hold a construct that only a newer driver takes. */
static bool passes_at_a_glance(const char *image, bool linking)
{
    int release = cudli_state->version;
    if (!cudli_image_is_old_enough(image, release, linking))
        return false;
    if (release == cudli_state->search.version || *image == '\177')
        return true;
    return *image != CUDLI_FATBIN_MAGIC[0] && cudli_ptx_check(image, release) == CUDL_SUCCESS;
}

static bool wrapper_passes_at_a_glance(const struct cudli_fatbin_wrapper *wrapper)
{
    bool passes = passes_at_a_glance(wrapper->fatbin, false);
    const char *const *input = wrapper->version == 2 ? wrapper->inputs : NULL;
    for (; passes && input && *input; input++)
        passes = passes_at_a_glance(*input, true);
    return passes;
}

static cudl_status carry_original(struct cudli_image_load *load)
{
    int gpus[CUDLI_MAX_GPU_KINDS];
    struct cudli_recipient recipient = loaded_recipient(load->use, gpus);
    if (!load->original.size)
        load->original = cudli_image_measure(load->original.data);
    cudl_status status;
    if (load->wrapper.fatbin) {
        struct cudli_fatbin_wrapper given = load->wrapper;
        status = cudli_wrapper_carry(&load->wrapper, &recipient, &load->carried, &load->inputs);
        if (load->wrapper.fatbin != given.fatbin || load->wrapper.inputs != given.inputs)
            load->replacement = &load->wrapper;
    } else {
        status = cudli_image_carry(load->original, &recipient, &load->carried);
        load->replacement = load->carried.size ? load->carried.data : NULL;
        load->replacement_size =
            load->carried.size + (cudli_code_binary_kind(load->original) == CUDL_CODE_AUTO);
    }
    if (status != CUDL_SUCCESS)
        return refuse_load(load, status);
    if (load->replacement)
        cudli_log(CUDL_LOG_INFO, "%s: carried an image of %zu bytes to CUDA %d.%d",
                  cudli_row_name(&cudli_driver_registry, load->slot), load->original.size,
                  CUDLI_VERSION_PARTS(recipient.release));
    return CUDL_SUCCESS;
}

cudl_status cudli_image_load_data(struct cudli_image_load *load, const void *image, size_t size)
{
    load->original = (struct cudli_view){image, size};
    if (!image)
        return CUDL_SUCCESS;
    bool may_be_wrapper = !load->file && (size == 0 || size >= sizeof load->wrapper);
    if (may_be_wrapper && cudli_image_starts(image, CUDLI_WRAPPER_MAGIC)) {
        memcpy(&load->wrapper, image, sizeof load->wrapper);
        load->original = (struct cudli_view){load->wrapper.fatbin, 0};
        bool passes = !load->wrapper.fatbin || wrapper_passes_at_a_glance(&load->wrapper);
        return passes ? CUDL_SUCCESS : carry_original(load);
    }
    if (size && cudli_image_check_whole(load->original) != CUDL_SUCCESS)
        return refuse_load(load, CUDL_ERROR_INVALID_IMAGE);
    bool ended = size == 0 || load->file || memchr(image, '\0', size);
    if (ended && passes_at_a_glance(image, load->use == CUDLI_FOR_LINKER))
        return CUDL_SUCCESS;
    return carry_original(load);
}

cudl_status cudli_image_load_file(struct cudli_image_load *load, const char *path)
{
    struct cudli_file_info info;
    size_t size = 0;
    if (!path || cudli_file_info(path, &info) != 0 || info.kind != CUDLI_FILE_REGULAR ||
        cudli_file_read(path, UINT32_MAX, &load->file, &size) != 0 || size == 0)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(cudli_image_load_data(load, load->file, size));
    /*
     * The driver would only read the file again, so it gets these bytes. The simulator gets the
     * call that the program made, since a test may count that call or make it fail.
     */
    if (!load->replacement && load->use != CUDLI_FOR_LINKER && !cudli_state->simulated)
        load->replacement = load->file;
    return CUDL_SUCCESS;
}

/* A construct that rules.c does not list shows only in the compiler's log, so this asks for one. */
static void explain_lowered_ptx(const struct cudli_image_load *load,
                                struct cudli_recipient recipient, const char *ptx)
{
    char log[512] = "";
    int options[] = {CUDL_JIT_ERROR_LOG_BUFFER, CUDL_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    uintptr_t values[] = {(uintptr_t)log, sizeof log - 1};
    cudl_module module = NULL;
    if (cudli_state->native.ModuleLoadDataEx(&module, ptx, 2, options, (void **)values) ==
        CUDL_SUCCESS)
        cudli_state->native.ModuleUnload(module);
    log[strcspn(log, "\n")] = '\0';
    const char *line = strstr(log, "line ");
    struct cudli_bytes owner = {0};
    cudli_ptx_add_owner(&owner, ptx, line ? strtoul(line + strlen("line "), NULL, 10) : 0);

    /* Checking the original leaves a message that names the release which takes it as it is. */
    cudli_set_error("%s", "");
    recipient.release = cudli_state->version;
    struct cudli_view entries;
    if (cudli_code_binary_kind(load->original) != CUDL_CODE_FATBIN)
        cudli_image_check(load->original, &recipient);
    else if (cudli_fatbin_open(load->original, &entries) == CUDL_SUCCESS)
        cudli_entries_check(entries, &recipient, false);
    cudli_set_error("%s The PTX was lowered, but the driver still refuses %s (%s).",
                    cudl_last_error(), cudli_bytes_view(&owner).data,
                    log[0] ? log : "it left no log");
    cudli_bytes_free(&owner);
}

static void explain_refusal(const struct cudli_image_load *load, cudl_status status)
{
    int gpus[CUDLI_MAX_GPU_KINDS];
    struct cudli_recipient recipient = loaded_recipient(load->use, gpus);
    recipient.release = cudli_state->search.version;
    struct cudli_view given = load->carried.size    ? cudli_bytes_view(&load->carried)
                              : load->original.size ? load->original
                                                    : cudli_image_measure(load->original.data);
    cudl_code_kind kind = cudli_code_binary_kind(given);
    bool is_image = kind == CUDL_CODE_AUTO || kind == CUDL_CODE_CUBIN || kind == CUDL_CODE_FATBIN;
    struct cudli_view entries;
    struct cudli_fatbin_entry entry = {.kind = CUDLI_ENTRY_PTX, .payload = given};
    if (is_image && cudli_image_check(given, &recipient) != CUDL_SUCCESS) {
        fail_image(load, status);
    } else if (is_image && load->carried.size && status == CUDL_ERROR_INVALID_PTX &&
               recipient.gpu_count > 0 &&
               (kind == CUDL_CODE_AUTO ||
                (cudli_fatbin_open(given, &entries) == CUDL_SUCCESS &&
                 cudli_fatbin_pick(entries, gpus[0], &entry) && entry.kind == CUDLI_ENTRY_PTX))) {
        explain_lowered_ptx(load, recipient, entry.payload.data);
        fail_image(load, status);
    } else {
        cudli_set_error("%s: the driver refused the code. Its JIT error log may say why.",
                        cudli_row_name(&cudli_driver_registry, load->slot));
    }
}

cudl_status cudli_image_explain_no_code(size_t slot, const struct cudli_image_summary *summary)
{
    int gpus[CUDLI_MAX_GPU_KINDS];
    struct cudli_recipient recipient = loaded_recipient(CUDLI_FOR_MODULE, gpus);
    if (!recipient.gpu_count)
        recipient = loaded_recipient(CUDLI_FOR_LIBRARY, gpus);
    cudli_explain_no_code(summary, &recipient);
    return fail_image(&(struct cudli_image_load){.slot = slot}, CUDL_ERROR_NO_BINARY_FOR_GPU);
}

cudl_status cudli_image_load_finish(struct cudli_image_load *load, cudl_status status)
{
    bool refused = status == CUDL_ERROR_INVALID_IMAGE || status == CUDL_ERROR_NO_BINARY_FOR_GPU ||
                   status == CUDL_ERROR_INVALID_PTX || status == CUDL_ERROR_UNSUPPORTED_PTX_VERSION;
    if (refused && load->original.data)
        explain_refusal(load, status);
    /* A small module loads in 15 microseconds, so even three calls of free() would show. */
    if (load->file || load->carried.data || load->inputs.data) {
        free(load->file);
        cudli_bytes_free(&load->carried);
        cudli_bytes_free(&load->inputs);
    }
    return status;
}
