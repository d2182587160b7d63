/* Channel formats, arrays, and texture and surface objects. */
#include "suite.h"

static const struct cudaChannelFormatDesc floats = {32, 0, 0, 0, cudaChannelFormatKindFloat};

/* Says how a texture on `array` can be read, and what the runtime and the driver report of it. */
static void try_textures(cudaArray_t array, char *text, size_t size)
{
    struct cudaResourceDesc resource = {CUDL_RESOURCE_TYPE_ARRAY, .res.array.array = array};
    for (int mode = 0; mode < 4; mode++) {
        struct cudaTextureDesc sampler = {.readMode = mode % 2, .filterMode = mode / 2};
        struct cudli_sampler native = {0};
        cudaTextureObject_t texture;
        int status = cudaCreateTextureObject(&texture, &resource, &sampler, NULL);
        if (status == cudaSuccess) {
            DO(cudaGetTextureObjectTextureDesc(&sampler, texture));
            DO(driver()->TexObjectGetTextureDesc(&native, texture));
            DO(cudaDestroyTextureObject(texture));
        }
        snprintf(text + strlen(text), size - strlen(text), " %d/%d/%u", status, sampler.readMode,
                 native.flags);
    }
}

/* Prints every format of one kind that makes an array, and a checksum of the others' codes. */
static void try_kind(int kind)
{
    static const int shapes[][4] = {
        {8},
        {8, 8},
        {8, 8, 8},
        {8, 8, 8, 8},
        {16},
        {16, 16},
        {16, 16, 16},
        {16, 16, 16, 16},
        {32},
        {32, 32},
        {32, 32, 32},
        {32, 32, 32, 32},
        {64},
        {8, 16},
        {0},
        {8, 0, 8},
        {10, 10, 10, 2},
    };
    char refusals[200] = "";
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        const int *bits = shapes[i];
        struct cudaChannelFormatDesc format =
            cudaCreateChannelDesc(bits[0], bits[1], bits[2], bits[3], kind);
        cudaArray_t array;
        int status = cudaMallocArray(&array, &format, 16, 16, 0);
        snprintf(refusals + strlen(refusals), 10, " %d", status);
        if (status != cudaSuccess)
            continue;
        struct cudli_array3d native = {0};
        char textures[100] = "";
        DO(driver()->Array3DGetDescriptor_v2(&native, array));
        status = cudaGetChannelDesc(&format, array);
        try_textures(array, textures, sizeof textures);
        say("format", "%d %zu: driver %#x x%u; %d: %d %d %d %d %d; textures%s", kind, i,
            native.format, native.channels, status, format.x, format.y, format.z, format.w,
            format.f, textures);
        DO(cudaFreeArray(array));
    }
    say("kind", "%d:%s", kind, refusals);
}

static void plain_formats(void)
{
    for (int kind = 0; kind <= cudaChannelFormatKindNone; kind++)
        try_kind(kind);
}

static void special_formats(void)
{
    for (int kind = cudaChannelFormatKindNone + 1; kind <= 32; kind++)
        try_kind(kind);
}

static void try_shape(struct cudaExtent extent, unsigned flags)
{
    cudaArray_t array = NULL;
    struct cudaExtent got = {0};
    unsigned got_flags = 0;
    int status = cudaMalloc3DArray(&array, &floats, extent, flags);
    if (array)
        DO(cudaArrayGetInfo(NULL, &got, &got_flags, array));
    say("shape", "%zux%zux%zu %u: %d, %zux%zux%zu %u", extent.width, extent.height, extent.depth,
        flags, status, got.width, got.height, got.depth, got_flags);
    DO(cudaFreeArray(array));
}

