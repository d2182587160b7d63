/*
 * On a GPU, each lowered construct must compute the same bits as the original. The lowered PTX is
 * compiled by the driver, and by the compilers of older drivers in $CUDL_TEST_REFERENCES/jits.
 */
#include "samples.h"

#include "arch/targets.h"
#include "base/library.h"
#include "base/paths.h"
#include "code/lower.h"
#include "state.h"

#include <stdlib.h>

/* Shift counts, the ends of the integer range, and the limits and ties of narrow floats. */
static const uint32_t edges[] = {
    0,          1,          2,          3,          4,          7,          8,          15,
    16,         31,         32,         33,         63,         64,         255,        256,
    257,        0x7f80,     0x7fc1,     0xff81,     0x8000,     0xffff,     0x10000,    0x007fffff,
    0x3f800000, 0x477fdfff, 0x477fe000, 0x477fe001, 0x477fefff, 0x477ff000, 0x47800000, 0x7f7f0000,
    0x7f7f0001, 0x7f7f7fff, 0x7f7f8000, 0x7f7fdfff, 0x7f7fe000, 0x7f7fefff, 0x7f7ff000, 0x7f7fffff,
    0x7f800000, 0x7f800001, 0x7fc00000, 0x7fffffff, 0x80000000, 0x80000001, 0xc77fe000, 0xc77ff000,
    0xff7f8000, 0xff7ff000, 0xff7fffff, 0xff800000, 0xff800001, 0xffc00000, 0xffffffe0, 0xffffffff,
};

enum {
    THREADS = 1 << 15, /* every pair of edges under each pair of predicates, then random values */
    BLOCK = 256,       /* as construct.ptx expects */
};

static int gpu;
static cudl_device_ptr input;
static cudl_device_ptr output;

static void start_on_gpu(void)
{
    if (driver_is_simulated() || !driver_version())
        skip_because("needs a GPU, since the simulator runs no kernel");
    if (gpu)
        return;
    static uint32_t values[THREADS][4];
    uint64_t seed = 1;
    size_t count = CUDLI_COUNT_OF(edges);
    for (size_t i = 0; i < THREADS; i++) {
        for (size_t word = 0; word < 4; word++)
            values[i][word] = (uint32_t)next_random(&seed);
        if (i < count * count * 4) {
            values[i][0] = edges[i / 4 % count];
            values[i][1] = edges[i / 4 / count];
            values[i][2] = (values[i][2] & ~3U) | i % 4;
        }
    }
    const cudl_table *cu = &cudli_state->native;
    cudl_context context;
    int major = 0;
    int minor = 0;
    assert_ok(cu->Init(0));
    assert_ok(cu->DevicePrimaryCtxRetain(&context, 0));
    assert_ok(cu->CtxSetCurrent(context));
    assert_ok(cu->DeviceComputeCapability(&major, &minor, 0));
    assert_ok(cu->MemAlloc_v2(&input, sizeof values));
    assert_ok(cu->MemAlloc_v2(&output, sizeof values / 2));
    assert_ok(cu->MemcpyHtoD_v2(input, values, sizeof values));
    gpu = major * 10 + minor;
}

/* The driver's own calls are used, so that a cap cannot lower the original. */
static void run_probe(const char *name, const void *image, uint32_t results[THREADS][2])
{
    const cudl_table *cu = &cudli_state->native;
    cudl_module module;
    cudl_function probe;
    void *arguments[] = {&input, &output};
    if (cu->ModuleLoadData(&module, image) != CUDL_SUCCESS)
        fail_msg("the driver refuses %s", name);
    assert_ok(cu->ModuleGetFunction(&probe, module, "probe"));
    assert_ok(cu->MemsetD8_v2(output, 0xee, sizeof *results * THREADS));
    assert_ok(
        cu->LaunchKernel(probe, THREADS / BLOCK, 1, 1, BLOCK, 1, 1, 0, NULL, arguments, NULL));
    if (cu->MemcpyDtoH_v2(results, output, sizeof *results * THREADS) != CUDL_SUCCESS)
        fail_msg("%s faults", name);
    assert_ok(cu->ModuleUnload(module));
}

/* The calls of NVIDIA's nvPTXCompiler API that assemble() needs, in the order of `names`. */
struct ptx_compiler {
    int (*create)(void **, size_t, const char *);
    int (*compile)(void *, int, const char **);
    int (*get_size)(void *, size_t *);
    int (*get_cubin)(void *, void *);
    int (*destroy)(void **);
};

