/*
 * A seeded mix of copies, fills, dispatches, views, loans, spills, resets and destroys, beside a
 * model that does each at once and in call order. Raw memory is used only with default streams.
 */
#include "target/state.h"

#include "fixture.h"

enum {
    RAW = 3,    /* the first arrays are raw device memory */
    ARRAYS = 9, /* the rest are buffers: a page-locked one, a temporary one, and pageable ones */
    LOCKED = RAW,
    TEMPORARY = RAW + 1,
};

struct array {
    cudl_device_ptr address;
    cudl_buffer *buffer;
    uint32_t *host;
    uint32_t *model;
};

/* Words of an array. For a buffer, `view` stands for them. */
struct part {
    struct array *array;
    size_t first;
    uint32_t words;
    cudl_buffer *view;
};

static struct array arrays[ARRAYS];
static uint32_t *scratch;
static uint32_t words;
static uint64_t seed;
static cudl_stream streams[4];

static size_t pick(size_t count)
{
    return next_random(&seed) % count;
}

static void create_buffer(struct array *array)
{
    if (array == &arrays[TEMPORARY]) {
        assert_ok(cudl_buffer_create_temporary(target, 4 * (size_t)words, &array->buffer));
        memset(array->model, 0, 4 * (size_t)words);
    } else {
        memcpy(array->host, array->model, 4 * (size_t)words);
        array->buffer = tie(array->host, 4 * (size_t)words);
    }
}

/* The limit leaves room for the raw arrays and three of the six buffers. */
static void open_target(void)
{
    size_t bytes = 4 * (size_t)words;
    cudl_target_options options = {.size = sizeof options, .memory_limit = (RAW + 3) * bytes};
    assert_ok(cudl_context_retain_primary(0, &context));
    assert_ok(cudl_context_set_current(context));
    assert_ok(cudl_target_create(&options, &target));
    target->staging.cpus = 3;
    target->staging.least_staged = 128 * KIB;
    assert_ok(cudl_program_create(target, CUDL_CODE_PTX, kernels_ptx, 0, NULL, &program));
    assert_ok(cudl_program_get_kernel(program, "mix", &mix_kernel));
    assert_ok(driver->MemHostAlloc((void **)&arrays[LOCKED].host, bytes, 0));
    streams[1] = CUDL_STREAM_LEGACY;
    streams[2] = lease();
    assert_ok(driver->StreamCreate(&streams[3], CUDL_STREAM_NON_BLOCKING));
    for (struct array *array = arrays; array < arrays + RAW; array++) {
        array->address = allocate(bytes, NULL);
        assert_ok(cudl_memory_upload(array->address, array->model, bytes));
    }
    for (struct array *array = arrays + RAW; array < arrays + ARRAYS; array++)
        create_buffer(array);
}

static void assert_matches(const uint32_t *got, struct part part)
{
    assert_true(memcmp(got, part.array->model + part.first, 4 * (size_t)part.words) == 0);
}

static void close_target(void)
{
    assert_ok(cudl_target_destroy(target));
    for (struct array *array = arrays + RAW; array < arrays + ARRAYS; array++)
        if (array != &arrays[TEMPORARY])
            assert_matches(array->host, (struct part){.array = array, .words = words});
    assert_ok(driver->StreamDestroy_v2(streams[3]));
    assert_ok(driver->MemFreeHost(arrays[LOCKED].host));
}

/* Half of all parts are whole arrays. */
static uint32_t any_length(void)
{
    return pick(2) ? words : 1 + (uint32_t)pick(words);
}

static struct part take_part(size_t index, uint32_t length)
{
    struct part part = {&arrays[index], pick(words - length + 1), length, NULL};
    if (index >= RAW)
        assert_ok(cudl_buffer_create_view(part.array->buffer, 4 * part.first, 4 * (size_t)length,
                                          &part.view));
    return part;
}

static void drop_part(struct part part)
{
    assert_ok(cudl_buffer_destroy(part.view));
}

static size_t any_buffer(void)
{
    return RAW + pick(ARRAYS - RAW);
}

static cudl_device_ptr address_of(struct part part)
{
    return part.array->address + 4 * part.first;
}

/* Gives the part new contents in the model, and returns them. */
static const uint32_t *invent(struct part part)
{
    uint32_t *model = part.array->model + part.first;
    uint32_t from = (uint32_t)next_random(&seed);
    for (uint32_t i = 0; i < part.words; i++)
        model[i] = from + 3 * i;
    return model;
}