static void shapes(void)
{
    const struct cudaExtent extents[] = {{0, 0, 0}, {0, 4, 0}, {4, 0, 0}, {4, 4, 0},
                                         {4, 0, 3}, {4, 4, 6}, {4, 5, 6}, {4, 4, 12}};
    const unsigned flags[] = {0, 1, 2, 4, 5, 8};
    for (size_t i = 0; i < sizeof extents / sizeof *extents; i++)
        for (size_t j = 0; j < sizeof flags / sizeof *flags; j++)
            try_shape(extents[i], flags[j]);
    cudaArray_t array = NULL;
    SEE(cudaMallocArray(&array, &floats, 0, 0, 0));
    SEE(cudaMallocArray(&array, &floats, 4, 4, CUDL_ARRAY3D_LAYERED));
    SEE(cudaMallocArray(&array, &floats, 4, 4, 0x1000));
    SEE(cudaMallocArray(&array, &floats, (size_t)1 << 30, 4, 0));
    SEE(cudaMallocArray(&array, NULL, 4, 4, 0));

    cudaMipmappedArray_t mipmap = NULL;
    struct cudaExtent level = {0};
    SEE(cudaMallocMipmappedArray(&mipmap, &floats, (struct cudaExtent){0, 0, 0}, 3, 0));
    SEE(cudaMallocMipmappedArray(&mipmap, &floats, (struct cudaExtent){16, 8, 0}, 3, 0));
    SEE(cudaGetMipmappedArrayLevel(&array, mipmap, 3));
    SEE(cudaGetMipmappedArrayLevel(&array, mipmap, 2));
    SEE(cudaArrayGetInfo(NULL, &level, NULL, array) + level.width * 10 + level.height);
    SEE(cudaFreeMipmappedArray(mipmap));
}

static void round_trip(const struct cudaResourceDesc *resource, struct cudaTextureDesc sampler)
{
    cudaTextureObject_t texture;
    if (SEE(cudaCreateTextureObject(&texture, resource, &sampler, NULL)) != cudaSuccess)
        return;
    struct cudaResourceDesc got_resource = {0};
    struct cudli_sampler native = {0};
    SEE(cudaGetTextureObjectResourceDesc(&got_resource, texture));
    /* NOLINTNEXTLINE(*-memory-comparison,cert-exp42-c,cert-flp37-c): both were zeroed. */
    SEE(memcmp(&got_resource.res.pitch2D, &resource->res.pitch2D, sizeof resource->res.pitch2D));
    SEE(cudaGetTextureObjectTextureDesc(&sampler, texture));
    memset(sampler.borderColor, 0, sizeof sampler.borderColor); /* NVIDIA's can be junk. */
    SEE(checksum(&sampler, sizeof sampler));
    DO(driver()->TexObjectGetTextureDesc(&native, texture));
    SEE(native.flags);
    SEE(checksum(&native, sizeof native));
    SEE(cudaDestroyTextureObject(texture));
}

static void objects(void)
{
    static struct cudaResourceDesc resource;
    const struct cudaTextureDesc full = {{1, 2, 3}, 1, 0, 0, {1, 2, 3, 4}, 1, 2, 1, 0.5F,
                                         1,         2, 1, 0};
    const struct cudaTextureDesc plain = {0};
    resource.resType = CUDL_RESOURCE_TYPE_LINEAR;
    resource.res.linear.devPtr = device_memory(4096);
    resource.res.linear.desc = floats;
    resource.res.linear.sizeInBytes = 4096;
    round_trip(&resource, plain);
    resource.resType = CUDL_RESOURCE_TYPE_PITCH2D;
    resource.res.pitch2D.desc = cudaCreateChannelDesc(8, 8, 0, 0, cudaChannelFormatKindUnsigned);
    resource.res.pitch2D.width = 10;
    resource.res.pitch2D.height = 4;
    resource.res.pitch2D.pitchInBytes = 512;
    round_trip(&resource, (struct cudaTextureDesc){.readMode = 1, .sRGB = 1});
    round_trip(&resource, (struct cudaTextureDesc){.mipmapFilterMode = 1});
    round_trip(&resource, (struct cudaTextureDesc){.readMode = 5});
    resource.res.pitch2D.desc.y = 3;
    round_trip(&resource, plain);
    resource.resType = 9;
    round_trip(&resource, plain);

    memset(&resource, 0, sizeof resource);
    resource.resType = CUDL_RESOURCE_TYPE_MIPMAPPED_ARRAY;
    DO(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &floats, (struct cudaExtent){16, 8, 0},
                                3, 0));
    round_trip(&resource, full);
    DO(cudaFreeMipmappedArray(resource.res.mipmap.mipmap));

    cudaSurfaceObject_t surface = 0;
    struct cudaResourceDesc got = {0};
    resource.resType = CUDL_RESOURCE_TYPE_ARRAY;
    DO(cudaMallocArray(&resource.res.array.array, &floats, 8, 8, CUDL_ARRAY3D_SURFACE_LDST));
    SEE(cudaCreateTextureObject(&surface, &resource, NULL, NULL));
    SEE(cudaCreateSurfaceObject(&surface, &resource));
    SEE(cudaGetSurfaceObjectResourceDesc(&got, surface));
    SEE(got.resType + (got.res.array.array == resource.res.array.array));
    SEE(cudaDestroySurfaceObject(surface));
    DO(cudaFreeArray(resource.res.array.array));
}

