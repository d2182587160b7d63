/* The references to a program, and its way from the last reference to being unloaded. */
#include "target/state.h"

#include <stdio.h>

enum {
    MOST_UNUSED = 32,   /* cudl_program_create() unloads unused programs once there are this many */
    DRAINING_POLLS = 2, /* and polls this many draining programs, so that their list shrinks */
    MOST_SUSPECTS = 4,  /* kernels that a message names */
};

void cudli_programs_init(struct cudli_programs *programs)
{
    pthread_mutex_init(&programs->mutex, NULL);
    pthread_cond_init(&programs->built, NULL);
    cudli_hash_table_init(&programs->builds);
    cudli_list_init(&programs->referenced);
    cudli_list_init(&programs->captured);
    cudli_list_init(&programs->draining);
    cudli_list_init(&programs->unused);
}

static cudl_program *program_at(struct cudli_link *link)
{
    return CUDLI_OWNER_OF(link, cudl_program, link);
}

static void drop_build(cudl_program *program)
{
    struct cudli_build *build = program->build;
    program->build = NULL;
    if (!build || --build->references > 0)
        return;
    cudli_hash_table_remove(&program->target->programs.builds, &build->entry);
    cudli_build_free(build);
}

static void free_program(cudl_program *program)
{
    drop_build(program);
    cudli_kernels_destroy(program);
    cudli_bytes_free(&program->failure);
    cudli_bytes_free(&program->log);
    free(program->launches.items);
    free(program);
}

static cudl_status unload(const cudl_program *program)
{
    if (!program->module)
        return CUDL_SUCCESS;
    return CUDLI_CALL_AS(NULL, ModuleUnload, (program->module), "unload a program");
}

/* A stream that cannot be polled counts as busy. Whoever waits for the stream reports the cause. */
static bool has_pending_launches(cudl_program *program)
{
    struct cudli_timeline *timeline = &program->target->timeline;
    const struct cudli_sync_set *launches = &program->launches;
    cudli_lock(&timeline->lock);
    for (size_t i = 0; i < launches->count && !cudli_target_is_lost(program->target); i++)
        if (!cudli_sync_point_done(launches->items[i]))
            cudli_stream_refresh(timeline, launches->items[i].stream);
    bool pending = !cudli_sync_set_done(launches);
    cudli_unlock(&timeline->lock);
    return pending;
}

/* Moves a program with no reference to the list that it belongs in, or frees it. */
static void retire(cudl_program *program)
{
    struct cudli_programs *programs = &program->target->programs;
    CUDLI_ASSERT(program->references == 0);
    if (has_pending_launches(program)) {
        cudli_list_move(&programs->draining, &program->link);
        return;
    }
    programs->count--;
    cudli_list_remove(&program->link);
    if (program->module) {
        drop_build(program);
        cudli_list_append(&programs->unused, &program->link);
        programs->unused_count++;
    } else {
        free_program(program);
    }
}

void cudli_program_drop(cudl_program *program)
{
    if (--program->references == 0)
        retire(program);
}

void cudli_program_hold(cudl_program *program)
{
    if (program->references++ == 0)
        cudli_list_move(&program->target->programs.referenced, &program->link);
}

/* Polls at most `most` draining programs. One that is still busy goes to the end of the list. */
static void poll_draining(struct cudli_programs *programs, size_t most)
{
    const struct cudli_link *last = programs->draining.previous;
    struct cudli_link *link = programs->draining.next;
    bool done = cudli_list_is_empty(&programs->draining);
    for (size_t i = 0; i < most && !done; i++) {
        struct cudli_link *next = link->next;
        done = link == last;
        retire(program_at(link));
        link = next;
    }
}

/* Releases the mutex around each unload. A module that the driver keeps waits for another try. */
static bool unload_unused(struct cudli_programs *programs)
{
    bool unloaded = false;
    while (!cudli_list_is_empty(&programs->unused)) {
        cudl_program *program = program_at(programs->unused.next);
        cudli_list_remove(&program->link);
        pthread_mutex_unlock(&programs->mutex);
        cudl_status status = unload(program);
        pthread_mutex_lock(&programs->mutex);
        if (status != CUDL_SUCCESS) {
            cudli_list_append(&programs->unused, &program->link);
            break;
        }
        programs->unused_count--;
        free_program(program);
        unloaded = true;
    }
    return unloaded;
}

