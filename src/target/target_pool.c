/* The pool that lends one target for each device. */
#include "state.h"

/* One device of the pool. */
struct seat {
    cudl_device device;
    uint64_t rank;
    cudl_target *target; /* NULL until its first loan */
    bool lent;
    bool failed; /* the last attempt to lend this device failed */
};

struct cudl_target_pool {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    cudl_target_options options;
    uint64_t arrivals; /* the number that the next waiter takes */
    uint64_t serving;  /* the number of the waiter at the front of the queue */
    /* Targets whose context was reset. Earlier borrowers may still hold their objects. */
    struct cudli_link replaced;
    size_t lent;
    size_t count;
    struct seat seats[];
};

/* Adds a device, behind those that are at least as good by the rule of cudl_device_choose(). */
static cudl_status seat_by_rank(cudl_target_pool *pool, cudl_device device)
{
    cudl_device_properties facts = {.size = sizeof facts};
    CUDLI_RETURN_ON_ERROR(cudl_device_get_properties(device, &facts));
    if (facts.compute_mode == CUDL_COMPUTEMODE_PROHIBITED)
        return CUDL_SUCCESS;
    uint64_t rank = (uint64_t)(facts.major * 100 + facts.minor) << 48 |
                    (uint64_t)facts.multiprocessor_count * (uint64_t)facts.clock_khz;
    size_t place = pool->count++;
    for (; place > 0 && pool->seats[place - 1].rank < rank; place--)
        pool->seats[place] = pool->seats[place - 1];
    pool->seats[place] = (struct seat){.device = device, .rank = rank};
    return CUDL_SUCCESS;
}

static cudl_status seat_as_given(cudl_target_pool *pool, cudl_device device, int present)
{
    if (device < 0 || device >= present)
        return cudli_fail(CUDL_ERROR_INVALID_DEVICE, "there is no device %d. The last is %d.",
                          device, present - 1);
    for (size_t i = 0; i < pool->count; i++)
        if (pool->seats[i].device == device)
            return cudli_fail(CUDL_ERROR_INVALID_VALUE, "device %d is named twice.", device);
    pool->seats[pool->count++].device = device;
    return CUDL_SUCCESS;
}

static cudl_status fill(cudl_target_pool *pool, const cudl_device *devices, size_t count,
                        int present)
{
    for (size_t i = 0; i < count; i++)
        CUDLI_RETURN_ON_ERROR(seat_as_given(pool, devices[i], present));
    for (cudl_device device = 0; count == 0 && device < present; device++)
        CUDLI_RETURN_ON_ERROR(seat_by_rank(pool, device));
    if (pool->count == 0)
        return cudli_fail(CUDL_ERROR_NO_DEVICE,
                          "the compute mode of every device forbids contexts.");
    return CUDL_SUCCESS;
}

static cudl_status create(const cudl_device *devices, size_t count,
                          const cudl_target_options *given, cudl_target_pool **pool)
{
    cudl_target_options options;
    CUDLI_RETURN_ON_ERROR(cudli_target_read_options(given, &options));
    if (options.device || options.context)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "the options may name no device or context.");
    if (count > 0 && !devices)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "devices is NULL, but count is %zu.", count);
    int present;
    CUDLI_RETURN_ON_ERROR(cudl_device_count(&present));
    cudl_target_pool *fresh = calloc(1, sizeof *fresh + (size_t)present * sizeof *fresh->seats);
    if (!fresh)
        return cudli_fail_host_memory();
    cudl_status status = fill(fresh, devices, count, present);
    if (status != CUDL_SUCCESS) {
        free(fresh);
        return status;
    }
    fresh->options = options;
    cudli_list_init(&fresh->replaced);
    pthread_mutex_init(&fresh->mutex, NULL);
    pthread_cond_init(&fresh->changed, NULL);
    *pool = fresh;
    return CUDL_SUCCESS;
}

cudl_status cudl_target_pool_create(const cudl_device *devices, size_t count,
                                    const cudl_target_options *options, cudl_target_pool **pool)
{
    if (!pool)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: pool is NULL.", __func__);
    *pool = NULL;
    return cudli_error_prefix(__func__, create(devices, count, options, pool));
}

static cudl_status lock_pool(cudl_target_pool *pool, const char *call)
{
    if (!pool)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: pool is NULL.", call);
    CUDLI_RETURN_ON_ERROR(cudli_error_prefix(call, cudli_check_process()));
    pthread_mutex_lock(&pool->mutex);
    return CUDL_SUCCESS;
}

static cudl_status destroy_pooled(cudl_target *target)
{
    if (target)
        target->pooled = false;
    return cudl_target_destroy(target);
}

