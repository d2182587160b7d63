/* Creating programs: finding or making the build, and sharing the module where that is safe. */
#include "target/state.h"

#include "compile/cache/records.h"

static bool is_same_build(const struct cudli_build *first, const struct cudli_build *second)
{
    return first->entry.key == second->entry.key &&
           cudli_view_equal(cudli_bytes_view(&first->identity),
                            cudli_bytes_view(&second->identity)) &&
           cudli_view_equal(cudli_bytes_view(&first->code), cudli_bytes_view(&second->code));
}

/* Returns the finished build that equals `like`, or NULL. It waits for one that is being made. */
static struct cudli_build *find_build(struct cudli_programs *programs,
                                      const struct cudli_build *like)
{
    for (;;) {
        struct cudli_hash_entry *entry = cudli_hash_table_find(&programs->builds, like->entry.key);
        while (entry && !is_same_build((struct cudli_build *)entry, like))
            entry = entry->next;
        struct cudli_build *build = (struct cudli_build *)entry;
        if (!build || !build->building)
            return build;
        pthread_cond_wait(&programs->built, &programs->mutex);
    }
}

/* Compiles and loads a build that this thread has just put in the table. */
static cudl_status make_first(struct cudli_build *build, const cudl_compile_options *options,
                              cudl_program *program)
{
    struct cudli_programs *programs = &program->target->programs;
    cudl_status status = cudli_build_compile(build, options, program);
    if (status == CUDL_SUCCESS) {
        cudli_build_read_declarations(build, program->target);
        status = cudli_build_load(build, program);
    }
    pthread_mutex_lock(&programs->mutex);
    build->building = false;
    if (status == CUDL_SUCCESS) {
        program->build = build;
        build->shared = build->has_variables ? NULL : program;
    } else {
        /* The cause may go away, so the next request builds again. */
        cudli_hash_table_remove(&programs->builds, &build->entry);
        cudli_build_free(build);
    }
    pthread_cond_broadcast(&programs->built);
    pthread_mutex_unlock(&programs->mutex);
    return status;
}

/*
 * Gives `program` a build like `fresh`, and a module. If a loaded program can be shared instead,
 * `shared` gets a reference to that program. In every case `fresh` is consumed.
 */
static cudl_status obtain(struct cudli_build *fresh, const cudl_compile_options *options,
                          cudl_program *program, cudl_program **shared)
{
    struct cudli_programs *programs = &program->target->programs;
    fresh->entry.key = 31 * cudli_checksum(cudli_bytes_view(&fresh->code)) +
                       cudli_checksum(cudli_bytes_view(&fresh->identity));
    pthread_mutex_lock(&programs->mutex);
    struct cudli_build *build = find_build(programs, fresh);
    if (!build) {
        fresh->building = true;
        fresh->references = 1;
        cudli_hash_table_add(&programs->builds, &fresh->entry);
    } else if (build->shared) {
        *shared = build->shared;
        cudli_program_hold(*shared);
    } else {
        program->build = build;
        build->references++;
    }
    pthread_mutex_unlock(&programs->mutex);
    if (!build)
        return make_first(fresh, options, program);
    cudli_build_free(fresh);
    return *shared ? CUDL_SUCCESS : cudli_build_load(build, program);
}

/* Only cudl_compile() and its disk cache know which files a source reads, and whether they changed.
 */
static cudl_status identify_by_image(struct cudli_build *build, const cudl_compile_options *options,
                                     cudl_program *program)
{
    CUDLI_RETURN_ON_ERROR(cudli_build_compile(build, options, program));
    cudli_record_add(&build->identity, "IMAG", build->image);
    return build->identity.failed ? cudli_fail_host_memory() : CUDL_SUCCESS;
}

static cudl_program *add_program(cudl_target *target)
{
    cudl_program *program = calloc(1, sizeof *program);
    if (!program)
        return NULL;
    program->target = target;
    program->references = 1;
    cudli_hash_table_init(&program->kernels);
    pthread_mutex_lock(&target->programs.mutex);
    cudli_list_append(&target->programs.referenced, &program->link);
    target->programs.count++;
    pthread_mutex_unlock(&target->programs.mutex);
    return program;
}

static void note_failure(cudl_program *program, cudl_status status)
{
    program->status = status;
    cudli_bytes_add(&program->failure, cudli_view_of(cudl_last_error()));
    if (program->log.size == 0)
        cudli_bytes_print(&program->log, "%s\n", cudl_last_error());
}

static cudl_status create(cudl_target *target, struct cudli_build *build,
                          const cudl_compile_options *options, cudl_program **program)
{
    cudl_program *fresh = add_program(target);
    cudl_program *shared = NULL;
    cudl_status status = fresh ? CUDL_SUCCESS : cudli_fail_host_memory();
    if (fresh && cudli_build_reads_files(build, options))
        status = identify_by_image(build, options, fresh);
    if (status == CUDL_SUCCESS)
        status = obtain(build, options, fresh, &shared);
    else
        cudli_build_free(build);
    if (!fresh)
        return status;
    if (status != CUDL_SUCCESS)
        note_failure(fresh, status);

    pthread_mutex_lock(&target->programs.mutex);
    if (shared)
        cudli_program_drop(fresh);
    else
        target->programs.loads++;
    pthread_mutex_unlock(&target->programs.mutex);
    *program = shared ? shared : fresh;
    if (status == CUDL_SUCCESS && !shared)
        cudli_programs_limit_unused(target);
    return status;
}

cudl_status cudl_program_create(cudl_target *target, cudl_code_kind kind, const void *code,
                                size_t bytes, const cudl_compile_options *options,
                                cudl_program **program)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_OUTPUT(program, NULL));
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_context_guard_enter(target, __func__, "target", &guard));
    cudl_compile_options own;
    struct cudli_build *build;
    cudl_status status = cudli_sized_read(&own, sizeof own, options, "cudl_compile_options");
    if (status == CUDL_SUCCESS)
        status = cudli_build_create(kind, code, bytes, &own, &build);
    if (status == CUDL_SUCCESS)
        status = create(target, build, &own, program);
    return cudli_context_guard_leave(&guard, status);
}

cudl_status cudl_program_release(cudl_program *program)
{
    if (!program)
        return CUDL_SUCCESS;
    cudl_target *target = program->target;
    struct cudli_context_guard guard;
    CUDLI_RETURN_ON_ERROR(cudli_target_enter_to_free(target, __func__, "program", &guard));
    cudli_unlock(&target->timeline.lock);
    pthread_mutex_lock(&target->programs.mutex);
    cudli_program_drop(program);
    pthread_mutex_unlock(&target->programs.mutex);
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
