#include "fixture.h"

const cudl_sim *sim;
const cudl_table *driver;
cudl_target *target;
cudl_context context;
cudl_program *program;
cudl_kernel *fill_kernel, *mix_kernel, *shape_kernel;

static cudl_kernel *verify_kernel, *stall_kernel;
static cudl_device_ptr errors;
static volatile uint32_t *flag;
static cudl_device_ptr flag_address;
static cudl_stream own_streams[16];
static size_t own_stream_count;

static uint32_t number(const cudl_sim_launch *launch, size_t index)
{
    return *(const uint32_t *)launch->arguments[index];
}

static uint32_t *array(const cudl_sim_launch *launch, size_t index, size_t words)
{
    return launch->memory(*(const cudl_device_ptr *)launch->arguments[index], 4 * words);
}

static cudl_status fill_body(const cudl_sim_launch *launch, __attribute__((unused)) void *user)
{
    uint32_t n = number(launch, 1);
    uint32_t value = number(launch, 2);
    uint32_t *out = n ? array(launch, 0, n) : NULL;
    for (uint32_t i = 0; out && i < n; i++)
        out[i] = value + i;
    return CUDL_SUCCESS;
}

static cudl_status verify_body(const cudl_sim_launch *launch, __attribute__((unused)) void *user)
{
    uint32_t n = number(launch, 1);
    uint32_t value = number(launch, 2);
    const uint32_t *words = array(launch, 0, n);
    uint32_t *count = array(launch, 3, 1);
    for (uint32_t i = 0; words && count && i < n; i++)
        *count += words[i] != value + i;
    return CUDL_SUCCESS;
}

static cudl_status mix_body(const cudl_sim_launch *launch, __attribute__((unused)) void *user)
{
    uint32_t n = number(launch, 3);
    uint32_t k = number(launch, 4);
    uint32_t salt = number(launch, 5);
    uint32_t *out = array(launch, 0, n);
    const uint32_t *a = array(launch, 1, n);
    const uint32_t *b = array(launch, 2, n);
    for (uint32_t i = 0; out && a && b && i < n; i++)
        out[i] = a[i] * k + b[i] + salt;
    return CUDL_SUCCESS;
}

static cudl_status shape_body(const cudl_sim_launch *launch, __attribute__((unused)) void *user)
{
    const cudl_dim3 both[2] = {launch->grid, launch->block};
    uint32_t *out = array(launch, 0, 6);
    if (out)
        memcpy(out, both, sizeof both);
    return CUDL_SUCCESS;
}

static cudl_status stall_body(__attribute__((unused)) const cudl_sim_launch *launch,
                              __attribute__((unused)) void *user)
{
    return CUDL_SUCCESS;
}

void meet_driver(void)
{
    assert_ok(cudl_table_get(sizeof *driver, &driver));
    sim = simulator();
    if (!sim)
        return;
    sim->set_kernel("fill", fill_body, NULL);
    sim->set_kernel("verify", verify_body, NULL);
    sim->set_kernel("mix", mix_body, NULL);
    sim->set_kernel("shape", shape_body, NULL);
    sim->set_kernel("stall", stall_body, NULL);
    sim->set_progress(CUDL_SIM_HOLD);
}

void need_simulator(void)
{
    if (!simulator())
        skip_because("it needs the simulator's controls");
}

static cudl_kernel *kernel_named(const char *name)
{
    cudl_kernel *kernel;
    assert_ok(cudl_program_get_kernel(program, name, &kernel));
    return kernel;
}

