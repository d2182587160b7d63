/* Workloads on large images: one pipeline, a stream of frames, and tiles that do not all fit. */
#include "workloads.h"

enum {
    SIDE = 8192,
    FRAMES = 16,
    FRAME_ROWS = 1024,
    FRAMES_AHEAD = 2,
    TILE_ROWS = 256,
};

#define ROW_BYTES (SIDE * sizeof(float))

/* peers.py has the same kernels. */
static const char source[] =
    "#define KERNEL(name) extern \"C\" __global__ void name(float *out, const float *in, int "
    "rows)\n"
    "#define AT int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + "
    "threadIdx.y; if (x >= 8192 || y >= rows) return; int i = y * 8192 + x\n"
    "KERNEL(blur_x) { AT; out[i] = in[i - (x > 0)] + 2 * in[i] + in[i + (x < 8191)]; }\n"
    "KERNEL(blur_y) { AT; out[i] = in[i - 8192 * (y > 0)] + 2 * in[i] +\n"
    "                              in[i + 8192 * (y < rows - 1)]; }\n"
    "KERNEL(tone) { AT; out[i] = in[i] / 16 + 1; }\n";

struct images {
    int rows;
    size_t count;
    float *in, *out;               /* `count` images each, pageable */
    float *locked_in, *locked_out; /* the same, page-locked */
    cudl_buffer *ins[FRAMES], *outs[FRAMES], *temporaries[2];
    cudl_device_ptr blocks[FRAMES][2];
    cudl_stream streams[FRAMES];
};

static cudl_kernel *steps[3];

static float pixel(size_t index)
{
    return (float)(index * 7 % 251);
}

static size_t pixels_of(const struct images *images)
{
    return (size_t)images->rows * SIDE;
}

static void open_images(struct images *images, int rows, size_t count)
{
    *images = (struct images){.rows = rows, .count = count};
    size_t pixels = pixels_of(images);
    size_t bytes = pixels * sizeof(float);
    images->in = allocate_pageable(count * bytes);
    images->out = allocate_pageable(count * bytes);
    images->locked_in = allocate_locked(count * bytes);
    images->locked_out = allocate_locked(count * bytes);
    for (size_t i = 0; i < count * pixels; i++)
        images->in[i] = images->locked_in[i] = pixel(i);
    for (size_t i = 0; i < count; i++) {
        images->ins[i] = buffer_of(images->in + i * pixels, bytes);
        images->outs[i] = buffer_of(images->out + i * pixels, bytes);
        MUST(cudl_target_acquire_stream(target, &images->streams[i]));
        images->blocks[i][0] = allocate_device(bytes);
        images->blocks[i][1] = allocate_device(bytes);
    }
    images->temporaries[0] = buffer_of(NULL, bytes);
    images->temporaries[1] = buffer_of(NULL, bytes);
    steps[0] = kernel_of(source, "blur_x");
    steps[1] = kernel_of(source, "blur_y");
    steps[2] = kernel_of(source, "tone");
}

/* The values are small integers, so the GPU's sums are exact. */
static void check_and_close(struct images *images)
{
    size_t total = images->count * pixels_of(images);
    expect(memcmp(images->out, images->locked_out, total * sizeof(float)) == 0,
           "buffers and raw calls gave different images");
    for (size_t image = 0; image < images->count; image++) {
        size_t at = image * pixels_of(images) + 5 * (size_t)SIDE + 77;
        float sum = 0;
        for (size_t row = 0; row < 3; row++)
            for (size_t column = 0; column < 3; column++)
                sum += pixel(at + (row - 1) * SIDE + column - 1) *
                       (float)((1 + row % 2) * (1 + column % 2));
        expect(images->out[at] == sum / 16 + 1, "a pixel differs from the host's");
        MUST(cudl_buffer_destroy(images->ins[image]));
        MUST(cudl_buffer_destroy(images->outs[image]));
    }
    MUST(driver->MemFreeHost(images->locked_in));
    MUST(driver->MemFreeHost(images->locked_out));
    free(images->in);
    free(images->out);
}

static void dispatch_step(size_t step, cudl_buffer *out, cudl_buffer *in, int rows)
{
    cudl_ndrange range = {.size = sizeof range,
                          .dimensions = 2,
                          .extent = {SIDE, (size_t)rows},
                          .flags = CUDL_NDRANGE_ASYNC};
    cudl_kernel_argument arguments[] = {USE(out, WRITE), USE(in, READ), VALUE(rows)};
    MUST(cudl_kernel_ndrange(steps[step], &range, arguments, 3, NULL));
}

static void run_on_buffers(void *user, size_t count)
{
    struct images *images = user;
    cudl_buffer **temporaries = images->temporaries;
    bool overlaps = images->count > 1;
    for (size_t pass = 0; pass < count; pass++) {
        for (size_t i = 0; i < images->count; i++)
            MUST(cudl_buffer_use_on_host(images->ins[i], CUDL_BUFFER_WRITE));
        for (size_t i = 0; i < images->count; i++) {
            for (size_t next = i; overlaps && next < i + FRAMES_AHEAD && next < images->count;
                 next++)
                MUST(cudl_buffer_prefetch(images->ins[next]));
            dispatch_step(0, temporaries[0], images->ins[i], images->rows);
            dispatch_step(1, temporaries[1], temporaries[0], images->rows);
            dispatch_step(2, images->outs[i], temporaries[1], images->rows);
            if (overlaps)
                MUST(cudl_buffer_download_async(images->outs[i]));
        }
        for (size_t i = 0; i < images->count; i++)
            MUST(cudl_buffer_use_on_host(images->outs[i], CUDL_BUFFER_READ));
    }
}