bool cudli_programs_unload_unused(cudl_target *target)
{
    struct cudli_programs *programs = &target->programs;
    pthread_mutex_lock(&programs->mutex);
    poll_draining(programs, SIZE_MAX);
    bool unloaded = unload_unused(programs);
    pthread_mutex_unlock(&programs->mutex);
    return unloaded;
}

void cudli_programs_limit_unused(cudl_target *target)
{
    struct cudli_programs *programs = &target->programs;
    pthread_mutex_lock(&programs->mutex);
    poll_draining(programs, DRAINING_POLLS);
    if (programs->unused_count >= MOST_UNUSED)
        unload_unused(programs);
    pthread_mutex_unlock(&programs->mutex);
}

void cudli_program_tie(cudl_program *program, uint64_t capture)
{
    struct cudli_programs *programs = &program->target->programs;
    pthread_mutex_lock(&programs->mutex);
    if (!program->captured) {
        program->captured = true;
        program->capture = capture;
        program->references++;
        cudli_list_move(&programs->captured, &program->link);
    } else if (program->capture != capture) {
        program->capture = CUDLI_SEVERAL_CAPTURES;
    }
    pthread_mutex_unlock(&programs->mutex);
}

cudl_status cudli_programs_untie(cudl_target *target, uint64_t capture,
                                 struct cudli_sync_point released)
{
    struct cudli_programs *programs = &target->programs;
    cudl_status status = CUDL_SUCCESS;
    pthread_mutex_lock(&programs->mutex);
    for (struct cudli_link *link = programs->captured.next, *next;
         link != &programs->captured && status == CUDL_SUCCESS; link = next) {
        cudl_program *program = program_at(link);
        next = link->next;
        if (capture != CUDLI_SEVERAL_CAPTURES && program->capture != capture)
            continue;
        cudli_lock(&target->timeline.lock);
        status = cudli_sync_set_add(&target->timeline, &program->launches, released);
        cudli_unlock(&target->timeline.lock);
        if (status == CUDL_SUCCESS) {
            program->captured = false;
            cudli_list_move(&programs->referenced, link);
            cudli_program_drop(program);
        }
    }
    pthread_mutex_unlock(&programs->mutex);
    return status;
}

/* Counts the pending kernels of a list of programs, and adds the first few names to `names`. */
static void find_pending(struct cudli_link *list, struct cudli_bytes *names, size_t *count)
{
    for (struct cudli_link *link = list->next; link != list; link = link->next) {
        const cudl_kernel *kernel = NULL;
        while ((kernel = cudli_hash_table_next(&program_at(link)->kernels, kernel)))
            if (!cudli_sync_point_done(kernel->last_launch) && ++*count <= MOST_SUSPECTS)
                cudli_bytes_print(names, "%s%s", *count > 1 ? ", " : "", kernel->name);
    }
}

void cudli_programs_name_pending(cudl_target *target, char *text, size_t size)
{
    struct cudli_bytes names = {0};
    size_t count = 0;
    cudli_lock(&target->timeline.lock);
    find_pending(&target->programs.referenced, &names, &count);
    find_pending(&target->programs.captured, &names, &count);
    find_pending(&target->programs.draining, &names, &count);
    cudli_unlock(&target->timeline.lock);
    if (count > 0)
        snprintf(text, size, "%s %s%s", count == 1 ? "kernel" : "one of the kernels",
                 cudli_bytes_view(&names).data, count > MOST_SUSPECTS ? ", or another" : "");
    cudli_bytes_free(&names);
}

cudl_status cudli_programs_destroy(struct cudli_programs *programs, bool context_exists)
{
    struct cudli_link *lists[] = {&programs->referenced, &programs->captured, &programs->draining,
                                  &programs->unused};
    cudl_status status = CUDL_SUCCESS;
    for (size_t i = 0; i < CUDLI_COUNT_OF(lists); i++) {
        for (struct cudli_link *link = lists[i]->next, *next; link != lists[i]; link = next) {
            next = link->next;
            if (context_exists)
                cudli_keep_failure(&status, unload(program_at(link)));
            free_program(program_at(link));
        }
    }
    cudli_hash_table_destroy(&programs->builds);
    pthread_cond_destroy(&programs->built);
    pthread_mutex_destroy(&programs->mutex);
    return status;
}
