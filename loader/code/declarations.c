#include "declarations.h"

#include "detect.h"
#include "fatbin.h"
#include "ptx_lexer.h"

#include <stdlib.h>

struct cudli_symbol *cudli_declarations_add(struct cudli_declarations *declarations,
                                            enum cudli_symbol_kind kind, struct cudli_view name)
{
    if (declarations->count == declarations->capacity) {
        size_t capacity = declarations->capacity * 2 + 8;
        struct cudli_symbol *grown = realloc(declarations->symbols, capacity * sizeof *grown);
        if (!grown)
            return NULL;
        declarations->symbols = grown;
        declarations->capacity = capacity;
    }
    char *copy = calloc(1, name.size + 1);
    if (!copy)
        return NULL;
    memcpy(copy, name.data, name.size);
    struct cudli_symbol *symbol = &declarations->symbols[declarations->count++];
    *symbol = (struct cudli_symbol){.name = copy, .kind = kind};
    return symbol;
}

cudl_status cudli_declarations_fail_memory(void)
{
    return cudli_fail(CUDL_ERROR_OUT_OF_MEMORY, "the host has no room for the code's symbols.");
}

void cudli_declarations_free(struct cudli_declarations *declarations)
{
    for (size_t i = 0; i < declarations->count; i++) {
        free(declarations->symbols[i].name);
        free(declarations->symbols[i].initial);
        free(declarations->symbols[i].parameters);
    }
    free(declarations->symbols);
    *declarations = (struct cudli_declarations){0};
}

static cudl_status declare_fatbin(struct cudli_view fatbin, int gpu, struct cudli_bytes *storage,
                                  struct cudli_declarations *declarations)
{
    struct cudli_view entries;
    struct cudli_fatbin_entry entry;
    struct cudli_view code;
    CUDLI_RETURN_ON_ERROR(cudli_fatbin_open(fatbin, &entries));
    if (!cudli_fatbin_pick(entries, gpu, &entry))
        return cudli_fail(CUDL_ERROR_NO_BINARY_FOR_GPU,
                          "the fatbin has neither PTX nor a cubin for sm_%d.", gpu);
    CUDLI_RETURN_ON_ERROR(cudli_fatbin_unpack(&entry, storage, &code));
    if (entry.kind == CUDLI_ENTRY_PTX)
        return cudli_declarations_read_ptx(code.data, declarations);
    return cudli_declarations_read_cubin(code, declarations);
}

cudl_status cudli_declarations_read(struct cudli_view image, int gpu,
                                    struct cudli_declarations *declarations)
{
    cudl_code_kind kind = cudli_code_binary_kind(image);
    if (kind == CUDL_CODE_CUBIN)
        return cudli_declarations_read_cubin(image, declarations);
    struct cudli_bytes storage = {0};
    cudl_status status;
    if (kind == CUDL_CODE_FATBIN)
        status = declare_fatbin(image, gpu, &storage, declarations);
    else if (kind != CUDL_CODE_AUTO || !cudli_ptx_add_text(&storage, image))
        status =
            cudli_fail(CUDL_ERROR_INVALID_IMAGE, "the code is neither PTX, a cubin nor a fatbin.");
    else if (storage.failed)
        status = cudli_declarations_fail_memory();
    else
        status = cudli_declarations_read_ptx(storage.data, declarations);
    cudli_bytes_free(&storage);
    return status;
}
