/*
 * What carrying costs: loads of images that need nothing, beside the driver's own calls, and
 * lowering, beside the driver's compiler.
 *
 *   bench_code [FATBIN]
 *
 * FATBIN, or else $CUDL_BENCH_FATBIN, holds a large program as PTX: tools/bench builds
 * tests/code/corpus/thrust.cu for it.
 */
#include "bench.h"

#include "base/paths.h"
#include "code/carry.h"
#include "state.h"

#include <cudl/cudl.h>

#include <dlfcn.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROUNDS = 1001
};

static const char small_ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                                ".visible .entry fill(.param .u64 out)\n"
                                "{ .reg .b64 p; ld.param.u64 p, [out]; st.u64 [p], p; ret; }\n";

static void require(cudl_status status)
{
    if (status == CUDL_SUCCESS)
        return;
    fprintf(stderr, "error %d: %s\n", status, cudl_last_error());
    exit(1);
}

enum way {
    MODULE_DATA,
    MODULE_FILE,
    LIBRARY_DATA,
};

/* Microseconds until the code is ready to launch. */
static double time_load(const cudl_table *cu, enum way way, const char *image)
{
    cudl_module module;
    cudl_library library = NULL;
    cudl_function function;
    uint64_t start = cudli_clock_ns();
    if (way == LIBRARY_DATA) {
        require(cu->LibraryLoadData(&library, image, NULL, NULL, 0, NULL, NULL, 0));
        require(cu->LibraryGetModule(&module, library));
    } else {
        require(way == MODULE_FILE ? cu->ModuleLoad(&module, image)
                                   : cu->ModuleLoadData(&module, image));
    }
    require(cu->ModuleGetFunction(&function, module, "fill"));
    double taken = (double)(cudli_clock_ns() - start) / 1e3;
    require(library ? cu->LibraryUnload(library) : cu->ModuleUnload(module));
    return taken;
}

static void compare_loads(const char *what, enum way way, const char *image)
{
    static double samples[2][ROUNDS];
    const cudl_table *tables[] = {cudli_table(), &cudli_state->native};
    for (int round = 0; round < ROUNDS; round++)
        for (int turn = 0; turn < 2; turn++)
            samples[(round + turn) % 2][round] = time_load(tables[(round + turn) % 2], way, image);
    bench_report(what, "us", bench_median(samples[0], ROUNDS), "the driver",
                 bench_median(samples[1], ROUNDS), 1.02);
}

static void bench_untouched_loads(void)
{
    cudl_linker *linker;
    const void *code;
    struct cudli_view cubin;
    require(cudl_linker_create(NULL, &linker));
    require(cudl_linker_add(linker, CUDL_CODE_PTX, small_ptx, 0, NULL));
    require(cudl_linker_link(linker, &code, &cubin.size, NULL));
    cubin.data = code;

    struct cudli_bytes fatbin = {0};
    struct cudli_fatbin_entry entry;
    require(cudli_entry_of_image(cubin, NULL, &entry));
    size_t start = cudli_fatbin_begin_entry(&fatbin, &entry);
    cudli_bytes_add(&fatbin, cubin);
    cudli_fatbin_end_entry(&fatbin, &entry, start);
    char path[] = "/tmp/cudl-bench-XXXXXX";
    int file = mkstemp(path);
    if (file < 0 || write(file, fatbin.data, fatbin.size) < 0 || close(file) != 0)
        exit(1);

    compare_loads("loading a cubin", MODULE_DATA, cubin.data);
    compare_loads("loading a fatbin", MODULE_DATA, fatbin.data);
    compare_loads("loading a fatbin's file", MODULE_FILE, path);
    if (cudli_state->version >= 12000)
        compare_loads("loading a fatbin as a library", LIBRARY_DATA, fatbin.data);
    remove(path);
    cudli_bytes_free(&fatbin);
    cudl_linker_destroy(linker);
}

static const struct cudli_recipient oldest = {.release = 11000};

