/* Launches and large copies through the public API, beside the driver's own exports. */
#include "base/library.h"
#include "bench.h"

#include <cudl/cudl.h>

#include <string.h>

enum {
    LAUNCH_ROUNDS = 1001,
    COPY_ROUNDS = 41,
    BATCH = 200, /* few enough launches that the driver's queue never fills */
    BYTES = 256 << 20,
};

static const char ptx[] = ".version 7.0\n.target sm_50\n.address_size 64\n"
                          ".entry empty(.param .u64 address) { ret; }\n";

static cudl_table raw;
static cudl_function empty;
static cudl_stream stream;
static cudl_device_ptr device[2];
static void *host;

static void check(cudl_status status)
{
    if (status != CUDL_SUCCESS) {
        fprintf(stderr, "%s: %s\n", cudl_status_name(status), cudl_last_error());
        exit(1);
    }
}

static void launch(bool own)
{
    void *arguments[] = {device};
    for (int i = 0; i < BATCH; i++) {
        if (!own) {
            check(raw.LaunchKernel(empty, 1, 1, 1, 32, 1, 1, 0, stream, arguments, NULL));
            continue;
        }
        cudl_launch_config config = {.size = sizeof config,
                                     .function = empty,
                                     .grid = {.x = 1},
                                     .block = {.x = 32},
                                     .arguments = arguments};
        check(cudl_launch(&config, stream));
    }
}

static void upload(bool own)
{
    check(own ? cudl_memory_upload(device[0], host, BYTES)
              : raw.MemcpyHtoD_v2(device[0], host, BYTES));
}

static void download(bool own)
{
    check(own ? cudl_memory_download(host, device[0], BYTES)
              : raw.MemcpyDtoH_v2(host, device[0], BYTES));
}

static void copy(bool own)
{
    for (int i = 0; i < 10; i++)
        check(own ? cudl_memory_copy(device[1], device[0], BYTES)
                  : raw.MemcpyDtoD_v2(device[1], device[0], BYTES));
    check(cudl_context_synchronize(NULL));
}

/* The two sides take turns at going first, so that drift in the clocks favours neither. */
static void compare(const char *what, const char *peer, void (*work)(bool), size_t rounds,
                    int calls, double goal)
{
    static double times[2][LAUNCH_ROUNDS];
    work(true);
    for (size_t turn = 0; turn < 2 * rounds; turn++) {
        bool own = (turn + turn / 2) % 2;
        check(cudl_context_synchronize(NULL));
        uint64_t start = cudli_clock_ns();
        work(own);
        times[own][turn / 2] = (double)(cudli_clock_ns() - start) / 1e3 / calls;
    }
    bench_report(what, "us", bench_median(times[true], rounds), peer,
                 bench_median(times[false], rounds), goal);
}

#define BIND(library, member) \
    memcpy(&raw.member, &(void *){cudli_library_resolve("cu" #member, library)}, sizeof raw.member)

int main(void)
{
    cudl_driver_info driver = {.size = sizeof driver};
    cudl_context context;
    if (cudl_driver_get_info(&driver) != CUDL_SUCCESS || driver.simulated ||
        cudl_context_retain_primary(0, &context) != CUDL_SUCCESS) {
        puts("bench_driver needs a real GPU.");
        return 77;
    }
    void *library = cudli_library_open_loaded(driver.path);
    BIND(library, LaunchKernel);
    BIND(library, MemcpyHtoD_v2);
    BIND(library, MemcpyDtoH_v2);
    BIND(library, MemcpyDtoD_v2);

    cudl_module module;
    check(cudl_context_push(context));
    check(cudl_module_load(ptx, sizeof ptx, NULL, &module, NULL));
    check(cudl_module_get_function(module, "empty", &empty));
    check(cudl_stream_create(CUDL_STREAM_NON_BLOCKING, 0, &stream));
    check(cudl_memory_allocate(BYTES, &device[0]));
    check(cudl_memory_allocate(BYTES, &device[1]));
    check(cudl_host_allocate(BYTES, 0, &host));
    memset(host, 1, BYTES);

    compare("launch of an empty kernel", "cuLaunchKernel", launch, LAUNCH_ROUNDS, BATCH, 1.02);
    compare("256 MiB to the device, pinned", "cuMemcpyHtoD", upload, COPY_ROUNDS, 1, 1.01);
    compare("256 MiB from the device, pinned", "cuMemcpyDtoH", download, COPY_ROUNDS, 1, 1.01);
    compare("256 MiB within the device", "cuMemcpyDtoD", copy, COPY_ROUNDS, 10, 1.01);
    return 0;
}
