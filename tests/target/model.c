/*
 * Threads do random work on one small target, beside a plain model of it on the host. A block that
 * is reused early shows as wrong words, since each is filled when it is allocated and verified,
 * later and in stream order, before it is freed.
 */
#include "fixture.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_THREADS = 4,
    STREAMS = 5,
    BLOCKS = 4,
    BUFFERS = 10,
    WORDS = 2048,
    INJECTED = CUDL_ERROR_OPERATING_SYSTEM,
};

struct block {
    cudl_device_ptr address;
    size_t bytes;
    uint32_t value;
    size_t stream;
};

struct array {
    cudl_buffer *buffer;
    uint32_t *host;
    uint32_t model[WORDS];
};

struct worker {
    uint64_t seed;
    size_t steps;
    uint32_t words;
    cudl_stream streams[STREAMS]; /* leased, leased, its own, per-thread, legacy */
    bool attached;                /* its own stream */
    struct block blocks[BLOCKS];  /* written under `registry` */
    struct array arrays[BUFFERS];
    char failure[2400];
};

static struct worker workers[MOST_THREADS];
static pthread_mutex_t registry = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_changed = PTHREAD_COND_INITIALIZER;
static size_t working;
static const struct worker *leaving;
static uint32_t tally_host[WORDS];
static cudl_buffer *tally; /* every thread adds to it */
static atomic_uint tally_model;
static atomic_uint refusals;

static bool expect(struct worker *worker, bool holds, const char *what)
{
    if (!holds && !*worker->failure)
        snprintf(worker->failure, sizeof worker->failure, "%s. Last error: %s", what,
                 cudl_last_error());
    return holds;
}

/* Live blocks can leave no gap that is large enough, so a rare refusal is right. */
static bool succeeded(struct worker *worker, cudl_status status, const char *call)
{
    refusals += status == CUDL_ERROR_OUT_OF_MEMORY;
    return status != CUDL_ERROR_OUT_OF_MEMORY && expect(worker, status == CUDL_SUCCESS, call);
}