static long resident_kib(void)
{
    char text[100] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(text, sizeof text, file) || fclose(file) != 0)
        exit(1);
    return strtol(strchr(text, ' '), NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

/*
 * A child process measures it, so that the peak starts afresh. libzstd's own code, which all
 * processes share, is paged in first.
 */
static void bench_memory(const char *what, struct cudli_view image,
                         const struct cudli_fatbin_entry *entry, size_t ptx_size)
{
    fflush(stdout);
    if (fork() != 0) {
        wait(NULL);
        return;
    }
    struct cudli_bytes carried = {0};
    struct cudli_view code;
    struct rusage usage;
    if (entry && dlopen(CUDL_ZSTD_LIBRARY, RTLD_NOW))
        require(cudli_fatbin_unpack(entry, &carried, &code));
    cudli_bytes_free(&carried);
    malloc_trim(0);
    long before = resident_kib();
    require(cudli_image_carry(image, &oldest, &carried));
    getrusage(RUSAGE_SELF, &usage);
    bench_report(what, "KiB", (double)(usage.ru_maxrss - before), "the PTX",
                 (double)ptx_size / 1024, 3);
    exit(0);
}

/* Returns the milliseconds that unpacking and lowering take. */
static double bench_lowering(struct cudli_view fatbin, struct cudli_bytes *carried)
{
    struct cudli_view entries;
    struct cudli_fatbin_entry entry;
    require(cudli_fatbin_open(fatbin, &entries));
    require(cudli_fatbin_pick(entries, 999, &entry) ? CUDL_SUCCESS : CUDL_ERROR_NO_BINARY_FOR_GPU);
    bench_memory("memory to unpack and lower", fatbin, &entry, entry.unpacked_size);

    struct cudli_bytes storage = {0};
    struct cudli_bytes tenfold = {0};
    struct cudli_view ptx;
    require(cudli_fatbin_unpack(&entry, &storage, &ptx));
    if (cudli_bytes_extend(&tenfold, ptx.size * 10))
        tenfold.size = 0;
    for (int i = 0; i < 10; i++)
        cudli_bytes_add(&tenfold, ptx);
    bench_memory("memory to lower ten times as much", cudli_bytes_view(&tenfold), NULL,
                 tenfold.size);
    cudli_bytes_free(&storage);
    cudli_bytes_free(&tenfold);

    double samples[11];
    for (size_t i = 0; i < CUDLI_COUNT_OF(samples); i++) {
        cudli_bytes_free(carried);
        uint64_t start = cudli_clock_ns();
        require(cudli_image_carry(fatbin, &oldest, carried));
        samples[i] = (double)(cudli_clock_ns() - start) / 1e6;
    }
    return bench_median(samples, CUDLI_COUNT_OF(samples));
}

int main(int argc, char **argv)
{
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    setenv("CUDA_MODULE_LOADING", "EAGER", 1);
    const char *path = argc > 1 ? argv[1] : getenv("CUDL_BENCH_FATBIN");
    char *fatbin = NULL;
    size_t size = 0;
    struct cudli_bytes carried = {0};
    double lowering_ms = 0;
    if (path && cudli_file_read(path, UINT32_MAX, &fatbin, &size) == 0)
        lowering_ms = bench_lowering((struct cudli_view){fatbin, size}, &carried);
    else
        puts("skipped: lowering needs a fatbin of a Thrust program, and so nvcc");
    free(fatbin);

    const cudl_table *cu = cudli_table();
    cudl_context context;
    if (cu->Init(0) != CUDL_SUCCESS || cudli_state->simulated) {
        printf("skipped: the rest needs a GPU, to compare with (lowering took %.3g ms)\n",
               lowering_ms);
        cudli_bytes_free(&carried);
        return 77;
    }
    require(cu->DevicePrimaryCtxRetain(&context, 0));
    require(cu->CtxSetCurrent(context));
    bench_untouched_loads();
    if (carried.size) {
        cudl_module module;
        uint64_t start = cudli_clock_ns();
        require(cudli_state->native.ModuleLoadData(&module, carried.data));
        bench_report("lowering a Thrust program to PTX 7.0", "ms", lowering_ms,
                     "the driver's compiler", (double)(cudli_clock_ns() - start) / 1e6, 0.02);
    }
    cudli_bytes_free(&carried);
    return 0;
}
