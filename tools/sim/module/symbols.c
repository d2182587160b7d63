/* Resolves the symbols of a module or a link: each one that is used must be defined once. */
#include "image.h"

/* The device functions and variables that the driver itself supplies. */
static bool driver_defines(const char *name)
{
    return strcmp(name, "vprintf") == 0 || strcmp(name, "malloc") == 0 ||
           strcmp(name, "free") == 0 || strcmp(name, "__assertfail") == 0 ||
           strncmp(name, "__cuda", strlen("__cuda")) == 0 ||
           strncmp(name, "__U", strlen("__U")) == 0 || name[0] == '.';
}

const struct cudli_symbol *sim_image_find(const struct sim_image *image, const char *name)
{
    const struct cudli_name *found =
        cudli_name_table_find(&image->definitions, cudli_view_of(name));
    return found ? &image->declared.symbols[found->value] : NULL;
}

/* Of several weak or local definitions of a name, look-ups find the first. */
static cudl_status list_definitions(struct sim_image *image, struct sim_jit *jit)
{
    for (size_t i = 0; i < image->declared.count; i++) {
        const struct cudli_symbol *symbol = &image->declared.symbols[i];
        if (!symbol->defined)
            continue;
        const struct cudli_symbol *earlier = sim_image_find(image, symbol->name);
        if (earlier && earlier->exported && symbol->exported) {
            sim_log(&jit->error, "error   : Multiple definition of '%s'", symbol->name);
            return CUDL_ERROR_INVALID_PTX;
        }
        if (!earlier || symbol->exported)
            cudli_name_table_add(&image->definitions, cudli_view_of(symbol->name), i);
        image->constant_bytes += symbol->constant ? symbol->bytes : 0;
    }
    return image->definitions.failed ? CUDL_ERROR_OUT_OF_MEMORY : CUDL_SUCCESS;
}

cudl_status sim_image_resolve(struct sim_image *image, struct sim_jit *jit)
{
    cudli_name_table_free(&image->definitions);
    image->constant_bytes = 0;
    CUDLI_RETURN_ON_ERROR(list_definitions(image, jit));
    for (size_t i = 0; i < image->declared.count; i++) {
        const struct cudli_symbol *symbol = &image->declared.symbols[i];
        if (symbol->unused || symbol->kind == CUDLI_SYMBOL_SHARED_VARIABLE ||
            sim_image_find(image, symbol->name) || driver_defines(symbol->name))
            continue;
        sim_log(&jit->error, "error   : Undefined reference to '%s'", symbol->name);
        return CUDL_ERROR_INVALID_PTX;
    }
    return CUDL_SUCCESS;
}

void sim_image_truncate(struct sim_image *image, size_t first)
{
    while (image->declared.count > first) {
        struct cudli_symbol *symbol = &image->declared.symbols[--image->declared.count];
        free(symbol->name);
        free(symbol->initial);
        free(symbol->parameters);
    }
}

void sim_image_clear(struct sim_image *image)
{
    cudli_name_table_free(&image->definitions);
    cudli_declarations_free(&image->declared);
}