int set_up(__attribute__((unused)) void **state)
{
    meet_driver();
    cudl_target_info info = {.size = sizeof info};
    assert_ok(cudl_target_create(NULL, &target));
    assert_ok(cudl_target_get_info(target, &info));
    /* A GPU takes long to make a context, so there this reference is kept for the next test. */
    assert_ok(cudl_context_retain_primary(info.device, &context));
    assert_ok(cudl_context_set_current(context));

    assert_ok(cudl_program_create(target, CUDL_CODE_PTX, kernels_ptx, 0, NULL, &program));
    fill_kernel = kernel_named("fill");
    verify_kernel = kernel_named("verify");
    mix_kernel = kernel_named("mix");
    shape_kernel = kernel_named("shape");
    stall_kernel = kernel_named("stall");

    assert_ok(driver->MemAlloc_v2(&errors, 4));
    assert_ok(driver->MemsetD32_v2(errors, 0, 1));
    assert_ok(driver->MemHostAlloc((void **)&flag, 8, CUDL_MEMHOSTALLOC_DEVICEMAP));
    assert_ok(driver->MemHostGetDevicePointer_v2(&flag_address, (void *)flag, 0));
    flag[0] = flag[1] = 0;
    assert_ok(driver->CtxSynchronize());
    return 0;
}

int tear_down(__attribute__((unused)) void **state)
{
    if (sim) {
        sim->clear_failures();
        sim->set_progress(CUDL_SIM_HOLD);
    }
    flag[0] = 1;
    assert_ok(cudl_target_destroy(target));
    while (own_stream_count > 0)
        assert_ok(driver->StreamDestroy_v2(own_streams[--own_stream_count]));
    uint32_t wrong_words;
    assert_ok(driver->CtxSynchronize());
    assert_ok(driver->MemcpyDtoH_v2(&wrong_words, errors, 4));
    assert_ok(driver->MemFree_v2(errors));
    assert_ok(driver->MemFreeHost((void *)flag));
    assert_int_equal(wrong_words, 0);
    if (sim) {
        assert_int_equal(sim->count(CUDL_SIM_OBJECTS), 1); /* the context */
        assert_int_equal(sim->count(CUDL_SIM_PRIMARY_RETAINS), 1);
        assert_int_equal(sim->count(CUDL_SIM_FREED_IN_USE), 0);
        assert_int_equal(sim->count(CUDL_SIM_BAD_ACCESSES), 0);
        assert_ok(cudl_context_release_primary(0));
    }
    assert_ok(cudl_context_set_current(NULL));
    return 0;
}

cudl_target_stats stats(void)
{
    cudl_target_stats now = {.size = sizeof now};
    assert_ok(cudl_target_get_stats(target, &now));
    return now;
}

cudl_stream lease(void)
{
    cudl_stream stream;
    assert_ok(cudl_target_acquire_stream(target, &stream));
    return stream;
}

cudl_stream own_stream(void)
{
    assert_true(own_stream_count < sizeof own_streams / sizeof *own_streams);
    assert_ok(driver->StreamCreate(&own_streams[own_stream_count], CUDL_STREAM_NON_BLOCKING));
    return own_streams[own_stream_count++];
}

cudl_device_ptr allocate(size_t bytes, cudl_stream stream)
{
    cudl_device_ptr address;
    assert_ok(cudl_target_allocate(target, bytes, stream, &address));
    return address;
}

cudl_buffer *tie(void *host, size_t bytes)
{
    cudl_buffer *buffer;
    assert_ok(cudl_buffer_create(target, host, bytes, &buffer));
    return buffer;
}

cudl_buffer_info info_of(cudl_buffer *buffer)
{
    cudl_buffer_info info = {.size = sizeof info};
    assert_ok(cudl_buffer_get_info(buffer, &info));
    return info;
}

static cudl_status queue(cudl_kernel *kernel, size_t items, const cudl_kernel_argument *arguments,
                         size_t count, cudl_stream stream, cudl_completion **completion)
{
    cudl_ndrange range = {
        .size = sizeof range, .extent = {items}, .stream = stream, .flags = CUDL_NDRANGE_ASYNC};
    return cudl_kernel_ndrange(kernel, &range, arguments, count, completion);
}