static void write_part(void)
{
    struct part part = take_part(pick(ARRAYS), any_length());
    size_t bytes = 4 * (size_t)part.words;
    const uint32_t *contents = invent(part);
    bool other_way = pick(2);
    if (!part.view && other_way) {
        assert_ok(cudl_memory_upload(address_of(part), contents, bytes));
    } else if (!part.view) {
        assert_ok(cudl_target_upload(target, address_of(part), contents, bytes, NULL));
    } else if (other_way && part.array != &arrays[TEMPORARY]) {
        assert_ok(cudl_buffer_use_on_host(part.view, CUDL_BUFFER_WRITE));
        memcpy(part.array->host + part.first, contents, bytes);
    } else {
        assert_ok(cudl_buffer_write(part.array->buffer, 4 * part.first, bytes, contents));
    }
    drop_part(part);
}

static void read_part(void)
{
    struct part part = take_part(pick(ARRAYS), any_length());
    size_t bytes = 4 * (size_t)part.words;
    const uint32_t *got = scratch;
    bool other_way = pick(2);
    if (!part.view && other_way) {
        assert_ok(cudl_memory_download(scratch, address_of(part), bytes));
    } else if (!part.view) {
        assert_ok(cudl_target_download(target, scratch, address_of(part), bytes, NULL));
    } else if (other_way && part.array != &arrays[TEMPORARY]) {
        assert_ok(cudl_buffer_use_on_host(part.view, CUDL_BUFFER_READ));
        got = part.array->host + part.first;
    } else {
        assert_ok(cudl_buffer_read(part.view, 0, bytes, scratch));
    }
    assert_matches(got, part);
    drop_part(part);
}

/* Fills raw memory on the legacy stream, or a buffer through its borrowed address. */
static void fill_part(void)
{
    struct part part = take_part(pick(ARRAYS), any_length());
    uint32_t value = (uint32_t)next_random(&seed);
    if (part.view) {
        cudl_device_ptr address;
        cudl_stream stream = streams[pick(4)];
        assert_ok(cudl_buffer_borrow_address(part.view, CUDL_BUFFER_WRITE, stream, &address));
        assert_ok(driver->MemsetD32Async(address, value, part.words, stream));
        assert_ok(cudl_buffer_return_address(part.view, stream));
    } else {
        assert_ok(cudl_memory_fill(address_of(part), value, 4, part.words));
    }
    for (uint32_t i = 0; i < part.words; i++)
        part.array->model[part.first + i] = value;
    drop_part(part);
}

static void copy_buffer_to_raw(void)
{
    struct part from = take_part(any_buffer(), any_length());
    struct part to = take_part(pick(RAW), from.words);
    cudl_device_ptr address;
    assert_ok(cudl_buffer_borrow_address(from.view, CUDL_BUFFER_READ, NULL, &address));
    assert_ok(cudl_memory_copy(address_of(to), address, 4 * (size_t)from.words));
    assert_ok(cudl_buffer_return_address(from.view, NULL));
    memcpy(to.array->model + to.first, from.array->model + from.first, 4 * (size_t)from.words);
    drop_part(from);
}

/* The inputs come from other arrays than the output, since a kernel's threads have no order. */
static void dispatch(void)
{
    uint32_t n = any_length();
    uint32_t k = 3;
    uint32_t salt = (uint32_t)next_random(&seed);
    size_t out = pick(ARRAYS);
    struct part parts[3];
    cudl_device_ptr addresses[3];
    cudl_kernel_argument arguments[6] = {[3] = SCALAR(n), SCALAR(k), SCALAR(salt)};
    bool all_buffers = true;
    for (size_t i = 0; i < 3; i++) {
        parts[i] = take_part(i ? (out + 1 + pick(ARRAYS - 1)) % ARRAYS : out, n);
        addresses[i] = address_of(parts[i]);
        arguments[i] = !parts[i].view ? SCALAR(addresses[i])
                       : i            ? BUFFER(parts[i].view, READ)
                                      : BUFFER(parts[i].view, WRITE);
        all_buffers = all_buffers && parts[i].view;
    }
    cudl_ndrange range = {.size = sizeof range, .extent = {n}};
    range.stream = streams[pick(all_buffers ? 4 : 2)];
    range.flags = pick(8) ? CUDL_NDRANGE_ASYNC : 0;
    assert_ok(cudl_kernel_ndrange(mix_kernel, &range, arguments, 6, NULL));
    uint32_t *result = parts[0].array->model + parts[0].first;
    const uint32_t *a = parts[1].array->model + parts[1].first;
    const uint32_t *b = parts[2].array->model + parts[2].first;
    for (uint32_t i = 0; i < n; i++)
        result[i] = a[i] * k + b[i] + salt;
    for (size_t i = 0; i < 3; i++)
        drop_part(parts[i]);
}

