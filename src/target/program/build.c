/* From a program's source to its identity, its image and its module. */
#include "target/state.h"

#include "code/detect.h"
#include "compile/cache/records.h"

#include <cudl/loader.h>
#include <cudl/module.h>

_Static_assert(offsetof(cudl_compile_options, cache_limit) + sizeof(uint64_t) ==
                   sizeof(cudl_compile_options),
               "a new compile option belongs in add_options()");

static void add_text(struct cudli_bytes *identity, const char *tag, const char *text)
{
    if (text)
        cudli_record_add(identity, tag, cudli_view_of(text));
}

static void add_number(struct cudli_bytes *identity, const char *tag, uint64_t number)
{
    if (number)
        cudli_record_add_number(identity, tag, number);
}

static cudl_status add_list(struct cudli_bytes *identity, const char *field,
                            const char *const *items, size_t count)
{
    add_text(identity, "LIST", count ? field : NULL);
    for (size_t i = 0; i < count; i++) {
        if (!items || !items[i])
            return cudli_fail(CUDL_ERROR_INVALID_VALUE, "item %zu of the options' %s is NULL.", i,
                              field);
        add_text(identity, "ITEM", items[i]);
    }
    return CUDL_SUCCESS;
}

/*
 * Adds nothing for an option at its default. The device is left out because it is always the
 * target's, and the cache's settings because they change no code.
 */
static cudl_status add_options(struct cudli_bytes *identity, const cudl_compile_options *options)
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
    for (size_t i = 0; i < CUDLI_COUNT_OF(lists); i++)
        CUDLI_RETURN_ON_ERROR(add_list(identity, lists[i].field, lists[i].items, lists[i].count));
    add_text(identity, "NAME", options->name);
    add_text(identity, "ARCH", options->arch);
    add_text(identity, "TOOL", options->toolkit);
    add_text(identity, "LIBP", options->libdevice_path);
    if (options->libdevice)
        cudli_record_add(identity, "LIBD",
                         (struct cudli_view){options->libdevice, options->libdevice_bytes});
    add_number(identity, "DRIV", (uint64_t)options->driver_version);
    add_number(identity, "OUTP", options->output);
    add_number(identity, "FLAG", options->flags);
    return CUDL_SUCCESS;
}

static bool is_binary(cudl_code_kind kind)
{
    return kind == CUDL_CODE_CUBIN || kind == CUDL_CODE_FATBIN;
}

static cudl_status read_code(cudl_code_kind kind, const void *code, size_t bytes,
                             struct cudli_build *build)
{
    if (!code)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "code is NULL.");
    if (bytes == 0 && is_binary(kind))
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "bytes is 0. Give the size of binary code.");
    struct cudli_view view = bytes ? (struct cudli_view){code, bytes} : cudli_view_of(code);
    if (view.size > CUDL_COMPILE_INPUT_LIMIT)
        return cudli_fail(CUDL_ERROR_TOO_LARGE, "the code has %zu bytes, and the limit is %d.",
                          view.size, CUDL_COMPILE_INPUT_LIMIT);
    build->kind = kind == CUDL_CODE_AUTO ? cudli_code_kind_of(view) : kind;
    bool is_text = build->kind >= CUDL_CODE_CUDA && build->kind <= CUDL_CODE_PTX;
    if (!is_text && !is_binary(build->kind) && !cudli_code_is_tile_ir(view))
        return cudli_fail(CUDL_ERROR_INVALID_VALUE,
                          "code of kind %d cannot be a program. Pass CUDA C, NVVM IR, PTX, a cubin "
                          "or a fatbin; cudl_compile_link() makes a cubin of the rest.",
                          (int)build->kind);
    cudli_bytes_add(&build->code, view);
    return CUDL_SUCCESS;
}

cudl_status cudli_build_create(cudl_code_kind kind, const void *code, size_t bytes,
                               const cudl_compile_options *options, struct cudli_build **build)
{
    struct cudli_build *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return cudli_fail_host_memory();
    cudl_status status = read_code(kind, code, bytes, fresh);
    if (status == CUDL_SUCCESS)
        status = add_options(&fresh->identity, options);
    fresh->has_options = fresh->identity.size > 0;
    add_number(&fresh->identity, "KIND", fresh->kind);
    if (status == CUDL_SUCCESS && (fresh->code.failed || fresh->identity.failed))
        status = cudli_fail_host_memory();
    if (status == CUDL_SUCCESS)
        *build = fresh;
    else
        cudli_build_free(fresh);
    return status;
}

