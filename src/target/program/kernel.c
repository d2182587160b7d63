/* Looking kernels up, and learning once what a dispatch needs to know about each. */
#include "target/state.h"

#include "compile/compilation.h"

#include <cudl/module.h>

static void free_kernel(cudl_kernel *kernel)
{
    free(kernel->parameter_sizes);
    free(kernel);
}

void cudli_kernels_destroy(cudl_program *program)
{
    for (cudl_kernel *at = cudli_hash_table_next(&program->kernels, NULL), *next; at; at = next) {
        next = cudli_hash_table_next(&program->kernels, at);
        free_kernel(at);
    }
    cudli_hash_table_destroy(&program->kernels);
}

static cudl_status read_declaration(cudl_kernel *kernel, const struct cudli_symbol *symbol)
{
    free(kernel->parameter_sizes);
    kernel->parameter_sizes = calloc(symbol->parameter_count + 1, sizeof *kernel->parameter_sizes);
    if (!kernel->parameter_sizes)
        return cudli_fail_host_memory();
    for (size_t i = 0; i < symbol->parameter_count; i++)
        kernel->parameter_sizes[i] = symbol->parameters[i].bytes;
    kernel->parameter_count = (int)symbol->parameter_count;
    kernel->has_launch_bounds = symbol->max_threads > 0;
    kernel->required_block = symbol->block;
    kernel->required_cluster = symbol->cluster;
    kernel->needs_cluster = symbol->needs_cluster;
    return CUDL_SUCCESS;
}

/* For an image that cudl cannot read. The driver refuses the first index past the last parameter.
 */
static cudl_status ask_driver_for_parameters(cudl_kernel *kernel)
{
    const cudl_table *table = kernel->program->target->timeline.table;
    kernel->parameter_count = -1;
    if (!cudli_slot_available(CUDLI_SLOT(FuncGetParamInfo)))
        return CUDL_SUCCESS;
    for (size_t count = 0;; count++) {
        size_t offset;
        size_t size;
        cudl_status status = table->FuncGetParamInfo(kernel->function, count, &offset, &size);
        if (status == CUDL_ERROR_INVALID_VALUE) {
            kernel->parameter_count = (int)count;
            return CUDL_SUCCESS;
        }
        CUDLI_RETURN_ON_ERROR(
            CUDLI_EXPLAIN(status, FuncGetParamInfo, "read the kernel's parameters"));
        size_t *sizes = realloc(kernel->parameter_sizes, (count + 1) * sizeof *sizes);
        if (!sizes)
            return cudli_fail_host_memory();
        sizes[count] = size;
        kernel->parameter_sizes = sizes;
    }
}

static cudl_status inspect(cudl_kernel *kernel)
{
    const struct cudli_build *build = kernel->program->build;
    const char *lowered = NULL;
    if (build->compilation && build->compilation->names.size > 0)
        cudl_compilation_get_lowered_name(build->compilation, kernel->name, &lowered);
    const char *symbol = lowered ? lowered : kernel->name;
    CUDLI_RETURN_ON_ERROR(
        cudl_module_get_function(kernel->program->module, symbol, &kernel->function));
    const struct cudli_name *declared =
        cudli_name_table_find(&build->kernel_symbols, cudli_view_of(symbol));
    CUDLI_RETURN_ON_ERROR(
        declared ? read_declaration(kernel, &build->declarations.symbols[declared->value])
                 : ask_driver_for_parameters(kernel));

    kernel->needs.size = sizeof kernel->needs;
    CUDLI_RETURN_ON_ERROR(cudl_occupancy_query_needs(kernel->function, &kernel->needs));
    kernel->needs.flags &= ~(unsigned)CUDL_NEEDS_MAX_DYNAMIC_SHARED;
    kernel->needs.flags |= CUDL_NEEDS_OPTIN;
    return cudli_kernel_plan_blocks(kernel);
}

/* Returns the program's kernel of that name. If there is none, adds `fresh` unless that is NULL. */
static cudl_kernel *find_or_add(cudl_program *program, const char *name, cudl_kernel *fresh)
{
    uint64_t key = cudli_checksum(cudli_view_of(name));
    pthread_mutex_lock(&program->target->programs.mutex);
    cudl_kernel *kernel = cudli_hash_table_find(&program->kernels, key);
    while (kernel && strcmp(kernel->name, name) != 0)
        kernel = (cudl_kernel *)kernel->entry.next;
    if (!kernel && fresh) {
        fresh->entry.key = key;
        cudli_hash_table_add(&program->kernels, &fresh->entry);
        kernel = fresh;
    }
    pthread_mutex_unlock(&program->target->programs.mutex);
    return kernel;
}

static cudl_status get_kernel(cudl_program *program, const char *name, cudl_kernel **kernel)
{
    if (program->status != CUDL_SUCCESS)
        return cudli_fail(program->status, "the program did not build, so it has no \"%s\": %s",
                          name, cudli_bytes_view(&program->failure).data);
    *kernel = find_or_add(program, name, NULL);
    if (*kernel)
        return CUDL_SUCCESS;
    size_t length = strlen(name);
    cudl_kernel *fresh = calloc(1, sizeof *fresh + length + 1);
    if (!fresh)
        return cudli_fail_host_memory();
    fresh->program = program;
    memcpy(fresh->name, name, length + 1);
    cudl_status status = inspect(fresh);
    while (cudli_target_made_room(program->target, status)) /* the driver loads kernels lazily */
        status = inspect(fresh);
    if (status == CUDL_SUCCESS)
        *kernel = find_or_add(program, name, fresh);
    if (*kernel != fresh)
        free_kernel(fresh);
    return status;
}

cudl_status cudl_program_get_kernel(cudl_program *program, const char *name, cudl_kernel **kernel)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(kernel, NULL));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(program));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(name));
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter(program->target, __func__, "program", &guard));
    return cudli_context_guard_leave(&guard, get_kernel(program, name, kernel));
}

cudl_status cudl_kernel_get_info(const cudl_kernel *kernel, cudl_kernel_info *info)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(info, "cudl_kernel_info"));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(kernel));
    cudl_kernel_info own = {
        .name = kernel->name,
        .function = kernel->function,
        .parameter_count = kernel->parameter_count,
        .max_block_size = kernel->needs.max_block_size,
        .block_size = kernel->best.block_size,
        .resident_blocks = kernel->best.min_grid_size,
    };
    cudli_sized_write(info, &own, sizeof own);
    return CUDL_SUCCESS;
}