static cudl_status spin(cudl_device_ptr watched, uint64_t nanoseconds, cudl_stream stream)
{
    cudl_kernel_info kernel = {.size = sizeof kernel};
    cudl_kernel_get_info(stall_kernel, &kernel);
    void *values[] = {&watched, &nanoseconds};
    return driver->LaunchKernel(kernel.function, 1, 1, 1, 1, 1, 1, 0, stream, values, NULL);
}

void stall(cudl_stream stream)
{
    flag[0] = 0;
    assert_ok(spin(flag_address, UINT64_C(3000000000), stream));
}

void resume(void)
{
    flag[0] = 1;
    assert_ok(driver->CtxSynchronize());
}

cudl_status linger(cudl_stream stream, uint64_t nanoseconds)
{
    return spin(flag_address + 4, nanoseconds, stream);
}

cudl_status fill(cudl_device_ptr address, size_t bytes, uint32_t value, cudl_stream stream)
{
    uint32_t n = (uint32_t)(bytes / 4);
    cudl_kernel_argument arguments[] = {SCALAR(address), SCALAR(n), SCALAR(value)};
    return queue(fill_kernel, n, arguments, 3, stream ? stream : CUDL_STREAM_LEGACY, NULL);
}

cudl_status verify(cudl_device_ptr address, size_t bytes, uint32_t value, cudl_stream stream)
{
    uint32_t n = (uint32_t)(bytes / 4);
    cudl_kernel_argument arguments[] = {SCALAR(address), SCALAR(n), SCALAR(value), SCALAR(errors)};
    return queue(verify_kernel, n, arguments, 4, stream ? stream : CUDL_STREAM_LEGACY, NULL);
}

cudl_status fill_buffer(cudl_kernel *kernel, cudl_buffer *out, uint32_t n, uint32_t value,
                        cudl_stream stream, cudl_completion **completion)
{
    cudl_kernel_argument arguments[] = {BUFFER(out, WRITE), SCALAR(n), SCALAR(value)};
    return queue(kernel, n, arguments, 3, stream, completion);
}

cudl_status mix(cudl_buffer *out, cudl_buffer *a, cudl_buffer *b, uint32_t n, uint32_t k,
                uint32_t salt, cudl_stream stream)
{
    cudl_kernel_argument arguments[] = {BUFFER(out, WRITE), BUFFER(a, READ), BUFFER(b, READ),
                                        SCALAR(n),          SCALAR(k),       SCALAR(salt)};
    return queue(mix_kernel, n, arguments, 6, stream, NULL);
}

cudl_device_ptr free_while_busy(size_t bytes, cudl_stream stream)
{
    cudl_device_ptr block = allocate(bytes, stream);
    assert_ok(fill(block, bytes, 7, stream));
    assert_ok(linger(stream, 30000000));
    assert_ok(verify(block, bytes, 7, stream));
    assert_ok(cudl_target_free(target, block, stream));
    if (sim)
        sim->step(stream, 1);
    return block;
}

cudl_device_ptr overwrite_new_block(size_t bytes, cudl_stream stream)
{
    cudl_device_ptr block = allocate(bytes, stream);
    assert_ok(fill(block, bytes, 1000, stream));
    assert_ok(driver->StreamSynchronize(stream));
    return block;
}

uint64_t begin_capture(cudl_stream stream)
{
    uint64_t id;
    assert_ok(cudl_capture_begin(stream, CUDL_STREAM_CAPTURE_MODE_GLOBAL));
    assert_ok(cudl_capture_get_status(stream, NULL, &id));
    return id;
}

cudl_graph_exec end_capture(cudl_stream stream)
{
    cudl_graph graph;
    cudl_graph_exec exec;
    assert_ok(cudl_capture_end(stream, &graph));
    assert_ok(cudl_graph_instantiate(graph, 0, &exec));
    assert_ok(cudl_graph_destroy(graph));
    return exec;
}
