#include "compilation.h"

#include "base/sized.h"

#include <stdlib.h>
#include <string.h>

bool cudli_compilation_is_short(const cudl_compilation *compilation)
{
    return compilation->image.failed || compilation->log.failed || compilation->names.failed;
}

void cudli_compilation_reset(cudl_compilation *compilation)
{
    cudli_bytes_free(&compilation->image);
    cudli_bytes_free(&compilation->log);
    cudli_bytes_free(&compilation->names);
    *compilation = (cudl_compilation){0};
}

cudl_status cudl_compilation_get_info(const cudl_compilation *compilation,
                                      cudl_compilation_info *info)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(info, "cudl_compilation_info"));
    if (!compilation)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: the compilation is NULL.", __func__);
    cudl_compilation_info own = {
        .image = compilation->image.data,
        .image_bytes = compilation->image.size,
        .log = cudl_compilation_get_log(compilation),
        .arch = compilation->arch,
        .compiler = compilation->compiler,
        .kind = compilation->kind,
        .cached = compilation->cached,
    };
    cudli_sized_write(info, &own, sizeof own);
    return CUDL_SUCCESS;
}

const char *cudl_compilation_get_log(const cudl_compilation *compilation)
{
    return compilation ? cudli_bytes_view(&compilation->log).data : "";
}

cudl_status cudl_compilation_get_lowered_name(const cudl_compilation *compilation,
                                              const char *expression, const char **name)
{
    if (name)
        *name = NULL;
    if (!compilation || !expression || !name)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: an argument is NULL.", __func__);
    const char *each = cudli_string_list_next(&compilation->names, NULL);
    for (const char *lowered;
         each && (lowered = cudli_string_list_next(&compilation->names, each));) {
        if (strcmp(each, expression) == 0) {
            *name = lowered;
            return CUDL_SUCCESS;
        }
        each = cudli_string_list_next(&compilation->names, lowered);
    }
    return cudli_fail(CUDL_ERROR_NOT_FOUND,
                      "%s: \"%s\" was not compiled. List it, spelt the same, in the options' "
                      "expressions.",
                      __func__, expression);
}

void cudl_compilation_destroy(cudl_compilation *compilation)
{
    if (compilation)
        cudli_compilation_reset(compilation);
    free(compilation);
}