void cudli_build_free(struct cudli_build *build)
{
    cudli_name_table_free(&build->kernel_symbols);
    cudli_declarations_free(&build->declarations);
    cudl_compilation_destroy(build->compilation);
    cudli_bytes_free(&build->identity);
    cudli_bytes_free(&build->code);
    free(build);
}

/* Any preprocessor directive counts, in any spelling and encoding: "#", "%:" or the trigraph. */
static bool may_have_directive(struct cudli_view code)
{
    for (size_t i = 0; i < code.size; i++) {
        const char *at = &code.data[i];
        bool pair =
            i + 1 < code.size && (*at == '%' || *at == '?') && (!at[1] || strchr(":?\\", at[1]));
        if (*at == '#' || pair)
            return true;
    }
    return false;
}

bool cudli_build_reads_files(const struct cudli_build *build, const cudl_compile_options *options)
{
    if (build->kind < CUDL_CODE_CUDA || build->kind > CUDL_CODE_PTX)
        return false;
    return options->argument_count > 0 || options->libdevice_path ||
           (options->flags & CUDL_COMPILE_NO_CACHE) ||
           (build->kind == CUDL_CODE_CUDA && may_have_directive(cudli_bytes_view(&build->code)));
}

static void add_log(cudl_program *program, const char *text)
{
    if (*text)
        cudli_bytes_print(&program->log, "%s%s", text, text[strlen(text) - 1] == '\n' ? "" : "\n");
}

static bool needs_compiler(const struct cudli_build *build)
{
    return build->kind == CUDL_CODE_CUDA || build->kind == CUDL_CODE_NVVM_IR ||
           (build->kind == CUDL_CODE_PTX && build->has_options);
}

/* A program must load on this driver, even where `arch` keeps cudl_compile() from asking it. */
static cudl_status compile_for(const cudl_target *target, struct cudli_build *build,
                               const cudl_compile_options *given)
{
    struct cudli_view code = cudli_bytes_view(&build->code);
    cudl_driver_info driver = {.size = sizeof driver};
    CUDLI_RETURN_ON_ERROR(cudl_driver_get_info(&driver));
    cudl_compile_options own = *given;
    own.size = sizeof own;
    own.device = own.arch ? NULL : &target->device;
    own.driver_version = own.driver_version ? own.driver_version : driver.version;
    return cudl_compile(build->kind, code.data, code.size, &own, &build->compilation);
}

cudl_status cudli_build_compile(struct cudli_build *build, const cudl_compile_options *options,
                                cudl_program *program)
{
    struct cudli_view code = cudli_bytes_view(&build->code);
    if (!build->image.data && !needs_compiler(build))
        build->image = code;
    if (build->image.data)
        return CUDL_SUCCESS;
    cudl_status status = compile_for(program->target, build, options);
    if (status != CUDL_SUCCESS) {
        add_log(program, cudl_compilation_get_log(build->compilation));
        return status;
    }
    cudl_compilation_info info = {.size = sizeof info};
    CUDLI_RETURN_ON_ERROR(cudl_compilation_get_info(build->compilation, &info));
    build->image = (struct cudli_view){info.image, info.image_bytes};
    return CUDL_SUCCESS;
}

void cudli_build_read_declarations(struct cudli_build *build, const cudl_target *target)
{
    int gpu = 10 * target->properties.major + target->properties.minor;
    bool readable =
        cudli_declarations_read(build->image, gpu, &build->declarations) == CUDL_SUCCESS;
    build->has_variables = !readable;
    for (size_t i = 0; readable && i < build->declarations.count; i++) {
        const struct cudli_symbol *symbol = &build->declarations.symbols[i];
        build->has_variables |= symbol->kind == CUDLI_SYMBOL_VARIABLE;
        if (symbol->kind == CUDLI_SYMBOL_KERNEL && symbol->defined)
            cudli_name_table_add(&build->kernel_symbols, cudli_view_of(symbol->name), i);
    }
}

cudl_status cudli_build_load(const struct cudli_build *build, cudl_program *program)
{
    cudl_jit_log *log = NULL;
    cudl_status status;
    do {
        cudl_jit_log_destroy(log);
        status =
            cudl_module_load(build->image.data, build->image.size, NULL, &program->module, &log);
    } while (cudli_target_made_room(program->target, status));
    add_log(program, cudl_compilation_get_log(build->compilation));
    add_log(program, cudl_jit_log_get_errors(log));
    add_log(program, cudl_jit_log_get_info(log));
    cudl_jit_log_destroy(log);
    return status;
}