/* A call that was made to fail must have done nothing, so doing it again changes no result. */
#define DO(call)                                 \
    __extension__({                              \
        cudl_status outcome;                     \
        while ((outcome = (call)) == INJECTED) { \
        }                                        \
        succeeded(worker, outcome, #call);       \
    })

static size_t pick(struct worker *worker, size_t count)
{
    return next_random(&worker->seed) % count;
}

/* Sometimes none, which leaves the choice to the target. */
static cudl_stream any_stream(struct worker *worker)
{
    size_t which = pick(worker, STREAMS + 3);
    return which < STREAMS ? worker->streams[which] : NULL;
}

static void enter_block(struct worker *worker, struct block *place, struct block block)
{
    pthread_mutex_lock(&registry);
    for (const struct worker *each = workers; each < workers + MOST_THREADS; each++)
        for (const struct block *live = each->blocks; live < each->blocks + BLOCKS; live++)
            expect(worker,
                   !block.bytes || live->address >= block.address + block.bytes ||
                       block.address >= live->address + live->bytes,
                   "Two live blocks overlap");
    *place = block;
    pthread_mutex_unlock(&registry);
}

static void free_block(struct worker *worker, struct block *place)
{
    struct block block = *place;
    cudl_stream stream = worker->streams[pick(worker, 2) ? block.stream : pick(worker, STREAMS)];
    if (stream != worker->streams[block.stream])
        DO(cudl_target_order_streams(target, stream, worker->streams[block.stream]));
    DO(linger(stream, 1000 * pick(worker, 100)));
    DO(verify(block.address, block.bytes, block.value, stream));
    enter_block(worker, place, (struct block){0});
    DO(cudl_target_free(target, block.address, stream));
}

static void turn_block(struct worker *worker)
{
    struct block *place = &worker->blocks[pick(worker, BLOCKS)];
    if (place->address) {
        free_block(worker, place);
        return;
    }
    struct block block = {0};
    block.bytes = 4 * (1 + pick(worker, WORDS / 2));
    block.value = (uint32_t)next_random(&worker->seed);
    block.stream = pick(worker, STREAMS);
    if (!DO(cudl_target_allocate(target, block.bytes, worker->streams[block.stream],
                                 &block.address)))
        return;
    enter_block(worker, place, block);
    DO(fill(block.address, block.bytes, block.value, worker->streams[block.stream]));
}

/* Gives a stream up with its work pending. Its handle may come straight back. */
static void replace_stream(struct worker *worker)
{
    size_t which = pick(worker, 3);
    for (struct block *block = worker->blocks; block < worker->blocks + BLOCKS; block++)
        if (block->address && block->stream == which)
            free_block(worker, block);
    cudl_stream *stream = &worker->streams[which];
    if (which == 2) {
        if (worker->attached)
            DO(cudl_target_detach_stream(target, *stream));
        DO(driver->StreamDestroy_v2(*stream));
        DO(driver->StreamCreate(stream, CUDL_STREAM_NON_BLOCKING));
        worker->attached = pick(worker, 2);
        if (worker->attached)
            DO(cudl_target_attach_stream(target, *stream));
    } else {
        DO(cudl_target_release_stream(target, *stream));
        DO(cudl_target_acquire_stream(target, stream));
    }
}

static struct array *any_array(struct worker *worker)
{
    return &worker->arrays[pick(worker, BUFFERS)];
}

static void mix_arrays(struct worker *worker)
{
    struct array *out = any_array(worker);
    const struct array *a = any_array(worker);
    const struct array *b = any_array(worker);
    uint32_t salt = (uint32_t)next_random(&worker->seed);
    cudl_stream stream = any_stream(worker);
    if (stream)
        DO(linger(stream, 1000 * pick(worker, 100)));
    if (DO(mix(out->buffer, a->buffer, b->buffer, worker->words, 3, salt, stream)))
        for (size_t i = 0; i < worker->words; i++)
            out->model[i] = a->model[i] * 3 + b->model[i] + salt;
}

/* With a program that is released while its launch is pending. */
static void fill_array(struct worker *worker)
{
    static const char ptx[] = PTX_HEADER PTX_FILL;
    struct array *out = any_array(worker);
    uint32_t value = (uint32_t)next_random(&worker->seed);
    cudl_stream stream = any_stream(worker);
    cudl_program *own;
    cudl_kernel *kernel;
    cudl_completion *completion;
    if (!DO(cudl_program_create(target, CUDL_CODE_PTX, ptx, 0, NULL, &own)))
        return;
    DO(cudl_program_get_kernel(own, "fill", &kernel));
    bool ran = DO(fill_buffer(kernel, out->buffer, worker->words, value, stream, &completion));
    DO(cudl_program_release(own));
    for (uint32_t i = 0; ran && i < worker->words; i++)
        out->model[i] = value + i;
    if (ran && pick(worker, 2))
        DO(cudl_completion_wait(completion));
    DO(cudl_completion_release(completion));
}

static void add_to_tally(struct worker *worker)
{
    uint32_t amount = (uint32_t)pick(worker, 1000);
    if (DO(mix(tally, tally, tally, WORDS, 0, amount, any_stream(worker))))
        tally_model += amount;
}

static void compare(struct worker *worker, struct array *array, cudl_buffer_access access)
{
    DO(cudl_buffer_use_on_host(array->buffer, access));
    expect(worker, memcmp(array->host, array->model, sizeof(uint32_t) * worker->words) == 0,
           "A buffer differs from its model");
}

static void read_array(struct worker *worker)
{
    compare(worker, any_array(worker), CUDL_BUFFER_READ);
}

static void change_array(struct worker *worker)
{
    struct array *array = any_array(worker);
    size_t place = pick(worker, worker->words);
    compare(worker, array, CUDL_BUFFER_READ_WRITE);
    array->host[place] = array->model[place] = (uint32_t)next_random(&worker->seed);
}

static void renew_array(struct worker *worker)
{
    struct array *array = any_array(worker);
    size_t bytes = sizeof(uint32_t) * worker->words;
    if (pick(worker, 2)) {
        DO(cudl_buffer_use_on_host(array->buffer, CUDL_BUFFER_WRITE));
    } else {
        bool keeps = pick(worker, 2);
        DO(keeps ? cudl_buffer_destroy(array->buffer) : cudl_buffer_discard(array->buffer));
        expect(worker, !keeps || memcmp(array->host, array->model, bytes) == 0,
               "A destroyed buffer was not written back");
        DO(cudl_buffer_create(target, array->host, bytes, &array->buffer));
    }
    memset(array->model, (int)pick(worker, 256), bytes);
    memcpy(array->host, array->model, bytes);
}

/* Runs one stream ahead of the others, makes a driver call fail, or trims. */
static void disturb(struct worker *worker)
{
    static const char *const symbols[] = {
        "cuMemAlloc",        "cuMemFree",         "cuEventCreate",       "cuEventRecord",
        "cuEventQuery",      "cuStreamWaitEvent", "cuEventSynchronize",  "cuLaunchKernel",
        "cuMemcpyHtoDAsync", "cuMemcpyDtoHAsync", "cuStreamIsCapturing", "cuStreamCreate",
        "cuStreamQuery",     "cuModuleUnload",
    };
    size_t choice = pick(worker, 16);
    const char *symbol = symbols[pick(worker, sizeof symbols / sizeof *symbols)];
    if (choice == 0)
        DO(cudl_target_trim(target, 0));
    else if (sim && choice < 6)
        expect(worker, sim->inject(symbol, 1 + pick(worker, 3), INJECTED) == CUDL_SUCCESS, symbol);
    else if (sim)
        sim->step(worker->streams[pick(worker, 3)], 1 + pick(worker, 8));
}

/*
 * A thread's exit destroys its default stream, which under compute-sanitizer deadlocks with other
 * threads' driver calls. So threads leave one by one, once all are done.
 */
static void wait_to_leave(const struct worker *worker)
{
    pthread_mutex_lock(&registry);
    working--;
    pthread_cond_broadcast(&turn_changed);
    while (working > 0 || leaving != worker)
        pthread_cond_wait(&turn_changed, &registry);
    pthread_mutex_unlock(&registry);
}

static void let_leave(const struct worker *worker, pthread_t thread)
{
    pthread_mutex_lock(&registry);
    leaving = worker;
    pthread_cond_broadcast(&turn_changed);
    pthread_mutex_unlock(&registry);
    pthread_join(thread, NULL);
}

static void *work(void *argument)
{
    static void (*const actions[])(struct worker *) = {
        turn_block,  turn_block, turn_block,   turn_block,     mix_arrays, mix_arrays,
        mix_arrays,  fill_array, add_to_tally, replace_stream, read_array, change_array,
        renew_array, disturb,    disturb,      disturb,
    };
    struct worker *worker = argument;
    DO(cudl_context_set_current(context));
    for (size_t step = 0; step < worker->steps && !*worker->failure; step++)
        actions[pick(worker, sizeof actions / sizeof *actions)](worker);
    for (struct block *block = worker->blocks; block < worker->blocks + BLOCKS; block++)
        if (block->address)
            free_block(worker, block);
    for (struct array *array = worker->arrays; array < worker->arrays + BUFFERS; array++)
        compare(worker, array, CUDL_BUFFER_READ);
    wait_to_leave(worker);
    return NULL;
}

/* Every other array is pinned, since only then is an upload truly asynchronous. */
static void hire(struct worker *worker, uint64_t seed, size_t steps)
{
    *worker = (struct worker){
        .seed = seed,
        .steps = steps,
        .streams = {lease(), lease(), NULL, CUDL_STREAM_PER_THREAD, CUDL_STREAM_LEGACY},
    };
    worker->words = WORDS - (uint32_t)pick(worker, WORDS / 2);
    assert_ok(driver->StreamCreate(&worker->streams[2], CUDL_STREAM_NON_BLOCKING));
    for (size_t i = 0; i < BUFFERS; i++) {
        struct array *array = &worker->arrays[i];
        if (i % 2)
            assert_ok(driver->MemHostAlloc((void **)&array->host, sizeof array->model, 0));
        else
            array->host = malloc(sizeof array->model);
        assert_non_null(array->host);
        memset(array->host, 0, sizeof array->model);
        array->buffer = tie(array->host, sizeof(uint32_t) * worker->words);
    }
}

static void dismiss(struct worker *worker)
{
    assert_string_equal(worker->failure, "");
    if (worker->attached)
        assert_ok(cudl_target_detach_stream(target, worker->streams[2]));
    assert_ok(driver->StreamDestroy_v2(worker->streams[2]));
    for (size_t i = 0; i < BUFFERS; i++) {
        assert_ok(cudl_buffer_destroy(worker->arrays[i].buffer));
        if (i % 2)
            assert_ok(driver->MemFreeHost(worker->arrays[i].host));
        else
            free(worker->arrays[i].host);
    }
}

/* For other seeds, and for shorter runs under a slow checker. */
static size_t setting(const char *name, size_t usual)
{
    const char *text = getenv(name);
    return text ? strtoul(text, NULL, 10) : usual;
}

static void run_model(size_t count, uint64_t seed, size_t steps, size_t limit)
{
    pthread_t threads[MOST_THREADS];
    seed += 1000 * setting("CUDL_TEST_SEED", 0);
    steps = steps * setting("CUDL_TEST_PERCENT", 100) / 100;
    uint64_t injected = sim ? sim->count(CUDL_SIM_INJECTED) : 0;
    working = count;
    leaving = NULL;
    tally_model = refusals = 0;
    memset(tally_host, 0, sizeof tally_host);
    tally = tie(tally_host, sizeof tally_host);
    assert_ok(cudl_target_set_memory_limit(target, limit));
    for (size_t i = 0; i < count; i++)
        hire(&workers[i], seed + i, steps);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    for (size_t i = 0; i < count; i++)
        let_leave(&workers[i], threads[i]);
    if (sim) {
        sim->clear_failures();
        assert_true(sim->count(CUDL_SIM_INJECTED) > injected + steps / 100);
    }
    for (size_t i = 0; i < count; i++)
        dismiss(&workers[i]);

    assert_ok(cudl_buffer_use_on_host(tally, CUDL_BUFFER_READ));
    for (size_t i = 0; i < WORDS; i++)
        assert_int_equal(tally_host[i], tally_model);
    assert_ok(cudl_buffer_destroy(tally));
    assert_ok(cudl_target_synchronize(target));
    assert_ok(cudl_target_trim(target, 0));
    assert_in_range(refusals, 0, count * steps / 20);
    assert_int_equal(stats().blocks, 0);
    assert_int_equal(stats().reserved, 0);
    assert_int_equal(stats().programs, 1);
    assert_int_equal(stats().spills > 0, limit > 0);
    assert_in_range(stats().peak_reserved, 1, limit ? limit : SIZE_MAX);
}

TEST(one_thread_matches_the_model_with_spills)
{
    run_model(1, 100, 6000, 64 * KIB);
}

TEST(one_thread_matches_the_model_with_room_to_spare)
{
    run_model(1, 200, 3000, 0);
}

TEST(four_threads_match_the_model_with_spills)
{
    run_model(4, 300, 2000, 192 * KIB);
}

TEST(four_threads_match_the_model_with_room_to_spare)
{
    run_model(4, 400, 1000, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TARGET_TEST(one_thread_matches_the_model_with_spills),
        TARGET_TEST(one_thread_matches_the_model_with_room_to_spare),
        TARGET_TEST(four_threads_match_the_model_with_spills),
        TARGET_TEST(four_threads_match_the_model_with_room_to_spare),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
