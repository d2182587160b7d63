/* Checks launches, and runs the bodies that tests give to kernels. */
#include "code.h"
#include "graph/graph.h"
#include "memory/memory.h"

static struct sim_body {
    char *name;
    cudl_sim_kernel_fn function;
    void *user;
} * bodies;
static size_t body_count;

/* The state of the body that is running. A body runs under the lock, so only one runs at a time. */
static const struct sim_context *running_context;
static bool strayed;

static struct sim_body *find_body(const char *name)
{
    for (size_t i = 0; i < body_count; i++)
        if (strcmp(bodies[i].name, name) == 0)
            return &bodies[i];
    return NULL;
}

cudl_status sim_body_set(const char *name, cudl_sim_kernel_fn function, void *user)
{
    SIM_ASSERT_LOCKED();
    struct sim_body *body = find_body(name);
    char *copy = body ? body->name : sim_duplicate(name, strlen(name));
    if (!body && (!copy || !sim_grow(&bodies, body_count, sizeof *bodies))) {
        free(copy);
        return CUDL_ERROR_OUT_OF_HOST_MEMORY;
    }
    *(body ? body : &bodies[body_count++]) = (struct sim_body){copy, function, user};
    return CUDL_SUCCESS;
}

static void *reach(cudl_device_ptr address, size_t bytes)
{
    void *memory = sim_reach(running_context, address, bytes);
    strayed |= !memory && bytes;
    return memory;
}

cudl_status sim_kernel_run(const struct sim_work *work, const struct sim_stream *stream)
{
    SIM_ASSERT_LOCKED();
    const struct sim_kernel_work *kernel = &work->kernel;
    const struct sim_function *function = sim_object_follow(SIM_FUNCTION, kernel->function);
    if (!function)
        return CUDL_ERROR_LAUNCH_FAILED;
    sim.launches++;
    const struct sim_body *body = find_body(function->code.symbol->name);
    if (!body || !body->function)
        return CUDL_SUCCESS;
    running_context = function->object.context;
    cudl_sim_launch launch = {
        .size = sizeof launch,
        .name = body->name,
        .stream = stream->object.handle,
        .device = running_context->device,
        .grid = kernel->grid,
        .block = kernel->block,
        .cluster = kernel->cluster,
        .shared_bytes = kernel->shared_bytes,
        .cooperative = kernel->cooperative,
        .argument_count = kernel->argument_count,
        .arguments = work->data,
        .memory = reach,
    };
    if (stream->object.internal)
        launch.stream = stream->legacy ? CUDL_STREAM_LEGACY : CUDL_STREAM_PER_THREAD;
    strayed = false;
    sim_thread.in_callback = true;
    cudl_status status = body->function(&launch, body->user);
    sim_thread.in_callback = false;
    return strayed ? CUDL_ERROR_ILLEGAL_ADDRESS : status;
}

static bool within(cudl_dim3 shape, cudl_device device, int x_attribute)
{
    return sim_volume(shape) && shape.x <= (unsigned)sim_attribute(device, x_attribute) &&
           shape.y <= (unsigned)sim_attribute(device, x_attribute + 1) &&
           shape.z <= (unsigned)sim_attribute(device, x_attribute + 2);
}