cudl_status cudl_target_pool_destroy(cudl_target_pool *pool)
{
    if (!pool)
        return CUDL_SUCCESS;
    CUDLI_RETURN_ON_ERROR(lock_pool(pool, __func__));
    bool busy = pool->lent > 0 || pool->serving != pool->arrivals;
    pthread_mutex_unlock(&pool->mutex);
    if (busy)
        return cudli_fail(CUDL_ERROR_ILLEGAL_STATE, "%s: a target is on loan. Release it first.",
                          __func__);
    cudl_status status = CUDL_SUCCESS;
    for (struct seat *seat = pool->seats; seat < pool->seats + pool->count; seat++)
        cudli_keep_failure(&status, destroy_pooled(seat->target));
    for (struct cudli_link *link = pool->replaced.next, *next; link != &pool->replaced;
         link = next) {
        next = link->next;
        cudli_keep_failure(&status, destroy_pooled(CUDLI_OWNER_OF(link, cudl_target, pool_link)));
    }
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->mutex);
    free(pool);
    return cudli_error_prefix(__func__, status);
}

/* Returns the first free seat. A seat that has failed comes after the others. */
static struct seat *free_seat(cudl_target_pool *pool)
{
    struct seat *found = NULL;
    for (struct seat *seat = pool->seats; seat < pool->seats + pool->count; seat++)
        if (!seat->lent && (!found || (found->failed && !seat->failed)))
            found = seat;
    return found;
}

static void set_lent(cudl_target_pool *pool, struct seat *seat, bool lent)
{
    seat->lent = lent;
    pool->lent = lent ? pool->lent + 1 : pool->lent - 1;
    pthread_cond_broadcast(&pool->changed);
}

/* Releases the mutex meanwhile, because creating a context takes long. */
static cudl_status make_target(cudl_target_pool *pool, struct seat *seat)
{
    cudl_target_options options = pool->options;
    options.device = &seat->device;
    cudl_target *target;
    pthread_mutex_unlock(&pool->mutex);
    cudl_status status = cudl_target_create(&options, &target);
    pthread_mutex_lock(&pool->mutex);
    seat->target = target;
    if (target)
        target->pooled = true;
    return status;
}

/* Gives the seat a target that works. A target whose context was reset is replaced. */
static cudl_status prepare_seat(cudl_target_pool *pool, struct seat *seat)
{
    if (seat->target) {
        cudl_status status = cudli_target_check_context(seat->target);
        if (status != CUDL_ERROR_CONTEXT_IS_DESTROYED)
            return status;
        cudli_list_append(&pool->replaced, &seat->target->pool_link);
        seat->target = NULL;
    }
    return make_target(pool, seat);
}

/* The caller holds the mutex, and a seat is free. */
static cudl_status lend(cudl_target_pool *pool, cudl_target **target)
{
    cudl_status status = CUDL_SUCCESS;
    struct seat *seat = free_seat(pool);
    do {
        set_lent(pool, seat, true);
        status = prepare_seat(pool, seat);
        seat->failed = status != CUDL_SUCCESS;
        if (status == CUDL_SUCCESS)
            *target = seat->target;
        else
            set_lent(pool, seat, false);
    } while (status != CUDL_SUCCESS && (seat = free_seat(pool)) && !seat->failed);
    return status;
}

static cudl_status acquire(cudl_target_pool *pool, bool wait, const char *call,
                           cudl_target **target)
{
    if (!target)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: target is NULL.", call);
    *target = NULL;
    CUDLI_RETURN_ON_ERROR(lock_pool(pool, call));
    cudl_status status = CUDL_SUCCESS;
    if (wait || (pool->serving == pool->arrivals && pool->lent < pool->count)) {
        uint64_t number = pool->arrivals++;
        while (pool->serving != number || pool->lent == pool->count)
            pthread_cond_wait(&pool->changed, &pool->mutex);
        pool->serving++;
        status = lend(pool, target);
    }
    pthread_mutex_unlock(&pool->mutex);
    return cudli_error_prefix(call, status);
}

cudl_status cudl_target_pool_acquire(cudl_target_pool *pool, cudl_target **target)
{
    return acquire(pool, true, __func__, target);
}

cudl_status cudl_target_pool_try_acquire(cudl_target_pool *pool, cudl_target **target)
{
    return acquire(pool, false, __func__, target);
}

cudl_status cudl_target_pool_release(cudl_target_pool *pool, cudl_target *target)
{
    CUDLI_RETURN_ON_ERROR(lock_pool(pool, __func__));
    bool returned = !target;
    for (struct seat *seat = pool->seats; !returned && seat < pool->seats + pool->count; seat++) {
        returned = seat->lent && seat->target == target;
        if (returned)
            set_lent(pool, seat, false);
    }
    pthread_mutex_unlock(&pool->mutex);
    if (!returned)
        return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s: the target is not on loan from this pool.",
                          __func__);
    return CUDL_SUCCESS;
}

cudl_status cudl_target_pool_get_info(cudl_target_pool *pool, cudl_target_pool_info *info)
{
    CUDLI_RETURN_ON_ERROR(cudli_sized_clear(info, "cudl_target_pool_info"));
    CUDLI_RETURN_ON_ERROR(lock_pool(pool, __func__));
    cudl_target_pool_info own = {
        .devices = pool->count,
        .lent = pool->lent,
        .waiters = (size_t)(pool->arrivals - pool->serving),
    };
    pthread_mutex_unlock(&pool->mutex);
    cudli_sized_write(info, &own, sizeof own);
    return CUDL_SUCCESS;
}
