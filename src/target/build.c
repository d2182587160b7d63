/* From a program's source to its identity, and to its module. */
#include "state.h"

#include "code/detect.h"
#include "compile/cache/records.h"

#include <cudl/module.h>

#include <string.h>

_Static_assert(offsetof(cudl_compile_options, cache_limit) + sizeof(uint64_t) ==
                   sizeof(cudl_compile_options),
               "a new compile option belongs in add_options()");

static void add_text(struct cudli_bytes *content, const char *tag, const char *text)
{
    if (text)
        cudli_record_add(content, tag, cudli_view_of(text));
}

static cudl_status add_list(struct cudli_bytes *content, const char *field,
                            const char *const *items, size_t count)
{
    add_text(content, "LIST", count ? field : NULL);
    for (size_t i = 0; i < count; i++) {
        if (!items || !items[i])
            return cudli_fail(CUDL_ERROR_INVALID_VALUE, "item %zu of the options' %s is NULL.", i,
                              field);
        add_text(content, "ITEM", items[i]);
    }
    return CUDL_SUCCESS;
}

/* All but the device, which is the target's, and the place of the cache, which changes no code. */
static cudl_status add_options(struct cudli_bytes *content, const cudl_compile_options *options)
{
    const struct {
        const char *field;
        const char *const *items;
        size_t count;
    } lists[] = {
        {"include_folders", options->include_folders, options->include_folder_count},
        {"defines", options->defines, options->define_count},
        {"header_names", options->header_names, options->header_count},
        {"header_texts", options->header_texts, options->header_count},
        {"expressions", options->expressions, options->expression_count},
        {"arguments", options->arguments, options->argument_count},
    };
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        CUDLI_RETURN_ON_ERROR(add_list(content, lists[i].field, lists[i].items, lists[i].count));
    add_text(content, "NAME", options->name);
    add_text(content, "ARCH", options->arch);
    add_text(content, "TOOL", options->toolkit);
    add_text(content, "LIBP", options->libdevice_path);
    if (options->libdevice)
        cudli_record_add(content, "LIBD",
                         (struct cudli_view){options->libdevice, options->libdevice_bytes});
    cudli_record_add_number(content, "DRIV", (uint64_t)options->driver_version);
    cudli_record_add_number(content, "OUTP", options->output);
    cudli_record_add_number(content, "FLAG", options->flags);
    return CUDL_SUCCESS;
}

static bool is_binary(cudl_code_kind kind)
{
    return kind == CUDL_CODE_CUBIN || kind == CUDL_CODE_FATBIN;
}

static cudl_status read_code(cudl_code_kind kind, const void *code, size_t bytes,
                             struct cudli_program_source *source)
{
    if (!code)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "code is NULL.");
    if (bytes == 0 && is_binary(kind))
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "bytes is 0. Give the size of binary code.");
    source->code = bytes ? (struct cudli_view){code, bytes} : cudli_view_of(code);
    if (source->code.size > CUDL_COMPILE_INPUT_LIMIT)
        return cudli_fail(CUDL_ERROR_TOO_LARGE, "the code has %zu bytes, and the limit is %d.",
                          source->code.size, CUDL_COMPILE_INPUT_LIMIT);
    source->kind = kind == CUDL_CODE_AUTO ? cudli_code_kind_of(source->code) : kind;
    if (!is_binary(source->kind) && (source->kind < CUDL_CODE_CUDA || source->kind > CUDL_CODE_PTX))
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "code of kind %d cannot be a program. Pass CUDA C, NVVM IR, PTX, a cubin "
                          "or a fatbin; cudl_compile_link() makes a cubin of the rest.",
                          (int)source->kind);
    return CUDL_SUCCESS;
}

cudl_status cudli_program_describe(cudl_code_kind kind, const void *code, size_t bytes,
                                   const cudl_compile_options *options,
                                   struct cudli_program_source *source, struct cudli_bytes *content)
{
    CUDLI_RETURN_ON_ERROR(read_code(kind, code, bytes, source));
    CUDLI_RETURN_ON_ERROR(cudli_sized_read(&source->options, sizeof source->options, options,
                                           "cudl_compile_options"));
    source->has_options = options != NULL;
    cudli_record_add_number(content, "KIND", source->kind);
    cudli_record_add(content, "CODE", source->code);
    CUDLI_RETURN_ON_ERROR(add_options(content, &source->options));
    return content->failed ? cudli_fail_host_memory() : CUDL_SUCCESS;
}

static void add_log(cudl_program *program, const char *text)
{
    if (*text)
        cudli_bytes_print(&program->log, "%s%s", text, text[strlen(text) - 1] == '\n' ? "" : "\n");
}

static cudl_status compile(cudl_program *program, struct cudli_program_source *source,
                           struct cudli_view *image)
{
    source->options.device = source->options.arch ? NULL : &program->target->device;
    cudl_status status = cudl_compile(source->kind, source->code.data, source->code.size,
                                      &source->options, &program->compilation);
    add_log(program, cudl_compilation_get_log(program->compilation));
    CUDLI_RETURN_ON_ERROR(status);
    cudl_compilation_info info = {.size = sizeof info};
    CUDLI_RETURN_ON_ERROR(cudl_compilation_get_info(program->compilation, &info));
    *image = (struct cudli_view){info.image, info.image_bytes};
    return CUDL_SUCCESS;
}

static cudl_status load(cudl_program *program, struct cudli_view image)
{
    cudl_jit_log *log = NULL;
    cudl_status status;
    do {
        cudl_jit_log_destroy(log);
        status = cudl_module_load(image.data, image.size, NULL, &program->module, &log);
    } while (cudli_target_made_room(program->target, status));
    add_log(program, cudl_jit_log_get_errors(log));
    add_log(program, cudl_jit_log_get_info(log));
    cudl_jit_log_destroy(log);
    return status;
}

cudl_status cudli_program_build(cudl_program *program, struct cudli_program_source *source)
{
    struct cudli_view image = source->code;
    cudl_status status = CUDL_SUCCESS;
    if (!is_binary(source->kind) && (source->kind != CUDL_CODE_PTX || source->has_options))
        status = compile(program, source, &image);
    if (status == CUDL_SUCCESS)
        status = load(program, image);
    if (status == CUDL_SUCCESS)
        return status;
    cudli_bytes_add(&program->failure, cudli_view_of(cudl_last_error()));
    if (program->log.size == 0)
        add_log(program, cudl_last_error());
    return status;
}