/* The limit: page-locked arrays, and a stream for each image. */
static void run_by_hand(void *user, size_t count)
{
    struct images *images = user;
    size_t pixels = pixels_of(images);
    cudl_dim3 grid = {SIDE / 32, (unsigned)images->rows / 8, 1};
    for (size_t pass = 0; pass < count; pass++) {
        for (size_t i = 0; i < images->count; i++) {
            cudl_device_ptr *blocks = images->blocks[i];
            cudl_stream stream = images->streams[i];
            MUST(driver->MemcpyHtoDAsync_v2(blocks[0], images->locked_in + i * pixels,
                                            pixels * sizeof(float), stream));
            for (size_t step = 0; step < 3; step++)
                launch_raw(steps[step], grid, (cudl_dim3){32, 8, 1}, stream,
                           (void *[]){&blocks[1 - step % 2], &blocks[step % 2], &images->rows});
            MUST(driver->MemcpyDtoHAsync_v2(images->locked_out + i * pixels, blocks[1],
                                            pixels * sizeof(float), stream));
        }
        MUST(driver->CtxSynchronize());
    }
}

static void time_images(struct images *images, const char *what, double most, const char *peers[2],
                        double most_of_peer)
{
    struct contender both[] = {{run_on_buffers, images, 0}, {run_by_hand, images, 0}};
    race_for(both, 2, 1, 9);
    double own = both[0].ns / 1e6;
    bench_report(what, "ms", own, "by hand, page-locked", both[1].ns / 1e6, most);
    for (size_t i = 0; i < 2; i++) {
        const char *peer = getenv(peers[i]);
        if (peer)
            bench_report(what, "ms", own, i ? "PyTorch" : "CuPy", strtod(peer, NULL), most_of_peer);
        else
            printf("%s is left out: run this through tests/bench/target/with-peers\n",
                   i ? "PyTorch" : "CuPy");
    }
}

static void read_through_buffer(void *buffer, size_t count)
{
    float value;
    for (size_t i = 0; i < count; i++)
        MUST(cudl_buffer_read(buffer, i * ROW_BYTES, sizeof value, &value));
}

static void read_by_hand(void *address, size_t count)
{
    float value;
    for (size_t i = 0; i < count; i++)
        MUST(driver->MemcpyDtoH_v2(&value, *(cudl_device_ptr *)address + i * ROW_BYTES,
                                   sizeof value));
}

void bench_pipeline(void)
{
    static struct images images;
    open_images(&images, SIDE, 1);
    time_images(&images, "8192 x 8192 floats up, 3 kernels and down, pageable", 1.4,
                (const char *[]){"CUDL_BENCH_CUPY_PIPELINE", "CUDL_BENCH_TORCH_PIPELINE"}, 0.3);

    float value;
    dispatch_step(2, images.outs[0], images.temporaries[1], SIDE);
    struct contender both[] = {{read_through_buffer, images.outs[0], 0},
                               {read_by_hand, &images.blocks[0][1], 0}};
    race_for(both, 2, 100, 15);
    MUST(cudl_buffer_read(images.outs[0], ROW_BYTES, sizeof value, &value));
    expect(value == images.locked_out[SIDE], "one float differs");
    bench_report("read one float of a 256 MiB buffer", "us", both[0].ns / 1e3, "cuMemcpy",
                 both[1].ns / 1e3, 1.5);
    check_and_close(&images);
}

void bench_frames(void)
{
    static struct images images;
    open_images(&images, FRAME_ROWS, FRAMES);
    time_images(&images, "16 frames of 32 MiB, pageable", 2,
                (const char *[]){"CUDL_BENCH_CUPY_FRAMES", "CUDL_BENCH_TORCH_FRAMES"}, 0.3);
    check_and_close(&images);
}

void bench_sweep(void)
{
    size_t pixels = (size_t)TILE_ROWS * SIDE;
    float *host = allocate_pageable(16 * pixels * sizeof *host);
    cudl_buffer *tiles[16];
    int rows = TILE_ROWS;
    cudl_kernel *tone = kernel_of(source, "tone");
    cudl_ndrange range = {.size = sizeof range, .dimensions = 2, .extent = {SIDE, TILE_ROWS}};
    MUST(cudl_target_set_memory_limit(target, 15 * pixels * sizeof *host));
    for (size_t i = 0; i < 16 * pixels; i++)
        host[i] = 4096;
    for (size_t i = 0; i < 16; i++)
        tiles[i] = buffer_of(host + i * pixels, pixels * sizeof *host);
    for (size_t turn = 0; turn < 48; turn++) {
        cudl_buffer *tile = tiles[turn % 16];
        cudl_kernel_argument arguments[] = {USE(tile, WRITE), USE(tile, READ), VALUE(rows)};
        MUST(cudl_kernel_ndrange(tone, &range, arguments, 3, NULL));
    }
    cudl_target_stats stats = {.size = sizeof stats};
    MUST(cudl_target_get_stats(target, &stats));
    for (size_t i = 0; i < 16; i++)
        MUST(cudl_buffer_destroy(tiles[i]));
    for (size_t i = 0; i < 16 * pixels; i++)
        expect(host[i] == (257.0F / 16 + 1) / 16 + 1, "a tile differs");
    bench_report("3 sweeps of 16 tiles with room for 15", "uploads", (double)stats.uploads,
                 "one for each use", 48, 0.5);
    free(host);
}
