/* The driver fixes a link's log buffers at its start, so inputs are kept and linked in one go. */
#include "code/image.h"
#include "jit.h"

#include <stdlib.h>

struct input {
    struct input *next;
    struct cudli_image image;
    int type; /* a CUDL_JIT_INPUT_* */
    char name[];
};

struct cudl_linker {
    cudl_jit_options options;
    struct input *inputs;
    struct input **end;
    struct cudli_image cubin;
};

static const char linking[] = "cudl_linker_link";

cudl_status cudl_linker_create(const cudl_jit_options *options, cudl_linker **linker)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(linker, NULL));
    cudl_jit_options own;
    CUDLI_RETURN_ON_ERROR(cudli_jit_read_options(__func__, options, &own));
    if (own.flags & CUDL_JIT_FLAG_PREFER_BINARY)
        return CUDLI_INVALID(__func__, "a linker takes no CUDL_JIT_FLAG_PREFER_BINARY.");
    cudl_linker *made = malloc(sizeof *made);
    if (!made)
        return cudli_fail(CUDL_ERROR_OUT_OF_HOST_MEMORY, "%s: the host has no room for a linker.",
                          __func__);
    *made = (cudl_linker){.options = own, .end = &made->inputs};
    *linker = made;
    return CUDL_SUCCESS;
}

/* -1 for a form that the driver's linker does not take. */
static int input_type(cudl_code_kind kind)
{
    switch (kind) {
    case CUDL_CODE_PTX:
        return CUDL_JIT_INPUT_PTX;
    case CUDL_CODE_CUBIN:
        return CUDL_JIT_INPUT_CUBIN;
    case CUDL_CODE_FATBIN:
        return CUDL_JIT_INPUT_FATBINARY;
    case CUDL_CODE_OBJECT:
        return CUDL_JIT_INPUT_OBJECT;
    case CUDL_CODE_ARCHIVE:
        return CUDL_JIT_INPUT_LIBRARY;
    default:
        return -1;
    }
}

static cudl_status keep(const char *call, cudl_linker *linker, cudl_code_kind kind,
                        struct cudli_image *image, const char *name)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE_AS(call, linker));
    int type = input_type(kind == CUDL_CODE_AUTO ? cudli_image_kind(image) : kind);
    if (type < 0)
        return CUDLI_INVALID(call,
                             "the driver's linker takes no code of kind %d. Compile %s first.",
                             (int)kind, name);
    if (type != CUDL_JIT_INPUT_OBJECT && type != CUDL_JIT_INPUT_LIBRARY)
        CUDLI_RETURN_ON_ERROR(cudli_image_prepare(call, name, image));
    struct input *input = malloc(sizeof *input + strlen(name) + 1);
    if (!input)
        return cudli_fail(CUDL_ERROR_OUT_OF_HOST_MEMORY, "%s: the host has no room for %s.", call,
                          name);
    *input = (struct input){.image = *image, .type = type};
    memcpy(input->name, name, strlen(name) + 1);
    *image = (struct cudli_image){0};
    *linker->end = input;
    linker->end = &input->next;
    return CUDL_SUCCESS;
}

cudl_status cudl_linker_add(cudl_linker *linker, cudl_code_kind kind, const void *code,
                            size_t bytes, const char *name)
{
    struct cudli_image image;
    CUDLI_RETURN_ON_ERROR(cudli_image_copy(__func__, code, bytes, &image));
    cudl_status status = keep(__func__, linker, kind, &image, name ? name : "the code");
    free(image.bytes);
    return status;
}

cudl_status cudl_linker_add_file(cudl_linker *linker, cudl_code_kind kind, const char *path)
{
    struct cudli_image image;
    CUDLI_RETURN_ON_ERROR(cudli_image_read(__func__, path, &image));
    cudl_status status = keep(__func__, linker, kind, &image, path);
    free(image.bytes);
    return status;
}

static cudl_status link_inputs(cudl_linker *linker, cudl_link_state state)
{
    for (struct input *input = linker->inputs; input; input = input->next) {
        size_t size = input->image.size + (input->type == CUDL_JIT_INPUT_PTX);
        CUDLI_RETURN_ON_ERROR(CUDLI_CALL_AS(
            linking, LinkAddData_v2,
            (state, input->type, input->image.bytes, size, input->name, 0, NULL, NULL), "add %s",
            input->name));
    }
    void *cubin = NULL;
    size_t size = 0;
    CUDLI_RETURN_ON_ERROR(
        CUDLI_CALL_AS(linking, LinkComplete, (state, &cubin, &size), "link the inputs"));
    return cudli_image_copy(linking, cubin, size, &linker->cubin);
}

static cudl_status attempt_link(struct cudli_jit *jit, void *user)
{
    cudl_linker *linker = user;
    free(linker->cubin.bytes);
    linker->cubin = (struct cudli_image){0};
    cudl_link_state state = NULL;
    CUDLI_RETURN_ON_ERROR(CUDLI_CALL_AS(
        linking, LinkCreate_v2, (jit->count, jit->keys, jit->values, &state), "start the linker"));
    cudl_status status = link_inputs(linker, state);
    cudli_table()->LinkDestroy(state);
    return status;
}

cudl_status cudl_linker_link(cudl_linker *linker, const void **cubin, size_t *bytes,
                             cudl_jit_log **log)
{
    CUDLI_OPTIONAL_OUTPUT(log, NULL);
    CUDLI_OPTIONAL_OUTPUT(bytes, 0);
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(cubin, NULL));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(bytes));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(linker));
    if (!linker->inputs)
        return CUDLI_INVALID(__func__, "there is nothing to link. Call cudl_linker_add() first.");
    CUDLI_RETURN_ON_ERROR(cudli_jit_run(__func__, &linker->options, attempt_link, linker, log));
    *cubin = linker->cubin.bytes;
    *bytes = linker->cubin.size;
    return CUDL_SUCCESS;
}

void cudl_linker_destroy(cudl_linker *linker)
{
    if (!linker)
        return;
    for (struct input *input = linker->inputs, *next; input; input = next) {
        next = input->next;
        free(input->image.bytes);
        free(input);
    }
    free(linker->cubin.bytes);
    free(linker);
}
