#include "test_kernel.h"

#include "driver.h"

enum {
    THREADS = 64,
    SEED = 12345
};

/* out[i] = i * i + seed, in PTX that every driver from CUDA 11.0 compiles for every GPU. */
static const char ptx[] = ".version 6.0\n"
                          ".target sm_30\n"
                          ".address_size 64\n"
                          ".visible .entry squares(.param .u64 out, .param .u32 seed)\n"
                          "{\n"
                          "  .reg .u32 index, value;\n"
                          "  .reg .u64 place;\n"
                          "  mov.u32 index, %tid.x;\n"
                          "  ld.param.u32 value, [seed];\n"
                          "  mad.lo.u32 value, index, index, value;\n"
                          "  ld.param.u64 place, [out];\n"
                          "  mad.wide.u32 place, index, 4, place;\n"
                          "  st.u32 [place], value;\n"
                          "  ret;\n"
                          "}\n";

static cudl_status checked(cudl_status status, size_t slot)
{
    return status == CUDL_SUCCESS ? status
                                  : cudli_fail_call(status, slot, "The test kernel failed");
}

#define CALL(member, ...) checked(cudli_table()->member(__VA_ARGS__), CUDLI_SLOT(member))

static cudl_status launch_and_check(cudl_function kernel, cudl_device_ptr out,
                                    struct test_kernel_result *result)
{
    unsigned seed = SEED;
    unsigned results[THREADS];
    void *arguments[] = {&out, &seed};
    CUDLI_RETURN_ON_ERROR(CALL(MemsetD32_v2, out, 0, THREADS));
    CUDLI_RETURN_ON_ERROR(
        CALL(LaunchKernel, kernel, 1, 1, 1, THREADS, 1, 1, 0, NULL, arguments, NULL));
    CUDLI_RETURN_ON_ERROR(CALL(CtxSynchronize_v2, NULL));
    CUDLI_RETURN_ON_ERROR(CALL(MemcpyDtoH_v2, results, out, sizeof results));
    result->right = true;
    for (unsigned i = 0; i < THREADS; i++)
        result->right &= results[i] == i * i + seed;
    return CUDL_SUCCESS;
}

/* The context owns the module and the memory, and takes them with it. */
static cudl_status run_in_context(struct test_kernel_result *result)
{
    cudl_module module;
    cudl_function kernel;
    cudl_device_ptr out;
    CUDLI_RETURN_ON_ERROR(CALL(ModuleLoadData, &module, ptx));
    CUDLI_RETURN_ON_ERROR(CALL(ModuleGetFunction, &kernel, module, "squares"));
    CUDLI_RETURN_ON_ERROR(CALL(MemAlloc_v2, &out, THREADS * sizeof(unsigned)));
    return launch_and_check(kernel, out, result);
}

cudl_status test_kernel_run(int ordinal, struct test_kernel_result *result)
{
    cudl_device device;
    cudl_context context;
    *result = (struct test_kernel_result){0};
    CUDLI_RETURN_ON_ERROR(CALL(DeviceGet, &device, ordinal));
    CUDLI_RETURN_ON_ERROR(
        CALL(DeviceGetName, result->device_name, (int)sizeof result->device_name - 1, device));
    CUDLI_RETURN_ON_ERROR(CALL(CtxCreate_v4, &context, NULL, 0, device));
    cudl_status status = run_in_context(result);
    cudli_table()->CtxDestroy_v2(context);
    return status;
}
