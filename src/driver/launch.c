#include "launch.h"

#include <limits.h>

static void fill_in(cudl_dim3 *extent)
{
    extent->y += !extent->y;
    extent->z += !extent->z;
}

cudl_status cudli_launch_read(const char *call, const cudl_launch_config *config,
                              struct cudli_launch *launch)
{
    cudl_launch_config *own = &launch->config;
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE_AS(call, config));
    if (config->size == sizeof *own)
        *own = *config;
    else
        CUDLI_RETURN_ON_ERROR(cudli_error_prefix(
            call, cudli_sized_read(own, sizeof *own, config, "cudl_launch_config")));

    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE_AS(call, own->function));
    if (own->flags & ~(unsigned)CUDL_LAUNCH_COOPERATIVE)
        return CUDLI_INVALID(call, "the flags %#x are not all cudl_launch_flags.", own->flags);
    if (own->shared_bytes > INT_MAX)
        return CUDLI_INVALID(call, "no device has %zu bytes of shared memory.", own->shared_bytes);
    if (own->packed ? own->arguments != NULL : own->packed_bytes > 0)
        return CUDLI_INVALID(call, "set either arguments, or packed and packed_bytes.");
    if (!own->cluster.x && (own->cluster.y || own->cluster.z))
        return CUDLI_INVALID(call, "the cluster has a y or z, but its x is 0.");
    fill_in(&own->grid);
    fill_in(&own->block);
    if (own->cluster.x)
        fill_in(&own->cluster);
    if (cudli_dim3_equal(own->cluster, (cudl_dim3){1, 1, 1}) && !cudli_driver_has_clusters())
        own->cluster = (cudl_dim3){0};

    launch->extra = NULL;
    if (own->packed_bytes > 0) {
        launch->extra = launch->extra_items;
        launch->extra[0] = (void *)CUDL_LAUNCH_PARAM_BUFFER_POINTER_AS_INT;
        launch->extra[1] = (void *)own->packed;
        launch->extra[2] = (void *)CUDL_LAUNCH_PARAM_BUFFER_SIZE_AS_INT;
        launch->extra[3] = &own->packed_bytes;
        launch->extra[4] = (void *)CUDL_LAUNCH_PARAM_END_AS_INT;
        return cudli_launch_require_whole(call, own);
    }
    return CUDL_SUCCESS;
}

static cudl_status launch_with_attributes(const struct cudli_launch *launch, cudl_stream stream)
{
    const cudl_launch_config *own = &launch->config;
    struct cudli_launch_attribute attributes[2];
    memset(attributes, 0, sizeof attributes);
    unsigned count = 0;
    if (own->cluster.x) {
        attributes[count].id = CUDL_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
        attributes[count++].cluster = own->cluster;
    }
    if (own->flags & CUDL_LAUNCH_COOPERATIVE) {
        attributes[count].id = CUDL_LAUNCH_ATTRIBUTE_COOPERATIVE;
        attributes[count++].number = 1;
    }
    struct cudli_launch_config config = {own->grid, own->block, (unsigned)own->shared_bytes,
                                         stream,    attributes, count};
    return cudli_begin_call()->LaunchKernelEx(&config, own->function, own->arguments,
                                              launch->extra);
}

/* Each launch goes through the oldest call that can express it. */
cudl_status cudl_launch(const cudl_launch_config *config, cudl_stream stream)
{
    struct cudli_launch launch;
    CUDLI_RETURN_ON_ERROR(cudli_launch_read(__func__, config, &launch));
    const cudl_launch_config *own = &launch.config;
    cudl_dim3 grid = own->grid;
    cudl_dim3 block = own->block;
    unsigned shared = (unsigned)own->shared_bytes;
    cudl_status status;
    size_t slot;
    if (!own->cluster.x && !own->flags) {
        slot = CUDLI_SLOT(LaunchKernel);
        status = cudli_begin_call()->LaunchKernel(own->function, grid.x, grid.y, grid.z, block.x,
                                                  block.y, block.z, shared, stream, own->arguments,
                                                  launch.extra);
    } else if (!own->cluster.x && !launch.extra) {
        slot = CUDLI_SLOT(LaunchCooperativeKernel);
        status = cudli_begin_call()->LaunchCooperativeKernel(own->function, grid.x, grid.y, grid.z,
                                                             block.x, block.y, block.z, shared,
                                                             stream, own->arguments);
    } else {
        slot = CUDLI_SLOT(LaunchKernelEx);
        status = launch_with_attributes(&launch, stream);
    }
    return status == CUDL_SUCCESS ? CUDL_SUCCESS : cudli_launch_fail(__func__, status, slot, own);
}

cudl_status cudl_launch_pack(const void *value, size_t bytes, size_t alignment, size_t capacity,
                             void *buffer, size_t *used)
{
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(value));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(buffer));
    CUDLI_RETURN_ON_ERROR(CUDLI_REQUIRE(used));
    if (alignment == 0 || (alignment & (alignment - 1)))
        return CUDLI_INVALID(__func__, "the alignment %zu is no power of two.", alignment);
    size_t padding = -*used & (alignment - 1);
    if (*used > capacity || padding > capacity - *used || bytes > capacity - *used - padding)
        return cudli_fail(CUDL_ERROR_TOO_LARGE,
                          "%s: %zu bytes aligned to %zu do not fit after %zu in a buffer of %zu.",
                          __func__, bytes, alignment, *used, capacity);
    char *end = (char *)buffer + *used;
    memset(end, 0, padding);
    memcpy(end + padding, value, bytes);
    *used += padding + bytes;
    return CUDL_SUCCESS;
}
