/* Finds the limit that a launch breaks, where the driver only says "invalid argument". */
#include "launch.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    PORTABLE_CLUSTER = 8
};

/* A search for the first limit that a launch breaks. */
struct inquiry {
    const char *call;
    const cudl_launch_config *config;
    cudl_device device;
    cudl_status trouble; /* the first query that failed; later ones are not made */
    bool too_short;      /* the packed arguments do not fill the parameters */
    char fault[256];     /* the first limit found broken */
};

CUDLI_PRINTF(2) static void broken(struct inquiry *inquiry, const char *format, ...)
{
    if (inquiry->trouble != CUDL_SUCCESS || inquiry->fault[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(inquiry->fault, sizeof inquiry->fault, format, arguments);
    va_end(arguments);
}

static bool is_open(const struct inquiry *inquiry)
{
    return inquiry->trouble == CUDL_SUCCESS && !inquiry->fault[0];
}

static unsigned of_device(struct inquiry *inquiry, int attribute)
{
    int value = 0;
    if (is_open(inquiry))
        inquiry->trouble = cudli_device_read(inquiry->call, inquiry->device, attribute, &value);
    return (unsigned)value;
}

static unsigned of_kernel(struct inquiry *inquiry, int attribute)
{
    int value = 0;
    if (is_open(inquiry))
        inquiry->trouble = CUDLI_CALL_AS(inquiry->call, FuncGetAttribute,
                                         (&value, attribute, inquiry->config->function),
                                         "read attribute %d of the kernel", attribute);
    return (unsigned)value;
}

static unsigned long long volume(cudl_dim3 extent)
{
    unsigned long long product;
    bool overflows =
        __builtin_mul_overflow((unsigned long long)extent.x * extent.y, extent.z, &product);
    return overflows ? ~0ULL : product;
}

/* The attributes for y and z follow that for x. */
static void check_axes(struct inquiry *inquiry, const char *name, cudl_dim3 extent, int attribute)
{
    const unsigned lengths[] = {extent.x, extent.y, extent.z};
    for (int axis = 0; axis < 3; axis++) {
        unsigned most = of_device(inquiry, attribute + axis);
        if (lengths[axis] == 0 || lengths[axis] > most)
            broken(inquiry, "%s.%c is %u, and the device takes 1 to %u", name, "xyz"[axis],
                   lengths[axis], most);
    }
}

static void check_threads(struct inquiry *inquiry)
{
    unsigned long long threads = volume(inquiry->config->block);
    unsigned most = of_device(inquiry, CUDL_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    if (threads > most)
        broken(inquiry, "a block has %llu threads, and the device takes %u", threads, most);
    most = of_kernel(inquiry, CUDL_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    unsigned registers = of_kernel(inquiry, CUDL_FUNC_ATTRIBUTE_NUM_REGS);
    if (threads > most)
        broken(inquiry,
               "a block has %llu threads, and the kernel takes %u, by its launch bounds or its %u "
               "registers a thread",
               threads, most, registers);
}

static void check_shared_memory(struct inquiry *inquiry)
{
    size_t dynamic = inquiry->config->shared_bytes;
    unsigned fixed = of_kernel(inquiry, CUDL_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    unsigned allowed = of_kernel(inquiry, CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    unsigned most = of_device(inquiry, CUDL_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    if (dynamic + fixed > most)
        broken(
            inquiry,
            "a block has %zu dynamic and %u static bytes of shared memory, and the device takes %u",
            dynamic, fixed, most);
    if (dynamic > allowed)
        broken(inquiry,
               "a block has %zu bytes of dynamic shared memory, and the kernel takes %u until its "
               "CUDL_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES is raised",
               dynamic, allowed);
}

static void check_cluster_size(struct inquiry *inquiry, cudl_dim3 cluster)
{
    const cudl_launch_config *config = inquiry->config;
    unsigned long long blocks = volume(cluster);
    if (blocks <= PORTABLE_CLUSTER)
        return;
    if (!of_kernel(inquiry, CUDL_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED))
        broken(inquiry,
               "a cluster has %llu blocks, and the kernel takes %d until its "
               "CUDL_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED is set",
               blocks, PORTABLE_CLUSTER);
    struct cudli_launch_config plain = {.grid = config->grid,
                                        .block = config->block,
                                        .shared_bytes = (unsigned)config->shared_bytes};
    int most = 0;
    if (is_open(inquiry))
        inquiry->trouble =
            CUDLI_CALL_AS(inquiry->call, OccupancyMaxPotentialClusterSize,
                          (&most, config->function, &plain), "find the largest cluster");
    if (blocks > (unsigned)most)
        broken(inquiry, "a cluster has %llu blocks, and the device takes %d", blocks, most);
}

static void check_cluster(struct inquiry *inquiry)
{
    cudl_dim3 cluster = inquiry->config->cluster;
    cudl_dim3 grid = inquiry->config->grid;
    if (!cudli_driver_has_clusters() || !of_device(inquiry, CUDL_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH)) {
        if (cluster.x)
            broken(inquiry, "the device has no clusters");
        return;
    }
    cudl_dim3 own;
    own.x = of_kernel(inquiry, CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
    own.y = of_kernel(inquiry, CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT);
    own.z = of_kernel(inquiry, CUDL_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH);
    if (volume(own) && cluster.x && !cudli_dim3_equal(own, cluster))
        broken(inquiry, "the kernel takes only clusters of %ux%ux%u", own.x, own.y, own.z);
    cluster = cluster.x ? cluster : own;
    if (!cluster.x || !cluster.y || !cluster.z) {
        if (of_kernel(inquiry, CUDL_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET))
            broken(inquiry, "the kernel must be given a cluster");
        return;
    }
    if (grid.x % cluster.x || grid.y % cluster.y || grid.z % cluster.z)
        broken(inquiry, "the grid is no multiple of the cluster of %ux%ux%u", cluster.x, cluster.y,
               cluster.z);
    check_cluster_size(inquiry, cluster);
}

static void check_cooperative(struct inquiry *inquiry)
{
    const cudl_launch_config *config = inquiry->config;
    if (!of_device(inquiry, CUDL_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH))
        broken(inquiry, "the device has no cooperative launches");
    int each = 0;
    if (is_open(inquiry))
        inquiry->trouble = CUDLI_CALL_AS(
            inquiry->call, OccupancyMaxActiveBlocksPerMultiprocessor,
            (&each, config->function, (int)volume(config->block), config->shared_bytes),
            "count the resident blocks");
    unsigned most = (unsigned)each * of_device(inquiry, CUDL_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    if (volume(config->grid) > most)
        broken(inquiry, "the cooperative grid has %llu blocks, and the device holds %u at once",
               volume(config->grid), most);
}

/* From CUDA 12.4 the driver describes each parameter, and rejects the index after the last. */
static void compare_with_parameters(struct inquiry *inquiry)
{
    const cudl_launch_config *config = inquiry->config;
    size_t needed = 0;
    size_t offset;
    size_t size;
    cudl_status status;
    for (size_t i = 0; (status = cudli_begin_call()->FuncGetParamInfo(config->function, i, &offset,
                                                                      &size)) == CUDL_SUCCESS;
         i++)
        needed = offset + size;
    if (status != CUDL_ERROR_INVALID_VALUE)
        inquiry->trouble =
            cudli_fail_call(status, CUDLI_SLOT(FuncGetParamInfo),
                            "%s: cannot read the kernel's parameters", inquiry->call);
    inquiry->too_short = config->packed_bytes < needed;
    if (config->packed_bytes != needed)
        broken(inquiry, "the arguments have %zu bytes, and the kernel takes %zu",
               config->packed_bytes, needed);
}

/* The most that any kernel took before CUDA 12.1. */
enum {
    MOST_PARAMETER_BYTES = 4096
};

/* Whether the driver takes a kernel node with `bytes` of packed arguments, in a scratch graph. */
static bool takes_packed(const cudl_launch_config *config, size_t bytes)
{
    static char zeros[MOST_PARAMETER_BYTES];
    void *extra[] = {(void *)CUDL_LAUNCH_PARAM_BUFFER_POINTER_AS_INT, zeros,
                     (void *)CUDL_LAUNCH_PARAM_BUFFER_SIZE_AS_INT, &bytes,
                     (void *)CUDL_LAUNCH_PARAM_END_AS_INT};
    struct cudli_kernel_node params = {
        .launch = {config->function, config->grid, config->block, 0, NULL, extra}};
    cudl_graph graph = NULL;
    cudl_graph_node node = NULL;
    if (cudli_direct.GraphCreate(&graph, 0) != CUDL_SUCCESS)
        return false;
    cudl_status status = cudli_direct.GraphAddKernelNode_v2(&node, graph, NULL, 0, &params);
    cudli_direct.GraphDestroy(graph);
    return status == CUDL_SUCCESS;
}

/*
 * An older driver does not describe parameters, but it rejects a buffer that is too long. So the
 * caller's is too short if the driver takes one byte more, though it does not take every length.
 */
static void probe_length(struct inquiry *inquiry)
{
    const cudl_launch_config *config = inquiry->config;
    inquiry->too_short = config->packed_bytes < MOST_PARAMETER_BYTES &&
                         takes_packed(config, config->packed_bytes + 1) &&
                         !takes_packed(config, MOST_PARAMETER_BYTES);
    if (inquiry->too_short)
        broken(inquiry, "the arguments have %zu bytes, and the kernel takes more",
               config->packed_bytes);
}

static void check_arguments(struct inquiry *inquiry)
{
    if (inquiry->config->arguments || !is_open(inquiry))
        return;
    if (cudli_slot_available(CUDLI_SLOT(FuncGetParamInfo)))
        compare_with_parameters(inquiry);
    else
        probe_length(inquiry);
}

static void inquire(struct inquiry *inquiry)
{
    const cudl_launch_config *config = inquiry->config;
    check_axes(inquiry, "grid", config->grid, CUDL_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
    check_axes(inquiry, "block", config->block, CUDL_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
    check_threads(inquiry);
    check_shared_memory(inquiry);
    check_cluster(inquiry);
    if (config->flags & CUDL_LAUNCH_COOPERATIVE)
        check_cooperative(inquiry);
    check_arguments(inquiry);
}

/* Writes "cannot launch NAME on a grid of ...", and the fault if there is one. */
static void describe(const struct inquiry *inquiry, size_t capacity, char *text)
{
    const cudl_launch_config *config = inquiry->config;
    const char *name = NULL;
    if (!cudli_slot_available(CUDLI_SLOT(FuncGetName)) ||
        cudli_direct.FuncGetName(&name, config->function) != CUDL_SUCCESS)
        name = "the kernel";
    snprintf(text, capacity, "%s: cannot launch %.512s on %ux%ux%u blocks of %ux%ux%u threads%s%s",
             inquiry->call, name, config->grid.x, config->grid.y, config->grid.z, config->block.x,
             config->block.y, config->block.z, inquiry->fault[0] ? ", because " : "",
             inquiry->fault);
}

cudl_status cudli_launch_fail(const char *call, cudl_status status, size_t slot,
                              const cudl_launch_config *config)
{
    struct inquiry inquiry = {.call = call, .config = config};
    bool over_a_limit = status == CUDL_ERROR_INVALID_VALUE ||
                        status == CUDL_ERROR_LAUNCH_OUT_OF_RESOURCES ||
                        status == CUDL_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE ||
                        status == CUDL_ERROR_INVALID_CLUSTER_SIZE ||
                        (status == CUDL_ERROR_NOT_SUPPORTED && cudli_slot_native(slot));
    /* The inquiry's own calls would detach the reason for which cudl refused the launch. */
    bool refused = cudli_error_explains(status);
    char text[CUDLI_MESSAGE_SIZE / 2];
    snprintf(text, sizeof text, "%s", cudl_last_error());
    if (over_a_limit && cudli_direct.CtxGetDevice_v2(&inquiry.device, NULL) == CUDL_SUCCESS)
        inquire(&inquiry);
    if (refused)
        cudli_fail_entry(status, "%s", text);
    describe(&inquiry, sizeof text, text);
    cudli_fail_call(status, slot, "%s", text);
    cudli_hint_at_context(status);
    return status;
}

static cudl_status fail_broken(const struct inquiry *inquiry)
{
    char text[CUDLI_MESSAGE_SIZE / 2];
    describe(inquiry, sizeof text, text);
    return cudli_fail(CUDL_ERROR_INVALID_VALUE, "%s.", text);
}

cudl_status cudli_launch_require_whole(const char *call, const cudl_launch_config *config)
{
    struct inquiry inquiry = {.call = call, .config = config};
    check_arguments(&inquiry);
    return inquiry.too_short ? fail_broken(&inquiry) : CUDL_SUCCESS;
}

cudl_status cudl_launch_check(const cudl_launch_config *config)
{
    struct cudli_launch launch;
    CUDLI_RETURN_ON_ERROR(cudli_launch_read(__func__, config, &launch));
    struct inquiry inquiry = {.call = __func__, .config = &launch.config};
    CUDLI_RETURN_ON_ERROR(
        CUDLI_CALL(CtxGetDevice_v2, (&inquiry.device, NULL), "get the current device"));

    bool cooperative = launch.config.flags & CUDL_LAUNCH_COOPERATIVE;
    uint64_t features = (cooperative ? CUDL_FEATURE_COOPERATIVE_LAUNCH : 0) |
                        (launch.config.cluster.x ? CUDL_FEATURE_CLUSTER_LAUNCH : 0);
    CUDLI_RETURN_ON_ERROR(cudli_require_features(__func__, inquiry.device, features));
    if (cooperative && launch.extra && !cudli_slot_native(CUDLI_SLOT(LaunchKernelEx)))
        return cudli_error_prefix(__func__, cudli_missing(CUDLI_SLOT(LaunchKernelEx)));

    inquire(&inquiry);
    return inquiry.fault[0] ? fail_broken(&inquiry) : inquiry.trouble;
}
