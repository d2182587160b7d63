/* Looking kernels up, and what is learnt about each once. */
#include "state.h"

#include "compile/compilation.h"

#include <cudl/module.h>

#include <string.h>

void cudli_kernel_free(cudl_kernel *kernel)
{
    free(kernel->parameter_sizes);
    free(kernel);
}

/* The driver has no count before CUDA 13.2; it refuses the first index past the end. */
static cudl_status read_parameters(cudl_kernel *kernel)
{
    const cudl_table *table = kernel->program->target->table;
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
    cudl_program *program = kernel->program;
    const char *symbol = kernel->name;
    const char *lowered = NULL;
    if (program->compilation && program->compilation->names.size > 0)
        cudl_compilation_get_lowered_name(program->compilation, symbol, &lowered);
    CUDLI_RETURN_ON_ERROR(
        cudl_module_get_function(program->module, lowered ? lowered : symbol, &kernel->function));
    CUDLI_RETURN_ON_ERROR(read_parameters(kernel));

    kernel->needs.size = sizeof kernel->needs;
    kernel->best.size = sizeof kernel->best;
    CUDLI_RETURN_ON_ERROR(cudl_occupancy_query_needs(kernel->function, &kernel->needs));
    kernel->needs.flags &= ~(unsigned)CUDL_NEEDS_MAX_DYNAMIC_SHARED;
    kernel->needs.flags |= CUDL_NEEDS_OPTIN;
    return cudl_occupancy_best_block_size(&program->target->architecture, &kernel->needs, NULL,
                                          &kernel->best);
}

/* Gives the listed kernel of that name. If there is none it lists `fresh`, which may be NULL. */
static cudl_kernel *find_or_list(cudl_program *program, const char *name, cudl_kernel *fresh)
{
    pthread_mutex_lock(&program->target->programs.mutex);
    cudl_kernel **link = &program->kernels;
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    if (!*link)
        *link = fresh;
    cudl_kernel *kernel = *link;
    pthread_mutex_unlock(&program->target->programs.mutex);
    return kernel;
}

static cudl_status get_kernel(cudl_program *program, const char *name, cudl_kernel **kernel)
{
    if (program->status != CUDL_SUCCESS)
        return cudli_fail(program->status, "the program did not build, so it has no \"%s\": %s",
                          name, cudli_bytes_view(&program->failure).data);
    *kernel = find_or_list(program, name, NULL);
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
        *kernel = find_or_list(program, name, fresh);
    if (*kernel != fresh)
        cudli_kernel_free(fresh);
    return status;
}

cudl_status cudl_program_get_kernel(cudl_program *program, const char *name, cudl_kernel **kernel)
{
    if (kernel)
        *kernel = NULL;
    if (!program || !name || !kernel)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: %s is NULL.", __func__,
                          !program ? "program"
                          : !name  ? "name"
                                   : "kernel");
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter(program->target, __func__, "program", &guard));
    return cudli_context_guard_leave(&guard, get_kernel(program, name, kernel));
}

cudl_status cudl_kernel_get_info(const cudl_kernel *kernel, cudl_kernel_info *info)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(info, "cudl_kernel_info"));
    if (!kernel)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: kernel is NULL.", __func__);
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