static unsigned max_dynamic_shared(const struct sim_function *function, int mode)
{
    if (mode == SIM_MODE_DEFAULT)
        mode = sim_function_attribute(function, CUDL_FUNC_ATTRIBUTE_SHARED_MEMORY_MODE);
    if (mode == SIM_MODE_DEFAULT)
        return (unsigned)sim_function_attribute(function,
                                                CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    int room = sim_attribute(function->code.device,
                             mode == SIM_MODE_PORTABLE
                                 ? CUDL_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK
                                 : CUDL_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    int used = sim_function_attribute(function, CUDL_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    return room > used ? (unsigned)(room - used) : 0;
}

static cudl_status check_shape(const struct sim_function *function,
                               struct sim_launch_options options, struct sim_kernel_work *kernel)
{
    const struct sim_context *context = function->object.context;
    const struct cudli_symbol *symbol = function->code.symbol;
    /* Driver 580 takes a block of one thread to mean the required one. Older drivers may not. */
    if (symbol->block.x && sim_same_shape(kernel->block, (cudl_dim3){1, 1, 1}) &&
        sim_release >= 13000)
        kernel->block = symbol->block;
    uint64_t threads = sim_volume(kernel->block);
    if (!within(kernel->grid, context->device, CUDL_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X) ||
        !within(kernel->block, context->device, CUDL_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X) ||
        threads >
            (uint64_t)sim_attribute(context->device, CUDL_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK) ||
        kernel->shared_bytes > max_dynamic_shared(function, options.shared_mode))
        return CUDL_ERROR_INVALID_VALUE;
    if ((symbol->max_threads && threads > symbol->max_threads) ||
        (symbol->block.x && !sim_same_shape(symbol->block, kernel->block)))
        return CUDL_ERROR_INVALID_VALUE;
    if (threads >
        (uint64_t)sim_function_attribute(function, CUDL_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK))
        return CUDL_ERROR_LAUNCH_OUT_OF_RESOURCES;
    CUDLI_RETURN_ON_ERROR(sim_cluster_check(function, kernel->grid, &options));
    kernel->cluster = options.cluster;
    if (!kernel->cooperative)
        return CUDL_SUCCESS;
    if (!sim_attribute(context->device, CUDL_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH))
        return CUDL_ERROR_NOT_SUPPORTED;
    uint64_t resident = (uint64_t)sim_blocks_per_sm(function, (int)threads, kernel->shared_bytes) *
                        context->sm_count;
    return sim_volume(kernel->grid) <= resident ? CUDL_SUCCESS
                                                : CUDL_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
}

static cudl_status read_extra(void **extra, const char **packed, size_t *bytes)
{
    for (; extra && extra[0]; extra += 2) {
        if ((uintptr_t)extra[0] == CUDL_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            *packed = extra[1];
        else if ((uintptr_t)extra[0] == CUDL_LAUNCH_PARAM_BUFFER_SIZE_AS_INT && extra[1])
            *bytes = *(size_t *)extra[1];
        else
            return CUDL_ERROR_INVALID_VALUE;
    }
    return CUDL_SUCCESS;
}

static cudl_status take_arguments(const struct cudli_symbol *symbol, void **arguments, void **extra,
                                  struct sim_work *work)
{
    const char *packed = NULL;
    size_t packed_bytes = 0;
    size_t count = symbol->parameter_count;
    CUDLI_RETURN_ON_ERROR(read_extra(extra, &packed, &packed_bytes));
    if ((arguments && extra) || (count && !arguments && (!packed || !packed_bytes)))
        return CUDL_ERROR_INVALID_VALUE;
    if (packed_bytes > symbol->bytes)
        return CUDL_ERROR_LAUNCH_OUT_OF_RESOURCES;
    for (size_t i = 0; arguments && i < count; i++)
        if (!arguments[i])
            return CUDL_ERROR_INVALID_VALUE;
    if (!count)
        return CUDL_SUCCESS;
    size_t values_at = sim_round_up(count * sizeof(void *), 16);
    work->data_bytes = values_at + symbol->bytes;
    work->data = calloc(1, work->data_bytes);
    if (!work->data)
        return CUDL_ERROR_OUT_OF_MEMORY;
    char *values = (char *)work->data + values_at;
    if (packed)
        memcpy(values, packed, packed_bytes);
    for (size_t i = 0; i < count; i++) {
        ((void **)work->data)[i] = values + symbol->parameters[i].offset;
        if (arguments)
            memcpy(values + symbol->parameters[i].offset, arguments[i],
                   symbol->parameters[i].bytes);
    }
    work->kernel.argument_count = count;
    return CUDL_SUCCESS;
}

cudl_status sim_kernel_prepare(const struct cudli_kernel_node_v1 *launch,
                               struct sim_launch_options options, struct sim_work *work)
{
    struct sim_function *function;
    CUDLI_RETURN_ON_ERROR(sim_function_get(launch->function, &function));
    *work = (struct sim_work){.type = CUDL_GRAPH_NODE_TYPE_KERNEL,
                              .kernel = {sim_refer(function), launch->grid, launch->block,
                                         options.cluster, launch->shared_bytes, options.cooperative,
                                         0}};
    CUDLI_RETURN_ON_ERROR(check_shape(function, options, &work->kernel));
    return take_arguments(function->code.symbol, launch->arguments, launch->extra, work);
}

cudl_status sim_cuLaunchKernelEx(const void *given, cudl_function handle, void **arguments,
                                 void **extra)
{
    const struct cudli_launch_config *config = given;
    struct sim_function *function;
    struct sim_stream *stream;
    struct sim_work work;
    struct sim_launch_options options;
    CUDLI_RETURN_ON_ERROR(sim_launch_attributes(config, &options));
    CUDLI_RETURN_ON_ERROR(sim_stream_get(config->stream, &stream));
    CUDLI_RETURN_ON_ERROR(sim_function_or_kernel(handle, stream->object.context, &function));
    if (function->object.context != stream->object.context)
        return CUDL_ERROR_INVALID_HANDLE;
    struct cudli_kernel_node_v1 launch = {function->object.handle, config->grid, config->block,
                                          config->shared_bytes,    arguments,    extra};
    CUDLI_RETURN_ON_ERROR(
        sim_capture_check_work(stream, sim_kernel_prepare(&launch, options, &work)));
    CUDLI_RETURN_ON_ERROR(sim_submit(stream, &work));
    /* A GPU may signal these events while the kernel runs. Here they follow its end. */
    for (size_t i = 0; i < CUDLI_COUNT_OF(options.events); i++)
        if (options.events[i])
            CUDLI_RETURN_ON_ERROR(sim_cuEventRecord(options.events[i], config->stream));
    return CUDL_SUCCESS;
}

cudl_status sim_cuLaunchKernel(cudl_function function, unsigned grid_x, unsigned grid_y,
                               unsigned grid_z, unsigned block_x, unsigned block_y,
                               unsigned block_z, unsigned shared_bytes, cudl_stream stream,
                               void **arguments, void **extra)
{
    struct cudli_launch_config config = {
        {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream, NULL, 0};
    return sim_cuLaunchKernelEx(&config, function, arguments, extra);
}

cudl_status sim_cuLaunchCooperativeKernel(cudl_function function, unsigned grid_x, unsigned grid_y,
                                          unsigned grid_z, unsigned block_x, unsigned block_y,
                                          unsigned block_z, unsigned shared_bytes,
                                          cudl_stream stream, void **arguments)
{
    struct cudli_launch_attribute cooperative = {.id = CUDL_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                                 .number = 1};
    struct cudli_launch_config config = {{grid_x, grid_y, grid_z},
                                         {block_x, block_y, block_z},
                                         shared_bytes,
                                         stream,
                                         &cooperative,
                                         1};
    return sim_cuLaunchKernelEx(&config, function, arguments, NULL);
}
