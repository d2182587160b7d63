/* The default block beside the best fixed one, by the device's own clock. */
#include "workloads.h"

enum {
    MOST_ITEMS = 16 << 20,
    LAUNCHES = 8,
    ROUNDS = 5,
};

static const char source[] =
    "#define KERNEL(name) extern \"C\" __global__ void name(float *y, const float *x, int n)\n"
    "#define AT int i = blockIdx.x * blockDim.x + threadIdx.x; if (i >= n) return\n"
    "KERNEL(delay) { for (long long t = clock64(); clock64() - t < 200000;) {} }\n"
    "KERNEL(memory) { AT; y[i] = 2 * x[i] + 1; }\n"
    "KERNEL(arithmetic) { AT; float a = x[i], b = a, c = a, d = a;\n"
    "    for (int k = 0; k < 250; k++) { a = a * .5f + .125f; b = b * .25f + .1875f;\n"
    "                                    c = c * .125f + .21875f; d = d * .0625f + .234375f; }\n"
    "    y[i] = a + b + c + d; }\n"
    "KERNEL(stencil) {\n"
    "    int u = blockIdx.x * blockDim.x + threadIdx.x, v = blockIdx.y * blockDim.y + "
    "threadIdx.y;\n"
    "    if (u >= n || v >= n) return; int i = v * n + u;\n"
    "    y[i] = 1 + x[i - (u > 0)] + x[i + (u < n - 1)] + x[i - n * (v > 0)] +\n"
    "           x[i + n * (v < n - 1)]; }\n";

static cudl_device_ptr x, y;
static cudl_event events[2];
static cudl_stream stream;
static cudl_kernel *delay;

/* The launches queue up behind a delay, so the host's speed does not count. */
static double time_block(cudl_kernel *kernel, cudl_ndrange range)
{
    int n = (int)range.extent[0];
    cudl_kernel_argument arguments[] = {VALUE(y), VALUE(x), VALUE(n)};
    double samples[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        float milliseconds;
        launch_raw(delay, (cudl_dim3){1, 1, 1}, (cudl_dim3){1, 1, 1}, stream,
                   (void *[]){&y, &x, &n});
        MUST(driver->EventRecord(events[0], stream));
        for (size_t i = 0; i < LAUNCHES; i++)
            MUST(cudl_kernel_ndrange(kernel, &range, arguments, 3, NULL));
        MUST(driver->EventRecord(events[1], stream));
        MUST(driver->EventSynchronize(events[1]));
        MUST(driver->EventElapsedTime_v2(&milliseconds, events[0], events[1]));
        samples[round] = 1e3 * milliseconds / LAUNCHES;
    }
    return bench_median(samples, ROUNDS);
}

/* With inputs of 0, every kernel gives 1. */
static void time_range(cudl_kernel *kernel, cudl_ndrange range, size_t items, double times[2])
{
    float last;
    MUST(driver->MemsetD32Async(y, 0, items, stream));
    times[0] = time_block(kernel, range);
    MUST(cudl_target_download(target, &last, y + (items - 1) * sizeof last, sizeof last, stream));
    expect(last > 0.999F && last < 1.001F, "the last item differs");
    for (unsigned threads = 32; threads <= 1024; threads *= 2) {
        range.block =
            range.dimensions == 2 ? (cudl_dim3){32, threads / 32, 1} : (cudl_dim3){threads, 1, 1};
        double fixed = time_block(kernel, range);
        times[1] = threads == 32 || fixed < times[1] ? fixed : times[1];
    }
}

/* Reports the size at which the default does worst. */
static void time_kernel(const char *name, unsigned dimensions)
{
    static const size_t sides[] = {32, 64, 128, 181, 256, 316, 362, 512, 724, 1024, 2048, 4096};
    cudl_kernel *kernel = kernel_of(source, name);
    double worst[2] = {0, 1};
    char what[128] = "";
    for (size_t i = 0; i < CUDLI_COUNT_OF(sides); i++) {
        size_t items = sides[i] * sides[i];
        cudl_ndrange range = {
            .size = sizeof range,
            .dimensions = dimensions,
            .extent = {dimensions == 2 ? sides[i] : items, dimensions == 2 ? sides[i] : 1},
            .stream = stream,
            .flags = CUDL_NDRANGE_ASYNC};
        double times[2];
        time_range(kernel, range, items, times);
        if (times[0] / times[1] > worst[0] / worst[1]) {
            memcpy(worst, times, sizeof worst);
            snprintf(what, sizeof what, "the default block, %s, at its worst size of %zu items",
                     name, items);
        }
    }
    bench_report(what, "us", worst[0], "the best fixed block", worst[1], 1.15);
}

void bench_blocks(void)
{
    MUST(cudl_target_acquire_stream(target, &stream));
    x = allocate_device(MOST_ITEMS * sizeof(float));
    y = allocate_device(MOST_ITEMS * sizeof(float));
    MUST(driver->MemsetD32Async(x, 0, MOST_ITEMS, stream));
    for (size_t i = 0; i < 2; i++)
        MUST(driver->EventCreate(&events[i], 0));
    delay = kernel_of(source, "delay");
    time_kernel("memory", 1);
    time_kernel("arithmetic", 1);
    time_kernel("stencil", 2);
    for (size_t i = 0; i < 2; i++)
        MUST(driver->EventDestroy_v2(events[i]));
}