static void views(void)
{
    const struct cudaChannelFormatDesc blocks = {32, 32, 0, 0, cudaChannelFormatKindUnsigned};
    struct cudaResourceDesc resource = {.resType = CUDL_RESOURCE_TYPE_ARRAY};
    DO(cudaMallocArray(&resource.res.array.array, &blocks, 8, 8, 0));
    const struct cudaResourceViewDesc tried[] = {{.format = 0x17, .width = 8, .height = 8},
                                                 {.format = 0x09, .width = 8, .height = 8},
                                                 {.format = 0x19, .width = 32, .height = 32}};
    for (int i = 0; i < 12; i++) {
        struct cudaTextureDesc sampler = {.readMode = i % 2, .filterMode = i / 2 % 2};
        struct cudaResourceViewDesc got = {0};
        struct cudli_sampler native = {0};
        cudaTextureObject_t texture;
        int status = cudaCreateTextureObject(&texture, &resource, &sampler, &tried[i / 4]);
        if (status == cudaSuccess) {
            DO(cudaGetTextureObjectResourceViewDesc(&got, texture));
            DO(cudaGetTextureObjectTextureDesc(&sampler, texture));
            DO(driver()->TexObjectGetTextureDesc(&native, texture));
            DO(cudaDestroyTextureObject(texture));
        }
        say("view", "%d: %d, %d %zu %d %u", i, status, got.format, got.width, sampler.readMode,
            native.flags);
    }
    DO(cudaFreeArray(resource.res.array.array));

    /* A block-compressed array counts texels, and a copy moves whole blocks of 4 by 4. */
    cudaArray_t array;
    const struct cudaChannelFormatDesc bc1 = {8, 8, 8, 8, 17};
    unsigned char host[512] = {0};
    DO(cudaMallocArray(&array, &bc1, 16, 16, 0));
    SEE(cudaMemcpy2DToArray(array, 0, 0, pattern(), 32, 32, 4, cudaMemcpyHostToDevice));
    SEE(cudaMemcpyFromArray(host, array, 8, 1, 64, cudaMemcpyDeviceToHost));
    SEE(checksum(host, sizeof host));
    for (size_t side = 4; side <= 16; side *= 2) {
        struct cudaMemcpy3DParms down = {.srcArray = array,
                                         .dstPtr = {host, 32, 16, 16},
                                         .extent = {side, side, 1},
                                         .kind = cudaMemcpyDeviceToHost};
        memset(host, 0, sizeof host);
        SEE(cudaMemcpy3D(&down));
        say("bytes", "%u, %zu", checksum(host, sizeof host), strlen((char *)host));
    }
    DO(cudaFreeArray(array));
}

const struct scenario texture_scenarios[] = {
    {"textures/plain formats", plain_formats, false},
    {"textures/shapes", shapes, false},
    {"textures/objects", objects, false},
    {"textures/special formats", special_formats, false},
    {"textures/views", views, false},
    {0},
};