static void copy_in_background(void)
{
    struct part part = take_part(any_buffer(), any_length());
    bool prefetches = pick(2) || part.array == &arrays[TEMPORARY];
    assert_ok(prefetches ? cudl_buffer_prefetch(part.view) : cudl_buffer_download_async(part.view));
    drop_part(part);
}

static void replace_buffer(void)
{
    struct array *array = &arrays[any_buffer()];
    bool keeps = pick(2) && array != &arrays[TEMPORARY];
    assert_ok(keeps ? cudl_buffer_destroy(array->buffer) : cudl_buffer_discard(array->buffer));
    if (keeps)
        assert_matches(array->host, (struct part){.array = array, .words = words});
    create_buffer(array);
}

/* The block's next owner may be a buffer on another stream. */
static void replace_raw(void)
{
    struct array *array = &arrays[pick(RAW)];
    assert_ok(cudl_target_free(target, array->address, NULL));
    assert_ok(cudl_buffer_prefetch(arrays[any_buffer()].buffer));
    array->address = allocate(4 * (size_t)words, NULL);
    assert_ok(cudl_memory_upload(array->address, array->model, 4 * (size_t)words));
}

/* After a reset, no call may succeed. The model then supplies the contents again. */
static void reset(void)
{
    cudl_device_ptr address;
    assert_ok(cudl_target_synchronize(target));
    assert_ok(cudl_context_reset_primary(0));
    assert_status(cudl_target_allocate(target, 4, NULL, &address), CUDL_ERROR_CONTEXT_IS_DESTROYED);
    assert_status(cudl_buffer_read(arrays[any_buffer()].buffer, 0, 4, scratch),
                  CUDL_ERROR_CONTEXT_IS_DESTROYED);
    cudl_status status = cudl_target_destroy(target);
    assert_true(status == CUDL_SUCCESS || status == CUDL_ERROR_CONTEXT_IS_DESTROYED);
}

static void run_model(uint64_t first_seed, uint32_t length, size_t steps)
{
    static void (*const actions[])(void) = {
        write_part,  write_part,         read_part,      read_part,          read_part,
        dispatch,    dispatch,           dispatch,       dispatch,           fill_part,
        replace_raw, copy_buffer_to_raw, replace_buffer, copy_in_background, copy_in_background,
    };
    const char *setting = getenv("CUDL_TEST_SEED");
    seed = first_seed + (setting ? 1000 * strtoull(setting, NULL, 10) : 0);
    words = length;
    meet_driver();
    uint32_t *memory = calloc((2 * ARRAYS + 1) * (size_t)words, 4);
    assert_non_null(memory);
    for (size_t i = 0; i < ARRAYS; i++)
        arrays[i] =
            (struct array){.host = memory + 2 * i * words, .model = memory + (2 * i + 1) * words};
    scratch = memory + 2 * (size_t)ARRAYS * words;
    for (size_t life = 0; life < 4; life++) {
        open_target();
        for (size_t step = 0; step < steps / 4; step++)
            actions[pick(CUDLI_COUNT_OF(actions))]();
        assert_true(stats().spills > 0);
        (life == 1 ? reset : close_target)();
    }
    for (size_t life = 0; life < 4; life++)
        assert_ok(cudl_context_release_primary(0));
    free(memory);
    if (sim) {
        assert_int_equal(sim->count(CUDL_SIM_OBJECTS), 0);
        assert_int_equal(sim->count(CUDL_SIM_BAD_ACCESSES), 0);
    }
}

TEST(small_arrays_match_the_sequential_model)
{
    run_model(1, 1024, 12000);
}

TEST(arrays_that_are_staged_match_the_sequential_model)
{
    if (driver_is_simulated() && driver_version() < 13000)
        skip_because("staging is the same on every driver, and this test is slow");
    if (driver_is_simulated())
        run_model(2, 1 << 18, 160);
    else
        run_model(2, 5 << 18, 800);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_arrays_match_the_sequential_model),
        cmocka_unit_test(arrays_that_are_staged_match_the_sequential_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
