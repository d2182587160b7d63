#include "fixture.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct fixture given;

static uint64_t objects_before;
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static bool held;

static void *pointee(const cudl_sim_launch *launch, size_t argument, size_t bytes)
{
    return launch->memory(*(cudl_device_ptr *)launch->arguments[argument], bytes);
}

static cudl_status add(const cudl_sim_launch *launch, void *user)
{
    (void)user;
    size_t count = (size_t)launch->grid.x * launch->block.x;
    uint32_t *words = pointee(launch, 0, count * sizeof *words);
    for (size_t i = 0; words && i < count; i++)
        words[i] += *(uint32_t *)launch->arguments[1];
    return CUDL_SUCCESS;
}

static cudl_status echo(const cudl_sim_launch *launch, void *user)
{
    (void)user;
    uint64_t seen[4] = {*(uint8_t *)launch->arguments[0], *(uint16_t *)launch->arguments[2]};
    memcpy(seen + 2, launch->arguments[3], 16);
    memcpy(pointee(launch, 1, sizeof seen), seen, sizeof seen);
    return CUDL_SUCCESS;
}

static cudl_status shape(const cudl_sim_launch *launch, void *user)
{
    (void)user;
    uint32_t seen[] = {launch->grid.x,  launch->grid.y,  launch->grid.z,      launch->block.x,
                       launch->block.y, launch->block.z, launch->shared_bytes};
    memcpy(pointee(launch, 0, sizeof seen), seen, sizeof seen);
    return CUDL_SUCCESS;
}

int set_up_all(void **state)
{
    (void)state;
    const cudl_sim *sim = simulator();
    if (sim) {
        assert_ok(sim->set_kernel("add", add, NULL));
        assert_ok(sim->set_kernel("echo", echo, NULL));
        assert_ok(sim->set_kernel("shape", shape, NULL));
    }
    const char *source = getenv("CUDL_TEST_SOURCE");
    snprintf(given.ptx_path, sizeof given.ptx_path, "%s/tests/driver/kernels.ptx",
             source ? source : ".");
    assert_ok(cudl_context_retain_primary(0, &given.context));
    assert_ok(cudl_context_push(given.context));
    assert_ok(cudl_module_load_file(given.ptx_path, NULL, &given.module, NULL));
    assert_ok(cudl_memory_allocate(WORDS * sizeof(uint32_t), &given.words));
    return 0;
}

int set_up(void **state)
{
    (void)state;
    objects_before = simulator() ? simulator()->count(CUDL_SIM_OBJECTS) : 0;
    assert_ok(cudl_context_set_current(given.context));
    assert_ok(cudl_stream_create(CUDL_STREAM_NON_BLOCKING, 0, &given.stream));
    assert_ok(cudl_memory_fill(given.words, 0, 4, WORDS));
    assert_ok(cudl_context_synchronize(NULL));
    return 0;
}

int tear_down(void **state)
{
    (void)state;
    let_go();
    assert_ptr_equal(current_context(), given.context);
    assert_ok(cudl_stream_destroy(given.stream));
    assert_ok(cudl_context_synchronize(NULL));
    if (simulator())
        assert_int_equal(simulator()->count(CUDL_SIM_OBJECTS), objects_before);
    return 0;
}

void check_message(const char *call, const char *part, const char *file, int line)
{
    char name[128];
    snprintf(name, sizeof name, "%.*s: ", (int)strcspn(call, "("), call);
    check_contains(cudl_last_error(), name, file, line);
    _assert_true(strncmp(cudl_last_error(), name, strlen(name)) == 0, "starts with the call", file,
                 line);
    check_contains(cudl_last_error(), part, file, line);
}

bool has_feature(cudl_feature feature)
{
    uint64_t features;
    assert_ok(cudl_device_get_features(0, &features));
    return features & feature;
}

void skip_without(cudl_feature feature, const char *reason)
{
    if (!has_feature(feature))
        skip_because(reason);
}

void skip_before(int version, const char *reason)
{
    if (driver_version() < version)
        skip_because(reason);
}

cudl_context current_context(void)
{
    cudl_context context;
    assert_ok(cudl_context_get_current(&context));
    return context;
}

cudl_function kernel(const char *name)
{
    cudl_function function;
    assert_ok(cudl_module_get_function(given.module, name, &function));
    return function;
}

cudl_launch_config adding(uint32_t amount)
{
    static uint32_t kept;
    static void *arguments[] = {&given.words, &kept};
    kept = amount;
    return (cudl_launch_config){
        .size = sizeof(cudl_launch_config),
        .function = kernel("add"),
        .grid = {.x = WORDS / 64},
        .block = {.x = 64},
        .arguments = arguments,
    };
}

uint32_t word_at(cudl_device_ptr address)
{
    uint32_t word;
    assert_ok(cudl_context_synchronize(NULL));
    assert_ok(cudl_memory_download(&word, address, sizeof word));
    return word;
}

static void pass_gate(void *user)
{
    pthread_mutex_lock(user);
    pthread_mutex_unlock(user);
}

void hold(cudl_stream stream)
{
    held = true;
    if (simulator())
        simulator()->set_progress(CUDL_SIM_HOLD);
    pthread_mutex_lock(&gate);
    assert_ok(cudl_stream_add_host_function(stream, pass_gate, &gate));
}

void let_go(void)
{
    if (held)
        pthread_mutex_unlock(&gate);
    if (simulator())
        simulator()->set_progress(CUDL_SIM_RUN);
    held = false;
}

void count_call(void *counter)
{
    ++*(int *)counter;
}