static struct cudli_bytes assemble(void *jit, const struct cudli_bytes *ptx)
{
    static const char *const names[] = {"nvPTXCompilerCreate", "nvPTXCompilerCompile",
                                        "nvPTXCompilerGetCompiledProgramSize",
                                        "nvPTXCompilerGetCompiledProgram", "nvPTXCompilerDestroy"};
    void *addresses[CUDLI_COUNT_OF(names)];
    for (size_t i = 0; i < CUDLI_COUNT_OF(names); i++)
        addresses[i] = cudli_library_resolve(names[i], jit);
    struct ptx_compiler calls;
    memcpy(&calls, addresses, sizeof calls);

    char option[32];
    snprintf(option, sizeof option, "--gpu-name=sm_%d", gpu);
    void *compiler = NULL;
    size_t size = 0;
    struct cudli_bytes cubin = {0};
    assert_int_equal(calls.create(&compiler, ptx->size, ptx->data), 0);
    assert_int_equal(calls.compile(compiler, 1, (const char *[]){option}), 0);
    assert_int_equal(calls.get_size(compiler, &size), 0);
    assert_int_equal(calls.get_cubin(compiler, cudli_bytes_extend(&cubin, size)), 0);
    assert_int_equal(calls.destroy(&compiler), 0);
    return cubin;
}

/* Returns the number of threads whose results differ. */
static size_t compare_construct(const struct construct *row, void *jit)
{
    static uint32_t expected[THREADS][2];
    static uint32_t found[THREADS][2];
    struct cudli_bytes original = construct_ptx(row, row->since);
    struct cudli_bytes lowered = {0};
    assert_ok(cudli_ptx_lower(original.data, row->lowest, row->target, &lowered));
    struct cudli_bytes cubin = jit ? assemble(jit, &lowered) : (struct cudli_bytes){0};
    run_probe(row->name, original.data, expected);
    run_probe(row->name, jit ? cubin.data : lowered.data, found);
    size_t different = 0;
    for (size_t i = 0; i < THREADS; i++)
        if (memcmp(expected[i], found[i], sizeof *found) != 0 && different++ < 4)
            print_error("%s, thread %zu: %08x %08x, lowered %08x %08x\n", row->name, i,
                        expected[i][0], expected[i][1], found[i][0], found[i][1]);
    cudli_bytes_free(&original);
    cudli_bytes_free(&lowered);
    cudli_bytes_free(&cubin);
    return different;
}

static void compare_all(void *jit, int release)
{
    size_t count;
    size_t compared = 0;
    size_t different = 0;
    const struct construct *rows = constructs(&count);
    for (const struct construct *row = rows; row < rows + count; row++) {
        if (row->lowest == row->since)
            continue;
        if (row->target > gpu || row->since > cudli_ptx_of_cuda(cudli_state->search.version) ||
            row->lowest > cudli_ptx_of_cuda(release)) {
            print_message("# skipped: %s is too new for this GPU or its driver\n", row->name);
            continue;
        }
        different += compare_construct(row, jit);
        compared++;
    }
    print_message("# compared %zu constructs\n", compared);
    assert_true(compared > 0);
    assert_int_equal(different, 0);
}

TEST(lowered_constructs_give_the_same_bits)
{
    start_on_gpu();
    compare_all(NULL, cudli_state->search.version);
}

static void compare_with_old_compiler(const char *name, int release)
{
    start_on_gpu();
    char path[CUDLI_PATH_MAX];
    char reason[300];
    const char *references = getenv("CUDL_TEST_REFERENCES");
    assert_true(cudli_path_format(path, "%s/jits/%s/libnvidia-ptxjitcompiler.so.1",
                                  references ? references : "", name));
    void *jit = cudli_library_open(path, reason, sizeof reason);
    if (!jit || cudli_architecture_since(gpu) > release)
        skip_because(
            "needs an old driver's compiler that knows this GPU: see tools/fetch-references");
    compare_all(jit, release);
}

TEST(they_do_when_driver_525_assembles_them)
{
    compare_with_old_compiler("12.0", 12000);
}

TEST(they_do_when_driver_550_assembles_them)
{
    compare_with_old_compiler("12.4", 12040);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lowered_constructs_give_the_same_bits),
        cmocka_unit_test(they_do_when_driver_525_assembles_them),
        cmocka_unit_test(they_do_when_driver_550_assembles_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
