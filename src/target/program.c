/* The table of programs: one build for each content, counted. */
#include "state.h"

#include "compile/cache/records.h"

void cudli_programs_init(struct cudli_programs *programs)
{
    pthread_mutex_init(&programs->mutex, NULL);
    pthread_cond_init(&programs->built, NULL);
    cudli_hash_table_init(&programs->index);
}

static cudl_status unload(cudl_program *program)
{
    if (!program->module)
        return CUDL_SUCCESS;
    return CUDLI_CALL_AS(NULL, ModuleUnload, (program->module), "unload a program");
}

static void free_program(cudl_program *program)
{
    for (cudl_kernel *kernel = program->kernels, *next; kernel; kernel = next) {
        next = kernel->next;
        cudli_kernel_free(kernel);
    }
    cudl_compilation_destroy(program->compilation);
    cudli_bytes_free(&program->content);
    cudli_bytes_free(&program->failure);
    cudli_bytes_free(&program->log);
    free(program->launches.items);
    free(program);
}

cudl_status cudli_programs_destroy(struct cudli_programs *programs)
{
    cudl_status status = CUDL_SUCCESS;
    for (cudl_program *at = cudli_hash_table_next(&programs->index, NULL), *next; at; at = next) {
        next = cudli_hash_table_next(&programs->index, at);
        cudli_keep_failure(&status, unload(at));
        free_program(at);
    }
    cudli_hash_table_destroy(&programs->index);
    pthread_cond_destroy(&programs->built);
    pthread_mutex_destroy(&programs->mutex);
    return status;
}

/* A lane that cannot be polled counts as busy, and its fault is reported by whoever waits for it.
 */
static bool is_quiet(cudl_program *program)
{
    cudl_target *target = program->target;
    cudli_lock(&target->lock);
    for (size_t i = 0; i < program->launches.count; i++)
        if (!cudli_ticket_done(program->launches.items[i]))
            cudli_lane_refresh(target, program->launches.items[i].lane);
    bool quiet = cudli_tickets_done(&program->launches);
    cudli_unlock(&target->lock);
    return quiet;
}

static cudl_program *unlist_unused(struct cudli_programs *programs)
{
    cudl_program *program = NULL;
    pthread_mutex_lock(&programs->mutex);
    while (programs->unreferenced > 0 &&
           (program = cudli_hash_table_next(&programs->index, program))) {
        if (program->references == 0 && is_quiet(program)) {
            cudli_hash_table_remove(&programs->index, &program->entry);
            programs->unreferenced--;
            break;
        }
    }
    pthread_mutex_unlock(&programs->mutex);
    return program;
}

void cudli_programs_collect(cudl_target *target)
{
    struct cudli_programs *programs = &target->programs;
    cudl_program *program;
    while ((program = unlist_unused(programs)) && unload(program) == CUDL_SUCCESS)
        free_program(program);
    if (!program)
        return;
    /* The driver would not unload it, so it waits for another try. */
    pthread_mutex_lock(&programs->mutex);
    cudli_hash_table_add(&programs->index, &program->entry);
    programs->unreferenced++;
    pthread_mutex_unlock(&programs->mutex);
}

/* Needs the mutex. A build that failed is passed over, since its cause may have gone. */
static cudl_program *find(struct cudli_programs *programs, const cudl_program *like)
{
    struct cudli_hash_entry *entry = cudli_hash_table_find(&programs->index, like->entry.key);
    for (; entry; entry = entry->next) {
        cudl_program *program = (cudl_program *)entry;
        if (entry->key == like->entry.key &&
            (program->building || program->status == CUDL_SUCCESS) &&
            cudli_view_equal(cudli_bytes_view(&program->content), cudli_bytes_view(&like->content)))
            return program;
    }
    return NULL;
}

/* Gives the finished program with the same content as `fresh`, or lists `fresh` to be built. */
static cudl_program *share_or_list(struct cudli_programs *programs, cudl_program *fresh)
{
    pthread_mutex_lock(&programs->mutex);
    cudl_program *program = find(programs, fresh);
    if (program) {
        programs->unreferenced -= program->references == 0;
        program->references++;
        while (program->building)
            pthread_cond_wait(&programs->built, &programs->mutex);
    } else {
        program = fresh;
        program->references = 1;
        program->building = true;
        cudli_hash_table_add(&programs->index, &program->entry);
        programs->builds++;
    }
    pthread_mutex_unlock(&programs->mutex);
    return program;
}

static cudl_status obtain(cudl_program *fresh, struct cudli_program_source *source,
                          cudl_program **program)
{
    cudl_target *target = fresh->target;
    fresh->entry.key = cudli_checksum(cudli_bytes_view(&fresh->content));
    *program = share_or_list(&target->programs, fresh);
    if (*program == fresh) {
        fresh->status = cudli_program_build(fresh, source);
        pthread_mutex_lock(&target->programs.mutex);
        fresh->building = false;
        pthread_cond_broadcast(&target->programs.built);
        pthread_mutex_unlock(&target->programs.mutex);
    } else {
        free_program(fresh);
    }
    cudli_programs_collect(target);
    if ((*program)->status != CUDL_SUCCESS)
        return cudli_fail((*program)->status, "%s", cudli_bytes_view(&(*program)->failure).data);
    return CUDL_SUCCESS;
}

cudl_status cudl_program_create(cudl_target *target, cudl_code_kind kind, const void *code,
                                size_t bytes, const cudl_compile_options *options,
                                cudl_program **program)
{
    if (!program)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: program is NULL.", __func__);
    *program = NULL;
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter(target, __func__, "target", &guard));
    cudl_program *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return cudli_context_guard_leave(&guard, cudli_fail_host_memory());
    fresh->target = target;
    struct cudli_program_source source;
    cudl_status status =
        cudli_program_describe(kind, code, bytes, options, &source, &fresh->content);
    if (status == CUDL_SUCCESS)
        status = obtain(fresh, &source, program);
    else
        free_program(fresh);
    return cudli_context_guard_leave(&guard, status);
}

cudl_status cudl_program_release(cudl_program *program)
{
    if (!program)
        return CUDL_SUCCESS;
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter(program->target, __func__, "program", &guard));
    struct cudli_programs *programs = &guard.target->programs;
    pthread_mutex_lock(&programs->mutex);
    program->references--;
    programs->unreferenced += program->references == 0;
    pthread_mutex_unlock(&programs->mutex);
    cudli_programs_collect(guard.target);
    return cudli_context_guard_leave(&guard, CUDL_SUCCESS);
}

cudl_status cudl_program_get_info(const cudl_program *program, cudl_program_info *info)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(info, "cudl_program_info"));
    cudl_program_info own = {.log = ""};
    if (program) {
        own.log = cudli_bytes_view(&program->log).data;
        own.module = program->module;
        own.status = program->status;
        own.built = program->status == CUDL_SUCCESS;
    }
    cudli_sized_write(info, &own, sizeof own);
    return cudli_target_check(program ? program->target : NULL, __func__, "program");
}
